"""What every method provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fingerprints.document import Document
from fingerprints.words import signed_hash


class Fingerprint(NamedTuple):
    keys: list[int]
    """Documents that share a key are candidates."""
    sketch: bytes
    """What `Method.similarity` compares."""


@dataclass(frozen=True)
class Method(ABC):
    """A way to fingerprint documents. Its fields are its configuration."""

    @property
    @abstractmethod
    def threshold(self) -> float:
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
