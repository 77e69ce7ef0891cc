"""The interface of a fingerprinting method."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from fingerprints.document import Document
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.judge import Finding, by_threshold
from fingerprints.judging.spots import Spot
from fingerprints.words import signed_hash


class Fingerprint(NamedTuple):
    keys: list[int]
    """Documents that share a key are candidates."""
    sketch: bytes
    """What `Method.similarity` compares."""
    exact: int = 0
    """How many of the first keys mean the same content, which outranks any sketch."""
    headline: int | None = None
    """The key that stands for the main heading, if one does."""
    reserve: Sequence[int] = ()
    """Further keys, which are stored only if look-alikes have filled one of the others."""

    @property
    def all_keys(self) -> list[int]:
        return [*self.keys, *self.reserve]


@dataclass(frozen=True)
class Method(ABC):
    """A way to fingerprint documents. Its fields are its configuration."""

    candidates: ClassVar[int] = 1
    """How many of the most similar documents a new one is compared with."""

    @property
    @abstractmethod
    def threshold(self) -> float:
        """The similarity from which a document is a duplicate, unless the user sets another."""

    @abstractmethod
    def fingerprint(self, document: Document) -> Fingerprint: ...

    @abstractmethod
    def similarity(self, a: bytes, b: bytes) -> float:
        """Return how alike the documents with these sketches are, from 0 to 1."""

    def fingerprint_with(self, document: Document, noise: Collection[Spot]) -> Fingerprint:
        """Return the fingerprint of a document without its site's noise, if the method can."""
        return self.fingerprint(document)

    def nearness(self, a: bytes, b: bytes) -> float:
        """Return the score by which candidates are ranked."""
        return self.similarity(a, b)

    def accepts(self, document: Document) -> bool:
        """Whether a document has enough to be fingerprinted."""
        return len(document.terms) > 0

    def is_promising(self, similarity: float, is_one_site: bool, threshold: float | None) -> bool:
        """Whether a candidate is worth loading, by the similarity of the sketches."""
        return similarity >= (threshold or self.threshold)

    def compare(
        self,
        document: Document,
        other: Document,
        similarity: float,
        threshold: float | None,
        evidence: Evidence,
    ) -> Finding:
        """Tell whether a document duplicates a candidate, whose sketch has this `similarity`."""
        return by_threshold(document, other, similarity, threshold or self.threshold)

    @cached_property
    def identity(self) -> int:
        """A hash of the configuration. It is mixed into each key, so that methods never meet."""
        return signed_hash(repr(self).encode())

    def _keys(self, parts: Iterable[bytes], first: int = 0) -> list[int]:
        return [
            signed_hash(part, (self.identity + n) % 2**64) for n, part in enumerate(parts, first)
        ]
