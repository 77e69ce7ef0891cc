"""Tell a page's main text from its margin and its frame, by that page alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import accumulate
from operator import sub

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone
from fingerprints.reading.markup import Span, outline
from fingerprints.reading.roles import ROLE_TAGS, Role, is_frame, role_of
from fingerprints.words import words

STORY_LENGTH = 250
"""Characters of prose from which a page is trimmed to its story. Lower gives short articles a
cleaner text, and risks cutting a listing down to its introduction."""

STORY_SHARE = 0.8
"""How much of the text a story must be on a page that does not call itself an article."""

CLUTTER_COST = 0.7
"""What a character of links costs a story, where one of prose earns 1. Short lines cost half."""

LONGEST_BOX = 600
"""Characters. A longer advertisement, form or footer may be the content under another name."""

_SOLID = frozenset({Kind.PARAGRAPH, Kind.ROW, Kind.CODE})
_ARTICLE = re.compile(r"article|story|(entry|post)[-_]*(content|body|text)", re.IGNORECASE)
_PRICE = re.compile(
    r"[$€£¥₹₽₩₺₴₪฿] ?\d|\d ?(?:[$€£¥₹₽₩₺₴₪฿円元원]|(?:zł|kr|Kč|Ft|руб)\b)"
    r"|\b(?:EUR|USD|GBP|CHF|JPY|CAD|AUD|CNY|INR|PLN|SEK|BRL)\b"
)
_DECLARES_ARTICLE = etree.XPath(
    "boolean(head/meta[@property='og:type' and contains(@content, 'rticle')"
    " or @property='article:published_time'])"
)


def extract(root: _Element, chosen: Collection[_Element] = ()) -> tuple[Block, ...]:
    """All blocks of a page. `chosen` are the elements known to hold its content, if any."""
    declared = bool(_DECLARES_ARTICLE(root))
    page = _Page(root, chosen)
    if spans := [span for span in page.spans if span.element in chosen]:
        page.mark(page.whole, Zone.FRAME)
        for span in spans:
            page.zones[span.start : span.end] = [Zone.MAIN] * (span.end - span.start)
    else:
        page.mark_frame()
        page.trim_to_story(declared)
        page.mark_labels()
    linked = [2 * links > len(text) for links, text in zip(page.links, page.texts, strict=True)]
    return tuple(map(Block, page.texts, page.kinds, page.zones, page.places, linked, page.hrefs))


class _Sums:
    """The sum of one number a line over any span, in constant time."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def __getitem__(self, span: Span) -> float:
        return self._before[span.end] - self._before[span.start]


class _Page:
    """The lines of a page while their zones are decided."""

    def __init__(self, root: _Element, chosen: Collection[_Element]) -> None:
        lines = outline(root, chosen)
        self.texts, self.kinds, self.places, self.links, self.hrefs, self.spans = lines
        self.whole = self.spans[-1]
        self.zones = [Zone.MAIN] * len(self.texts)
        self.lengths = list(map(len, self.texts))
        self.own_lengths = list(map(sub, self.lengths, self.links))
        picture, title = Kind.PICTURE, Kind.TITLE
        for n in [n for n, kind in enumerate(self.kinds) if kind is picture]:
            self.lengths[n] = self.own_lengths[n] = 0
        self.length, self.unlinked = _Sums(self.lengths), _Sums(self.own_lengths)
        self.titles = _Sums([kind is title for kind in self.kinds])
        self.with_roles = [(span, found) for span in self.spans if (found := self._role(span))]
        self.region = self._region()

    def _role(self, span: Span) -> Role:
        if span.tag in ("html", "body", "pre"):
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
        if span.start == span.end or self.kinds[span.start] > Kind.HEADING or name == "comments":
            return False
        parts = set(words(name))
        return len(parts) > 2 or not parts.isdisjoint(words(self.texts[span.start]))

    def _region(self) -> Span:
        """The one element that the page marks as its content, or else the whole page."""
        for wanted in (Role.MAIN, Role.CONTENT):
            spans = [s for s, found in self.with_roles if found is wanted and s.start < s.end]
            is_single = spans and all(span in spans[-1] for span in spans)
            if is_single and (wanted is Role.MAIN or self._leaves_little(spans[-1])):
                return spans[-1]
        return self.whole

    def _leaves_little(self, region: Span) -> bool:
        """A class is weaker evidence than a tag: what it leaves out must be small or marked."""
        rest = self.own_lengths.copy()
        framed = (span for span, found in self.with_roles if is_frame(found) and region not in span)
        for span in (region, *framed):
            rest[span.start : span.end] = [0] * (span.end - span.start)
        return sum(rest) < min(self.length[region], PROSE_LENGTH)

    @cached_property
    def _repeats(self) -> Counter[int]:
        return Counter([span.place for span in self.spans])

    @cached_property
    def _first_heading(self) -> int:
        return next(n for n, kind in enumerate(self.kinds) if kind <= Kind.HEADING)

    @cached_property
    def _in_article(self) -> list[bool]:
        inside = [False] * (len(self.texts) + 1)
        for span in self.spans:
            if span.tag == "article":
                inside[span.start : span.end] = [True] * (span.end - span.start)
        return inside

    def _around(self, inner: Span) -> list[Span]:
        """The span and those around it, from the inside out."""
        return [span for span in self.spans if span.start <= inner.start and inner.end <= span.end]

    def _main(self, values: Iterable[float]) -> _Sums:
        return _Sums([0 if zone else n for n, zone in zip(values, self.zones, strict=True)])

    def mark(self, span: Span, zone: Zone) -> None:
        self._mark(span.start, span.end, zone)

    def _mark_outside(self, span: Span, zone: Zone) -> None:
        self._mark(0, span.start, zone)
        self._mark(span.end, len(self.zones), zone)

    def _mark(self, start: int, end: int, zone: Zone) -> None:
        self.zones[start:end] = [old if old > zone else zone for old in self.zones[start:end]]

    def mark_frame(self) -> None:
        """What lies outside the region, and what the markup marks as the site's within it."""
        self._mark_outside(self.region, Zone.FRAME)
        shares: Counter[int] = Counter()
        for span, _ in self.with_roles:
            shares[span.place] += int(self.unlinked[span])
        for span, found in self.with_roles:
            if span.tag == "form" and self._is_reply_form(span):
                self._mark(span.start - 1, span.end, Zone.FRAME)
            if not is_frame(found) or (self.region in span and self.region is not self.whole):
                continue
            holds_most = span in self.region and 2 * shares[span.place] > self.unlinked[self.region]
            is_sure = span.tag in ROLE_TAGS or (
                found is Role.EDGE and self.length[span] < LONGEST_BOX
            )
            if holds_most and (self.titles[span] or not is_sure):
                continue  # a wrapper, or a name that means something else here
            if found is Role.ADVERT and not self.titles[span]:
                self.mark(span, Zone.ADVERT if self.length[span] < LONGEST_BOX else Zone.FRAME)
            elif self._belongs_to_site(span, found):
                self.mark(span, Zone.FRAME)

    def _is_reply_form(self, span: Span) -> bool:
        """An empty form to write in, under a heading that is not the page's own."""
        if not span.start or self.kinds[span.start - 1] is not Kind.HEADING:
            return False
        box = span.element.find(".//textarea")
        if box is None or (box.text or "").strip() or self.length[span] > LONGEST_BOX:
            return False
        return self._first_heading < span.start - 1

    def _belongs_to_site(self, span: Span, found: Role) -> bool:
        """Content has headers, footers and asides too."""
        is_links = 2 * self.unlinked[span] < self.length[span]
        if found is Role.FOREIGN or (found is Role.MENU and is_links):
            return True
        if self.region is not self.whole or self._in_article[span.start]:
            return False
        return self._repeats[span.place] <= 2 or found is Role.MENU

    def trim_to_story(self, declared: bool) -> None:
        """On a page that is mostly one piece of prose, move the rest to the margin."""
        before = self.zones.copy()
        worths = list(map(_worth, self.lengths, self.links, self.kinds))
        for span, found in self.with_roles:
            if found is Role.COMMENTS and not self.titles[span] and self.region not in span:
                self.mark(span, Zone.MARGIN)
        story, worth = self._story(worths)
        if worth < STORY_LENGTH:
            self.zones = before
            return
        is_article = declared or any(map(self._is_article, self._around(story)))
        if is_article:
            prose = self._main([worth if worth > 0 else 0 for worth in worths])
            for span, found in self.with_roles:
                is_record = found is Role.EDGE and self._repeats[span.place] > 2
                if found < Role.CONTENT and 2 * prose[span] < prose[story] and not is_record:
                    self.mark(span, Zone.MARGIN)
            story, _ = self._story(worths)
        titles = [n for n, kind in enumerate(self.kinds[: story.end]) if kind is Kind.TITLE]
        title = min(titles, key=lambda n: (before[n], abs(story.start - n)), default=story.start)
        if not is_article or any(map(_has_price, self.texts[title : story.start])):
            story = next(span for span in self._around(story) if span.start <= title)
            length = self._main(self.lengths)
            if length[story] < STORY_SHARE * length[self.region]:
                return
        self._mark_outside(story, Zone.MARGIN)
        if titles:
            self.zones[title] = before[title]

    def _story(self, worths: list[float]) -> tuple[Span, float]:
        """The element with the most prose for the least clutter, and its worth."""
        worth = self._main(worths)
        story = max(self.spans, key=worth.__getitem__)
        # One long post is not the whole thread, nor one long section the whole chapter.
        peers = [span for span in self.spans if span.place == story.place and worth[span] > 0]
        if len(peers) > 1:
            for outer in self._around(story):
                if sum(peer in outer for peer in peers) > 1:
                    return outer, worth[story]
                if outer.tag == "article" and self.titles[outer]:
                    break
        return story, worth[story]

    def _is_article(self, span: Span) -> bool:
        named = span.tag == "article" or _ARTICLE.search(span.classes)
        return bool(named) and self._repeats[span.place] == 1

    def mark_labels(self) -> None:
        """Short bare lines around the element that holds the heading and everything else."""
        main = [n for n, zone in enumerate(self.zones) if not zone]

        def is_solid(n: int) -> bool:
            return self.kinds[n] is not Kind.LINE or self.lengths[n] > 2 * PROSE_LENGTH

        first, last = (next(filter(is_solid, lines), 0) for lines in (main, reversed(main)))
        if first < last and (first, last) != (main[0], main[-1]):
            core = next(span for span in self.spans if span.start <= first and last < span.end)
            for n in main:
                if not core.start <= n < core.end:
                    self.kinds[n] = Kind.LABEL


def _has_price(text: str) -> bool:
    return len(text) < PROSE_LENGTH and _PRICE.search(text) is not None


def _worth(length: int, links: int, kind: Kind) -> float:
    """What a line adds to the claim of its element to be the story."""
    if 2 * links > length:
        return -CLUTTER_COST * length
    return (
        length - links if length >= PROSE_LENGTH or kind in _SOLID else -CLUTTER_COST * length / 2
    )
