"""Two versions of one URL's page."""

from __future__ import annotations

from collections.abc import Iterator

from fingerprints.blocks import TITLE_PLACE, Zone
from fingerprints.document import Document
from fingerprints.judging.evidence import Difference, Evidence
from fingerprints.judging.pair import Pair
from fingerprints.judging.within import differences


def has_changed(document: Document, before: Document, evidence: Evidence) -> bool:
    """Whether they differ in more than what is volatile, or in their menus."""
    return next(changes(document, before, evidence, beside_text=True), None) is not None


def changes(
    document: Document, before: Document, evidence: Evidence, beside_text: bool
) -> Iterator[Difference]:
    """The differences in the title and the main text that are not volatile."""
    if (document.title, document.blocks) == (before.title, before.blocks):
        return
    for difference in differences(Pair(document, before, evidence)):
        lines = (*difference.here, *difference.there)
        is_in_text = any(not line.zone or line.place == TITLE_PLACE for line in lines)
        is_beside = any(line.zone < Zone.FRAME or line.is_prose for line in lines)
        is_all_volatile = not (lines or difference.proof or beside_text)
        if is_in_text or (beside_text and is_beside) or is_all_volatile:
            yield difference
