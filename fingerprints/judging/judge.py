"""The default judge: strict within a site, generous across sites."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from fingerprints.document import Document
from fingerprints.judging.across import across_formats, across_sites, share_frame
from fingerprints.judging.addresses import address_of
from fingerprints.judging.evidence import Difference, Evidence, Variant
from fingerprints.judging.explanations import SLIPS
from fingerprints.judging.pair import Pair
from fingerprints.judging.within import differences
from fingerprints.verdict import Comparison
from fingerprints.words import jaccard

EXACT_COPY = "an exact copy"
NEEDS_RENDERING = "needs rendering"
MAX_PASSAGES = 20
"""Differing passages that a comparison reports for each side."""
MAX_QUESTIONS = 40
"""Differences of one pair that a probe is asked about."""


@dataclass(frozen=True)
class Finding(Comparison):
    """A comparison, with what could yet change it."""

    questions: tuple[Difference, ...] = ()
    """What a probe might show to be volatile."""
    variants: tuple[Variant, ...] = ()
    """Where a family of pages can veto a drop, this one or an earlier."""
    is_provisional: bool = False
    """Whether the drop should wait for that family."""
    is_plainer: bool = False
    """Whether the other document is this one with a banner."""


def compare(document: Document, other: Document, *, threshold: float | None = None) -> Comparison:
    """Whether `document` duplicates `other`. With a `threshold`, by the share of shingles alone.

    Two pages cannot show what is noise on their site, so a counter keeps them apart.

    >>> kettle = "<h1>Kettle</h1><p>{} EUR</p><ul><li>{}<li>{}</ul>"
    >>> a, b, c = (Document.from_html(kettle.format(*n)) for n in ["2ab", "2ba", "3ab"])
    >>> compare(b, a).duplicate, compare(c, b).duplicate, compare(c, b).only_here
    (True, False, ('3 EUR',))
    """
    return judge(document, other, Evidence(), threshold)


def judge(
    document: Document, other: Document, evidence: Evidence, threshold: float | None = None
) -> Finding:
    """The same, knowing what the site has shown."""
    similarity = jaccard(document.shingles, other.shingles)
    is_one_site = document.site == other.site
    if reason := exemption(document) or exemption(other):
        duplicate = False
    elif threshold is not None:
        return by_threshold(document, other, similarity, threshold)
    elif is_one_site and document.title == other.title and document.blocks == other.blocks:
        return Finding(True, EXACT_COPY, 1.0)
    elif not is_one_site and not share_frame(document, other):
        duplicate, reason = across_sites(document, other, similarity)
    elif document.media_type != other.media_type:
        duplicate, reason = across_formats(document, other, similarity)
    else:
        return _within_site(document, other, evidence, similarity)
    return Finding(duplicate, reason, similarity, *_passages(document, other))


def by_threshold(
    document: Document, other: Document, similarity: float, threshold: float
) -> Finding:
    duplicate = similarity >= threshold
    reason = f"similarity {'reaches' if duplicate else 'is below'} the threshold"
    return Finding(duplicate, reason, similarity, *_passages(document, other))


def exemption(document: Document) -> str | None:
    """Why a document can be neither a duplicate nor an original."""
    if document.shell:
        return NEEDS_RENDERING
    return document.unreadable or (None if document.blocks else "no text")


def _passages(a: Document, b: Document) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What only the one says and what only the other, each with its main text first."""

    def own(document: Document, other: Document) -> tuple[str, ...]:
        theirs = {block.text for block in other.blocks}
        blocks = sorted((b for b in document.blocks if b.text not in theirs), key=lambda b: b.zone)
        if blocks or not other.has_links:
            return tuple(block.text for block in blocks[:MAX_PASSAGES])
        links = {link for block in other.main for link in block.links}
        return tuple(
            [x for block in document.main for x in block.links if x not in links][:MAX_PASSAGES]
        )

    return own(a, b), own(b, a)


def _within_site(
    document: Document, other: Document, evidence: Evidence, similarity: float
) -> Finding:
    pair, section = Pair(document, other, evidence), address_of(other.url).section
    shown = similarity, *_passages(document, other)
    unexplained, explained = list[Difference](), list[Difference]()
    for difference in differences(pair):
        if difference.proof:
            explained.append(difference)
        elif len(unexplained) < MAX_QUESTIONS and evidence.may_probe(difference, section):
            unexplained.append(difference)
        else:
            return Finding(False, difference.reason, *shown, variants=_variants([difference]))
    if unexplained:
        return Finding(False, unexplained[0].reason, *shown, True, tuple(unexplained))
    awaited = [difference for difference in explained if not difference.holds()]
    doubts = awaited or [d for d in explained if d.variant and d.proof != SLIPS]
    questions = tuple(d for d in doubts[:MAX_QUESTIONS] if evidence.may_probe(d, section))
    if awaited:
        return Finding(False, awaited[0].reason, *shown, True, questions, _variants(explained))
    proofs = dict.fromkeys(difference.proof for difference in explained)
    return Finding(
        True,
        f"differs only in {_listed(proofs)}" if proofs else "the same text",
        *shown,
        questions=questions,
        variants=_variants(explained),
        is_provisional=SLIPS in proofs,
        is_plainer=pair.is_plainer,
    )


def _variants(differences: Iterable[Difference]) -> tuple[Variant, ...]:
    return tuple(difference.variant for difference in differences if difference.variant)


def _listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{'; in '.join(others)}; and in {last}" if others else last
