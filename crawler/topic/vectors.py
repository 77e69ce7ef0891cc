"""Pages as sparse vectors of keyphrases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crawler.phrases import MAX_WORDS, phrases, stems
from crawler.topic.logistic import Floats
from fingerprints import Document
from fingerprints.sketches import Bag
from fingerprints.words import Hashes, words

Slots = NDArray[np.intp]

SLOT_BITS = 19
"""Phrases are hashed to so many bits. More collide less, and make each refit slower."""
SLOTS = 2**SLOT_BITS
LEAD = 40
"""Words at the start of a page, which tend to say what it is about."""


def slots(hashes: Hashes) -> Slots:
    return (hashes >> np.uint64(64 - SLOT_BITS)).astype(np.intp)


class Vector(NamedTuple):
    """A page's words, and those of its phrases that recur or lead it."""

    slots: Slots
    counts: Floats
    leading: NDArray[np.bool_]
    length: int

    @classmethod
    def of(cls, document: Document) -> Self:
        text = stems(words(document.text)[:MAX_WORDS])
        title = phrases(stems(words(document.title)[:LEAD]))
        bag = Bag.of(np.concatenate([title, phrases(text)]))
        leading = np.isin(bag.features, np.concatenate([title, phrases(text[:LEAD])]))
        kept = (bag.weights > 1) | leading | np.isin(bag.features, text)
        counts = bag.weights[kept].astype(float)
        return cls(slots(bag.features[kept]), counts, leading[kept], len(text))


class Table:
    """Vectors end to end: each array has a cell for every phrase of every page."""

    def __init__(self, vectors: Sequence[Vector]) -> None:
        *columns, lengths = zip(*vectors, strict=True)
        self.slots, self.counts, self.leading = map(np.concatenate, columns)
        self.lengths = np.array(lengths)
        self.rows = np.repeat(np.arange(len(vectors)), [len(vector.slots) for vector in vectors])

    def by_page(self, cells: Floats) -> Floats:
        return sums(self.rows, cells, len(self.lengths))

    def by_slot(self, cells: Floats) -> Floats:
        return sums(self.slots, cells, SLOTS)

    def tf_idf(self, rarity: Floats) -> Floats:
        """Cells that give each page the length one."""
        cells = (1 + np.log(self.counts) + self.leading) * rarity[self.slots]
        return np.asarray(cells / np.sqrt(self.by_page(cells**2))[self.rows])


def sums(groups: Slots, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(float, copy=False)


def maxima(groups: Slots, values: Floats, size: int) -> Floats:
    found = np.zeros(size)
    np.maximum.at(found, groups, values)
    return found
