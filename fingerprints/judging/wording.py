"""Differences put into words, for the reasons that users read."""

from __future__ import annotations

from collections.abc import Sequence

from fingerprints.blocks import TITLE_PLACE, Kind
from fingerprints.document import Document
from fingerprints.judging.differences import Aspect, Difference
from fingerprints.judging.edits import TOKEN, differing_ranges, normalized
from fingerprints.judging.pair import Pair
from fingerprints.judging.spots import MASK

MAX_PASSAGES = 20
"""Differing passages that a comparison reports for each side."""
CONTEXT, LONGEST = 3, 12
"""Tokens that are quoted on each side of a difference, and of the difference itself."""

_ASPECTS = {
    Aspect.LINK: "a link",
    Aspect.ICONS: "icons",
    Aspect.ORDER: "order",
    Aspect.SEQUENCE: "order",
}
_KINDS = {Kind.TITLE: "its heading", Kind.PICTURE: "a picture", Kind.DATA: "structured data"}


def described(found: Sequence[Difference], pair: Pair) -> str:
    """Say why a page is no copy, by its first difference in the main text, if it has one."""
    first = min(found, key=lambda one: (not one.line.is_text, not one.here))
    return f"differs from {pair.there.url or 'the other'} in {quoted(first)}"


def quoted(one: Difference) -> str:
    """Say what differs, with the first words that do.

    >>> from fingerprints.blocks import Block
    >>> a, b = (Block(f"On Friday the town council {word} it.") for word in ("refused", "granted"))
    >>> quoted(Difference(Aspect.WORDS, a, b, a.text, b.text))
    'words: "… the town council refused it." instead of "… the town council granted it."'
    """
    what = "its title" if one.line.place == TITLE_PLACE else _KINDS.get(one.line.kind, "words")
    what, sides = _ASPECTS.get(one.aspect, what), [one.ours, one.theirs]
    if one.aspect is Aspect.ICONS:
        return f'icons at "{_excerpts(one.line.text, "")[0]}"'
    ours, theirs = _excerpts(*sides) if one.line.text else sides
    if ours and theirs:
        return f'{what}: "{ours}" instead of "{theirs}"'
    return f'{what}: it has "{ours}"' if ours else f'{what}: it lacks "{theirs}"'


def listed(parts: Sequence[str]) -> str:
    *others, last = parts
    return f"{'; in '.join(others)}; and in {last}" if others else last


def passages(a: Document, b: Document) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the passages that only `a` has, and those that only `b` has, main text first."""

    def own(document: Document, other: Document) -> tuple[str, ...]:
        theirs = {block.text for block in other.blocks}
        blocks = sorted((b for b in document.blocks if b.text not in theirs), key=lambda b: b.zone)
        if blocks:
            return tuple(block.text for block in blocks[:MAX_PASSAGES])
        links = {link for block in other.main for link in block.links}
        return tuple(
            [x for block in document.main for x in block.links if x not in links][:MAX_PASSAGES]
        )

    return own(a, b), own(b, a)


def _excerpts(*texts: str) -> list[str]:
    """Return the part of each of two texts around their first differing tokens."""
    found = [list(TOKEN.finditer(normalized(text).replace(MASK, "…"))) for text in texts]
    a, b = ([token[0] for token in one] for one in found)
    i, j, k, m = next(differing_ranges(a, b), (0, 0, 0, 0))
    excerpts = []
    for parts, start, end in zip(found, (i, k), (j, m), strict=True):
        first, last = max(0, start - CONTEXT), min(end, start + LONGEST) + CONTEXT
        shown = parts[first:last]
        text = shown[0].string[shown[0].start() : shown[-1].end()] if shown else ""
        text = " ".join(text.split())[: 12 * (LONGEST + 2 * CONTEXT)]
        excerpts.append("… " * (first > 0) + text + " …" * (last < len(parts)))
    return excerpts
