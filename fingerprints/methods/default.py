"""Exact hashes, MinHash bands, SimHash blocks and the headline find candidates for the judge."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from fingerprints.document import Document
from fingerprints.judging.across import HEADLINE_WORDS
from fingerprints.judging.addresses import address_of
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.judge import Finding, judge
from fingerprints.judging.spots import Spot, masked
from fingerprints.methods.base import Fingerprint, Method
from fingerprints.sketches import SAMPLES, agreement, bands, blocks, equal_bits
from fingerprints.words import signed_hash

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
        return self.fingerprint_with(document, ())

    def fingerprint_with(self, document: Document, noise: Collection[Spot]) -> Fingerprint:
        """Return keys in which the noise is masked, and the MinHash sketch with the SimHash."""
        site, lines = document.site.encode(), masked(document.lines, noise)
        # The exact keys still find a copy when look-alikes have filled every band's bucket.
        whole = "\n".join([f"{line.text}\n{line.hrefs}{line.icons}" for line in lines])
        core = "\n".join(sorted([line.text for line in lines if line.is_text]))
        without_url, fields = address_of(document.url).masked, repr(document.fields)
        digests = (signed_hash((without_url(text) + fields).encode()) for text in (whole, core))
        parts = [b"%d" % next(digests), b"%s %d" % (site, next(digests))]
        if len(document.shingles):
            parts += bands(document.samples, self.bands, self.rows)
        if headline := sorted(document.headline):
            is_telling = len(headline) >= HEADLINE_WORDS
            parts.append(b" ".join(headline if is_telling else [site, *headline]))
        keys, sketch = self._keys(parts), document.sketch
        tables = self._keys(blocks(document.simhash), first=SAMPLES)
        sketch += document.simhash.to_bytes(8)
        return Fingerprint(keys, sketch, 2, keys[-1] if headline else None, tables)

    def similarity(self, a: bytes, b: bytes) -> float:
        return agreement(a[:SAMPLES], b[:SAMPLES])

    def nearness(self, a: bytes, b: bytes) -> float:
        return self.similarity(a, b) + equal_bits(a[SAMPLES:], b[SAMPLES:])

    def accepts(self, document: Document) -> bool:
        return True  # the judge also goes by pictures

    def is_promising(self, similarity: float, is_one_site: bool, threshold: float | None) -> bool:
        least = self.threshold if is_one_site else ACROSS_SITES
        return similarity >= min(least, (threshold or 1) / 2)

    def compare(
        self,
        document: Document,
        other: Document,
        similarity: float,
        threshold: float | None,
        evidence: Evidence,
    ) -> Finding:
        return judge(document, other, evidence, threshold)
