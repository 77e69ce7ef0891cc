"""Arithmetic on the vectors of many pages at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.topic.logistic import Floats
from crawler.topic.phrases import Vector
from fingerprints.words import Hashes

Slots = NDArray[np.intp]

SLOT_BITS = 19
"""Phrases are hashed to so many bits. More collide less, and make each refit slower."""
SLOTS = 2**SLOT_BITS
MAX_WORDS = 5000
"""Words of a page that are read for its subject, which is plain by then."""


def slots(hashes: Hashes) -> Slots:
    return (hashes >> np.uint64(64 - SLOT_BITS)).astype(np.intp)


class Table:
    """Vectors end to end: each array has a cell for every phrase of every page."""

    def __init__(self, vectors: Sequence[Vector]) -> None:
        *columns, lengths = zip(*vectors, strict=True)
        hashes, self.counts, self.leading = map(np.concatenate, columns)
        self._weights = np.concatenate([vector.weights for vector in vectors])
        self.slots, self.lengths = slots(hashes), np.array(lengths)
        self.rows = np.repeat(np.arange(len(vectors)), [len(vector.hashes) for vector in vectors])

    def by_page(self, cells: Floats) -> Floats:
        return sums(self.rows, cells, len(self.lengths))

    def by_slot(self, cells: Floats) -> Floats:
        return sums(self.slots, cells, SLOTS)

    def tf_idf(self, rarity: Floats) -> Floats:
        """Cells that give each page the length one."""
        cells = self._weights * rarity[self.slots]
        return np.asarray(cells / np.sqrt(self.by_page(cells**2))[self.rows])


def sums(groups: Slots, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(float, copy=False)


def maxima(groups: Slots, values: Floats, size: int) -> Floats:
    found = np.zeros(size)
    np.maximum.at(found, groups, values)
    return found
