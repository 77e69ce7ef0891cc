"""Charikar's SimHash (2002), found through the block tables of Manku, Jain and Das Sarma (2007)."""

from __future__ import annotations

from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import blocks, equal_bits
from fingerprints.words import words


def simhash_of(text: str) -> int:
    """Return the SimHash of a text's distinct words, computed by the `simhash` package.

    The package is given words without weights. Given a text, it would weigh each feature by its
    count in an 8-bit integer, which overflows under NumPy 2 at 256 repeats.

    >>> simhash_of("Owl, wren.") == simhash_of("wren " + "owl " * 300)
    True
    """
    from simhash import Simhash  # Here, so that the other methods start without it.

    features = [word.decode() for word in set(words(text))]
    return int(Simhash(features, hashfunc=xxh3_64_intdigest).value) if features else 0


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
