"""Exact hashes, MinHash bands, SimHash blocks and the headline find candidates for the judge."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingerprints.document import Document
from fingerprints.judging.across import HEADLINE_WORDS
from fingerprints.judging.judge import judge
from fingerprints.judging.template import Template
from fingerprints.methods.base import Candidate, Fingerprint, Method
from fingerprints.sketches import agreement, bands, blocks, equal_bits, minhashes
from fingerprints.verdict import Comparison

SAMPLES = 64
"""A sketch has a byte of so many MinHash samples, and then the SimHash."""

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
        samples, site = minhashes(document.shingles, SAMPLES), document.site.encode()
        # The exact keys still find a copy when look-alikes have filled every band's bucket.
        fields = repr(document.fields).encode() if document.fields else b""
        parts = [b"%d%s" % (document.digest, fields), b"%s %d%s" % (site, document.core, fields)]
        if len(document.shingles):
            parts += bands(samples, self.bands, self.rows)
        if headline := sorted(document.headline):
            is_telling = len(headline) >= HEADLINE_WORDS
            parts.append(b" ".join(headline if is_telling else [site, *headline]))
        keys, sketch = self._keys(parts), samples.astype(np.uint8).tobytes()
        tables = self._keys(blocks(document.simhash), first=SAMPLES)
        sketch += document.simhash.to_bytes(8)
        return Fingerprint(keys, sketch, 2, keys[-1] if headline else None, tables)

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a[:SAMPLES], b[:SAMPLES])

    def nearness(self, a: bytes, b: bytes) -> float:
        return self.similarity(a, b) + equal_bits(a[SAMPLES:], b[SAMPLES:])

    def accepts(self, document: Document) -> bool:
        return True  # the judge also goes by pictures

    def is_promising(self, candidate: Candidate, threshold: float | None) -> bool:
        if candidate.has_headline and not candidate.is_one_site:
            return True
        least = self.threshold if candidate.is_one_site else ACROSS_SITES
        return candidate.similarity >= min(least, (threshold or 1) / 2)

    def compare(
        self,
        document: Document,
        other: Document,
        similarity: float,
        threshold: float | None,
        template: Template | None,
    ) -> Comparison:
        return judge(document, other, template, threshold)
