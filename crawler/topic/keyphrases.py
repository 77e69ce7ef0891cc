"""The phrases that say best what a page is about."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from crawler.topic.logistic import Floats
from crawler.topic.vectors import MAX_WORDS, slots
from fingerprints.phrases import MAX_WIDTH, spelled, stems, substance
from fingerprints.words import shingles, words

MOST = 8
"""Keyphrases of one page."""


@lru_cache(maxsize=100_000)
def _worth(word: bytes) -> float:
    return 0.0 if word.isdigit() else float(substance(word) ** 0.5)


def keyphrases(text: str, rarity: Floats) -> list[str]:
    """Return a text's best phrases by TF-IDF.

    A phrase of several words must recur, and scores as the weaker of its first and last word.

    >>> from crawler.topic.vectors import SLOTS
    >>> keyphrases("The snowy owl hunts. A snowy owl is white. Snowy owls!", np.ones(SLOTS))[0]
    'snowy owl'
    """
    said = words(text)[:MAX_WORDS]
    terms = stems(said)
    worth = rarity[slots(terms)] * np.fromiter(map(_worth, said), float, len(said))
    candidates = []
    for width in range(1, min(MAX_WIDTH, len(said)) + 1):
        _, starts, counts = np.unique(shingles(terms, width), return_index=True, return_counts=True)
        ends = np.minimum(worth[starts], worth[starts + width - 1])
        scores = (counts - 0.5 if width == 1 else counts - 1) ** 0.7 * ends * width
        best = np.argsort(-scores, kind="stable")[: 3 * MOST]
        ranked = zip(scores[best].tolist(), starts[best].tolist(), strict=True)
        candidates += [(-score, start, width) for score, start in ranked if score > 0]
    found: list[str] = []
    used: set[int] = set()
    for _, start, width in sorted(candidates):
        if len(found) < MOST and used.isdisjoint(parts := terms[start : start + width].tolist()):
            found.append(spelled(said[start : start + width]))
            used.update(parts)
    return found
