"""The differences in the main text of a pair."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from fingerprints.blocks import TITLE_PLACE, Block, Kind
from fingerprints.judging.banners import banner
from fingerprints.judging.edits import (
    SHORTEST_PASSAGE,
    Edit,
    changes,
    edits,
    is_typo,
    meaning,
)
from fingerprints.judging.evidence import Difference, Variant
from fingerprints.judging.explanations import SLIPS
from fingerprints.judging.pair import Pair, Side, describe, joined, variant_at

CHARACTERS_A_SLIP, MAX_SLIPS = 250, 12
"""More drop more retyped copies, and more pages that were changed on purpose."""
SCATTERED = 3
"""Places from which whole words count as slips too. Fewer may be what tells things apart."""


def in_text(pair: Pair, twins: list[tuple[Block, Block]]) -> Iterator[Difference]:
    here, there = pair.here, pair.there
    a, b = ([line.text for line in side.text] for side in (here, there))
    slips = min(MAX_SLIPS, min(sum(map(len, a)), sum(map(len, b))) // CHARACTERS_A_SLIP)
    named, found, done = here.address.words ^ there.address.words, [], (0, 0)
    for i, j, k, m in changes(a, b):
        twins += zip(here.text[done[0] : i], there.text[done[1] : k], strict=True)
        done = j, m
        ours, theirs = _own(here.text[i:j], there), _own(there.text[k:m], here)
        edited = edits(ours, theirs, 2 * slips) if ours and theirs else None
        if edited is None or (edited and any(line.kind is Kind.TITLE for line in ours)):
            yield from _replaced(pair, ours, theirs)
            continue
        twins.append((joined(ours), joined(theirs)))
        found += [(edit, ours, theirs) for edit in edited]
        for edit in edited:
            if reason := meaning(edit, named):
                yield Difference(reason, ours, theirs, variant=_variant_of(edit))
        if not edited:
            yield Difference("", proof="formatting")
    twins += zip(here.text[done[0] :], there.text[done[1] :], strict=True)
    is_slight = sum(max(len(edit.here), len(edit.there)) for edit, *_ in found) <= slips
    for edit, ours, theirs in found:
        is_slip = is_slight and (len(found) >= SCATTERED or is_typo(edit))
        variant = _variant_of(edit)
        yield Difference("other wording", ours, theirs, SLIPS if is_slip else "", variant=variant)


def _own(lines: list[Block], other: Side) -> list[Block]:
    """Less those that the other page has beside its text, as a print view may."""
    theirs = {line.text for line in other.beside if line.place != TITLE_PLACE and line.text}
    return [line for line in lines if line.text not in theirs]


def _replaced(pair: Pair, ours: list[Block], theirs: list[Block]) -> Iterator[Difference]:
    """In the text, a value in place of another is content; what is added may be a frame."""
    lines = ours + theirs
    if {b.place for b in ours} & {b.place for b in theirs} or any(
        b.kind is Kind.TITLE for b in lines
    ):
        yield Difference(describe(lines[0]), ours, theirs)
        return
    pair.added += lines
    for side, blocks in ((pair.here, ours), (pair.there, theirs)):
        for _, run in groupby(blocks, lambda line: line.place):
            yield banner(pair, side, list(run))


def _variant_of(edit: Edit) -> Variant | None:
    is_prose = all(len(block.text) >= SHORTEST_PASSAGE for block in edit.blocks)
    return variant_at([edit.before, edit.after], edit.here, edit.there) if is_prose else None
