"""Charikar's SimHash (2002), found through the block tables of Manku, Jain and Das Sarma (2007)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.words import Hashes, hashes, vocabulary


def simhash(features: Hashes) -> int:
    """Each bit by majority. It equals the `simhash` package's value for the same hashes."""
    bits = np.unpackbits(features.astype(">u8").view(np.uint8)).reshape(-1, 64)
    return int.from_bytes(
        np.packbits(2 * bits.sum(axis=0, dtype=np.int32) > len(features)).tobytes()
    )


def simhash_of(text: str) -> int:
    return simhash(hashes(vocabulary(text)))


@dataclass(frozen=True)
class SimHash(Method):
    """64 bits over the set of words. Counting repeats would let stop words decide every bit."""

    distance: int = 3

    @property
    def threshold(self) -> float:
        return 1 - self.distance / 64

    @cached_property
    def _masks(self) -> list[int]:
        """Cut the bits into `distance` + 2 blocks: near values agree in at least two of them."""
        count = self.distance + 2
        blocks = [sum(1 << bit for bit in range(block, 64, count)) for block in range(count)]
        return [a | b for a, b in combinations(blocks, 2)]

    def fingerprint(self, document: Document) -> Fingerprint:
        value = simhash_of(document.text)
        keys = self._keys((value & mask).to_bytes(8) for mask in self._masks)
        return Fingerprint(keys, value.to_bytes(8))

    def similarity(self, a: bytes, b: bytes) -> float:
        return 1 - (int.from_bytes(a) ^ int.from_bytes(b)).bit_count() / 64
