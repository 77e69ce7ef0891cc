"""What has changed between two versions of one URL's page."""

from __future__ import annotations

from collections.abc import Collection

from fingerprints.blocks import TITLE_PLACE, Zone
from fingerprints.document import Document
from fingerprints.judging.differences import Difference, differences
from fingerprints.judging.spots import Spot, masked


def changes(
    document: Document, before: Document, noise: Collection[Spot] = (), beside_text: bool = False
) -> list[Difference]:
    """Return the differences in the title and the main text, apart from `noise`.

    With `beside_text`, also those in the rest of the page, except in its menus.
    """
    if (document.title, document.blocks) == (before.title, before.blocks):
        return []

    def counts(difference: Difference) -> bool:
        lines = difference.lines
        if any(not line.zone or line.place == TITLE_PLACE for line in lines):
            return True
        return beside_text and any(b.zone < Zone.FRAME or b.is_prose for b in lines)

    found = differences(masked(document.lines, noise), masked(before.lines, noise))
    return list(filter(counts, found))
