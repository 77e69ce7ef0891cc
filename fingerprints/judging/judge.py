"""The default judge: it finds the differences, records the evidence, and asks for explanations."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from fingerprints.document import Document
from fingerprints.judging.across import across_formats, across_sites, share_frame
from fingerprints.judging.differences import Difference, differences
from fingerprints.judging.evidence import Evidence, edits_of
from fingerprints.judging.explanations import EXPLANATIONS, Explanation, family_words
from fingerprints.judging.pair import Pair
from fingerprints.judging.spots import masked
from fingerprints.judging.template import Template
from fingerprints.judging.wording import described, listed, passages
from fingerprints.verdict import Basis, Comparison
from fingerprints.words import jaccard

NOISE = "text that changes by itself, such as a clock or a counter"
MAX_QUESTIONS = 40
"""Unexplained differences beyond which a pair is not worth a probe."""


@dataclass(frozen=True)
class Finding(Comparison):
    """A comparison, with what could yet change it."""

    questions: tuple[Difference, ...] = ()
    """The differences that nothing explains, if a probe might show all of them to be noise."""
    grounds: frozenset[Hashable] = frozenset()
    """The evidence for a drop that later pages could refute."""
    basis: Basis | None = None


def compare(document: Document, other: Document, *, threshold: float | None = None) -> Comparison:
    """Tell whether `document` duplicates `other`. With a `threshold`, by shared shingles alone.

    Two pages cannot show what is noise on their site, so a counter keeps them apart.

    >>> kettle = "<h1>Kettle</h1><p>{} EUR</p>"
    >>> a, b, c = (Document.from_html(kettle.format(n)) for n in ["2", "<b>2</b>", "3"])
    >>> compare(b, a).duplicate, compare(c, b).duplicate, compare(c, b).only_here
    (True, False, ('3 EUR',))
    """
    return judge(document, other, Evidence(), threshold)


def judge(
    document: Document, other: Document, evidence: Evidence, threshold: float | None = None
) -> Finding:
    """Compare two documents in the light of the site's evidence, and add to that evidence."""
    similarity = jaccard(document.shingles, other.shingles)
    answer: bool | None
    if reason := exemption(document) or exemption(other):
        answer = False
    elif threshold is not None:
        return by_threshold(document, other, similarity, threshold)
    elif document.site != other.site and not share_frame(document, other):
        answer, reason = across_sites(document, other, evidence)
    elif document.media_type != other.media_type:
        answer, reason = across_formats(document, other, evidence)
    else:
        return _within_site(Pair(document, other, evidence.referrers), evidence, similarity)
    return Finding(bool(answer), reason, similarity, *passages(document, other), answer is None)


def by_threshold(
    document: Document, other: Document, similarity: float, threshold: float
) -> Finding:
    duplicate = similarity >= threshold
    reason = f"similarity {'reaches' if duplicate else 'is below'} the threshold"
    return Finding(duplicate, reason, similarity, *passages(document, other))


def exemption(document: Document) -> str | None:
    """Return why a document can be neither a duplicate nor an original."""
    if document.shell:
        return "needs rendering"
    return document.unreadable or (None if document.blocks else "no text")


def _within_site(pair: Pair, evidence: Evidence, similarity: float) -> Finding:
    pages = pair.here, pair.there
    if (pair.here.title, pair.here.blocks) == (pair.there.title, pair.there.blocks):
        evidence.record(pair, ())
        return Finding(True, "an exact copy", 1.0, basis=Basis.EXACT_COPY)
    noise = evidence.volatility.of_pair(*pages, evidence.template)
    found = differences(*(masked(page.lines, noise) for page in pages))
    evidence.record(pair, found)

    shown = similarity, *passages(*pages)
    # The template only confirms what awaits it, so it is not learned for pages that differ anyway.
    unlearned = evidence if pair.base else replace(evidence, template=Template)
    used, awaited, unexplained = _classified(found, pair, unlearned)
    if awaited and not unexplained and unlearned is not evidence:
        used, awaited, unexplained = _classified(found, pair, evidence)
    if doubts := unexplained or awaited:
        questions = () if _are_too_many(awaited, unexplained) else tuple(doubts[:MAX_QUESTIONS])
        return Finding(False, described(doubts, pair), *shown, not unexplained, questions)

    reasons = [words for explanation, words in EXPLANATIONS.items() if explanation in used]
    grounds = _words_in(used.get(family_words, ()))
    if noise and differences(pair.here.lines, pair.there.lines) != found:
        reasons, grounds = [NOISE, *reasons], grounds | {NOISE}
    reason = f"differs only in {listed(reasons)}" if reasons else "the same text, in other HTML"
    return Finding(True, reason, *shown, grounds=grounds)


def _classified(
    found: Sequence[Difference], pair: Pair, evidence: Evidence
) -> tuple[dict[Explanation, list[Difference]], list[Difference], list[Difference]]:
    """Return the differences that are explained, that await evidence, and that are neither.

    It stops once there are too many for the page to be a copy.
    """
    used: dict[Explanation, list[Difference]] = {}
    awaited, unexplained = list[Difference](), list[Difference]()
    for difference in found:
        doubts = unexplained
        for explanation in EXPLANATIONS:
            if answer := explanation(difference, pair, evidence):
                used.setdefault(explanation, []).append(difference)
                break
            if answer is None:
                doubts = awaited
        else:
            doubts.append(difference)
        if _are_too_many(awaited, unexplained):
            break
    return used, awaited, unexplained


def _are_too_many(awaited: Sequence[Difference], unexplained: Sequence[Difference]) -> bool:
    return len(unexplained) > MAX_QUESTIONS or len(awaited) > 10 * MAX_QUESTIONS


def _words_in(found: Sequence[Difference]) -> frozenset[Hashable]:
    return frozenset(word for one in found for edit in edits_of(one) for word in edit[0] + edit[1])
