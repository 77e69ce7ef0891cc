"""Tell a page's main text from its margin and its frame, by that page alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone
from fingerprints.hints import Hint, hint, is_frame, is_semantic
from fingerprints.markup import Span, outline
from fingerprints.volatile import has_price
from fingerprints.words import words

STORY_LENGTH = 250
"""Characters of prose from which a page is trimmed to its story. Lower gives short articles a
cleaner text, and risks cutting a listing down to its introduction."""

STORY_SHARE = 0.8
"""How much of the text a story must be on a page that does not call itself an article."""

CLUTTER_COST = 0.7
"""What a character of links or short lines costs a story, where one of prose earns 1."""

LONGEST_ADVERT = 600
"""Characters. On a site of classified advertisements, a longer one is the content."""

_ARTICLE = re.compile(r"article|story|(entry|post)[-_]*(content|body|text)", re.IGNORECASE)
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
        self.unlinked = _Sums(
            max(0, n - links) for n, links in zip(self.lengths, self.links, strict=True)
        )
        self.titles = _Sums(kind is Kind.TITLE for kind in self.kinds)
        self.hinted = [(span, found) for span in self.spans if (found := self._hint(span))]
        self.repeats = Counter(span.place for span in self.spans)

    def _hint(self, span: Span) -> Hint:
        if span.tag in ("html", "body") or span.kind is Kind.CODE:
            return Hint.NONE
        names, get = span.classes, span.element.get
        if (name := get("id")) and not self._is_anchor(name, span):
            names = f"{names} {name}"
        return hint(span.tag, get("role", ""), names)

    def _is_anchor(self, name: str, span: Span) -> bool:
        """Whether an id was made from the element's first words, as manuals do for links."""
        if span.tag in ("section", "dt") or span.start == span.end:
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
            if wanted is Hint.MAIN or self._leaves_little(spans[-1]):
                return spans[-1]
        return whole

    def _leaves_little(self, region: Span) -> bool:
        """A class is weaker evidence than a tag: what it leaves out must be small or marked."""
        rest = list(map(int.__sub__, self.lengths, self.links))
        framed = (span for span, found in self.hinted if is_frame(found) and region not in span)
        for span in (region, *framed):
            rest[span.start : span.end] = [0] * (span.end - span.start)
        left_out = sum(length for length in rest if length > 0)
        return left_out < min(self.length[region], PROSE_LENGTH)

    def mark_frame(self, region: Span) -> None:
        inside = [(s, found) for s, found in self.hinted if s in region and region not in s]
        shares: Counter[int] = Counter()
        for span, _ in inside:
            shares[span.place] += int(self.unlinked[span])
        for span, found in inside:
            if self._is_reply_form(span):
                self._mark(span.start - 1, span.start, Zone.FRAME)  # "Reply to …"
            holds_most = 2 * shares[span.place] > self.unlinked[region]
            if holds_most and (self.titles[span] or not is_semantic(span.tag)):
                continue  # a wrapper, or a name that means something else here
            if found is Hint.ADVERT and not self.titles[span]:
                self.mark(span, Zone.ADVERT if self.length[span] < LONGEST_ADVERT else Zone.FRAME)
            elif is_frame(found) and self._belongs_to_site(span, found, region):
                self.mark(span, Zone.FRAME)

    def _is_reply_form(self, span: Span) -> bool:
        """A form to write in, under a heading that is not the page's own."""
        if span.tag != "form" or not span.start or self.kinds[span.start - 1] is not Kind.HEADING:
            return False
        has_title = min(self.kinds[: span.start - 1], default=Kind.LINE) <= Kind.HEADING
        return has_title and span.element.find(".//textarea") is not None

    def _belongs_to_site(self, span: Span, found: Hint, region: Span) -> bool:
        """Content has headers, footers and asides too."""
        is_links = 2 * self.unlinked[span] < self.length[span]
        if found is Hint.FOREIGN or (found is Hint.MENU and is_links):
            return True
        if region.parent or any(outer.tag == "article" for outer in span.ancestors()):
            return False
        return self.repeats[span.place] <= 2 or found is Hint.MENU

    def trim_to_story(self, region: Span, declared: bool) -> None:
        """On a page that is mostly one piece of prose, move the rest to the margin."""
        before = self.zones.copy()
        worths = list(map(_worth, self.lengths, self.links, self.kinds))
        for span, found in self.hinted:
            if found is Hint.COMMENTS and not self.titles[span] and region not in span:
                self.mark(span, Zone.MARGIN)
        story, worth = self._story(region, worths)
        if worth < STORY_LENGTH:
            self.zones = before
            return
        is_article = declared or any(map(self._is_article, [story, *story.ancestors()]))
        if is_article:
            prose = self._main(max(0, worth) for worth in worths)
            for span, found in self.hinted:
                is_record = found is Hint.EDGE and self.repeats[span.place] > 2
                if found < Hint.CONTENT and 2 * prose[span] < prose[story] and not is_record:
                    self.mark(span, Zone.MARGIN)
            story, _ = self._story(region, worths)
        titles = (n for n in range(story.end) if self.kinds[n] is Kind.TITLE)
        title = max(titles, default=story.start)
        if not is_article or any(map(has_price, self.texts[title : story.start])):
            story = next(span for span in [story, *story.ancestors()] if span.start <= title)
            length = self._main(self.lengths)
            if length[story] < STORY_SHARE * length[region]:
                return
        self.mark_outside(story, Zone.MARGIN)
        if self.kinds[title] is Kind.TITLE:
            self.zones[title] = Zone.MAIN

    def _story(self, region: Span, worths: list[float]) -> tuple[Span, float]:
        """The element with the most prose for the least clutter, and its worth."""
        worth = self._main(worths)
        story = max((span for span in self.spans if span in region), key=worth.__getitem__)
        # One long post is not the whole thread, nor one long section the whole chapter.
        for outer in [story, *story.ancestors()]:
            peers = (s for s in self.spans if s.place == story.place and s in outer)
            if sum(worth[peer] > 0 for peer in peers) > 1 and outer in region:
                return outer, worth[story]
            if self.repeats[story.place] == 1 or story.parent is None or outer.tag == "article":
                break
        return story, worth[story]

    def _is_article(self, span: Span) -> bool:
        named = span.tag == "article" or _ARTICLE.search(span.classes)
        return bool(named) and self.repeats[span.place] == 1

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
