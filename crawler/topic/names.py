"""What links' texts mean. Words cannot tell that "Apollo 11" belongs to spaceflight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.topic.encoder import Vectors
from crawler.topic.logistic import Floats
from crawler.topic.profile import Profile
from crawler.topic.vectors import Slots

NAME_TOKENS = 12
"""Tokens that the model reads of a link's text. Its time grows with them."""
FIRST_CREDIT = 2000
"""Links that the model may read at once. Each takes about a tenth of the time of a small page."""
CREDIT, BYTES_A_CREDIT = 4, 3000
"""Each page lets the model read so many more links, and one more for so many of its bytes."""
MAX_OUTCOMES = 500
"""The latest fetched links that are learned from. The time grows with their cube."""


class Names:
    def __init__(self, profile: Profile) -> None:
        self._profile, width = profile, len(profile.usual)
        self.unread: dict[int, str] = {}
        """By node, the texts that the model has not embedded."""
        self.credit: float = FIRST_CREDIT
        self._rows = np.zeros(0, np.intp)
        """By node, its row of `_vectors`. Row 0 is zero, and stands for all that are unread."""
        self._vectors, self._count = np.zeros((1024, width), np.float16), 1
        self._relevant: Vectors = np.zeros(width, np.float32)

    def earn(self, size: int) -> None:
        self.credit += CREDIT + size / BYTES_A_CREDIT

    def read(self, ids: Slots) -> None:
        """Read the first of these unread links, as far as the credit goes."""
        best = ids[: int(self.credit)].tolist()
        if best and (encoder := self._profile.encoder):
            self.credit -= len(best)
            vectors = encoder.embed([self.unread.pop(node) for node in best], NAME_TOKENS)
            start, self._count = self._count, self._count + len(best)
            if self._count > len(self._vectors):
                self._vectors = np.pad(self._vectors, [(0, self._count), (0, 0)])
            self._vectors[start : self._count] = vectors - encoder.usual
            self._make_room(max(best))
            self._rows[best] = range(start, self._count)

    def is_read(self, ids: Slots) -> Slots:
        return (self._rows_of(ids) > 0) * 1

    def refit(self, ids: Slots, outcomes: Floats) -> None:
        """Ridge regression: the direction from the links that disappointed to the others."""
        vectors, surprises = (
            self._of(ids[-MAX_OUTCOMES:]),
            (outcomes - outcomes.mean())[-MAX_OUTCOMES:],
        )
        ridge = vectors @ vectors.T + np.eye(len(vectors), dtype=np.float32)
        self._relevant = np.linalg.solve(ridge, surprises.astype(np.float32)) @ vectors

    def compare(self, ids: Slots) -> list[NDArray[Any]]:
        """How like each is to its best wording, to all of them, and to the links that did well."""
        vectors = self._of(ids)
        topical = 3 * (vectors @ self._profile.aims.T)
        return [topical.max(axis=1), topical.mean(axis=1), 5 * (vectors @ self._relevant)]

    def _of(self, ids: Slots) -> Vectors:
        return self._vectors[self._rows_of(ids)].astype(np.float32)

    def _rows_of(self, ids: Slots) -> Slots:
        self._make_room(ids.max(initial=0))
        return self._rows[ids]

    def _make_room(self, node: int) -> None:
        if node >= len(self._rows):
            self._rows = np.pad(self._rows, (0, node + 1))
