"""The default judge: strict within a site, generous across sites."""

from __future__ import annotations

from collections.abc import Iterable

from fingerprints.blocks import Kind, Zone
from fingerprints.document import HTML, Document
from fingerprints.edits import changes
from fingerprints.template import Template
from fingerprints.verdict import Comparison
from fingerprints.within import findings
from fingerprints.words import jaccard, overlap, words

MIN_WORDS = 30
"""Shorter texts on two sites are no evidence of copying: error pages and forms look alike."""

COVERED = 0.55
COVERED_UNDER_OTHER_HEADING = 0.75
"""The share of a text that another site's must contain. Lower drops more edited copies, and more
stories that quote the same source at length."""

MIN_RESEMBLANCE = 0.35
"""Keeps a page that is only a small part of another, as a story is of a digest."""

FORMAT_EXTRAS = 0.1
"""The share of words that only one format of a document may have: a cover, a link to the PDF."""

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
    elif document.site != other.site and not _share_frame(document, other):
        duplicate, reason = _across_sites(document, other, similarity)
    elif document.media_type != other.media_type:
        duplicate, reason = _across_formats(document, other)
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
    theirs = {block.text for block in other.blocks}
    own = [block for block in document.blocks if block.text not in theirs]
    own.sort(key=lambda block: block.zone)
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


def _share_frame(a: Document, b: Document) -> bool:
    """Whether two hosts serve one site. A mirror may differ in a detail, and details then count."""
    if not a.media_type == b.media_type == HTML:
        return False
    ours, theirs = (
        {(block.place, block.text) for block in page.blocks if block.zone == Zone.FRAME}
        for page in (a, b)
    )
    if ours or theirs:
        return 2 * len(ours & theirs) > len(ours | theirs)
    return a.title == b.title and {x.place for x in a.blocks} == {x.place for x in b.blocks}


def _across_sites(document: Document, other: Document, similarity: float) -> tuple[bool, str]:
    if min(len(document.terms), len(other.terms)) < MIN_WORDS:
        return False, "too little text to tell"
    ours, theirs = _heading(document), _heading(other)
    needed = COVERED
    if ours and theirs and not (ours <= theirs or theirs <= ours):
        if max(len(ours - theirs), len(theirs - ours)) <= min(2, len(ours & theirs)):
            return False, "the heading names something else"  # "Red kettle", "Blue kettle"
        needed = COVERED_UNDER_OTHER_HEADING
    covered = overlap(document.shingles, other.shingles) / len(document.shingles)
    if covered >= needed and similarity >= MIN_RESEMBLANCE:
        return True, "a copy from another site"
    return False, "text of its own"


def _heading(document: Document) -> set[bytes]:
    return set(words(next((b.text for b in document.main if b.kind == Kind.TITLE), "")))


def _across_formats(document: Document, other: Document) -> tuple[bool, str]:
    """Formats break lines and mark lists in their own ways, so only the words are compared."""
    a, b = ([word.decode() for word in words(page.text)] for page in (document, other))
    allowance = int(FORMAT_EXTRAS * min(len(a), len(b)))
    if not a or abs(len(a) - len(b)) > allowance:
        return False, "text of its own"
    for i, j, k, m in changes(a, b, allowance):
        ours, theirs = "".join(a[i:j]), "".join(b[k:m])
        if ours == theirs:  # hyphenation
            continue
        allowance -= max(j - i, m - k)
        at_edge = i == 0 or j == len(a)
        if allowance < 0 or max(j - i, m - k) > (20 if at_edge else 5):
            return False, "text of its own"
        if ours and theirs and (not at_edge or max(j - i, m - k) <= 2):
            return False, "other wording"
    return True, "the same text in another format"
