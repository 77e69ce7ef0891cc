"""Embeddings of the names of links. Words cannot tell that "Apollo 11" belongs to spaceflight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.topic.encoder import Vectors
from crawler.topic.graph import Graph
from crawler.topic.logistic import Floats
from crawler.topic.profile import Profile
from crawler.topic.vectors import Slots

NAME_TOKENS = 12
"""Tokens that the model reads of a link's text. Its time grows with them."""
FIRST_CREDIT = 2000
"""Names that may be embedded at the start. Each takes about a tenth of the time of a small page."""
CREDIT, BYTES_A_CREDIT = 4, 3000
"""Each page allows CREDIT more names to be embedded, and one more for every BYTES_A_CREDIT."""
MAX_OUTCOMES = 500
"""The latest fetched links that are learned from. The time grows with their cube."""


class NameEmbeddings:
    def __init__(self, graph: Graph, profile: Profile) -> None:
        self._graph, self._profile, width = graph, profile, len(profile.usual)
        self.unread: dict[int, str] = {}
        """By node, the names that are not embedded yet."""
        self.credit: float = FIRST_CREDIT
        """How many more names may be embedded now."""
        self._vectors, self._count = np.zeros((1024, width), np.float16), 1
        """Row 0 stays zero, and stands for every name that is not embedded."""
        self._relevant: Vectors = np.zeros(width, np.float32)

    def earn(self, size: int) -> None:
        """Add the credit for a page of `size` bytes."""
        self.credit += CREDIT + size / BYTES_A_CREDIT

    def read(self, ids: Slots) -> None:
        """Embed the names of the first of these unread nodes, as far as the credit goes."""
        best = ids[: int(self.credit)].tolist()
        if best and (encoder := self._profile.encoder):
            self.credit -= len(best)
            vectors = encoder.embed([self.unread.pop(node) for node in best], NAME_TOKENS)
            start, self._count = self._count, self._count + len(best)
            if self._count > len(self._vectors):
                self._vectors = np.pad(self._vectors, [(0, self._count), (0, 0)])
            self._vectors[start : self._count] = vectors - encoder.usual
            self._graph.nodes["embedding"][best] = range(start, self._count)

    def refit(self, ids: Slots, outcomes: Floats) -> None:
        """Learn, by ridge regression, the direction in which the names of relevant pages lie."""
        vectors = self._of(ids[-MAX_OUTCOMES:])
        surprises = (outcomes - outcomes.mean())[-MAX_OUTCOMES:]
        ridge = vectors @ vectors.T + np.eye(len(vectors), dtype=np.float32)
        self._relevant = np.linalg.solve(ridge, surprises.astype(np.float32)) @ vectors

    def compare(self, ids: Slots) -> list[NDArray[Any]]:
        """Return each name's likeness to the best wording, all wordings, and relevant links."""
        vectors = self._of(ids)
        topical = 3 * (vectors @ self._profile.aims.T)
        return [topical.max(axis=1), topical.mean(axis=1), 5 * (vectors @ self._relevant)]

    def _of(self, ids: Slots) -> Vectors:
        return np.asarray(self._vectors[self._graph.nodes["embedding"][ids]], np.float32)
