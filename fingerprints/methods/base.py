"""What every method provides, and the MinHash bands by which several find candidates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from fingerprints.document import Document
from fingerprints.words import Hashes, signed_hash

_SAMPLES = 64
_ARCS = np.arange(_SAMPLES, dtype=np.uint64) << np.uint64(58)


class Fingerprint(NamedTuple):
    keys: list[int]
    """Documents that share a key are candidates."""
    sketch: bytes
    """What `Method.similarity` compares."""


@dataclass(frozen=True)
class Method(ABC):
    """A way to fingerprint documents. Its fields are its configuration."""

    threshold: ClassVar[float]
    """The similarity from which a document is a duplicate, unless the user sets another."""

    @abstractmethod
    def fingerprint(self, document: Document) -> Fingerprint: ...

    @abstractmethod
    def similarity(self, a: bytes, b: bytes) -> float:
        """How alike the documents with these sketches are, from 0 to 1."""

    @cached_property
    def identity(self) -> int:
        """Stored with each fingerprint and mixed into each key, so that unlike ones never meet."""
        return signed_hash(repr(self).encode())

    def _keys(self, parts: Iterable[bytes]) -> list[int]:
        return [signed_hash(part, (self.identity + n) % 2**64) for n, part in enumerate(parts)]


def minhashes(features: Hashes) -> Hashes:
    """64 samples of a sorted set. Two sets agree in each as often as their Jaccard similarity.

    Each is the first hash from one of 64 points on, around the ring of all hashes. That takes one
    permutation instead of 64 (Li, Owen and Zhang 2012), and leaves no sample of a small set empty.
    """
    if not len(features):
        return _ARCS
    return features.take(features.searchsorted(_ARCS), mode="wrap")


def bands(samples: Hashes, count: int, rows: int) -> list[bytes]:
    """Sets of similarity s share one of these with a chance of 1 - (1 - s ** rows) ** count."""
    # Samples far apart on the ring are independent even in a small set.
    table = samples[: _SAMPLES // rows * rows].reshape(rows, -1).T
    return [band.tobytes() for band in table[:: len(table) // count][:count]]


def agreement(a: bytes, b: bytes, dtype: type[np.unsignedinteger] = np.uint8) -> float:
    """The share of positions in which two sketches hold the same value."""
    same = np.frombuffer(a, dtype) == np.frombuffer(b, dtype)
    return int(np.count_nonzero(same)) / len(same)
