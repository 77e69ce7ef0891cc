"""Charikar's SimHash (2002), found through the block tables of Manku, Jain and Das Sarma (2007)."""

from __future__ import annotations

from dataclasses import dataclass

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import blocks, equal_bits, simhash
from fingerprints.words import hashes, vocabulary


def simhash_of(text: str) -> int:
    return simhash(hashes(vocabulary(text)))


@dataclass(frozen=True)
class SimHash(Method):
    """64 bits over the set of words. Counting repeats would let stop words decide every bit."""

    distance: int = 3

    @property
    def threshold(self) -> float:
        return 1 - self.distance / 64

    def fingerprint(self, document: Document) -> Fingerprint:
        value = simhash_of(document.text)
        return Fingerprint(self._keys(blocks(value, self.distance)), value.to_bytes(8))

    def similarity(self, a: bytes, b: bytes) -> float:
        return equal_bits(a, b)
