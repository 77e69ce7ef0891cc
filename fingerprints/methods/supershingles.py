"""Broder's super-shingles (2000): six hashes of 14 MinHash samples each, 48 bytes a document."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import agreement, bands, minhashes


@dataclass(frozen=True)
class SuperShingles(Method):
    """Two equal hashes make a duplicate, which is likely from a similarity of about 0.9."""

    count: int = 6
    samples: int = 14

    @property
    def threshold(self) -> float:
        return 2 / self.count

    def fingerprint(self, document: Document) -> Fingerprint:
        samples = minhashes(document.shingles, self.count * self.samples)
        keys = self._keys(bands(samples, self.count, self.samples))
        return Fingerprint(keys, np.array(keys, np.int64).tobytes())

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a, b, np.uint64)
