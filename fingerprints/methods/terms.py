"""Term difference: the share of two documents' terms that only one of them has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import bands, minhashes
from fingerprints.words import distinct, jaccard


@dataclass(frozen=True)
class TermDifference(Method):
    """The Jaccard index of two documents' sets of words, whatever their order."""

    threshold = 0.8

    def fingerprint(self, document: Document) -> Fingerprint:
        terms = distinct(document.terms)
        # Unrelated texts share many terms, so the bands are longer than for shingles.
        return Fingerprint(self._keys(bands(minhashes(terms), rows=5)), terms.tobytes())

    def similarity(self, a: bytes, b: bytes) -> float:
        return jaccard(np.frombuffer(a, np.uint64), np.frombuffer(b, np.uint64))
