"""What a page is about, as far as it can be told without the topic."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from crawler.topic.encoder import Encoder, Vectors
from crawler.topic.vectors import MAX_WORDS
from fingerprints import Document
from fingerprints.blocks import PROSE_LENGTH, Kind
from fingerprints.phrases import Vector

LEAD_TOKENS = 32
"""What the model reads of a page. Twice as many take twice the time, and tell hardly more."""
SEARCHED = 30
"""Lines among which the first sentence is sought."""

_ASIDE = re.compile(r"\([^()]{0,300}\)|\[[^\[\]]{0,20}\]")
_ENDS = tuple(".!?。।؟")


def own_text(document: Document) -> Document:
    """A page without its lists of links, which say where it leads and not what it is about."""
    if not any(block.linked for block in document.main):
        return document
    own = (block for block in document.main if not block.linked or block.kind <= Kind.HEADING)
    return replace(document, blocks=tuple(own))


class Subject(NamedTuple):
    words: Vector
    meaning: Vectors
    """Zero if no model has read the page."""

    @classmethod
    def of(cls, document: Document, width: int) -> Self:
        return cls(Vector.of(document, MAX_WORDS), np.zeros(width, np.float32))

    def read(self, document: Document, encoder: Encoder) -> Self:
        return self._replace(meaning=encoder.embed([lead_of(document)], LEAD_TOKENS)[0])

    @property
    def is_read(self) -> bool:
        return bool(self.meaning.any())


def lead_of(document: Document) -> str:
    """Its heading, and its text from the first sentence on.

    >>> page = "<h1>Owl</h1><p>By Ada<p>Owls (Strigiformes) are birds" + ", birds" * 12 + "."
    >>> lead_of(Document.from_html(page))[:21]
    'Owl. Owls  are birds,'
    """
    blocks = [b for b in islice(document.main, SEARCHED) if b.kind is not Kind.PICTURE]
    heading = next((b.text for b in blocks if b.kind is Kind.TITLE), document.title)
    lines = [b.text for b in blocks if b.kind is not Kind.TITLE]
    sentences = (_ASIDE.sub("", line) for line in lines if len(line.encode()) > PROSE_LENGTH)
    first = next((line for line in sentences if line.rstrip().endswith(_ENDS)), None)
    return f"{heading[:100]}. {first or ' '.join(lines)}".lstrip(". ")
