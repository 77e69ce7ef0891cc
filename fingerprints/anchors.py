"""Passages that two texts share, however much else they differ.

After Manber, "Finding Similar Files in a Large File System" (1994): a text is indexed by a few of
its fingerprints, chosen by their values, so that every copy of a passage chooses the same ones.
They are chosen by winnowing (Schleimer, Wilkerson and Aiken, 2003), which leaves no long gap.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fingerprints.words import UNSPACED, Hashes, distinct, hashes, shingles, words

WIDTH = 8
"""Words in a row that count as shared. Fewer would find stock phrases."""
PASSAGE = 25
"""A shared passage of this many words is always found. Fewer would need a larger index."""

_PIECE = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class Shared(NamedTuple):
    """What a text has in common with another."""

    share: float
    """The share of the text's words that are in these passages."""
    passages: list[str]
    """The longest first."""


def anchors(terms: Hashes) -> list[int]:
    """Return the fingerprints to index a text by, about a tenth of all, signed for SQL."""
    if len(terms) < WIDTH:
        return []
    runs = shingles(terms, WIDTH)
    least = sliding_window_view(runs, min(PASSAGE - WIDTH + 1, len(runs))).min(axis=1)
    return [int(anchor) for anchor in distinct(least).view(np.int64)]


class Text:
    """A text whose passages are sought in others.

    >>> text = Text("Dear all. One two three four five six seven eight! Yours, Bo")
    >>> text.shared_with(hashes(words("zero, one, two, three, four, five, six, seven, eight")))
    Shared(share=0.6666666666666666, passages=['One two three four five six seven eight!'])
    """

    def __init__(self, text: str) -> None:
        spelled = [(word, at.span()) for at in _PIECE.finditer(text) for word in words(at[0])]
        self._text, self._spans = text, [span for _, span in spelled]
        self.terms = hashes([word for word, _ in spelled])

    def shared_with(self, other: Hashes) -> Shared:
        """Return the passages that also occur in the text with these word hashes."""
        if min(len(self.terms), len(other)) < WIDTH:
            return Shared(0, [])
        starts = np.isin(shingles(self.terms, WIDTH), shingles(other, WIDTH))
        covered = np.convolve(starts, np.ones(WIDTH, int)) > 0
        edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).tolist()
        runs = sorted(zip(edges[::2], edges[1::2], strict=True), key=lambda run: run[0] - run[1])
        passages = (self._text[self._spans[a][0] : self._spans[b - 1][1]] for a, b in runs)
        return Shared(float(covered.mean()), [" ".join(passage.split()) for passage in passages])
