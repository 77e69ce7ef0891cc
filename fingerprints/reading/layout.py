"""The lines of a page and the elements around them, while their zones are decided."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate
from operator import sub

from lxml.etree import _Element
from propcache import cached_property

from fingerprints.blocks import PROSE_LENGTH, Kind, Zone
from fingerprints.reading.markup import Span, outline, text_of
from fingerprints.reading.roles import ROLE_TAGS, Role, is_frame, role_of
from fingerprints.words import words

LONGEST_BOX = 600
"""Characters. A longer advertisement, form or footer may be the content under another name."""
SHORTEST_STORY = 250
"""Characters of prose from which a page is trimmed to its story. Lower gives short articles a
cleaner text, and risks cutting a listing down to its introduction."""
LONG_STORY = 1000
"""From this length, prose is no mere introduction."""

_NO_LETTERS = re.compile(r"\W+")


class Sums:
    """The sum of one number a line over any span, in constant time."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def __getitem__(self, span: Span) -> float:
        return self._before[span.end] - self._before[span.start]


class Layout:
    def __init__(self, root: _Element, chosen: Collection[_Element]) -> None:
        self._title = _plain(root.findtext(".//title") or "")
        lines = outline(root, chosen)
        self.texts, self.kinds, self.places, self.links, self.hrefs = lines[:5]
        self.icons, self.owners, self.spans = lines[5:]
        self.whole = self.spans[-1]
        self.zones = [Zone.MAIN] * len(self.texts)
        self.lengths = list(map(len, self.texts))
        self.own_lengths = list(map(sub, self.lengths, self.links))
        picture, title = Kind.PICTURE, Kind.TITLE
        for n in [n for n, kind in enumerate(self.kinds) if kind is picture]:
            self.lengths[n] = self.own_lengths[n] = 0
        self.length, self.unlinked = Sums(self.lengths), Sums(self.own_lengths)
        self.titles = Sums([kind is title for kind in self.kinds])
        self.with_roles = [(span, found) for span in self.spans if (found := self._role(span))]
        self.region = self._region()

    @cached_property
    def repeats(self) -> Counter[int]:
        return Counter([span.place for span in self.spans])

    @cached_property
    def headline(self) -> int | None:
        """The longest heading that the page's title repeats."""
        heading, texts = Kind.HEADING, self.texts
        found = [
            n
            for n, kind in enumerate(self.kinds)
            if kind <= heading and _plain(texts[n][:40]) in self._title
        ]
        best = max(found, key=lambda n: (len(texts[n]), -self.kinds[n]), default=None)
        return (
            best if best is not None and 4 * len(_plain(texts[best])) > len(self._title) else None
        )

    def heads(self, span: Span) -> bool:
        return self.headline is not None and span.start <= self.headline < span.end

    def prose_before(self, span: Span) -> int | None:
        """The prose between the main heading and an element, if that comes after it."""
        first = self.kinds.index(Kind.TITLE) if self.titles[self.whole] else span.start
        top = first if self.headline is None else self.headline
        between = self.own_lengths[top : span.start]
        return sum(length for length in between if length > PROSE_LENGTH) if between else None

    def follows_headline(self, span: Span) -> bool:
        """Whether an element has the long run of paragraphs that the main heading announces."""
        if (
            self.unlinked[span] < LONG_STORY
            or span.tag in ROLE_TAGS
            or self.repeats[span.place] > 1
        ):
            return False
        if (before := self.prose_before(span)) is None or before > LONGEST_BOX:
            return False
        lengths = self.own_lengths
        runs: Counter[_Element | None] = Counter()
        for n in range(span.start, span.end):
            runs[self.owners[n].getparent()] += lengths[n] * (lengths[n] > PROSE_LENGTH)
        return max(runs.values()) > max(LONG_STORY, self.length[span] / 2)

    def around(self, inner: Span) -> list[Span]:
        """The span and those around it, from the inside out."""
        return [span for span in self.spans if span.start <= inner.start and inner.end <= span.end]

    def main(self, values: Iterable[float]) -> Sums:
        """Of the lines that are still in the main text."""
        return Sums([0 if zone else n for n, zone in zip(values, self.zones, strict=True)])

    def mark(self, start: int, end: int, zone: Zone) -> None:
        self.zones[start:end] = [old if old > zone else zone for old in self.zones[start:end]]

    def mark_outside(self, span: Span, zone: Zone) -> None:
        self.mark(0, span.start, zone)
        self.mark(span.end, len(self.zones), zone)

    def belies_name(self, span: Span, found: Role) -> bool:
        """Whether an element holds text to read, and its name tells its subject or its look.

        What a site puts around its content asks for a click: it has links, buttons or fields.
        """
        length, links = self.length[span], self.length[span] - self.unlinked[span]
        is_named = span.tag not in ROLE_TAGS and span.element.get("role") not in ROLE_TAGS
        if not (is_named or found <= Role.EXTRA) or found is Role.COMMENTS or 2 * links > length:
            return False
        if found is Role.BOX and span.tag == "button":
            return self.kinds[span.start] <= Kind.HEADING or _unfolds(span.element)
        if next(span.element.iter("th", "pre", "blockquote"), None) is not None:
            return True
        if 4 * links > length or _has(span, "input", "textarea"):
            return False
        if found is Role.BOX:
            is_bare = set(self.kinds[span.start : span.end]) <= {Kind.LINE, Kind.PICTURE}
            return not is_bare or max(self.own_lengths[span.start : span.end]) >= PROSE_LENGTH
        if found is Role.FOREIGN and not _has(span, "a", "button"):
            return length >= PROSE_LENGTH or Kind.ROW in self.kinds[span.start : span.end]
        return length > LONGEST_BOX and span.end - span.start > 1 and not _has(span, "img", "form")

    def _role(self, span: Span) -> Role:
        if span.tag in ("html", "body", "pre") or span.start == span.end:
            return Role.NONE
        role, name = span.element.get("role", ""), span.element.get("id")
        found = role_of(span.tag, role, span.classes)
        if (
            name
            and span.tag != "dt"
            and role_of("", "", name)
            and not self._is_link_target(name, span)
        ):
            return role_of(span.tag, role, f"{span.classes} {name}")
        return found

    def _is_link_target(self, name: str, span: Span) -> bool:
        """Whether an id names the subject of a section, as manuals do for links."""
        if self.kinds[span.start] > Kind.HEADING or name == "comments":
            return False
        parts = set(words(name))
        return len(parts) > 2 or not parts.isdisjoint(words(self.texts[span.start]))

    def _region(self) -> Span:
        """The one element that the page marks as its content, or else the whole page."""
        for wanted in (Role.MAIN, Role.CONTENT):
            spans = [span for span, found in self.with_roles if found is wanted]
            is_single = spans and all(span in spans[-1] for span in spans)
            if is_single and self._leaves_little(spans[-1], wanted):
                return spans[-1]
        return self.whole

    def _leaves_little(self, region: Span, found: Role) -> bool:
        """What it leaves out must be small or marked. A tag is trusted unless it is near empty."""
        if found is Role.MAIN and (self.titles[region] or self.length[region] > SHORTEST_STORY):
            return True
        rest = self.own_lengths.copy()
        framed = (span for span, found in self.with_roles if is_frame(found) and region not in span)
        for span in (region, *framed):
            rest[span.start : span.end] = [0] * (span.end - span.start)
        if found is Role.MAIN:
            return self.headline is None or not rest[self.headline] or sum(rest) < LONGEST_BOX
        return sum(rest) < min(self.length[region], PROSE_LENGTH)


def _plain(text: str) -> str:
    return _NO_LETTERS.sub("", text).casefold()


def _has(span: Span, *tags: str) -> bool:
    return next(span.element.iter(*tags), None) is not None


def _unfolds(button: _Element) -> bool:
    """Whether a button is the question of an answer that follows it."""
    answer = button.getnext()
    if answer is None and (parent := button.getparent()) is not None and len(parent) == 1:
        answer = parent.getnext()
    if answer is None or len(text_of(button)) < 15:
        return False
    return len(text_of(answer)) >= PROSE_LENGTH
