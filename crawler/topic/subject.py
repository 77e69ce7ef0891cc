"""Choose the text of a page that says what it is about."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice

from fingerprints import Document
from fingerprints.blocks import PROSE_LENGTH, Kind

SEARCHED = 30
"""Lines among which the first sentence is sought."""

_BRACKETED = re.compile(r"\([^()]{0,300}\)|\[[^\[\]]{0,20}\]")
_ENDS = tuple(".!?。।؟")


def own_text(document: Document) -> Document:
    """Return a page without its lists of links, which say where it leads and not its subject."""
    if not any(block.linked for block in document.main):
        return document
    own = (block for block in document.main if not block.linked or block.kind <= Kind.HEADING)
    return replace(document, blocks=tuple(own))


def lead_of(document: Document) -> str:
    """Return a page's heading and its first sentence, or its first lines if it has none.

    >>> page = "<h1>Owl</h1><p>By Ada<p>Owls (Strigiformes) are birds" + ", birds" * 12 + "."
    >>> lead_of(Document.from_html(page))[:21]
    'Owl. Owls  are birds,'
    """
    blocks = [b for b in islice(document.main, SEARCHED) if b.kind is not Kind.PICTURE]
    heading = next((b.text for b in blocks if b.kind is Kind.TITLE), document.title)
    lines = [b.text for b in blocks if b.kind is not Kind.TITLE]
    sentences = (_BRACKETED.sub("", line) for line in lines if len(line.encode()) > PROSE_LENGTH)
    first = next((line for line in sentences if line.rstrip().endswith(_ENDS)), None)
    return f"{heading[:100]}. {first or ' '.join(lines)}".lstrip(". ")
