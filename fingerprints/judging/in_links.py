"""The differences in where two lines that read the same lead."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from fingerprints.blocks import Block, Kind, Zone
from fingerprints.judging.addresses import carried, parts_of
from fingerprints.judging.evidence import Difference
from fingerprints.judging.explanations import CARRIED, ECHO, FRAME, NAVIGATION
from fingerprints.judging.pair import NOUNS, Pair, variant_at


def in_links(pair: Pair, ours: Block, theirs: Block) -> Iterator[Difference]:
    """Those of two lines that read the same."""
    here, there, form = pair.here.address, pair.there.address, pair.evidence.normal_form
    reason = NOUNS[Kind.PICTURE] if ours.kind is Kind.PICTURE else "links that lead elsewhere"
    difference, is_framed = Difference(reason, [ours], [theirs]), ours.zone >= Zone.FRAME
    navigates = partial(pair.navigates, ours.place)
    if len(ours.links) != len(theirs.links):
        if is_framed:
            yield difference._replace(proof=NAVIGATION, holds=navigates)
        else:
            yield difference._replace(
                proof=FRAME, holds=partial(pair.claims, ("links", ours.place, ours.text))
            )
        return
    for a, b in zip(ours.links, theirs.links, strict=True):
        if a == b or form(url := here.resolved(a)) == form(other := there.resolved(b)):
            continue
        parts = parts_of(url), parts_of(other)
        is_local = parts[0].origin == here.parts.origin
        names = carried(*parts, here.parts, there.parts) if is_local else None
        if is_framed and is_local and (names is not None or parts[0][:2] == parts[1][:2]):
            yield difference._replace(proof=NAVIGATION, holds=navigates)
        elif here.masked(url) == there.masked(other):
            yield difference._replace(
                proof=ECHO, holds=partial(_is_echo_or_claimed, pair, ours.place)
            )
        elif names is not None:
            yield difference._replace(proof=CARRIED, holds=partial(pair.claims, *sorted(names)))
        elif is_framed:
            variant = variant_at([pair.family, ours.place, ours.text], url, other)
            yield difference._replace(proof=NAVIGATION, holds=navigates, variant=variant)
        else:
            yield difference


def _is_echo_or_claimed(pair: Pair, place: int) -> bool:
    return pair.claims(("echo", place)) or pair.echoes(place)
