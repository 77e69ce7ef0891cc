"""The default judge: strict within a site, generous across sites."""

from __future__ import annotations

from collections.abc import Iterable

from fingerprints.across import across_formats, across_sites, share_frame
from fingerprints.document import Document
from fingerprints.template import Template
from fingerprints.verdict import Comparison
from fingerprints.within import findings, own_blocks
from fingerprints.words import jaccard

MAX_PASSAGES = 20
"""Differing passages that a comparison reports for each side."""


def compare(
    document: Document,
    other: Document,
    *,
    template: Template | None = None,
    threshold: float | None = None,
) -> Comparison:
    """Whether `document` duplicates `other`. With a `threshold`, by the share of shingles alone.

    >>> kettle = "<h1>Kettle</h1><p>Viewed {} times</p><p>{} EUR</p><p>It boils water.</p>"
    >>> a, b, c = (Document.from_html(kettle.format(*n)) for n in [(7, 20), (8, 20), (8, 25)])
    >>> compare(b, a).duplicate, compare(c, b).duplicate, compare(c, b).only_here
    (True, False, ('25 EUR',))
    """
    similarity = jaccard(document.shingles, other.shingles)
    doubtful = False
    if reason := exemption(document) or exemption(other):
        duplicate = False
    elif threshold is not None:
        duplicate = similarity >= threshold
        reason = f"similarity {'reaches' if duplicate else 'is below'} the threshold"
    elif document.blocks == other.blocks and (document.site, document.title) == (
        other.site,
        other.title,
    ):
        duplicate, reason, similarity = True, "an exact copy", 1.0
    elif document.site != other.site and not share_frame(document, other):
        duplicate, reason = across_sites(document, other, similarity)
    elif document.media_type != other.media_type:
        duplicate, reason = across_formats(document, other, similarity)
    else:
        duplicate, reason, doubtful = _within_site(document, other, template or Template())
    here, there = passages(document, other), passages(other, document)
    return Comparison(duplicate, reason, similarity, here, there, doubtful)


def exemption(document: Document) -> str | None:
    """Why a document can be neither a duplicate nor an original."""
    if document.shell:
        return "needs rendering"
    return document.unreadable or (None if document.blocks else "no text")


def passages(document: Document, other: Document) -> tuple[str, ...]:
    """What only `document` says, its main text first."""
    own = sorted(own_blocks(document, other), key=lambda block: block.zone)
    return tuple(block.text for block in own[:MAX_PASSAGES])


def _within_site(document: Document, other: Document, template: Template) -> tuple[bool, str, bool]:
    noise: dict[str, None] = {}
    doubts = []
    for finding in findings(document, other, template):
        if finding.doubtful:
            doubts.append(finding)
        elif finding.is_content:
            return False, finding.reason, False
        else:
            noise[finding.reason] = None
    if doubts:
        gravest = max(doubts, key=lambda finding: finding.is_content)
        return not gravest.is_content, gravest.reason, True
    return True, f"differs only in {_listed(noise)}" if noise else "the same text", False


def _listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last
