"""What changes between two fetches of one URL, and so says nothing about a page.

A *spot* is a place in the tree, the constant tokens on both sides, and which of the page's matches
it is. Only the tokens in between are masked, since a price may stand beside a counter.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, Self
from zlib import crc32

from fingerprints.blocks import Block
from fingerprints.judging.addresses import pieces_of
from fingerprints.judging.edits import changes, has_digit, tokens

MASK = "\x01"
PAGES_CHANGED = 3
"""Pages that must have changed once at a spot, unless one has changed twice. One may be an edit."""
SECTIONS = 8
"""Sections in which a spot was volatile, after which it is taken to be so in all."""
LONGEST_RUN = 80
"""Tokens that a spot within a line may cover."""
MAX_SPOTS = 2000
"""Of one site. More cover more templates, and make each page slower to mask."""


class Shape(StrEnum):
    NUMBER = "number"
    WORDS = "words"
    LINE = "line"
    LINK = "link"
    """A piece of a link, whose name is the pattern's `left`."""


class Pattern(NamedTuple):
    place: int
    shape: Shape
    left: tuple[str, ...] = ()
    right: tuple[str, ...] = ()


class Spot(NamedTuple):
    pattern: Pattern
    slot: int | None = None
    """Which match, from the start or the end. None stands for all."""
    matches: int = 0
    """How many matches the page must have, if that matters."""


Match = tuple[int, int, int]
"""A block's number, and the range of tokens; for a link, its number and that of the piece."""


class Volatility:
    """One site's. `spots` has the sections in which each proven spot has changed."""

    def __init__(self) -> None:
        self.spots: dict[Spot, set[str]] = {}
        self.steady: Counter[str] = Counter()
        """How often a probe has found no change, by `question`."""
        self._sightings: dict[Spot, set[tuple[int, int]]] = defaultdict(set)

    def dumps(self) -> str:
        spots = [(*spot, sorted(sections)) for spot, sections in self.spots.items()]
        return json.dumps({"spots": spots, "steady": self.steady})

    @classmethod
    def loads(cls, text: str) -> Self:
        volatility, stored = cls(), json.loads(text)
        volatility.steady.update(stored["steady"])
        for (place, shape, left, right), slot, matches, sections in stored["spots"]:
            pattern = Pattern(place, Shape(shape), tuple(left), tuple(right))
            volatility.spots[Spot(pattern, slot, matches)] = set(sections)
        return volatility

    def observe(
        self, old: Sequence[Block], new: Sequence[Block], page: int, section: str
    ) -> set[int]:
        """Learn from two fetches of a page. Returns the places whose change is no proof yet."""
        before, after, unproven = _by_place(old), _by_place(new), set()
        for place in before.keys() | after.keys():
            if (a := before.get(place, [])) == (b := after.get(place, [])):
                continue
            value = crc32(repr(b).encode())
            for spot in _spots(place, a, b):
                if spot not in self.spots and len(self._sightings) < MAX_SPOTS:
                    (seen := self._sightings[spot]).add((page, value))
                    if len(seen) >= PAGES_CHANGED or len(seen) > len({p for p, _ in seen}):
                        self.spots[spot] = set()
                if spot in self.spots:
                    self.spots[spot].add(section)
                else:
                    unproven.add(place)
                    self.steady[question(spot.pattern)] = -1
        return unproven

    def masked(
        self, lines: Sequence[Block], sections: Collection[str] | None = None
    ) -> list[Block]:
        """The lines with MASK for what is volatile in one of these sections, by default in any."""
        valid: dict[int, dict[Pattern, list[Spot]]] = {}
        for spot, seen in self.spots.items():
            if sections is None or len(seen) >= SECTIONS or not seen.isdisjoint(sections):
                valid.setdefault(spot.pattern.place, {}).setdefault(spot.pattern, []).append(spot)
        numbers = defaultdict(list)
        for n, line in enumerate(lines if valid else ()):
            if line.place in valid:
                numbers[line.place].append(n)
        result = list(lines)
        for place, found in numbers.items():
            blocks, hits = [lines[n] for n in found], defaultdict(list)
            for pattern, spots in valid[place].items():
                for n, start, end in _chosen(_matches(pattern, blocks), spots):
                    hits[n].append((pattern.shape, start, end))
            for n, spans in hits.items():
                result[found[n]] = _mask(blocks[n], spans)
        return result


def question(pattern: Pattern) -> str:
    return f"{pattern.place} {' '.join(pattern.left)}|{' '.join(pattern.right)}"


def patterns(old: Block, new: Block) -> list[tuple[Pattern, int, int]]:
    """Where a line has changed, each with the range of the new line's tokens."""
    a, b, runs = tokens(old.text), tokens(new.text), list[list[int]]()
    for i, j, k, m in changes(a, b):
        gap = b[runs[-1][3] : k] if runs else []
        are_numbers = runs and _is_number(a[i:j], b[k:m]) and runs[-1][3] - runs[-1][2] == 1
        if runs and len(gap) < 3 and not (are_numbers or has_digit("".join(gap))):
            runs[-1][1::2] = j, m
        else:
            runs.append([i, j, k, m])
    changed = sum(m - k for *_, k, m in runs)
    if changed > 3 and 2 * changed > len(b):
        runs = [[runs[0][0], runs[-1][1], runs[0][2], runs[-1][3]]]
        rest = [token for token in b[: runs[0][2]] + b[runs[0][3] :] if token[0].isalnum()]
        if len(rest) < 2 and not has_digit("".join(rest)):
            return [(Pattern(new.place, Shape.LINE), 0, 0)]
    plain, found = _plain(b), []
    for i, j, k, m in runs:
        shape = Shape.NUMBER if _is_number(a[i:j], b[k:m]) else Shape.WORDS
        left, right = _context(plain[k::-1])[::-1], _context(plain[m + 1 :])
        found.append((Pattern(new.place, shape, left, right), k, m))
    return found


def _spots(place: int, old: list[Block], new: list[Block]) -> Iterator[Spot]:
    before, after = ({block.text for block in blocks} for blocks in (old, new))
    if len(old) != len(new):
        if all(block.zone for block in old + new) or (old and new and before.isdisjoint(after)):
            yield Spot(Pattern(place, Shape.LINE))
        return
    changed: dict[Pattern, set[Match]] = defaultdict(set)
    for n, (a, b) in enumerate(zip(old, new, strict=True)):
        if a.text == b.text:
            for name, link, piece in _changed_pieces(a, b):
                changed[Pattern(place, Shape.LINK, (name,))].add((n, link, piece))
        elif b.text not in before or a.text not in after:  # Otherwise it has only moved.
            for pattern, start, end in patterns(a, b):
                changed[pattern].add((n, start, end))
    for pattern, hits in changed.items():
        matches = _matches(pattern, new)
        slots, count = [n for n, match in enumerate(matches) if match in hits], len(matches)
        is_labelled = any(token.isalpha() for token in pattern.left + pattern.right)
        if (
            count > 1
            and len(slots) >= min(count, 3)
            and (is_labelled or pattern.shape is Shape.LINK)
        ):
            yield Spot(pattern)
        elif len(slots) == count:
            yield from (Spot(pattern, slot, count) for slot in slots)
        else:
            moved = {match[0] for others in changed.values() for match in others}
            kept = [n for n, match in enumerate(matches) if match[0] not in moved] or [count]
            for slot in slots:
                is_first = slot < kept[0] or (slot < kept[-1] and 2 * slot < count)
                yield Spot(pattern, slot if is_first else slot - count)


def _changed_pieces(old: Block, new: Block) -> Iterator[tuple[str, int, int]]:
    if old.hrefs != new.hrefs and len(old.links) == len(new.links):
        for link, (a, b) in enumerate(zip(old.links, new.links, strict=True)):
            before = set(pieces_of(a))
            yield from ((p[0], link, n) for n, p in enumerate(pieces_of(b)) if p not in before)


def _matches(pattern: Pattern, blocks: Sequence[Block]) -> list[Match]:
    _, shape, left, right = pattern
    if shape is Shape.LINE:
        return [(n, 0, 0) for n in range(len(blocks))]
    if shape is Shape.LINK:
        links = (
            (n, k, href) for n, block in enumerate(blocks) for k, href in enumerate(block.links)
        )
        return [
            (n, k, p)
            for n, k, href in links
            for p, piece in enumerate(pieces_of(href))
            if piece[0] == left[0]
        ]
    found, label = [], max(filter(str.isalpha, left + right), key=len, default="")
    for n, block in enumerate(blocks):
        plain = _plain(tokens(block.text)) if label in block.text else ()
        for start in range(len(left), len(plain)):
            if plain[start - 1] != left[-1] or plain[start - len(left) : start] != left:
                continue
            ends = range(start, min(start + LONGEST_RUN, len(plain)))
            if shape is Shape.NUMBER:
                ends = ends[1:2] if plain[start] == "0" else ends[:0]
            if end := next((end for end in ends if plain[end : end + len(right)] == right), None):
                found.append((n, start - 1, end - 1))
    return found


def _chosen(matches: list[Match], spots: list[Spot]) -> Iterator[Match]:
    for _, slot, count in spots:
        if slot is None:
            yield from matches
        elif count in (0, len(matches)) and -len(matches) <= slot < len(matches):
            yield matches[slot]


def _mask(block: Block, spans: list[tuple[Shape, int, int]]) -> Block:
    if any(shape is Shape.LINE for shape, *_ in spans):
        return block._replace(text=MASK, hrefs="")
    links, parts = [[piece for _, piece in pieces_of(href)] for href in block.links], list[str]()
    for shape, start, end in spans:
        if shape is Shape.LINK:
            links[start][end] = MASK
        else:
            parts = parts or tokens(block.text)
            if start < end:
                parts[start:end] = [MASK, *[""] * (end - start - 1)]
    text = " ".join(filter(None, parts)) if parts else block.text
    return block._replace(text=text, hrefs=block.hrefs and "\n".join(map("".join, links)))


def _by_place(lines: Sequence[Block]) -> dict[int, list[Block]]:
    found: dict[int, list[Block]] = {}
    for line in lines:
        found.setdefault(line.place, []).append(line)
    return found


def _is_number(old: list[str], new: list[str]) -> bool:
    return len(old) == len(new) == 1 and has_digit(old[0]) and has_digit(new[0])


def _plain(parts: list[str]) -> tuple[str, ...]:
    """With both ends marked, and all numbers alike."""
    return ("^^", *("0" if has_digit(token) else token for token in parts), "$$")


def _context(outwards: tuple[str, ...]) -> tuple[str, ...]:
    """Up to the first word, and three tokens at most."""
    return outwards[: next((n for n, token in enumerate(outwards[:3], 1) if token.isalpha()), 3)]
