"""Grainy hash vectors (Bernstein, Shokouhi and Zobel, 2006): find near-duplicates by 64 bits.

Each of 32 grains is two bits of a MinHash sample. Pages of resemblance r differ in a grain with a
chance of 0.75 (1 - r).
"""

from __future__ import annotations

import numpy as np

from fingerprints import Document
from fingerprints.sketches import minhashes
from fingerprints.words import hashes

GRAINS = 32
MAX_MISMATCHES = 8
"""Grains in which copies may differ. This joins 96% of pairs of resemblance 0.8, 10% of 0.5."""

# A short text gives one sample many times, so each grain takes other bits of it.
_MIXERS = hashes([b"%d" % grain for grain in range(GRAINS)]) | np.uint64(1)
_PLACES = np.arange(0, 64, 2, dtype=np.uint64)
_LOW_BITS = 0x5555_5555_5555_5555


def grains_of(document: Document) -> int:
    """Return a document's 64 bits. One without text is hashed by its URL, to match no other."""
    features = document.shingles if len(document.terms) else hashes([document.url.encode()])
    grains = (minhashes(features, GRAINS) * _MIXERS) >> np.uint64(62)
    return int(np.bitwise_or.reduce(grains << _PLACES))


def mismatches(a: int, b: int) -> int:
    """Return the number of grains in which two vectors differ.

    >>> mismatches(0b11_00_01, 0b00_00_11)
    2
    """
    bits = a ^ b
    return ((bits | bits >> 1) & _LOW_BITS).bit_count()
