"""Judge two documents of one site by what differs between them: content, or noise."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone
from fingerprints.document import Document
from fingerprints.edits import changes, edits, meaning
from fingerprints.template import Template
from fingerprints.volatile import ageless, steady
from fingerprints.words import words

ENOUGH_TEXT = 120
"""Shared characters from which short lines of the frame no longer count. Below it, they may be
all that the page has to say."""

CHARACTERS_A_STRAY_WORD = 250
MAX_STRAY_WORDS = 12
"""Higher drops more retyped copies, and more pages that were changed on purpose."""

MAX_DOUBTS = 8
"""Blocks of a page's main text that may be put down to the template."""

_PRICE = re.compile(
    r"[$€£¥₹₽₩₺₴₪฿] ?\d|\d ?(?:[$€£¥₹₽₩₺₴₪฿円元원]|(?:zł|kr|Kč|Ft|руб)\b)"
    r"|\b(?:EUR|USD|GBP|CHF|JPY|CAD|AUD|CNY|INR|PLN|SEK|BRL)\b"
)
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
class Finding:
    """One difference. It is noise, content, or, with a guess, a doubt."""

    reason: str
    is_content: bool
    doubtful: bool = False


def _noise(reason: str) -> Finding:
    return Finding(reason, is_content=False)


def _content(reason: str) -> Finding:
    return Finding(reason, is_content=True)


def findings(document: Document, other: Document, template: Template) -> Iterator[Finding]:
    """The differences between two documents, lazily: the first that is content settles it."""
    here, there = _Side(document, other), _Side(other, document)
    if here.headings != there.headings and here.headings and there.headings:
        yield _content("another heading")
    yield from _in_main(here, there, template)
    if document.title != other.title and (here.has_own_title and there.has_own_title):
        yield _content("another title")
    for side in (here, there):
        yield from (side.beside_main(block, template) for block in side.own_beside_main)


class _Side:
    """One document of a pair, seen against the other."""

    def __init__(self, document: Document, other: Document) -> None:
        self.document, self.other = document, other
        self.headings = {
            b" ".join(words(block.text)) if block.zone else block.text.casefold().encode()
            for block in document.main
            if block.kind == Kind.TITLE
        }

    @cached_property
    def main(self) -> list[Block]:
        """The main blocks, with the rows of each table and list in one order."""
        runs = groupby(self.document.main, lambda block: (block.kind, block.place))
        blocks = (block for block in self.document.main if block.kind != Kind.PICTURE)
        runs = groupby(blocks, lambda block: (block.kind, block.kind == Kind.ITEM and block.place))
        return [
            block
            for (kind, _), run in runs
            for block in (sorted(run) if kind in (Kind.ROW, Kind.ITEM) else run)
        ]

    @cached_property
    def theirs(self) -> set[str]:
        return {block.text for block in self.other.blocks}

    @cached_property
    def shared(self) -> int:
        """Characters of the main text that the other document has too."""
        lines = self.document.text
        own = sum(len(block.text) for block in self.main if block.text not in self.theirs)
        return len(lines) - own

    @cached_property
    def _crowds(self) -> Counter[int]:
        return Counter(block.place for block in self.document.blocks)

    def is_alone(self, block: Block) -> bool:
        return self._crowds[block.place] == 1

    @cached_property
    def own_beside_main(self) -> list[Block]:
        """Pictures, and blocks outside the main text, that the other document lacks."""
        blocks = self.document.blocks
        return [
            b for b in blocks if (b.zone or b.kind == Kind.PICTURE) and b.text not in self.theirs
        ]

    @cached_property
    def their_steady(self) -> set[str]:
        ours = {block.text for block in self.document.blocks}
        return {steady(text) for text in self.theirs - ours}

    @property
    def has_own_title(self) -> bool:
        """Whether the title has words that neither the other's title nor the URL explains."""
        own = set(words(steady(self.document.title))) - set(words(self.other.title))
        return bool(own - self.document.url_words if self.shared >= ENOUGH_TEXT else own)

    def echoes_url(self, block: Block) -> bool:
        return self.document.url_words.issuperset(words(block.text))

    def beside_main(self, block: Block, template: Template) -> Finding:
        if block.kind == Kind.PICTURE:
            return self._picture(block, template)
        is_steady = (masked := steady(block.text)) == block.text
        if not is_steady and (masked in self.their_steady or not block.is_prose):
            return _noise("a clock or counter")
        if block.kind == Kind.TITLE and not self.headings:
            return _content("another heading")
        if _PRICE.search(block.text) and self.is_alone(block) and not block.is_prose:
            return _content("another price")
        if block.is_prose or (block.zone == Zone.MARGIN and block.kind != Kind.HEADING):
            if self.is_signpost(block):
                return _noise("the frame")
            if block in template:
                return _noise("the template")
            return self.doubt(block, template)
        if self.shared >= ENOUGH_TEXT or block.linked or block in template:
            return _noise("the frame")
        if self.echoes_url(block) and self.shared >= PROSE_LENGTH:
            return _noise("the frame")
        return Finding("too little text to tell", is_content=True, doubtful=True)

    def _picture(self, block: Block, template: Template) -> Finding:
        if block.zone == Zone.FRAME and self.shared >= PROSE_LENGTH:
            return _noise("the frame")
        if self.shared < ENOUGH_TEXT and not block.zone:
            return _content("another picture")
        names = {_file_name(b.text) for b in self.other.blocks if b.kind == Kind.PICTURE}
        if _file_name(block.text) in names:
            return _noise("the addresses of pictures")
        return _noise("the template") if block in template else self.doubt(block, template)

    def is_signpost(self, block: Block) -> bool:
        """A breadcrumb, a link back or an echo of the URL: it says where the page is, not what."""
        if block.kind not in (Kind.LINE, Kind.LABEL) or not self.is_alone(block):
            return False
        if block.linked and self.shared >= ENOUGH_TEXT and not re.search(r"\d", block.text):
            return True
        if block.kind == Kind.LINE and not block.zone:
            return False
        is_stamp = steady(block.text) != block.text and not _PRICE.search(block.text)
        return self.shared >= PROSE_LENGTH and (is_stamp or self.echoes_url(block))

    def may_be_template(self, block: Block) -> bool:
        """Short lines and rows recur on unlike pages too, as prices and colours do."""
        if block.kind == Kind.PARAGRAPH and block.is_prose:
            return True
        is_box = block.kind in (Kind.LINE, Kind.LABEL, Kind.PARAGRAPH) and self.is_alone(block)
        return is_box and (block.is_prose or block.linked)

    def doubt(self, block: Block, template: Template) -> Finding:
        """Guess that a block is noise if it fills a slot that others fill from a stock."""
        is_slot = self.is_alone(block) and template.recurs_at(block.place)
        is_small = 2 * sum(len(own.text) for own in self.own_beside_main) < self.shared
        is_noise = is_slot or (block.zone == Zone.FRAME and is_small)
        return Finding(_describe(block), is_content=not is_noise, doubtful=True)


def _in_main(here: _Side, there: _Side, template: Template) -> Iterator[Finding]:
    if here.document.text == there.document.text:
        return
    a, b = ([block.text for block in side.main] for side in (here, there))
    if a == b:
        yield _noise("the order of rows")
        return
    allowance = min(MAX_STRAY_WORDS, len(here.document.text) // CHARACTERS_A_STRAY_WORD)
    named = here.document.url_words ^ there.document.url_words
    excused = doubts = reworded = 0
    for i, j, k, m in changes(a, b, MAX_DOUBTS):
        ours, theirs = _without_twins(here.main[i:j], there.main[k:m], ageless)
        before = len(ours) + len(theirs)
        excused += sum(len(block.text) for block in ours)
        ours, theirs = _without_twins(ours, theirs, steady)
        if len(ours) + len(theirs) < before or not before:
            yield _noise("a clock or counter")
        rest = []
        for side, blocks in ((here, ours), (there, theirs)):
            rest.append([block for block in blocks if not _is_frame(side, block, template)])
            if len(rest[-1]) < len(blocks):
                yield _noise("the template")
        ours, theirs = rest
        if not ours and not theirs:
            continue
        found = edits(ours, theirs, max(2 * allowance, 1)) if ours and theirs else None
        if found is not None:
            reworded += sum(len(block.text) for block in ours)
            allowance -= sum(max(len(edit.here), len(edit.there)) for edit in found)
            if reason := next(filter(None, (meaning(edit, named) for edit in found)), None):
                yield _content(reason)
            yield (
                _content("other wording")
                if allowance < 0
                else _noise("a few words" if found else "formatting")
            )
            continue
        for side, blocks in ((here, ours), (there, theirs)):
            for block in blocks:
                doubts += 1
                if side.may_be_template(block) and doubts <= MAX_DOUBTS:
                    yield side.doubt(block, template)
                else:
                    yield _content(_describe(block))
    if 2 * (excused - reworded) > len(here.document.text):
        yield _content("too little in common")


def _is_frame(side: _Side, block: Block, template: Template) -> bool:
    return side.is_signpost(block) or (side.may_be_template(block) and block in template)


def _without_twins(
    ours: Sequence[Block], theirs: Sequence[Block], mask: Callable[[str], str]
) -> tuple[list[Block], list[Block]]:
    """Leave out the blocks that read the same on both sides once masked."""

    def masked(block: Block) -> str:
        is_data = block.kind == Kind.CODE or (block.kind == Kind.ROW and mask is steady)
        text = block.text if is_data else mask(block.text)
        return "" if text == block.text else text

    a, b = list(map(masked, ours)), list(map(masked, theirs))
    twins = set(a) & set(b) - {""}
    return (
        [block for block, text in zip(ours, a, strict=True) if text not in twins],
        [block for block, text in zip(theirs, b, strict=True) if text not in twins],
    )


def _describe(block: Block) -> str:
    return _NOUNS.get(block.kind) or f"a {'passage' if block.is_prose else 'line'} of its own"


def _file_name(address: str) -> str:
    """What names a picture wherever it is mirrored; for a script, that includes the query."""
    match = re.search(r"([^/?]+\.(?:jpe?g|png|gif|webp|avif|svg))(?:\?|$)", address, re.IGNORECASE)
    return match[1] if match else address.rpartition("/")[2]
