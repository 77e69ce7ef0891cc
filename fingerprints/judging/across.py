"""Judge documents of different sites or formats by how much of their text they share."""

from __future__ import annotations

from itertools import groupby

from fingerprints.blocks import Kind, Zone
from fingerprints.document import HTML, Document
from fingerprints.judging.edits import LONGEST_EDIT, changes
from fingerprints.words import Hashes, distinct, hashes, overlap, shingles, words

MIN_WORDS = 30
"""Shorter texts on two sites are no evidence of copying: error pages and forms look alike."""

COVERED = 0.55
COVERED_UNDER_OTHER_HEADING = 0.75
"""The share of a text that another site's must contain. Lower drops more edited copies, and more
stories that quote the same source at length."""

MIN_RESEMBLANCE = 0.35
"""Keeps a page that is only a small part of another, as a story is of a digest."""

HEADLINE_WORDS = 3
"""Shorter headings, such as "Privacy policy", stand over unrelated pages."""

STORY_SHARE = 0.2
"""How much of a text its story must be. The rest may be teasers, or else content."""

FORMAT_EXTRAS = 0.1
"""The share of words that only one format of a document may have: a cover, a link to the PDF."""

LONGEST_COVER = 12
"""Words in a row that it may have before or after the text."""


def share_frame(a: Document, b: Document) -> bool:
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


def across_sites(document: Document, other: Document, similarity: float) -> tuple[bool, str]:
    if min(len(document.terms), len(other.terms)) < MIN_WORDS:
        return False, "too little text to tell"
    ours, theirs = document.headline, other.headline
    same_heading = bool(ours and theirs) and (ours <= theirs or theirs <= ours)
    replaced = max(len(ours - theirs), len(theirs - ours))
    if not same_heading and 0 < replaced <= min(2, len(ours & theirs)):
        return False, "the heading names something else"  # "Red kettle", "Blue kettle"
    needed = COVERED if same_heading else COVERED_UNDER_OTHER_HEADING
    is_copy = _covered(document.shingles, other) >= needed and similarity >= MIN_RESEMBLANCE
    # Under a headline that is itself evidence, the story decides, whatever was extracted with it.
    if len(ours & theirs) >= HEADLINE_WORDS and same_heading:
        is_copy = is_copy or _covered(_story(document), other) >= COVERED_UNDER_OTHER_HEADING
    return (True, "a copy from another site") if is_copy else (False, "text of its own")


def _covered(part: Hashes, other: Document) -> float:
    return overlap(part, other.shingles) / max(1, len(part))


def _story(document: Document) -> Hashes:
    """The shingles of the longest run of text at one place, unless the rest dwarfs it."""
    lines = [block for block in document.main if Kind.HEADING < block.kind < Kind.PICTURE]
    runs = groupby(lines, lambda block: block.place)
    story = max(
        (" ".join(b.text for b in run if not b.linked) for _, run in runs), key=len, default=""
    )
    length = sum(len(block.text) for block in lines if not block.linked)
    if len(terms := words(story)) < MIN_WORDS or len(story) < STORY_SHARE * length:
        return document.shingles
    return distinct(shingles(hashes(terms)))


def across_formats(document: Document, other: Document, similarity: float) -> tuple[bool, str]:
    """Formats break lines and mark lists in their own ways, so only the words are compared."""
    if similarity < MIN_RESEMBLANCE:
        return False, "text of its own"
    a, b = ([word.decode() for word in words(page.text)] for page in (document, other))
    allowance = int(FORMAT_EXTRAS * min(len(a), len(b)))
    ours_in_all, theirs_in_all = _everything(document), _everything(other)
    for i, j, k, m in changes(a, b, allowance):
        ours, theirs = "".join(a[i:j]), "".join(b[k:m])
        if ours == theirs:  # hyphenation
            continue
        if ours and theirs:
            return False, "other wording"
        count = max(j - i, m - k)
        if count > 2 and ours in theirs_in_all and theirs in ours_in_all:
            continue  # a caption, say, which one format has beside its text
        allowance -= count
        at_edge = i == 0 or j == len(a)
        if allowance < 0 or count > (LONGEST_COVER if at_edge else LONGEST_EDIT):
            return False, "text of its own"
    return True, "the same text in another format"


def _everything(document: Document) -> str:
    beside = (block.text for block in document.blocks if block.zone)
    return b"".join(words(" ".join([document.title, *beside]))).decode()
