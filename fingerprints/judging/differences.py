"""Where two pages of one site differ. Nothing here asks whether a difference matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from more_itertools import flatten, iequals, map_reduce

from fingerprints.blocks import TITLE_PLACE, Block, Kind, Zone
from fingerprints.judging.edits import differing_ranges, tokens


class Aspect(Enum):
    WORDS = auto()
    LINK = auto()
    ICONS = auto()
    ORDER = auto()
    """The same rows, items or cards in another order."""
    SEQUENCE = auto()
    """Any other move of lines: steps, code, or a value to another label."""


class Difference(NamedTuple):
    """A line of each page, or of only one, and the two values that differ in one aspect."""

    aspect: Aspect
    here: Block | None
    there: Block | None
    ours: str = ""
    theirs: str = ""

    @property
    def lines(self) -> list[Block]:
        return [line for line in (self.here, self.there) if line]

    @property
    def line(self) -> Block:
        return self.lines[0]

    @property
    def edits(self) -> list[tuple[list[str], list[str]]]:
        """Each run of our tokens, with the run of theirs that it replaces. One may be empty."""
        split = tokens if self.aspect is Aspect.WORDS and self.line.text else str.splitlines
        a, b = split(self.ours), split(self.theirs)
        return [(a[i:j], b[k:m]) for i, j, k, m in differing_ranges(a, b)]


def differences(ours: Sequence[Block], theirs: Sequence[Block]) -> list[Difference]:
    """Return all that differs between two pages' lines, except markup and white space.

    >>> pages = [Block("Tea"), Block("2 EUR"), Block("New")], [Block("Tea"), Block("3  EUR")]
    >>> [(one.ours, one.theirs) for one in differences(*pages)]
    [('2 EUR', '3  EUR'), ('New', '')]
    """
    matched, stretches = _aligned(ours, theirs)
    moved = _moved(ours, theirs, stretches)
    pairs = [(ours[i], theirs[k]) for i, k in matched + moved]
    found = list(_order_difference(ours, theirs, matched, moved))
    gone = {i for i, _ in moved}, {k for _, k in moved}
    said = set(map(_key, ours[1:])), set(map(_key, theirs[1:]))
    for stretch in stretches:
        a = _without_repeats([ours[i] for i in stretch[0] if i not in gone[0]], said[1])
        b = _without_repeats([theirs[k] for k in stretch[1] if k not in gone[1]], said[0])
        if a and b and _are_rebroken(a, b):
            pairs.append((_joined(a), _joined(b)))
            continue
        for here, there in _paired(a, b):
            texts = [_key(line) if line else "" for line in (here, there)]
            if not (here and there and _are_rebroken([here], [there])):
                found.append(Difference(Aspect.WORDS, here, there, *texts))
            if here and there:
                pairs.append((here, there))
    return found + [one for a, b in pairs if a != b for one in _link_and_icon_differences(a, b)]


def by_place(lines: Sequence[Block]) -> dict[int, list[Block]]:
    """Group lines by their place in the page's tree."""
    return map_reduce(lines, attrgetter("place"))


def _key(line: Block) -> str:
    """Return what a line is matched by: its text, or a picture's address."""
    return line.text or line.hrefs.partition("\n")[0]


def _without_repeats(lines: list[Block], elsewhere: set[str]) -> list[Block]:
    """Leave out the lines beside the main text that the other page has somewhere too."""
    return [b for b in lines if b.is_text or b.place == TITLE_PLACE or _key(b) not in elsewhere]


def _aligned(
    ours: Sequence[Block], theirs: Sequence[Block]
) -> tuple[list[tuple[int, int]], list[tuple[range, range]]]:
    """Return the indexes of the lines that match in order, and the stretches between them."""
    a, b = ([(_key(line), line.place < 0) for line in lines] for lines in (ours, theirs))
    matched, stretches, done = list[tuple[int, int]](), [], (0, 0)
    for i, j, k, m in [*differing_ranges(a, b, in_place=False), (len(a), len(a), len(b), len(b))]:
        matched += zip(range(done[0], i), range(done[1], k), strict=True)
        stretches.append((range(i, j), range(k, m)))
        done = j, m
    return matched, stretches


def _moved(
    ours: Sequence[Block], theirs: Sequence[Block], stretches: list[tuple[range, range]]
) -> list[tuple[int, int]]:
    """Return the indexes of the lines that both pages have, but out of order."""
    waiting = defaultdict(list)
    for k in reversed([k for _, own in stretches for k in own if k]):
        waiting[_key(theirs[k])].append(k)
    left = (i for own, _ in stretches for i in own if i)
    return [(i, same.pop()) for i in left if (same := waiting.get(_key(ours[i])))]


def _order_difference(
    ours: Sequence[Block],
    theirs: Sequence[Block],
    matched: list[tuple[int, int]],
    moved: list[tuple[int, int]],
) -> Iterator[Difference]:
    """Yield a difference if lines stand in another order, other than a menu's."""

    def counts(a: Block, b: Block) -> bool:
        is_menu = a.linked and a.zone >= Zone.FRAME
        return (a.is_text and b.is_text) or (a.place == b.place and not is_menu)

    common = sorted((i, k) for i, k in matched + moved if counts(ours[i], theirs[k]))
    a = [ours[i] for i, _ in common]
    b = [ours[i] for i, _ in sorted(common, key=lambda both: both[1])]
    if unlike := [n for n in range(len(a)) if _key(a[n]) != _key(b[n])]:
        first, within = unlike[0], a[unlike[0] : unlike[-1] + 1]
        places = {line.place for line in within}
        is_fixed = any(line.kind in (Kind.STEP, Kind.CODE) for line in within)
        is_sorted = not is_fixed and _rows(a, places) == _rows(b, places)
        aspect = Aspect.ORDER if is_sorted else Aspect.SEQUENCE
        yield Difference(aspect, a[first], b[first], _key(a[first]), _key(b[first]))


def _rows(lines: list[Block], places: set[int]) -> list[list[str]]:
    """Return the lines at these places as sorted rows, which may be cards of several lines."""
    rows: list[list[str]] = []
    chosen = [line for line in lines if line.place in places]
    for line in chosen:
        if line.place == chosen[0].place or line.kind in (Kind.ROW, Kind.ITEM):
            rows.append([])
        rows[-1].append(_key(line))
    return sorted(rows)


def _are_rebroken(a: list[Block], b: list[Block]) -> bool:
    """Whether lines differ only in line breaks and white space. In code, those count."""
    if any(line.kind in (Kind.CODE, Kind.PICTURE) or line.place < 0 for line in a + b):
        return False
    ours, theirs = (flatten(tokens(line.text) for line in lines) for lines in (a, b))
    return iequals(ours, theirs)


def _joined(lines: list[Block]) -> Block:
    text = " ".join(line.text for line in lines)
    hrefs = "\n".join(line.hrefs for line in lines if line.hrefs)
    icons = "\n".join(line.icons for line in lines if line.icons)
    return lines[0]._replace(text=text, hrefs=hrefs, icons=icons)


def _paired(a: list[Block], b: list[Block]) -> Iterator[tuple[Block | None, Block | None]]:
    """Pair the lines at each place. A single line is paired with the most similar of several."""
    here, there = by_place(a), by_place(b)
    for place in here | there:
        ours, theirs = here.get(place, []), there.get(place, [])
        if len(ours) != len(theirs) and min(len(ours), len(theirs)) == 1:
            (only,), others = sorted((ours, theirs), key=len)
            said = set(only.text.split())
            others.sort(key=lambda line: -len(said.intersection(line.text.split())))
        yield from zip_longest(ours, theirs)


def _link_and_icon_differences(here: Block, there: Block) -> Iterator[Difference]:
    """Yield the differences between the links and the icons of two lines."""
    a, b = (line.links[not line.text :] for line in (here, there))
    for i, j, k, m in differing_ranges(a, b):
        for targets in zip_longest(a[i:j], b[k:m], fillvalue=""):
            yield Difference(Aspect.LINK, here, there, *targets)
    if here.icons != there.icons:
        yield Difference(Aspect.ICONS, here, there, here.icons, there.icons)
