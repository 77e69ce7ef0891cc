"""Expand a topic into wordings: choices of its words. A page is rated by the best for it.

A synonym only adds wordings, so it lowers no page's relevance.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
from more_itertools import chunked, roundrobin

from crawler.topic.encoder import Encoder, Vectors, unit
from crawler.topic.logistic import Floats
from crawler.topic.vectors import Slots, slots
from fingerprints.phrases import keywords, substance

MAX_WORDINGS = 300
"""More cover more choices of a long topic's words, and make each refit slower."""
LONGEST_LIST = 7
"""The most words without a comma that are a list. More are a description, which is read whole."""
MIN_SUBSTANCE = 0.4
"""The `substance` from which a word may be a wording by itself. Less lets in words like "the"."""
FULL_STRENGTH = 0.7
"""The substance from which a keyword counts in full. So does the strongest of any wording."""

_UNIT = re.compile(r'["“„«]([^"“”»]+)["“”»]|(\S+)')
_PREPOSITIONS = frozenset(["of", "in", "on", "at", "for", "from", "about", "with"])


class Wordings:
    def __init__(self, topic: str, encoder: Encoder | None) -> None:
        found = roundrobin(*map(_choices, _parts(topic)))
        self.texts = list(islice(dict.fromkeys(found), MAX_WORDINGS))
        said = [keywords(text) for text in self.texts]
        keys = sorted({key for one in said for key in one})
        self.slots: Slots = slots(np.array(keys, np.uint64))
        worth = [[substance(one.get(key, "").encode()) for one in said] for key in keys]
        self.strengths: Floats = np.array(worth, float).reshape(len(keys), len(said))
        """From 0 to 1, for each keyword in each wording."""
        strongest = np.minimum(self.strengths.max(axis=0, initial=1e-9), FULL_STRENGTH)
        self.strengths = np.minimum(1, self.strengths / strongest)
        vectors = [_meaning(text, encoder) for text in self.texts] if encoder else []
        width = len(encoder.usual) if encoder else 0
        self.vectors: Vectors = np.array(vectors, np.float32).reshape(len(said), width)


def _parts(topic: str) -> list[str]:
    """Split a topic at its commas, unless it is a description.

    >>> _parts("owls, birds of prey;"), len(_parts("Owls, and where it is that they go by day"))
    (['owls', 'birds of prey'], 1)
    """
    parts = [part.strip() for part in re.split(r"[,;|、，\n]", topic) if keywords(part)]
    return parts if all(len(part.split()) <= LONGEST_LIST for part in parts) else [topic]


def _choices(part: str) -> Iterator[str]:
    """Yield each choice of a list's words. A phrase in quotes, or with a preposition, stays whole.

    >>> list(_choices('owls "sea birds"')), list(_choices("birds of prey"))
    (['owls sea birds', 'owls', 'sea birds'], ['birds of prey'])
    """
    units = [phrase or word for phrase, word in _UNIT.findall(part)]
    yield " ".join(units)
    if len(units) <= LONGEST_LIST and _PREPOSITIONS.isdisjoint(units):
        worth = {unit: substance(unit.encode()) for unit in units}
        least = min(MIN_SUBSTANCE, max(worth.values()))
        for kept in (one for size in range(1, len(units)) for one in combinations(units, size)):
            if max(map(worth.__getitem__, kept)) >= least:
                yield " ".join(kept)


def _meaning(text: str, encoder: Encoder) -> Vectors:
    """Return the embedding of a text of any length. It is embedded alone, as a batch changes it."""
    pieces = ["".join(piece) for piece in chunked(text, 2 * encoder.max_tokens)]
    return unit(encoder.embed(pieces).T @ np.array([*map(len, pieces)], np.float32))
