"""Exact hashes, MinHash bands and the headline find candidates, and the judge decides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.judging.across import HEADLINE_WORDS
from fingerprints.judging.judge import judge
from fingerprints.judging.template import Template
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import agreement, bands, minhashes
from fingerprints.verdict import Comparison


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
            parts.append(
                b" ".join(headline if len(headline) >= HEADLINE_WORDS else [site, *headline])
            )
        return Fingerprint(self._keys(parts), samples.astype(np.uint8).tobytes(), exact=2)

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a, b)

    def accepts(self, document: Document) -> bool:
        return True  # the judge also goes by pictures

    def is_promising(self, similarity: float, is_one_site: bool, threshold: float | None) -> bool:
        return not is_one_site or similarity >= min(self.threshold, (threshold or 1) / 2)

    def compare(
        self,
        document: Document,
        other: Document,
        similarity: float,
        threshold: float | None,
        template: Template | None,
    ) -> Comparison:
        return judge(document, other, template, threshold)
