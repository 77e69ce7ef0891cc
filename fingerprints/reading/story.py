"""On a page that is mostly one piece of prose, its story, the rest goes to the margin."""

from __future__ import annotations

import re
from collections.abc import Iterator
from heapq import nlargest
from itertools import takewhile

from fingerprints.blocks import PROSE_LENGTH, Kind, Zone
from fingerprints.reading.layout import LONG_STORY, LONGEST_BOX, SHORTEST_STORY, Layout, Sums
from fingerprints.reading.markup import Span
from fingerprints.reading.roles import Role

STORY_SHARE, PROSE_SHARE = 0.8, 0.6
"""How much a story must be of a page that does not call itself an article, or if the story is long
or no content is marked, of the text outside links."""
LONGEST_HEAD = 25
"""Lines between a story and its main heading. One that is further off is the site's."""
CLUTTER_COST = 0.7
"""What a character of links costs a story, where one of prose earns 1. Short lines cost half."""
PART_SHARE = 0.2
"""The prose that an element beside the story needs, as a share of the story's, to be part of it."""
LINK_SHARE = 0.25
"""Links and teasers that make up more of an article are what it is about."""

MAX_SCRAPS, MAX_HIDDEN = 8, 50
"""Short lines after an article that may be cut off; hidden elements that are compared with it."""

_SOLID = frozenset({Kind.PARAGRAPH, Kind.ROW, Kind.CODE})
_ARTICLE = re.compile(r"article|story|(entry|post)[-_]*(content|body|text)", re.IGNORECASE)
_PRICE = re.compile(
    r"[$€£¥₹₽₩₺₴₪฿] ?\d|\d ?(?:[$€£¥₹₽₩₺₴₪฿円元원]|(?:zł|kr|Kč|Ft|руб)\b)"
    r"|\b(?:EUR|USD|GBP|CHF|JPY|CAD|AUD|CNY|INR|PLN|SEK|BRL)\b"
)


def trim_to_story(page: Layout, is_declared: bool) -> None:
    """`is_declared` says that the page's metadata calls it an article."""
    before = page.zones.copy()
    worths = list(map(_worth, page.lengths, page.links, page.kinds))
    for span, found in page.with_roles:
        if found is Role.COMMENTS and not _is_around_content(page, span):
            _mark(page, span)
    story, worth = _story(page, worths)
    if worth < SHORTEST_STORY:
        page.zones = before
        return
    is_article = is_declared or any(_is_article(page, span) for span in page.around(story))
    if is_article:
        _mark_extras(page, worths, story)
        if is_declared:
            _discount_teasers(page, worths)
        story, _ = _story(page, worths)
    title = _title(page, story, before)
    top = story.start if title is None else min(title, story.start)
    if story.start - top > LONGEST_HEAD and (before[top] or page.region is page.whole):
        top = story.start
    outer = next(span for span in page.around(story) if span.start <= top)
    is_article = is_article or _stands_in_clutter(page, story, outer)
    if is_article and not any(map(_has_price, page.texts[top : story.start])):
        _keep_article(page, worths, story, top)
        _mark_hidden_copies(page)
        if is_declared:
            _mark_links(page)
    elif _is_most(page, outer):
        page.mark_outside(outer, Zone.MARGIN)
    else:
        return
    if title is not None:
        page.zones[title] = before[title]


def _is_around_content(page: Layout, span: Span) -> bool:
    has_heading = page.titles[span] or page.heads(span)
    return bool(has_heading) or page.region in span or page.follows_headline(span)


def _story(page: Layout, worths: list[float]) -> tuple[Span, float]:
    """The element with the most prose for the least clutter, and its worth."""
    worth = page.main(worths)
    story = max(page.spans, key=worth.__getitem__)
    # One long post is not the whole thread, nor one long section the whole chapter.
    peers = [span for span in page.spans if span.place == story.place and worth[span] > 0]
    for outer in page.around(story) if len(peers) > 1 else ():
        if sum(peer in outer for peer in peers) > 1:
            return outer, worth[story]
        signs = (outer.tag == "article", page.heads(outer), page.titles[outer] > 0)
        if sum(signs) > 1:  # It is an article by itself.
            break
    return story, worth[story]


def _is_article(page: Layout, span: Span) -> bool:
    named = span.tag == "article" or _ARTICLE.search(span.classes)
    return bool(named) and (page.repeats[span.place] == 1 or page.heads(span))


def _is_most(page: Layout, story: Span) -> bool:
    length = page.main(page.lengths)
    if length[story] >= STORY_SHARE * length[page.region]:
        return True
    return (page.region is page.whole or _is_long(page, story)) and _has_the_prose(page, story)


def _stands_in_clutter(page: Layout, story: Span, outer: Span) -> bool:
    """Whether it takes in many links to reach from a story to its heading."""
    if outer in story:
        return False
    length, own = page.main(page.lengths), page.main(page.own_lengths)
    rest, unlinked = length[outer] - length[story], own[outer] - own[story]
    is_far = len({(span.start, span.end) for span in page.around(story) if span in outer}) > 2
    is_cluttered = is_far and rest > SHORTEST_STORY and rest - unlinked > LINK_SHARE * rest
    return is_cluttered and _is_long(page, story) and _has_the_prose(page, story)


def _is_long(page: Layout, story: Span) -> bool:
    """A short story may only introduce a list of links."""
    return len("".join(page.texts[story.start : story.end]).encode()) >= LONG_STORY


def _has_the_prose(page: Layout, story: Span) -> bool:
    own, rest = (
        page.main(page.own_lengths),
        [*range(story.start), *range(story.end, page.whole.end)],
    )
    if own[story] < PROSE_SHARE * own[page.region]:
        return False
    return sum(not page.zones[n] and _is_data(page, n) for n in rest) < 3


def _is_data(page: Layout, n: int) -> bool:
    is_set = page.kinds[n] in (Kind.ROW, Kind.CODE) and not _is_link(page, n)
    return is_set or _has_price(page.texts[n])


def _prose(page: Layout, worths: list[float]) -> Sums:
    return page.main([worth if worth > 0 else 0 for worth in worths])


def _mark_extras(page: Layout, worths: list[float], story: Span) -> None:
    """What an article's markup sets apart. A figure's picture belongs to the story."""
    prose = _prose(page, worths)
    for span, found in page.with_roles:
        is_most = 2 * prose[span] >= prose[story]
        if is_most and span.tag == "aside" and not _is_around_content(page, span):
            is_most = prose[page.whole] - prose[span] < LONG_STORY
        is_record = found is Role.EDGE and page.repeats[span.place] > 2
        if found >= Role.CONTENT or is_most or is_record:
            continue
        if span.tag == "figure" and not page.belies_name(span, found):
            for n in range(span.start, span.end):
                page.mark(n, n + (page.kinds[n] is not Kind.PICTURE), Zone.MARGIN)
        elif not ((span in story or found is Role.BOX) and page.belies_name(span, found)):
            _mark(page, span)


def _discount_teasers(page: Layout, worths: list[float]) -> None:
    """They, and what stands above the headline, are no reason for the story to reach that far."""
    for n in range(page.headline or 0):
        worths[n] = min(worths[n], worths[n] / 4)
    prose, teasers = _prose(page, worths), list(_teasers(page))
    if sum(prose[span] for span in teasers) < prose[page.whole] - SHORTEST_STORY:
        for span in teasers:
            worths[span.start : span.end] = [min(0, w) for w in worths[span.start : span.end]]


def _teasers(page: Layout) -> Iterator[Span]:
    """One of several short boxes, which begins with a link or has one for a heading."""
    end = len(page.texts)
    for span in reversed(page.spans):
        is_box = span.end <= end and span.end - span.start > 1 and page.length[span] < LONGEST_BOX
        if is_box and page.repeats[span.place] > 1 and not page.heads(span):
            lines = [n for n in range(span.start, span.end) if page.lengths[n] > 15]
            leads = (n for n in lines if n == lines[0] or page.kinds[n] <= Kind.HEADING)
            if any(page.hrefs[n] and _is_link(page, n) for n in leads):
                end = span.start
                yield span


def _title(page: Layout, story: Span, zones: list[Zone]) -> int | None:
    titles = [n for n, kind in enumerate(page.kinds[: story.end]) if kind is Kind.TITLE]
    if page.headline is not None and page.headline < story.end and not zones[page.headline]:
        return page.headline
    return min(titles, key=lambda n: (zones[n], abs(story.start - n)), default=None)


def _keep_article(page: Layout, worths: list[float], story: Span, top: int) -> None:
    """The story from its headline on, its lead and its other parts."""
    kept = [(span.start, span.end) for span in _other_parts(page, worths, story, top)]
    kept += [(n, n + 1) for n in range(top + 1, story.start) if _is_lead(page, n)]
    start = page.headline if page.headline is not None and page.heads(story) else story.start
    above, below = (
        sum(page.own_lengths[a:b]) for a, b in ((story.start, start), (start, story.end))
    )
    zones = page.zones.copy()
    page.mark(0, len(zones), Zone.MARGIN)
    for a, b in [(start if above < below else story.start, story.end), *kept]:
        page.zones[a:b] = zones[a:b]


def _is_lead(page: Layout, n: int) -> bool:
    """Whether a line above the story is a passage, and not the caption of a picture."""
    if page.own_lengths[n] < 2 * PROSE_LENGTH or 2 * page.links[n] > page.lengths[n]:
        return False
    box = next(s for s in page.spans if s.start <= n < s.end and s.end - s.start > 1)
    return box.end - box.start > 3 or Kind.PICTURE not in page.kinds[box.start : box.end]


def _other_parts(page: Layout, worths: list[float], story: Span, top: int) -> Iterator[Span]:
    """An article may be cut into several elements, with clutter between them."""
    outer = next(span for span in page.around(story) if span.start <= top)
    worth, length, end = page.main(worths), page.main(page.lengths), outer.end
    least = max(SHORTEST_STORY, PART_SHARE * worth[story])
    for span in reversed(page.spans) if outer not in story else ():
        is_beside = span.end <= story.start or story.end <= span.start
        is_prose = worth[span] >= max(least, (1 - LINK_SHARE) * length[span])
        if is_beside and is_prose and top < span.start and span.end <= end:
            end = span.start
            yield span


def _mark_hidden_copies(page: Layout) -> None:
    """Text that is sent hidden is content, unless the page shows it too."""
    hidden = [s for s in page.spans if page.length[s] > SHORTEST_STORY and _is_hidden(s)]
    shown = page.texts.copy() if hidden else []
    for span in hidden:
        shown[span.start : span.end] = [""] * (span.end - span.start)
    starts = [text[:PROSE_LENGTH] for text in nlargest(8, shown, key=len) if text[PROSE_LENGTH:]]
    for span in hidden[:MAX_HIDDEN]:
        text = " ".join(page.texts[span.start : span.end])
        if sum(start in text for start in starts) > 2:
            _mark(page, span)


def _is_hidden(span: Span) -> bool:
    style = span.element.get("style", "").replace(" ", "")
    return "display:none" in style or span.element.get("hidden") is not None


def _mark_links(page: Layout) -> None:
    """An article's links to others, and the scraps after its last sentence."""
    lengths, kinds = page.lengths, page.kinds
    main = [n for n, zone in enumerate(page.zones) if not zone and lengths[n]]
    gone = {n for n in main if _is_link(page, n) and not _is_reference(page, n)}
    gone.update(n for s in _teasers(page) for n in range(s.start, s.end) if not page.zones[n])
    if sum(lengths[n] for n in gone) > LINK_SHARE * sum(lengths[n] for n in main):
        gone = set()
    rest = [n for n in main if n not in gone]
    is_bare = 2 * sum(lengths[n] for n in rest if kinds[n] is Kind.LINE) > sum(
        lengths[n] for n in rest
    )
    scraps = (Kind.HEADING,) if is_bare else (Kind.HEADING, Kind.LINE)
    gone.update(
        takewhile(lambda n: kinds[n] in scraps and lengths[n] < PROSE_LENGTH, rest[:-MAX_SCRAPS:-1])
    )
    for n in gone:
        page.zones[n] = Zone.MARGIN


def _is_reference(page: Layout, n: int) -> bool:
    """Whether a line of links is one that an author writes: data, a passage or an address."""
    is_set = page.kinds[n] in (Kind.ROW, Kind.CODE) or page.lengths[n] > SHORTEST_STORY
    return is_set or "://" in page.texts[n]


def _is_link(page: Layout, n: int) -> bool:
    return 4 * page.links[n] > 3 * page.lengths[n]


def _mark(page: Layout, span: Span) -> None:
    page.mark(span.start, span.end, Zone.MARGIN)


def _has_price(text: str) -> bool:
    return len(text) < PROSE_LENGTH and _PRICE.search(text) is not None


def _worth(length: int, links: int, kind: Kind) -> float:
    """What a line adds to the claim of its element to be the story."""
    if 2 * links > length:
        return -CLUTTER_COST * length
    return (
        length - links if length >= PROSE_LENGTH or kind in _SOLID else -CLUTTER_COST * length / 2
    )
