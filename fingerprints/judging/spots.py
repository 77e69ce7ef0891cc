"""Where two fetches of one URL differ, as spots that can be masked on other pages too.

A *spot* is a place in the tree, the constant tokens on both sides, and which of the page's matches
it is. Only the tokens in between are masked, since a price may stand beside a counter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from fingerprints.blocks import Block
from fingerprints.judging.addresses import pieces_of
from fingerprints.judging.differences import by_place
from fingerprints.judging.edits import TOKEN, differing_ranges, has_digit, normalized, tokens

MASK = "\x01"
LONGEST_RUN = 80
"""Tokens that a spot within a line may cover."""


class Shape(StrEnum):
    """What changes at a spot."""

    NUMBER = "number"
    WORDS = "words"
    LINE = "line"
    LINK = "link"
    """A piece of a link, whose name is the pattern's `left`."""
    ICONS = "icons"
    ORDER = "order"


class Pattern(NamedTuple):
    """A place in the tree, what changes there, and the constant tokens on both sides."""

    place: int
    shape: Shape
    left: tuple[str, ...] = ()
    right: tuple[str, ...] = ()


class Spot(NamedTuple):
    pattern: Pattern
    slot: int | None = None
    """The index of the pattern's match, negative from the end. None stands for all matches."""
    matches: int = 0
    """How many matches the page must have, if that matters."""


Match = tuple[int, int, int]
"""A line's index, and then a range of its tokens, or the index of a link and of its piece."""


def spots_between(old: Sequence[Block], new: Sequence[Block]) -> set[Spot]:
    """Return the spots at which two fetches of a page differ."""
    before, after = by_place(old), by_place(new)
    sides = ((place, before.get(place, []), after.get(place, [])) for place in before | after)
    return {spot for place, a, b in sides if a != b for spot in _spots(place, a, b)}


def masked(lines: Sequence[Block], spots: Collection[Spot]) -> list[Block]:
    """Return the lines with MASK at the spots, less those of which nothing is left."""
    valid: dict[int, dict[Pattern, list[Spot]]] = {}
    for spot in spots:
        valid.setdefault(spot.pattern.place, {}).setdefault(spot.pattern, []).append(spot)
    numbers = defaultdict(list)
    for n, line in enumerate(lines if valid else ()):
        if line.place in valid:
            numbers[line.place].append(n)
    result = list(lines)
    for place, found in numbers.items():
        blocks, hits = [lines[n] for n in found], defaultdict(list)
        for pattern, chosen in valid[place].items():
            for n, start, end in _chosen(_matches(pattern, blocks), chosen):
                hits[n].append((pattern.shape, start, end))
        blocks = [_mask(block, hits[n]) if n in hits else block for n, block in enumerate(blocks)]
        if Pattern(place, Shape.ORDER) in valid[place]:
            blocks.sort(key=lambda block: (block.text, block.hrefs))
        for n, block in zip(found, blocks, strict=True):
            result[n] = block
    return result[:1] + [line for line in result[1:] if line.text != MASK] if valid else result


def _patterns(old: Block, new: Block) -> list[tuple[Pattern, int, int]]:
    """Return where a line has changed, each with the range of the new line's tokens."""
    a, b, runs = tokens(old.text), tokens(new.text), list[list[int]]()
    for i, j, k, m in differing_ranges(a, b):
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
    """Yield the spots at which the lines of one place differ between two fetches."""
    before, after = ({block.text for block in blocks} for blocks in (old, new))
    if len(old) != len(new):
        if all(block.zone for block in old + new) or (old and new and before.isdisjoint(after)):
            yield Spot(Pattern(place, Shape.LINE))
        return
    if before == after and [block.text for block in old] != [block.text for block in new]:
        yield Spot(Pattern(place, Shape.ORDER))
        return
    changed: dict[Pattern, set[Match]] = defaultdict(set)
    for n, (a, b) in enumerate(zip(old, new, strict=True)):
        if a.icons != b.icons:
            changed[Pattern(place, Shape.ICONS)].add((n, 0, 0))
        if a.text == b.text:
            for name, link, piece in _changed_pieces(a, b):
                changed[Pattern(place, Shape.LINK, (name,))].add((n, link, piece))
        else:
            for pattern, start, end in _patterns(a, b):
                changed[pattern].add((n, start, end))
    for pattern, hits in changed.items():
        matches = _matches(pattern, new)
        slots, count = [n for n, match in enumerate(matches) if match in hits], len(matches)
        is_labelled = any(token.isalpha() for token in pattern.left + pattern.right)
        is_repeated = count > 1 and len(slots) >= min(count, 3)
        if is_repeated and (is_labelled or pattern.shape is Shape.LINK):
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
    """Yield the name, the link's index and the piece's index of each changed piece of a link."""
    if old.hrefs != new.hrefs and len(old.links) == len(new.links):
        for link, (a, b) in enumerate(zip(old.links, new.links, strict=True)):
            before = set(pieces_of(a))
            yield from ((p[0], link, n) for n, p in enumerate(pieces_of(b)) if p not in before)


def _matches(pattern: Pattern, blocks: Sequence[Block]) -> list[Match]:
    """Return where a pattern occurs in the lines of its place."""
    _, shape, left, right = pattern
    if shape in (Shape.LINE, Shape.ICONS, Shape.ORDER):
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
    """Yield the matches that the spots select."""
    for _, slot, count in spots:
        if slot is None:
            yield from matches
        elif count in (0, len(matches)) and -len(matches) <= slot < len(matches):
            yield matches[slot]


def _mask(block: Block, spans: list[tuple[Shape, int, int]]) -> Block:
    shapes = {shape for shape, *_ in spans}
    if Shape.LINE in shapes:
        return block._replace(text=MASK, hrefs="", icons="")
    links = [[piece for _, piece in pieces_of(href)] for href in block.links]
    text = normalized(block.text)
    edges, letters = [token.span() for token in TOKEN.finditer(text)], list(text)
    for shape, start, end in spans:
        if shape is Shape.LINK:
            links[start][end] = MASK
        elif start < end:
            first, last = edges[start][0], edges[end - 1][1]
            letters[first:last] = [MASK, *[""] * (last - first - 1)]
    return block._replace(
        text="".join(letters) if MASK in letters else block.text,
        hrefs="\n".join(map("".join, links)),
        icons="" if Shape.ICONS in shapes else block.icons,
    )


def _is_number(old: list[str], new: list[str]) -> bool:
    return len(old) == len(new) == 1 and has_digit(old[0]) and has_digit(new[0])


def _plain(parts: list[str]) -> tuple[str, ...]:
    """Return the tokens with a mark at each end, and with every number as 0."""
    return ("^^", *("0" if has_digit(token) else token for token in parts), "$$")


def _context(outwards: tuple[str, ...]) -> tuple[str, ...]:
    """Return the tokens up to and including the first word, but three at most."""
    return outwards[: next((n for n, token in enumerate(outwards[:3], 1) if token.isalpha()), 3)]
