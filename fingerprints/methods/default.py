"""Candidates for the default judge: exact hashes, and MinHash bands of the text's shingles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.across import HEADLINE_WORDS
from fingerprints.document import Document
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import agreement, bands, minhashes


@dataclass(frozen=True)
class Default(Method):
    """Eight bands of two find 90% of the pairs with a similarity of 0.5, and 99.5% at 0.7."""

    bands: int = 8
    rows: int = 2

    threshold = 0.3
    """Pages of one site whose sketches agree less are not worth loading for the judge."""

    def fingerprint(self, document: Document) -> Fingerprint:
        samples = minhashes(document.shingles)
        # The exact keys still find a copy when look-alikes have filled every band's bucket.
        parts = [b"%d" % document.digest, b"%d" % document.core]
        if len(document.shingles):
            parts += bands(samples, self.bands, self.rows)
        if document.headline:
            site = b"" if len(document.headline) >= HEADLINE_WORDS else document.site.encode()
            parts.append(b" ".join([site, *sorted(document.headline)]))
        return Fingerprint(self._keys(parts), samples.astype(np.uint8).tobytes())

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a, b)
