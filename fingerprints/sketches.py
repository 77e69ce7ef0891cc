"""Small summaries of sets and bags of hashes, from which their similarity is estimated."""

from __future__ import annotations

from functools import cache
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fingerprints.words import Hashes

SAMPLES = 64
"""MinHash samples in a stored sketch. More are more exact; a change needs a migration."""


def minhashes(features: Hashes, count: int = SAMPLES) -> Hashes:
    """Return samples of a sorted set. Two sets agree in each as often as their Jaccard index.

    Each is the first hash from one of `count` points on, around the ring of all hashes. That takes
    one permutation instead of `count`, and leaves no sample of a small set empty.
    """
    if not len(features):
        return _points(count)
    return features.take(features.searchsorted(_points(count)), mode="wrap")


@cache
def _points(count: int) -> Hashes:
    return np.arange(count, dtype=np.uint64) * np.uint64((2**64 - 1) // count)


def bands(samples: Hashes, count: int = 12, rows: int = 2) -> list[bytes]:
    """Return locality-sensitive keys for MinHash samples.

    Sets of similarity s share one with a chance of 1 - (1 - s ** rows) ** count.
    """
    # Samples far apart on the ring are independent even in a small set.
    table = samples[: len(samples) // rows * rows].reshape(rows, -1).T
    return [band.tobytes() for band in table[:: len(table) // count][:count]]


def agreement(a: bytes, b: bytes, dtype: type[np.unsignedinteger] = np.uint8) -> float:
    """Return the share of positions in which two sketches hold the same value."""
    same = np.frombuffer(a, dtype) == np.frombuffer(b, dtype)
    return int(np.count_nonzero(same)) / len(same)


def simhash(features: Hashes) -> int:
    """Return the SimHash of hashed features: each bit by majority (Charikar, 2002).

    It equals the `simhash` package's, which hashes one feature at a time and is too slow for the
    default method.
    """
    bits = np.unpackbits(features.astype(">u8").view(np.uint8)).reshape(-1, 64)
    majority = 2 * bits.sum(axis=0, dtype=np.int32) > len(features)
    return int.from_bytes(np.packbits(majority).tobytes())


def blocks(value: int, distance: int = 3) -> list[bytes]:
    """Return keys of which SimHashes within `distance` bits share one (Manku et al., 2007)."""
    return [(value & mask).to_bytes(8) for mask in _masks(distance)]


@cache
def _masks(distance: int) -> list[int]:
    """Cut the bits into `distance` + 2 parts: near values agree in at least two of them."""
    count = distance + 2
    parts = [sum(1 << bit for bit in range(part, 64, count)) for part in range(count)]
    return [a | b for a, b in combinations(parts, 2)]


def equal_bits(a: bytes, b: bytes) -> float:
    """Return the share of bits in which two hashes agree."""
    return 1 - (int.from_bytes(a) ^ int.from_bytes(b)).bit_count() / (8 * len(a))


class Bag(NamedTuple):
    """Sorted features, and how often each occurs."""

    features: Hashes
    weights: NDArray[np.int64]

    @classmethod
    def of(cls, features: Hashes) -> Self:
        return cls(*np.unique(features, return_counts=True))

    @classmethod
    def from_bytes(cls, sketch: bytes) -> Self:
        features, weights = np.frombuffer(sketch, np.uint64).reshape(2, -1)
        return cls(features, weights.view(np.int64))

    def __bytes__(self) -> bytes:
        return self.features.tobytes() + self.weights.tobytes()

    def jaccard(self, other: Bag) -> float:
        """Return the weighted Jaccard, or Tanimoto, coefficient."""
        shared = np.minimum(*self._shared(other)).sum()
        return float(shared / (self.weights.sum() + other.weights.sum() - shared))

    def cosine(self, other: Bag) -> float:
        norms = float(self.weights @ self.weights) * float(other.weights @ other.weights)
        return float(np.dot(*self._shared(other)) / norms**0.5)

    def _shared(self, other: Bag) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        _, ours, theirs = np.intersect1d(
            self.features, other.features, assume_unique=True, return_indices=True
        )
        return self.weights[ours], other.weights[theirs]
