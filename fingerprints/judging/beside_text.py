"""The differences in the title, the margin and the frame of a pair."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

from fingerprints.blocks import TITLE_PLACE, Block, Kind, Zone
from fingerprints.judging.addresses import words_of
from fingerprints.judging.banners import banner
from fingerprints.judging.edits import has_digit, tokens
from fingerprints.judging.evidence import Difference
from fingerprints.judging.explanations import ECHO, FRAME, NAVIGATION, SURROUND
from fingerprints.judging.pair import Pair, Side, describe, joined, variant_at
from fingerprints.judging.template import LONGEST_SIGNPOST, UNLIKE_PAGES


def beside_text(pair: Pair, twins: list[tuple[Block, Block]]) -> Iterator[Difference]:
    """Markup puts these lines outside the text. That says where to look, and proves nothing."""
    here, there = pair.here, pair.there
    own: list[dict[int, list[Block]]] = [{}, {}]
    for side, other, places in zip((here, there), (there, here), own, strict=True):
        theirs = {line.text for line in other.lines if line.place != TITLE_PLACE}
        for line in side.beside:
            known = {other.lines[0].text} if line.place == TITLE_PLACE else theirs
            if line.text not in known and (pair.has_links or line.kind is not Kind.DATA):
                places.setdefault(line.place, []).append(line)
    waiting: dict[tuple[int, str], list[Block]] = {}
    for line in reversed(there.beside):
        waiting.setdefault((line.place, line.text), []).append(line)
    for line in here.beside:
        if same := waiting.get((line.place, line.text)):
            twins.append((line, same.pop()))
        elif not line.text:
            own[0].setdefault(line.place, []).append(line)
    for place in dict.fromkeys([*own[0], *own[1]]):
        ours, others = own[0].get(place, []), own[1].get(place, [])
        if place == TITLE_PLACE:
            yield _title(pair, own)
        elif ours and others:
            yield _replaced_beside(pair, ours, others)
        else:
            yield _added_beside(pair, here if ours else there, ours or others)


def _title(pair: Pair, own: list[dict[int, list[Block]]]) -> Difference:
    """It may follow a signpost on the page, or have a few constant words added."""
    sides, titles = (pair.here, pair.there), [pair.here.lines[0], pair.there.lines[0]]
    a, b = (Counter(words_of(title.text)) for title in titles)
    difference = Difference("another title", titles[:1], titles[1:])
    if (
        all(set(extra) <= s.address.words for extra, s in zip((a - b, b - a), sides, strict=True))
        and a != b
    ):
        places = (own[0].keys() | own[1].keys()) - {TITLE_PLACE}
        return difference._replace(
            proof=ECHO, holds=lambda: any(map(pair.template.is_signpost, places))
        )
    if a != b and (a <= b or b <= a):
        added = frozenset((a - b) + (b - a))

        def claim() -> bool:
            return pair.template.claim("title", pair.there.document, added) == Counter(added)

        return difference._replace(
            proof=FRAME, holds=claim, variant=variant_at([pair.family, 0], a, b)
        )
    return difference


def _replaced_beside(pair: Pair, ours: list[Block], theirs: list[Block]) -> Difference:
    """Only what is elsewhere too may go: on an unlike page, in the address or the original."""
    first, sides = ours[0], ((pair.here, ours, theirs), (pair.there, theirs, ours))
    difference = Difference(describe(first), ours, theirs)
    if tokens(joined(ours).text) == tokens(joined(theirs).text) and first.text:
        return Difference("", proof="formatting")
    template, is_linked = pair.template, all(line.linked for line in ours + theirs)
    elsewhere = min(template.others_with(line, pair.here.document) for line in ours)
    if (
        len(ours) == len(theirs) == 1
        and max(len(first.text), len(theirs[0].text)) < LONGEST_SIGNPOST
    ):
        extras = [(s, set(words_of(a[0].text)) - set(words_of(b[0].text))) for s, a, b in sides]
        if any(extra & side.address.words for side, extra in extras):
            is_echo = elsewhere or all(extra <= side.address.words for side, extra in extras)
            if not is_linked or (is_echo and template.is_signpost(first.place)):
                return difference._replace(
                    proof=ECHO,
                    holds=lambda: bool(is_echo) and template.is_signpost(first.place),
                )
    if first.zone is Zone.ADVERT:
        return difference._replace(proof=SURROUND, holds=lambda: elsewhere >= UNLIKE_PAGES - 1)
    if is_linked and (first.zone >= Zone.FRAME or elsewhere or len(ours + theirs) == 2):
        variant = (
            None
            if elsewhere
            else variant_at(
                [pair.family, first.place], *([b.text for b in x] for x in (ours, theirs))
            )
        )
        return difference._replace(
            proof=NAVIGATION, holds=partial(template.navigates, first.place), variant=variant
        )
    if first.zone is Zone.FRAME and first.kind is Kind.HEADING:
        return difference._replace(
            proof=SURROUND, holds=partial(_repeats_the_page, pair, ours, theirs)
        )
    return difference


def _repeats_the_page(pair: Pair, ours: list[Block], theirs: list[Block]) -> bool:
    """As in "Reply to Ada": constant words, and others that the original has anyway."""
    said = [words_of(joined(lines).text) for lines in (ours, theirs)]
    common = pair.template.claim(("heading", ours[0].place), pair.here.document, said[0] + said[1])
    news = (set(said[0]) - pair.there.words) | (set(said[1]) - pair.here.words)
    return bool(common) and news <= set(common or ()) and not has_digit("".join(said[0] + said[1]))


def _added_beside(pair: Pair, side: Side, lines: list[Block]) -> Difference:
    as_banner, place = banner(pair, side, lines), lines[0].place

    def holds() -> bool:
        template = pair.template
        if all(template.others_with(line, side.document) >= UNLIKE_PAGES - 1 for line in lines):
            return True
        if side is pair.there and (lines[0].zone >= Zone.FRAME or pair.is_bare):
            return pair.claims(("surround", place))
        is_known = all(template.others_with(line, side.document) for line in lines)
        return (is_known and template.is_signpost(place)) or as_banner.holds()

    return as_banner._replace(proof=SURROUND, holds=holds, variant=None)
