"""Tell a page's main text from its margin and its frame, by that page alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone
from fingerprints.hints import Hint, hint, is_marked
from fingerprints.markup import Span, outline
from fingerprints.words import words

STORY_LENGTH = 250
"""Characters of prose from which a page is trimmed to its story. Lower gives short articles a
cleaner text, and risks cutting a listing down to its introduction."""

CLUTTER_COST = 0.7
"""What a character of links or short lines costs a story, where one of prose earns 1."""

_DECLARES_ARTICLE = etree.XPath(
    "boolean(head/meta[@property='og:type' and contains(@content, 'rticle')"
    " or @property='article:published_time'])"
)


def extract(root: _Element, chosen: Collection[_Element] = ()) -> tuple[Block, ...]:
    """All blocks of a page. `chosen` are the elements known to hold its content, if any."""
    declared = bool(_DECLARES_ARTICLE(root))
    page = _Page(root, chosen)
    if spans := [span for span in page.spans if span.element in chosen]:
        page.mark(page.spans[-1], Zone.FRAME)
        for span in spans:
            page.zones[span.start : span.end] = [Zone.MAIN] * (span.end - span.start)
    else:
        region = page.region()
        page.mark_outside(region, Zone.FRAME)
        page.mark_frame(region)
        page.trim_to_story(region, declared)
        page.mark_labels(region)
    linked = (2 * links > len(text) for links, text in zip(page.links, page.texts, strict=True))
    return tuple(map(Block, page.texts, page.kinds, page.zones, page.places, linked))


class _Sums:
    """The sum of one number a line over any span, in constant time."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def __getitem__(self, span: Span) -> float:
        return self._before[span.end] - self._before[span.start]


class _Page:
    """The lines of a page while their zones are decided. Zones only move away from MAIN."""

    def __init__(self, root: _Element, chosen: Collection[_Element]) -> None:
        lines = outline(root, chosen)
        self.texts, self.kinds, self.places = lines.texts, lines.kinds, lines.places
        self.links, self.spans = lines.links, lines.spans
        self.zones = [Zone.MAIN] * len(self.texts)
        self.lengths = [
            0 if kind is Kind.PICTURE else len(text)
            for text, kind in zip(self.texts, self.kinds, strict=True)
        ]
        self.length = _Sums(self.lengths)
        self.unlinked = _Sums(map(int.__sub__, self.lengths, self.links))
        self.titles = _Sums(kind is Kind.TITLE for kind in self.kinds)
        self.hinted = [(span, found) for span in self.spans if (found := self._hint(span))]

    def _hint(self, span: Span) -> Hint:
        if span.tag in ("html", "body") or span.kind is Kind.CODE:
            return Hint.NONE
        names, get = span.classes, span.element.get
        if (name := get("id")) and not self._is_anchor(name, span):
            names = f"{names} {name}"
        return hint(span.tag, get("role", ""), names)

    def _is_anchor(self, name: str, span: Span) -> bool:
        """Whether an id was made from the element's first words, as manuals do for links."""
        if span.tag in ("section", "dt"):
            return name != "comments"
        if self.kinds[span.start] > Kind.HEADING or name == "comments":
            return False
        return not set(words(name)).isdisjoint(words(self.texts[span.start]))

    def mark(self, span: Span, zone: Zone) -> None:
        self._mark(span.start, span.end, zone)

    def mark_outside(self, span: Span, zone: Zone) -> None:
        self._mark(0, span.start, zone)
        self._mark(span.end, len(self.zones), zone)

    def _mark(self, start: int, end: int, zone: Zone) -> None:
        self.zones[start:end] = [old if old > zone else zone for old in self.zones[start:end]]

    def _main(self, values: Iterable[float]) -> _Sums:
        return _Sums(0 if zone else value for value, zone in zip(values, self.zones, strict=True))

    def region(self) -> Span:
        """The one element that the page marks as its content, or else the whole page."""
        whole = self.spans[-1]
        for wanted in (Hint.MAIN, Hint.CONTENT):
            spans = [span for span, found in self.hinted if found is wanted]
            if not spans or not all(span in spans[-1] for span in spans):
                continue
            # A class is weaker evidence than a tag: what it leaves out must be small or marked.
            framed = (s for s, found in self.hinted if Hint.EDGE <= found <= Hint.FOREIGN)
            beside = [s for s in framed if s.end <= spans[-1].start or s.start >= spans[-1].end]
            rest = self.unlinked[whole] - sum(self.unlinked[s] for s in [spans[-1], *beside])
            if wanted is Hint.MAIN or rest < min(self.length[spans[-1]], PROSE_LENGTH):
                return spans[-1]
        return whole

    def mark_frame(self, region: Span) -> None:
        inside = [(s, found) for s, found in self.hinted if s in region and region not in s]
        shares: Counter[int] = Counter()
        for span, _ in inside:
            shares[span.place] += int(self.unlinked[span])
        for span, found in inside:
            if span.tag == "form" and span.start and self.kinds[span.start - 1] is Kind.HEADING:
                self.zones[span.start - 1] = Zone.FRAME  # "Reply to …"
            if not Hint.EDGE <= found <= Hint.FOREIGN:
                continue
            holds_most = 2 * shares[span.place] > self.unlinked[region]
            if holds_most and (self.titles[span] or not is_marked(span.tag)):
                continue  # a wrapper, or a name that means something else here
            if found is Hint.FOREIGN or self._is_frame(span, found, region):
                self.mark(span, Zone.FRAME)

    def _is_frame(self, span: Span, found: Hint, region: Span) -> bool:
        """Whether a menu, header or footer belongs to the site and not to the content."""
        if found is Hint.MENU and 2 * self.unlinked[span] < self.length[span]:
            return True
        if region.parent or (span.parent and span.parent.tag in ("article", "section", "li")):
            return False
        return span.place not in self._repeated

    @property
    def _repeated(self) -> set[int]:
        counts = Counter(span.place for span, _ in self.hinted)
        return {place for place, count in counts.items() if count > 2}

    def trim_to_story(self, region: Span, declared: bool) -> None:
        """On a page that is mostly one piece of prose, move the rest to the margin."""
        if region.parent and not declared and not self._has_comments():
            return
        before = self.zones.copy()
        worth = self._main(map(_worth, self.lengths, self.links, self.kinds))
        prose = self._main(max(0, _worth(*line)) for line in self._lines())
        for span, found in self.hinted:
            if found is Hint.COMMENTS and not self.titles[span] and region not in span:
                self.mark(span, Zone.MARGIN)
        prose = self._main(max(0, _worth(*line)) for line in self._lines())
        if declared:
            for span, found in self.hinted:
                if found <= Hint.FOREIGN and 2 * prose[span] < prose[region]:
                    self.mark(span, Zone.MARGIN)
        worth = self._main(map(_worth, self.lengths, self.links, self.kinds))
        story = max((span for span in self.spans if span in region), key=worth.__getitem__)
        if worth[story] < STORY_LENGTH:
            self.zones = before
            return
        titles = [n for n, kind in enumerate(self.kinds) if kind is Kind.TITLE]
        title = max((n for n in titles if n < story.end), default=None)
        if not declared:
            while story.parent and title is not None and title < story.start:
                story = story.parent
            length = self._main(self.lengths)
            if length[story] < 0.8 * length[region]:
                return
        self.mark_outside(story, Zone.MARGIN)
        if title is not None:
            self.zones[title] = Zone.MAIN

    def _lines(self) -> Iterable[tuple[int, int, Kind]]:
        return zip(self.lengths, self.links, self.kinds, strict=True)

    def _has_comments(self) -> bool:
        return any(found is Hint.COMMENTS for _, found in self.hinted)

    def mark_labels(self, region: Span) -> None:
        """Short bare lines around the element that holds the heading and everything else."""
        main = [n for n in range(region.start, region.end) if not self.zones[n]]
        solid = [
            n for n in main if self.kinds[n] is not Kind.LINE or self.lengths[n] > 2 * PROSE_LENGTH
        ]
        if len(solid) < 2 or (solid[0], solid[-1]) == (main[0], main[-1]):
            return
        core = next(span for span in self.spans if span.start <= solid[0] and solid[-1] < span.end)
        for n in main:
            if not core.start <= n < core.end:
                self.kinds[n] = Kind.LABEL


def _worth(length: int, links: int, kind: Kind) -> float:
    """What a line adds to the claim of its element to be the story."""
    if 2 * links > length:
        return -CLUTTER_COST * length
    if length >= PROSE_LENGTH or kind in (Kind.PARAGRAPH, Kind.ROW, Kind.CODE):
        return length - links
    return -CLUTTER_COST * length / 2
