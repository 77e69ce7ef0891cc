"""Exact hashes, MinHash bands and the headline find candidates, and the judge decides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.judging.across import HEADLINE_WORDS
from fingerprints.judging.judge import judge
from fingerprints.judging.template import Template
from fingerprints.methods.base import Fingerprint, Lead, Method
from fingerprints.sketches import agreement, bands, minhashes
from fingerprints.verdict import Comparison

ACROSS_SITES = 0.12
"""Pages of two sites whose sketches agree less share a sentence or two, as many do in a large
store. Lower loads more of them, and finds a few more stories that are buried in clutter."""


@dataclass(frozen=True)
class Default(Method):
    """Eight bands of two find 90% of the pairs with a similarity of 0.5, and 99.5% at 0.7."""

    bands: int = 8
    rows: int = 2

    candidates = 4
    threshold = 0.3
    """Pages of one site whose sketches agree less are not worth loading for the judge."""

    def fingerprint(self, document: Document) -> Fingerprint:
        samples, site = minhashes(document.shingles), document.site.encode()
        # The exact keys still find a copy when look-alikes have filled every band's bucket.
        parts = [b"%d" % document.digest, b"%s %d" % (site, document.core)]
        if len(document.shingles):
            parts += bands(samples, self.bands, self.rows)
        if headline := sorted(document.headline):
            is_telling = len(headline) >= HEADLINE_WORDS
            parts.append(b" ".join(headline if is_telling else [site, *headline]))
        keys, sketch = self._keys(parts), samples.astype(np.uint8).tobytes()
        return Fingerprint(keys, sketch, exact=2, headline=keys[-1] if headline else None)

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a, b)

    def accepts(self, document: Document) -> bool:
        return True  # the judge also goes by pictures

    def is_promising(self, lead: Lead, threshold: float | None) -> bool:
        if lead.has_headline and not lead.is_one_site:
            return True
        least = self.threshold if lead.is_one_site else ACROSS_SITES
        return lead.similarity >= min(least, (threshold or 1) / 2)

    def compare(
        self,
        document: Document,
        other: Document,
        similarity: float,
        threshold: float | None,
        template: Template | None,
    ) -> Comparison:
        return judge(document, other, template, threshold)
