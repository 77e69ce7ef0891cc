"""SpotSigs (Theobald, Siddharth and Paepcke 2008): the words that follow stop words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import Bag, bands, minhashes
from fingerprints.words import shingles, words


@dataclass(frozen=True)
class SpotSigs(Method):
    """Stop words are frequent in prose and rare in menus, so the signatures come from the prose.

    Any short word counts as one, which needs no list for each language.
    """

    chain: int = 2
    longest_stop_word: int = 3

    threshold = 0.44

    def fingerprint(self, document: Document) -> Fingerprint:
        lengths = np.array([len(word.decode()) for word in words(document.text)])
        is_stop, terms = lengths <= self.longest_stop_word, document.terms
        chains = shingles(terms[~is_stop], self.chain)
        following = np.cumsum(~is_stop)[is_stop]  # for each stop word, the chain after it
        complete = following < np.count_nonzero(~is_stop) - self.chain + 1
        spots = terms[is_stop][complete] ^ chains[following[complete]]
        # Lists and scripts without spaces have none.
        bag = Bag.of(spots if len(spots) else shingles(terms))
        return Fingerprint(self._keys(bands(minhashes(bag.features))), bytes(bag))

    def similarity(self, a: bytes, b: bytes) -> float:
        return Bag.from_bytes(a).jaccard(Bag.from_bytes(b))
