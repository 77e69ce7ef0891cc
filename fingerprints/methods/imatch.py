"""I-Match (Chowdhury and others 2002), with randomized lexicons (Kołcz and others 2004)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import agreement
from fingerprints.words import distinct, hashes, words

MIN_TERMS = 5
"""Fewer terms within a lexicon would make unrelated documents equal, so all terms are used."""


@dataclass(frozen=True)
class IMatch(Method):
    """One hash of a document's terms within each lexicon; any that agrees makes a duplicate.

    The papers choose terms of middling frequency in a finished collection. A crawl has none, so a
    term's length stands in. Each further lexicon leaves out a third of the first, at random.
    """

    lexicons: int = 10
    shortest: int = 5
    longest: int = 14

    @property
    def threshold(self) -> float:
        return 1 / self.lexicons

    def fingerprint(self, document: Document) -> Fingerprint:
        middling = [w for w in words(document.text) if self.shortest <= len(w) <= self.longest]
        terms = distinct(hashes(middling))
        subsets = [terms, *(terms[terms // 3**n % 3 > 0] for n in range(1, self.lexicons))]
        keys = self._keys(
            (subset if len(subset) >= MIN_TERMS else document.shingles).tobytes()
            for subset in subsets
        )
        return Fingerprint(keys, np.array(keys, np.int64).tobytes())

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a, b, np.uint64)
