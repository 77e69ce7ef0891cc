"""Broder's shingling (1997), sampled more densely in short documents (Ye, Wen and Ma 2008)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import bands, minhashes
from fingerprints.words import jaccard


@dataclass(frozen=True)
class Shingling(Method):
    """Keeps the shingles whose hash starts with as many zero bits as leave enough of them."""

    samples: int = 64

    threshold = 0.5

    def fingerprint(self, document: Document) -> Fingerprint:
        shingles = document.shingles
        zeros = max(0, (len(shingles) // self.samples).bit_length() - 1)
        sample = shingles[shingles <= 2 ** (64 - zeros) - 1]
        keys = self._keys(bands(minhashes(shingles)))
        return Fingerprint(keys, bytes([zeros]) + sample.tobytes())

    def similarity(self, a: bytes, b: bytes) -> float:
        """Compare two samples at the sparser rate, since the denser one includes that."""
        largest = 2 ** (64 - max(a[0], b[0])) - 1
        ours, theirs = (np.frombuffer(sketch[1:], np.uint64) for sketch in (a, b))
        return jaccard(ours[ours <= largest], theirs[theirs <= largest])
