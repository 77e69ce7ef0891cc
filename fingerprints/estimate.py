"""Estimate how many near-duplicate pairs a collection has, in one pass and fixed memory.

After Deng and Rafiei: each document becomes a few MinHash samples, and the number of pairs that
agree in at least so many of them follows from the self-join sizes of all their projections, without
looking at any pair. Those sizes are counted on a uniform sample of the documents, which unlike a
sketch of the joins is exact for as long as the whole collection fits.
"""

from __future__ import annotations

import random
from collections.abc import Iterable
from itertools import combinations
from math import comb

import numpy as np

from fingerprints.document import Document
from fingerprints.sketches import minhashes
from fingerprints.words import Hashes

SAMPLES = 10
"""MinHash samples of each document. One more sharpens the thresholds, and doubles the work."""

FEWEST_AGREEING = 6
"""Samples in which a counted pair agrees. Fewer would count less similar pairs, with more work."""

CAPACITY = 100_000
"""Documents sampled, at 80 bytes each."""


def estimate_pairs(documents: Iterable[Document], capacity: int = CAPACITY) -> dict[float, int]:
    """Return, for each of five thresholds, about how many pairs are at least that similar.

    The thresholds are soft: a pair right at one is counted there half of the time.

    >>> texts = ["the same few words", "the same few words", "something else entirely"]
    >>> estimate_pairs(map(Document.from_text, texts))
    {0.55: 1, 0.65: 1, 0.74: 1, 0.84: 1, 0.94: 1}
    """
    reservoir = np.empty((capacity, SAMPLES), np.uint64)
    pick, seen = random.Random(0), 0
    for document in documents:
        if len(document.shingles):
            slot = seen if seen < capacity else pick.randrange(seen + 1)
            if slot < capacity:
                reservoir[slot] = minhashes(document.shingles, SAMPLES)
            seen += 1
    sample = reservoir[:seen]
    scale = comb(seen, 2) / max(1, comb(len(sample), 2))
    levels = range(FEWEST_AGREEING, SAMPLES + 1)
    joins = {size: _equal_projections(sample, size) for size in levels}

    def pairs(least: int) -> int:
        """Count the pairs that agree in at least so many samples, by inclusion and exclusion."""
        sizes = range(least, SAMPLES + 1)
        return sum((-1) ** (n - least) * comb(n - 1, least - 1) * joins[n] for n in sizes)

    # The similarity at which half of the pairs agree in `least` samples: a beta median.
    return {round((n - 1 / 3) / (SAMPLES + 1 / 3), 2): round(scale * pairs(n)) for n in levels}


def _equal_projections(sample: Hashes, size: int) -> int:
    """Count the pairs of rows that are equal in `size` columns, over every choice of those."""
    total = 0
    for columns in combinations(range(SAMPLES), size):
        _, counts = np.unique(sample[:, columns].sum(axis=1), return_counts=True)
        total += int(counts @ (counts - 1)) // 2
    return total
