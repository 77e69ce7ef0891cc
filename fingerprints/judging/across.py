"""Judge documents of different sites or formats, whose lines and frames cannot be matched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

from fingerprints.blocks import Block, Kind, Zone
from fingerprints.document import HTML, TEXT, Document
from fingerprints.judging.edits import differing_ranges, has_digit
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.template import UNLIKE_PAGES
from fingerprints.words import SHINGLE_WIDTH, overlap, words

MIN_WORDS = 30
"""Words that a copy from another site must have. Error pages and forms look alike anyway."""

MIN_SHARE = 0.2
"""How much of another site's text a copy must have. With less, it is one story of a digest."""

HEADLINE_WORDS = 3
"""Words from which a shared heading suggests a copy. "Privacy policy" heads unrelated pages."""

CREDIT_LINES, CREDIT_WORDS = 2, 12
"""What a copy may add before the text, and again after it: a byline, a date, a credit."""

PHRASE = 5
"""Words in a row that are a passage of its own, if a copy adds them within the text."""

EDITED_SHARE = 0.02
"""The share of its words that a copy's editor may have replaced."""

_FIGURE = re.compile(r"[$€£¥%]|(?<![:\d])\d+ ?[A-Z]{3}\b|\b(?!19\d\d|20\d\d)\d{3}")
"""A price or an amount, which no byline has."""
_FRONT_MATTER = ("---", "+++")
_MARKDOWN = re.compile(r"(?<=\])\([^()\s]*\)|```\w*")

_Line = tuple[Block, list[bytes]]
"""A line and its words."""

Answer = tuple[bool | None, str]
"""Whether a document is a copy, and why. None says that more of its site may yet show that."""


class _Text:
    """A document's lines of main text, and their words."""

    def __init__(self, document: Document) -> None:
        lines = [line for line in document.main if line.kind is not Kind.PICTURE]
        if document.media_type == TEXT:
            lines = [b._replace(text=_MARKDOWN.sub("", b.text)) for b in _after_front_matter(lines)]
        self.lines = [(line, said) for line in lines if (said := words(line.text))]
        beside = (line.text for line in document.lines if line.zone)
        everything = [word for _, said in self.lines for word in said] + words(" ".join(beside))
        self._whole = b" %s " % b" ".join(everything)
        self._runs = set(_runs(everything))

    def has(self, said: list[bytes]) -> bool:
        """Whether the document has these very words somewhere."""
        return b" %s " % b" ".join(said) in self._whole

    def has_nearly(self, said: list[bytes]) -> bool:
        """Whether the document has these words; of a short line, it may leave one out."""
        gaps = range(len(said)) if 2 < len(said) <= CREDIT_WORDS else ()
        return self.has(said) or any(self.has(said[:n] + said[n + 1 :]) for n in gaps)

    def has_like(self, said: list[bytes]) -> bool:
        """Whether the document has over a third of a line's shingles."""
        runs = list(_runs(said))
        return 3 * sum(map(self._runs.__contains__, runs)) > len(runs) if runs else self.has(said)


def share_frame(a: Document, b: Document) -> bool:
    """Whether two pages have one frame, as on mirrors, which are judged as strictly as one site."""
    if not a.media_type == b.media_type == HTML:
        return False
    ours, theirs = (
        {(block.place, block.text) for block in page.blocks if block.zone == Zone.FRAME}
        for page in (a, b)
    )
    if ours or theirs:
        return 2 * len(ours & theirs) > len(ours | theirs)
    return a.title == b.title and {x.place for x in a.blocks} == {x.place for x in b.blocks}


def across_sites(document: Document, other: Document, evidence: Evidence) -> Answer:
    """Tell whether a page copies another site's: it may add only a byline, a credit or a frame."""
    if min(len(document.terms), len(other.terms)) < MIN_WORDS:
        return False, "too short to be sure that it is a copy"
    a, b = document.headline, other.headline
    if not (a <= b or b <= a) and max(len(a - b), len(b - a)) <= min(2, len(a & b)):
        return False, "its heading names something else"  # "Red kettle", "Blue kettle"
    least = MIN_WORDS / 2 if len(a & b) >= HEADLINE_WORDS else MIN_SHARE * len(other.shingles)
    if overlap(document.shingles, other.shingles) < least:
        return False, f"most of its text differs from {other.url or 'the other'}"
    ours, theirs = _Text(document), _Text(other)
    own = [one for one in ours.lines if not (one[0].linked or one[0].kind is Kind.TITLE)]
    if _passage(own, ours, theirs):
        own = [one for one in own if not _is_frame(one[0], document, evidence)]
    if passage := _passage(own, ours, theirs):
        return None, f'text that {other.url} lacks: "{passage[:100]}"'
    return True, "a copy from another site"


def across_formats(document: Document, other: Document, evidence: Evidence) -> Answer:
    """Tell whether two formats have the same words. Line breaks and list numbers may differ."""
    ours, theirs = _Text(document), _Text(other)
    if 2 * overlap(document.shingles, other.shingles) < MIN_SHARE * len(other.shingles):
        return False, f"most of its text differs from {other.url or 'the other'}"
    lines = [
        (line, said)
        for line, said in ours.lines
        if theirs.has_like(said) or not (line.linked or _is_frame(line, document, evidence))
    ]
    for added, lacking, is_whole in _edits(lines, theirs.lines):
        is_numbering = len(added + lacking) == 1 and (added + lacking)[0].isdigit() and is_whole
        if b"".join(added) == b"".join(lacking) or is_numbering:  # hyphenation, or a list
            continue
        if not (is_whole and (not added or theirs.has(added))):
            return None, f'text that {other.url} lacks: "{_shown(added or lacking)}"'
    return True, "the same text in another format"


def _passage(own: list[_Line], ours: _Text, theirs: _Text) -> str | None:
    """Return a passage of these lines that the other text lacks, if it is more than a credit."""
    shared = [n for n, (_, said) in enumerate(own) if theirs.has_like(said)]
    body = [n for n in shared if len(own[n][1]) > CREDIT_WORDS] or shared or [0]
    for edge in (own[: body[0]], own[body[-1] + 1 :]):
        credits = (one for one in edge if not theirs.has_nearly(one[1]))
        for n, (line, said) in enumerate(credits):
            if n >= CREDIT_LINES or len(said) > CREDIT_WORDS or _FIGURE.search(line.text):
                return line.text
    lines, replaced = own[body[0] : body[-1] + 1], 0
    may_replace = 1 + EDITED_SHARE * sum(len(said) for _, said in lines)
    for added, lacking, _ in _edits(lines, [one for one in theirs.lines if ours.has_like(one[1])]):
        if b"".join(added) == b"".join(lacking) or (len(added) > 1 and theirs.has(added)):
            continue
        replaced += len(added) * bool(lacking)
        is_figure = has_digit(_shown(added)) and has_digit(_shown(lacking))
        if len(added) >= PHRASE or is_figure or replaced > may_replace:
            return _shown(added)
    return None


def _edits(
    ours: list[_Line], theirs: list[_Line]
) -> Iterator[tuple[list[bytes], list[bytes], bool]]:
    """Yield our words and theirs where they differ, and whether that is at the start of lines."""
    a, b = ([word for _, said in lines for word in said] for lines in (ours, theirs))
    starts = [{0, *accumulate(len(said) for _, said in lines)} for lines in (ours, theirs)]
    for i, j, k, m in differing_ranges(a, b, in_place=False):
        yield a[i:j], b[k:m], (i == j or i in starts[0]) and (k == m or k in starts[1])


def _is_frame(line: Block, document: Document, evidence: Evidence) -> bool:
    """Whether unlike pages of the document's site have this line too."""
    return evidence.template().others_with(line, document) >= UNLIKE_PAGES - 1


def _after_front_matter(lines: list[Block]) -> list[Block]:
    """Return the lines after a Markdown file's front matter."""
    if not lines or not lines[0].text.startswith(_FRONT_MATTER):
        return lines
    ends = (n for n, line in enumerate(lines) if line.text[3 * (not n) :].endswith(_FRONT_MATTER))
    return lines[next(ends, -1) + 1 :]


def _runs(said: list[bytes]) -> Iterator[tuple[bytes, ...]]:
    return zip(*(said[n:] for n in range(SHINGLE_WIDTH)), strict=False)


def _shown(said: list[bytes]) -> str:
    return b" ".join(said[:20]).decode()
