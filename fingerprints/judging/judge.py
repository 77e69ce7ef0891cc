"""The default judge: strict within a site, generous across sites."""

from __future__ import annotations

from collections.abc import Iterable

from fingerprints.document import Document
from fingerprints.judging.across import across_formats, across_sites, share_frame
from fingerprints.judging.template import Template
from fingerprints.judging.within import differences, own_blocks
from fingerprints.verdict import Comparison
from fingerprints.words import jaccard

NEEDS_RENDERING = "needs rendering"
MAX_PASSAGES = 20
"""Differing passages that a comparison reports for each side."""


def compare(document: Document, other: Document, *, threshold: float | None = None) -> Comparison:
    """Whether `document` duplicates `other`. With a `threshold`, by the share of shingles alone.

    >>> kettle = "<h1>Kettle</h1><p>Viewed {} times</p><p>{} EUR</p><p>It boils water.</p>"
    >>> a, b, c = (Document.from_html(kettle.format(*n)) for n in [(7, 20), (8, 20), (8, 25)])
    >>> compare(b, a).duplicate, compare(c, b).duplicate, compare(c, b).only_here
    (True, False, ('25 EUR',))
    """
    return judge(document, other, None, threshold)


def judge(
    document: Document, other: Document, template: Template | None, threshold: float | None = None
) -> Comparison:
    """The same, knowing the site's template."""
    similarity = jaccard(document.shingles, other.shingles)
    is_one_site = document.site == other.site
    doubtful = False
    if reason := exemption(document) or exemption(other):
        duplicate = False
    elif threshold is not None:
        return by_threshold(document, other, similarity, threshold)
    elif is_one_site and document.title == other.title and document.blocks == other.blocks:
        return Comparison(True, "an exact copy", 1.0)
    elif not is_one_site and not share_frame(document, other):
        duplicate, reason = across_sites(document, other, similarity)
    elif document.media_type != other.media_type:
        duplicate, reason = across_formats(document, other, similarity)
    else:
        duplicate, reason, doubtful = _within_site(document, other, template or Template())
    return Comparison(duplicate, reason, similarity, *_passages(document, other), doubtful)


def by_threshold(
    document: Document, other: Document, similarity: float, threshold: float
) -> Comparison:
    duplicate = similarity >= threshold
    reason = f"similarity {'reaches' if duplicate else 'is below'} the threshold"
    return Comparison(duplicate, reason, similarity, *_passages(document, other))


def exemption(document: Document) -> str | None:
    """Why a document can be neither a duplicate nor an original."""
    if document.shell:
        return NEEDS_RENDERING
    return document.unreadable or (None if document.blocks else "no text")


def _passages(a: Document, b: Document) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What only the one says and what only the other, each with its main text first."""

    def own(document: Document, other: Document) -> tuple[str, ...]:
        blocks = sorted(own_blocks(document, other), key=lambda block: block.zone)
        return tuple(block.text for block in blocks[:MAX_PASSAGES])

    return own(a, b), own(b, a)


def _within_site(document: Document, other: Document, template: Template) -> tuple[bool, str, bool]:
    noise: dict[str, None] = {}
    doubts = []
    for difference in differences(document, other, template):
        if difference.doubtful:
            doubts.append(difference)
        elif difference.is_content:
            return False, difference.reason, False
        else:
            noise[difference.reason] = None
    if doubts:
        gravest = max(doubts, key=lambda difference: difference.is_content)
        return not gravest.is_content, gravest.reason, True
    return True, f"differs only in {_listed(noise)}" if noise else "the same text", False


def _listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last
