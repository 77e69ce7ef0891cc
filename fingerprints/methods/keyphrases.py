"""A document's most frequent phrases of two and three words, compared as weighted vectors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import Bag, bands, minhashes
from fingerprints.words import shingles


@dataclass(frozen=True)
class Keyphrases(Method):
    """Keeps the most frequent phrases. Ties go by hash, so that copies keep the same ones."""

    measure: Literal["jaccard", "cosine"] = "jaccard"
    phrases: int = 200

    @property
    def threshold(self) -> float:
        return 0.5 if self.measure == "jaccard" else 0.75

    def fingerprint(self, document: Document) -> Fingerprint:
        found = Bag.of(np.concatenate([shingles(document.terms, n) for n in (2, 3)]))
        best = np.sort(np.argsort(-found.weights, kind="stable")[: self.phrases])
        bag = Bag(found.features[best], found.weights[best])
        return Fingerprint(self._keys(bands(minhashes(bag.features))), bytes(bag))

    def similarity(self, a: bytes, b: bytes) -> float:
        measure = Bag.jaccard if self.measure == "jaccard" else Bag.cosine
        return measure(Bag.from_bytes(a), Bag.from_bytes(b))
