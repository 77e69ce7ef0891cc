"""The lines of a page and the elements around them, while their zones are decided."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate
from operator import itemgetter, sub

from lxml.etree import _Element
from propcache import cached_property

from fingerprints.blocks import PROSE_LENGTH, Kind, Zone
from fingerprints.reading.elements import title_of
from fingerprints.reading.markup import Span, outline
from fingerprints.reading.roles import Markup, Role, is_frame, markup_of
from fingerprints.words import words

LONGEST_BOX = 600
"""Characters. A longer advertisement, form or footer may be the content under another name."""
SHORTEST_STORY = 250
"""Characters of prose from which a page has a text to choose. Lower gives short articles a cleaner
text, and risks cutting a listing down to its introduction."""

_ATTRIBUTES = frozenset({"id", "role", "itemprop", "hidden", "style"})
_NO_LETTERS = re.compile(r"\W+")


class Sums:
    """The sum of one number a line over any span, in constant time."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def __getitem__(self, span: Span) -> float:
        return self._before[span.end] - self._before[span.start]


class Layout:
    def __init__(self, root: _Element, chosen: Collection[_Element]) -> None:
        self.title = title_of(root)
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
        self.markups = list(map(self._markup, self.spans))
        roles = zip(self.spans, map(itemgetter(0), self.markups), strict=True)
        self.with_roles = [(span, role) for span, role in roles if role and span.start < span.end]
        self.region = self._region()

    @cached_property
    def linked(self) -> list[bool]:
        """Whether most of each line is links."""
        return [2 * links > len(text) for links, text in zip(self.links, self.texts, strict=True)]

    @cached_property
    def repeats(self) -> Counter[int]:
        return Counter([span.place for span in self.spans])

    @cached_property
    def headline(self) -> int | None:
        """The longest heading that the page's title repeats."""
        heading, texts, title = Kind.HEADING, self.texts, _plain(self.title)
        found = [
            n
            for n, kind in enumerate(self.kinds)
            if kind <= heading and _plain(texts[n][:40]) in title
        ]
        best = max(found, key=lambda n: (len(texts[n]), -self.kinds[n]), default=None)
        return best if best is not None and 4 * len(_plain(texts[best])) > len(title) else None

    def heads(self, span: Span) -> bool:
        return self.headline is not None and span.start <= self.headline < span.end

    def mark(self, start: int, end: int, zone: Zone) -> None:
        self.zones[start:end] = [old if old > zone else zone for old in self.zones[start:end]]

    def mark_outside(self, span: Span, zone: Zone) -> None:
        self.mark(0, span.start, zone)
        self.mark(span.end, len(self.zones), zone)

    def _markup(self, span: Span) -> Markup:
        if _ATTRIBUTES.isdisjoint(span.element.keys()):
            return markup_of(span.tag, "" if span.tag == "body" else span.classes)
        get = span.element.get
        name, more = get("id", ""), get("itemprop", "")
        if name and (span.tag == "dt" or self._is_link_target(name, span)):
            name = ""
        if get("hidden") is not None or "display:none" in get("style", "").replace(" ", ""):
            more += " undisplayed"
        names = "" if span.tag == "body" else f"{name} {span.classes}"
        return markup_of(span.tag, names, get("role", ""), more)

    def _is_link_target(self, name: str, span: Span) -> bool:
        """Whether an id names the subject of a section, as manuals do for links."""
        if span.start == span.end or self.kinds[span.start] > Kind.HEADING or name == "comments":
            return False
        parts = set(words(name))
        return len(parts) > 2 or not parts.isdisjoint(words(self.texts[span.start]))

    def _region(self) -> Span:
        """Return the one element that the page marks as its content, or else the whole page."""
        for wanted in (Role.MAIN, Role.CONTENT):
            spans = [span for span, found in self.with_roles if found is wanted]
            is_single = spans and all(span in spans[-1] for span in spans)
            if is_single and self._leaves_little(spans[-1], wanted):
                return spans[-1]
        return self.whole

    def _leaves_little(self, region: Span, found: Role) -> bool:
        """Whether little unmarked text lies outside an element. A filled `main` tag is trusted."""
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
