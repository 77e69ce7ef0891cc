"""What most pages of a sample say alike, and which of it a page's item leaves out.

Repetition alone proves little, since labels, values, code and versions of one page repeat too. So
only three things go: a box of prose, a menu, and a link that leads nowhere.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from more_itertools import consecutive_groups

from crawler.engine.leaving.novelty import FILE, leads_away
from fingerprints import Document
from fingerprints.blocks import Block, Kind
from fingerprints.words import words

LEAST_PAGES = 6
"""Unlike pages that must have a line. Fewer may well share a story."""
OF_PLACE, OF_SAMPLE = 0.8, 1 / 3
"""The share that must have a line: of the pages with anything at its place, and of all. Lower
finds the boxes of rarer templates, and takes a usual value for one."""
BOX = 150
"""Bytes of prose in a box. Less may be a long label or value."""
MENU = 3
"""Links in a row that make a menu. Fewer may be values, such as an author and a category."""
LEAST_HEADINGS = 3
"""Different headings under one title, from which that title is the site's."""

Line = tuple[int, str]
_line = attrgetter("place", "text")
_WORDY = re.compile(r"^ *(?:[^\s=(){};]+ ){5,}[^\s=(){};]+$", re.MULTILINE)
_FULL_STOPS = tuple(".!?…。！？।؟۔։።")


class _Name(NamedTuple):
    """What a page is called, which tells it from its versions and variants."""

    words: frozenset[bytes]
    numbers: frozenset[bytes]

    def is_like(self, other: _Name) -> bool:
        if self.words == other.words:
            return self.numbers == other.numbers
        return 2 * len(self.words & other.words) >= max(len(self.words), len(other.words))


def shared_lines(pages: Sequence[Document]) -> frozenset[Line]:
    """Return the lines that most pages have, and that are more than the text of one subject."""
    pages = list(map(_with_typed_prose, pages))
    common = _common(pages)
    blocks = [block for page in pages for block in page.main if _line(block) in common]
    if not any(block.is_prose or block.linked for block in blocks):
        return frozenset()
    above: Counter[Line] = Counter()
    names: dict[Line, list[_Name]] = defaultdict(list)
    files: dict[Line, set[frozenset[str]]] = defaultdict(set)
    for page in pages:
        top = _top(page)
        below, name = set(map(_line, page.main[top:])), _name(page, top, common)
        for line, block in {_line(b): b for b in page.blocks if _line(b) in common}.items():
            files[line].add(_files(block, page.site))
            if line not in below or _is_control(block):
                above[line] += 1
            elif name and not any(map(name.is_like, names[line][:LEAST_PAGES])):
                names[line].append(name)
    proven = (line for line in common if above[line] + len(names[line]) >= LEAST_PAGES)
    return frozenset(line for line in proven if len(files[line]) == 1)


def omitted(page: Document, shared: Collection[Line]) -> tuple[int, ...]:
    """Return the numbers of the lines of a page's main text that are not its own."""
    main = _with_typed_prose(page).main if shared else []
    numbers = [n for n, line in enumerate(map(_line, main)) if line in shared]
    own = (b.place for b in main if b.kind > Kind.HEADING and _line(b) not in shared)
    if not (numbers and (places := set(own))):
        return ()
    top, gone = _top(page), set[int]()
    for group in consecutive_groups(n for n in numbers if n != top or main[n].kind > Kind.HEADING):
        run = list(group)
        found = {*_box(main, run, places), *_links(main, run)}
        if found and run[-1] < top:
            found.update(n for n in run if main[n].kind not in (Kind.CODE, Kind.ROW))
        gone.update(found, _headings(main, run, found))
    kept = {block.text for n, block in enumerate(main) if n not in gone}
    return tuple(sorted(n for n in gone if main[n].text not in kept))


class Title(NamedTuple):
    """A title that most pages of a site have, and the headings that most have."""

    text: str | None = None
    headings: frozenset[str] = frozenset()

    @classmethod
    def of(cls, pages: Sequence[Document]) -> Title:
        for title, count in Counter(page.title for page in pages).most_common(1):
            if count >= OF_PLACE * len(pages):
                counts = Counter(text for page in pages for text in set(_headings_of(page)))
                found = cls(title, frozenset(t for t, n in counts.items() if 2 * n > len(pages)))
                if len(set(map(found.heading_for, pages)) - {None}) >= LEAST_HEADINGS:
                    return found
        return cls()

    def heading_for(self, page: Document) -> str | None:
        """Return a page's own heading, if it has this title."""
        headings = _headings_of(page) if page.title == self.text else ()
        return next((text for text in headings if text not in self.headings), None)


def _headings_of(page: Document) -> list[str]:
    """Return the headings of a page's text, the main ones first."""
    headings = (block for block in page.main if block.kind <= Kind.HEADING)
    return [block.text for block in sorted(headings, key=attrgetter("kind"))]


def _with_typed_prose(page: Document) -> Document:
    """Return a page in which preformatted prose with links, as in a mail archive, is no code.

    Its lines of one word are left out, since they fill in addresses and identifiers.
    """

    def as_read(block: Block) -> Block:
        text = "\n".join(line for line in block.text.split("\n") if " " in line.strip(" \\"))
        is_prose = text[:1].isalpha() and 2 * sum(map(len, _WORDY.findall(text))) > len(text)
        return block._replace(text=text, kind=Kind.PARAGRAPH) if is_prose else block

    code = Kind.CODE
    read = {block: as_read(block) for block in page.main if block.kind is code and block.hrefs}
    return replace(page, blocks=tuple(read.get(b, b) for b in page.blocks)) if read else page


def _common(pages: Sequence[Document]) -> set[Line]:
    """Return the lines that most pages have, in any zone, and that some have in their text."""
    counts, places, in_text = Counter[Line](), Counter[int](), set[Line]()
    for page in pages if len(pages) >= LEAST_PAGES else ():
        counts.update(set(map(_line, page.blocks)))
        places.update({block.place for block in page.blocks})
        in_text.update(map(_line, page.main))
    least = max(LEAST_PAGES, OF_SAMPLE * len(pages))
    frequent = (line for line, count in counts.items() if count >= least and line in in_text)
    return {line for line in frequent if counts[line] >= OF_PLACE * places[line[0]]}


def _top(page: Document) -> int:
    """Return the number of the main heading that the title repeats best, or else 0."""
    title = set(words(page.title))
    headings = ((n, set(words(b.text))) for n, b in enumerate(page.main) if b.kind is Kind.TITLE)
    fits = [(len(said), -n) for n, said in headings if 2 * len(said & title) > len(said)]
    return -max(fits)[1] if fits else 0


def _name(page: Document, top: int, common: Collection[Line]) -> _Name | None:
    """Return a page's name, or None if it has no prose of its own, like a mere variant.

    A number tells two pages apart only if the shared prose stands apart from their own.
    """
    body = page.main[top:]
    if not any(block.is_prose and _line(block) not in common for block in body):
        return None
    is_named = body[0].kind <= Kind.HEADING and _line(body[0]) not in common
    said = frozenset(words(body[0].text if is_named else page.title))
    numbers = frozenset(word for word in said if not word.isalpha() and word.isalnum())
    return _Name(said - numbers, numbers if _stands_apart(body, common) else frozenset())


def _stands_apart(body: Sequence[Block], common: Collection[Line]) -> bool:
    """Whether a text begins with its own prose, and the shared prose is no part of that.

    It is none at other places, or under a heading that follows several own paragraphs.
    """
    prose = [n for n, block in enumerate(body) if block.is_prose]
    own, shared = ([n for n in prose if (_line(body[n]) in common) is x] for x in (False, True))
    if prose[0] != own[0]:
        return False
    if {body[n].place for n in own}.isdisjoint(body[n].place for n in shared):
        return True
    return len(own) > 1 and any(block.kind <= Kind.HEADING for block in body[own[-1] : shared[0]])


def _files(block: Block, site: str) -> frozenset[str]:
    """Return a line's links to files and other sites, which are content if they vary."""
    paths = (href.partition("?")[0] for href in block.links if not href.startswith("mailto:"))
    return frozenset(p for p in paths if FILE.match(p) or leads_away(p, site))


def _box(main: Sequence[Block], run: Sequence[int], own: Collection[int]) -> list[int]:
    """Return the sentences of a run of shared lines, if they make a box.

    Where the page has `own` lines too, an item of a list and the value of a label are content.
    """

    def is_entry(n: int) -> bool:
        last = main[n - 1]
        is_label = n > 0 and _is_plain(last) and not (last.linked or _is_sentence(last))
        return main[n].place in own and (is_label or main[n].kind in (Kind.ITEM, Kind.STEP))

    sentences = [n for n in run if _is_sentence(main[n]) and not is_entry(n)]
    prose = [main[n] for n in sentences if main[n].is_prose]
    if sum(len(block.text.encode()) for block in prose) < BOX:
        return []
    places = {block.place for block in prose}
    return [n for n in sentences if main[n].place in places]


def _links(main: Sequence[Block], run: Sequence[int]) -> Iterator[int]:
    """Yield the menus and controls in a run of shared lines. Before code they may be its tabs."""
    for group in consecutive_groups(n for n in run if main[n].linked and _is_plain(main[n])):
        row = list(group)
        is_menu = sum(len(main[n].links) for n in row) >= MENU
        if is_menu or all(b.kind is not Kind.CODE for b in main[row[-1] + 1 : row[-1] + 2]):
            yield from (n for n in row if is_menu or _is_control(main[n]))


def _headings(main: Sequence[Block], run: Sequence[int], gone: Collection[int]) -> Iterator[int]:
    """Yield the headings of the sections that begin with what is gone, and have no own line."""
    after = run[-1] + 1
    is_shared = after == len(main) or main[after].kind <= Kind.HEADING
    for n in reversed(run):
        if main[n].kind <= Kind.HEADING:
            yield from [n] * (is_shared and n + 1 in gone)
            is_shared = True


def _is_plain(block: Block) -> bool:
    return Kind.HEADING < block.kind < Kind.ROW


def _is_sentence(block: Block) -> bool:
    return _is_plain(block) and (block.is_prose or block.text.endswith(_FULL_STOPS))


def _is_control(block: Block) -> bool:
    """Whether a line is only links that lead to no other page, such as "Copy link"."""
    is_dead = all(href.startswith("javascript:") for href in block.links)
    is_bare = block.kind in (Kind.LINE, Kind.LABEL, Kind.ITEM)
    return block.linked and is_dead and is_bare and any(map(str.isalpha, block.text))
