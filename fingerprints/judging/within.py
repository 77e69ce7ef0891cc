"""Two pages of one site, aligned. A difference is noise only if the site has shown it to be."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from fingerprints.blocks import Block, Kind
from fingerprints.judging.beside_text import beside_text
from fingerprints.judging.evidence import Difference
from fingerprints.judging.explanations import ECHO, VOLATILE
from fingerprints.judging.in_links import in_links
from fingerprints.judging.in_text import in_text
from fingerprints.judging.pair import Pair, describe

MOST_EXCUSED = 2 / 3
"""The share of a text that may be volatile or a banner. More leaves too little to go by."""
MAX_VOLATILE_ROWS = 8
"""More make a table of live figures, which two subjects may have under one heading."""


def differences(pair: Pair) -> Iterator[Difference]:
    """Lazily, since the first that is content settles it."""
    twins: list[tuple[Block, Block]] = []
    yield from _echoes(pair)
    yield from in_text(pair, twins)
    yield from beside_text(pair, twins)
    for ours, theirs in twins if pair.has_links else ():
        if ours.hrefs != theirs.hrefs:
            yield from in_links(pair, ours, theirs)
    yield from _excused(pair)


def _echoes(pair: Pair) -> Iterator[Difference]:
    """Mask each page's address in the lines where that makes the two equal."""
    here, there = pair.here, pair.there
    found: list[dict[tuple[int, str], list[int]]] = [{}, {}]
    for side, other, echoes in zip((here, there), (there, here), found, strict=True):
        theirs = {line.text for line in other.lines}
        for n, line in enumerate(side.lines):
            if line.text not in theirs and (text := side.address.masked(line.text)) != line.text:
                echoes.setdefault((line.place, text), []).append(n)
    for key in found[0].keys() & found[1].keys():
        shown = [
            [side.lines[n] for n in one[key]]
            for side, one in zip((here, there), found, strict=True)
        ]
        yield Difference(
            describe(shown[0][0]), shown[0], shown[1], ECHO, partial(pair.echoes, key[0])
        )
        for side, echoes in zip((here, there), found, strict=True):
            for n in echoes[key]:
                side.lines[n] = side.lines[n]._replace(text=key[1])


def _excused(pair: Pair) -> Iterator[Difference]:
    """What masking and sorting have hidden."""
    document, other = pair.documents
    theirs = {(line.text, line.hrefs) for line in other.lines}
    masked = pair.evidence.volatility.masked(
        document.lines, {pair.here.address.section, pair.there.address.section}
    )
    hidden = [
        (raw, line) for raw, line in zip(document.lines, masked, strict=True) if raw is not line
    ]
    if hidden := [(raw, line) for raw, line in hidden if (raw.text, raw.hrefs) not in theirs]:
        yield Difference("", proof=VOLATILE)
    texts = [[line.text for line in one.main] for one in pair.documents]
    if texts[0] != texts[1] and sorted(texts[0]) == sorted(texts[1]):
        yield Difference("", proof="the order of rows")
    gone = sum(max(0, len(raw.text) - len(line.text)) for raw, line in hidden if raw.is_text)
    gone += sum(len(line.text) for line in pair.added)
    rows = sum(raw.kind in (Kind.ROW, Kind.CODE) and raw.text != line.text for raw, line in hidden)
    if gone > MOST_EXCUSED * max(len(document.text), len(other.text)) or rows > MAX_VOLATILE_ROWS:
        yield Difference("too little is left to go by")
