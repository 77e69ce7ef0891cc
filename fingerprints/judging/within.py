"""Judge two documents of one site by what differs between them: content, or noise."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone
from fingerprints.document import Document
from fingerprints.judging.edits import changes, edits, meaning
from fingerprints.judging.template import Template
from fingerprints.volatile import ageless, has_price, steady
from fingerprints.words import words

SOME_TEXT = 40
"""Characters of text from which short lines of the frame no longer count. Below it, they may be
all that the page has to say."""

ENOUGH_TEXT = 120
"""Characters of text from which a page is more than its pictures and its links."""

CHARACTERS_A_STRAY_WORD = 250
MAX_STRAY_WORDS = 12
"""Higher drops more retyped copies, and more pages that were changed on purpose."""

MAX_EXCUSED = 8
"""Blocks of a text that may be put down to counters or the template. More make a listing."""

_BOXES = (Kind.PARAGRAPH, Kind.LINE, Kind.LABEL)
_WAY_HERE = re.compile(r"^\D* [>›»] \D* [>›»] \D*$|^\W*(Redirected from|You are here)\b")
_PICTURE_FILE = re.compile(r"\.(jpe?g|png|gif|webp|avif|svg)$", re.IGNORECASE)
_NOUNS = {
    Kind.TITLE: "another heading",
    Kind.HEADING: "a section of its own",
    Kind.ITEM: "other list items",
    Kind.STEP: "other list items",
    Kind.ROW: "other table rows",
    Kind.CODE: "other code",
    Kind.PICTURE: "another picture",
}


@dataclass(frozen=True)
class Difference:
    """One difference. It is noise, content, or, with a guess, a doubt."""

    reason: str
    is_content: bool
    doubtful: bool = False


def _noise(reason: str) -> Difference:
    return Difference(reason, is_content=False)


def _content(reason: str) -> Difference:
    return Difference(reason, is_content=True)


def differences(document: Document, other: Document, template: Template) -> Iterator[Difference]:
    """The differences between two documents, lazily: the first that is content settles it."""
    here, there = _Side(document, other, template), _Side(other, document, template)
    if here.headings and there.headings and here.headings != there.headings:
        yield _content("another heading")
    if document.text != other.text:
        yield from _in_text(here, there)
    if document.title != other.title and here.has_own_title and there.has_own_title:
        yield _content("another title")
    for side in (here, there):
        yield from map(side.beside_text, side.own_beside_text)


class _Side:
    """One document of a pair, seen against the other."""

    def __init__(self, document: Document, other: Document, template: Template) -> None:
        self.document, self.other, self.template = document, other, template
        self.headings = {
            tuple(words(block.text)) for block in document.main if block.kind == Kind.TITLE
        }

    @cached_property
    def lines(self) -> list[Block]:
        """The blocks of the text, with the rows of each table and list in one order."""
        blocks = (block for block in self.document.main if block.kind != Kind.PICTURE)
        runs = groupby(blocks, lambda block: (block.kind, block.kind == Kind.ITEM and block.place))
        return [
            block
            for (kind, _), run in runs
            for block in (sorted(run) if kind in (Kind.ROW, Kind.ITEM) else run)
        ]

    @cached_property
    def length(self) -> int:
        """How much text there is to go by."""
        main = self.document.main
        return sum(len(b.text) for b in main if b.kind not in (Kind.LABEL, Kind.PICTURE))

    @cached_property
    def own_beside_text(self) -> list[Block]:
        own = own_blocks(self.document, self.other)
        return [block for block in own if block.zone or block.kind == Kind.PICTURE]

    @cached_property
    def _dwarfs_the_rest(self) -> bool:
        return self.length > 2 * sum(len(block.text) for block in self.own_beside_text)

    @cached_property
    def _has_picture(self) -> bool:
        return any(block.kind == Kind.PICTURE for block in self.document.main)

    @cached_property
    def _crowds(self) -> Counter[int]:
        return Counter(block.place for block in self.document.blocks)

    @cached_property
    def _theirs(self) -> list[Block]:
        return own_blocks(self.other, self.document)

    @cached_property
    def _their_places(self) -> set[int]:
        return {block.place for block in self._theirs}

    @cached_property
    def _their_masked(self) -> set[str]:
        return {(_file_name if b.kind == Kind.PICTURE else steady)(b.text) for b in self._theirs}

    def _is_alone(self, block: Block) -> bool:
        return self._crowds[block.place] == 1

    def _echoes_url(self, text: str, known: Iterable[bytes] = ()) -> bool:
        said = set(words(text)).difference(known)
        return not said or (self.length >= SOME_TEXT and said <= self.document.url_words)

    @property
    def has_own_title(self) -> bool:
        return not self._echoes_url(steady(self.document.title), known=words(self.other.title))

    def beside_text(self, block: Block) -> Difference:
        """Judge a picture, or a block outside the text, that the other document lacks."""
        if block.zone == Zone.ADVERT and self.length >= ENOUGH_TEXT:
            return _noise("advertisements")
        if block.kind == Kind.PICTURE:
            return self._picture(block)
        masked = steady(block.text)
        if masked in self._their_masked:
            return _noise("a clock or counter")
        if block.kind == Kind.TITLE and not self.headings:
            return _content("another heading")
        if has_price(block.text) and self._is_alone(block):
            return _content("another price")
        if self.is_signpost(block):
            return _noise("the frame")
        if block.is_prose or (block.zone == Zone.MARGIN and block.linked):
            return self.template_or_doubt(block)
        if block.zone == Zone.MARGIN and block.kind != Kind.HEADING and masked == block.text:
            return _content(_describe(block))
        if self.length >= SOME_TEXT or block.linked or masked != block.text:
            return _noise("the frame")
        return _content("too little text to tell")

    def _picture(self, block: Block) -> Difference:
        if block.zone >= Zone.FRAME:
            if self.length >= SOME_TEXT or self._has_picture:
                return _noise("the frame")
        elif self.length >= ENOUGH_TEXT:
            is_replaced = block.place in self._their_places
            if not is_replaced or _file_name(block.text) in self._their_masked:
                return _noise("decoration")
            if block.zone or block.linked:
                return self.template_or_doubt(block)
        return _content("another picture")

    def is_signpost(self, block: Block) -> bool:
        """A breadcrumb, a link back or an echo of the URL: it says where the page is, not what."""
        if block.kind not in _BOXES or not self._is_alone(block):
            return False
        if self.length < SOME_TEXT or has_price(block.text):
            return False
        if len(block.text) < 2 * PROSE_LENGTH and _WAY_HERE.search(block.text):
            return self.length >= ENOUGH_TEXT
        if block.kind == Kind.PARAGRAPH or (block.kind == Kind.LINE and not block.zone):
            return False
        is_link = block.linked and self.length >= ENOUGH_TEXT
        return is_link or steady(block.text) != block.text or self._echoes_url(block.text)

    def may_rotate(self, block: Block) -> bool:
        """Whether a block of the text could be one of several that take turns at its place.

        Short lines and rows recur on unlike pages too, as prices and colours do. And a notice
        that only some pages carry ("Deprecated") says something about them.
        """
        if block.kind not in _BOXES or block.place not in self._their_places:
            return False
        if self._is_alone(block):
            return len(block.text.encode()) >= PROSE_LENGTH
        return block.is_prose and block.kind == Kind.PARAGRAPH

    def template_or_doubt(self, block: Block) -> Difference:
        """Short of proof, a block is likely noise if others from a stock have filled its slot."""
        in_slot = self._is_alone(block) and self.template.recurs_at(block.place)
        in_frame = block.zone >= Zone.FRAME and self._dwarfs_the_rest
        if block in self.template or (in_slot and in_frame):
            return _noise("the template")
        return Difference(_describe(block), is_content=not (in_slot or in_frame), doubtful=True)


def _in_text(here: _Side, there: _Side) -> Iterator[Difference]:
    a, b = ([block.text for block in side.lines] for side in (here, there))
    if a == b:
        yield _noise("the order of rows")
    length = min(here.length, there.length)
    strays = min(MAX_STRAY_WORDS, length // CHARACTERS_A_STRAY_WORD)
    named = here.document.url_words ^ there.document.url_words
    excused: list[Block] = []
    for i, j, k, m in changes(a, b, MAX_EXCUSED):
        ours = [block for block in here.lines[i:j] if not here.is_signpost(block)]
        theirs = [block for block in there.lines[k:m] if not there.is_signpost(block)]
        if (count := len(ours) + len(theirs)) < j - i + m - k:
            yield _noise("the frame")
        ours, theirs, _ = _without_twins(ours, theirs, ageless)
        ours, theirs, twins = _without_twins(ours, theirs, steady)
        excused += twins
        if len(ours) + len(theirs) < count:
            yield _noise("a clock or counter")
        if not ours and not theirs:
            continue
        if (found := edits(ours, theirs, 2 * strays)) is not None:
            strays -= sum(max(len(edit.here), len(edit.there)) for edit in found)
            reasons = filter(None, (meaning(edit, named) for edit in found))
            if reason := next(reasons, "other wording" if strays < 0 else None):
                yield _content(reason)
            yield _noise("a few words" if found else "formatting")
            continue
        excused += ours
        for side, blocks in ((here, ours), (there, theirs)):
            for block in blocks:
                rotates = side.may_rotate(block)
                yield side.template_or_doubt(block) if rotates else _content(_describe(block))
    if len(excused) > MAX_EXCUSED or 2 * sum(len(block.text) for block in excused) > length:
        yield _content("text of its own")


def _without_twins(
    ours: list[Block], theirs: list[Block], mask: Callable[[str], str]
) -> tuple[list[Block], list[Block], list[Block]]:
    """Each side without the blocks that read the same once masked, and those of our side."""

    def masked(block: Block) -> str:
        is_data = block.kind == Kind.CODE or (block.kind == Kind.ROW and mask is steady)
        text = block.text if is_data else mask(block.text)
        return "" if text == block.text else text

    a, b = ({block: masked(block) for block in blocks} for blocks in (ours, theirs))
    twins = set(a.values()) & set(b.values()) - {""}
    return (
        [block for block in ours if a[block] not in twins],
        [block for block in theirs if b[block] not in twins],
        [block for block in ours if a[block] in twins],
    )


def own_blocks(document: Document, other: Document) -> list[Block]:
    theirs = {block.text for block in other.blocks}
    return [block for block in document.blocks if block.text not in theirs]


def _describe(block: Block) -> str:
    return _NOUNS.get(block.kind) or f"a {'passage' if block.is_prose else 'line'} of its own"


def _file_name(address: str) -> str:
    """What names a picture wherever it is mirrored; for a script, that includes the query."""
    name = address.partition("?")[0].rpartition("/")[2]
    return name if _PICTURE_FILE.search(name) else address.rpartition("/")[2]
