"""Arithmetic on the vectors of many pages at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.topic.logistic import Floats
from fingerprints.phrases import Vector
from fingerprints.words import Hashes

Slots = NDArray[np.intp]

SLOT_BITS = 18
"""Phrases are hashed to so many bits. More collide less, and make each refit slower."""
SLOTS = 2**SLOT_BITS
FOLDED = 4096
"""Dimensions that the slots are folded into where whole pages are compared."""
MAX_WORDS = 5000
"""Words of a page that are read for its subject, which is plain by then."""


def slots(hashes: Hashes) -> Slots:
    """Return the slot of each phrase: the index of its cell in an array of SLOTS numbers."""
    return (hashes >> np.uint64(64 - SLOT_BITS)).astype(np.intp)


class Table:
    """The word vectors of some pages, end to end: each array has a cell for each phrase of each."""

    def __init__(self, vectors: Sequence[Vector]) -> None:
        *columns, lengths = zip(*vectors, strict=True)
        hashes, self.counts, self.leading = map(np.concatenate, columns)
        self._weights = np.concatenate([vector.weights for vector in vectors])
        self.slots, self.lengths = slots(hashes), np.array(lengths)
        self.rows = np.repeat(np.arange(len(vectors)), [len(vector.hashes) for vector in vectors])

    def tf_idf(self, rarity: Floats) -> Floats:
        """Return the TF-IDF of each cell, scaled so that each page has length one."""
        cells = self._weights * rarity[self.slots]
        norms = np.sqrt(sums(self.rows, cells**2, len(self.lengths)) + 1e-9)
        return np.asarray(cells / norms[self.rows])

    def folded(self, rarity: Floats) -> NDArray[np.float32]:
        """Return FOLDED numbers for each page. Half the slots are negated, so collisions cancel."""
        signed = self.tf_idf(rarity) * np.where(self.slots & FOLDED, 1, -1)
        rows = np.zeros(len(self.lengths) * FOLDED, np.float32)
        np.add.at(rows, self.rows * FOLDED + (self.slots & FOLDED - 1), signed.astype(np.float32))
        return rows.reshape(-1, FOLDED)

    def density(self) -> Floats:
        """Return each count scaled to 0-1 as in BM25. A half is two, plus one per 300 words."""
        return np.asarray(self.counts / (self.counts + 2 + self.lengths[self.rows] / 300))

    def at(self, wanted: Slots, cells: Floats) -> Floats:
        """Return a row for each page, with its cells in the wanted slots."""
        found = np.zeros((len(self.lengths), len(wanted)))
        hits = np.flatnonzero(np.isin(self.slots, wanted, kind="table")) if len(wanted) else wanted
        where, columns = np.nonzero(self.slots[hits, None] == wanted)
        found[self.rows[hits[where]], columns] = cells[hits[where]]
        return found


def sums(groups: Slots, values: Floats, size: int) -> Floats:
    """Return the sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(float, copy=False)
