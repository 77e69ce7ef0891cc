"""The frame: what a page's markup marks as the site's."""

from __future__ import annotations

from collections import Counter

from fingerprints.blocks import Kind, Zone
from fingerprints.reading.layout import LONG_STORY, LONGEST_BOX, Layout
from fingerprints.reading.markup import Span
from fingerprints.reading.roles import ROLE_TAGS, Role, is_frame


def mark_frame(page: Layout) -> None:
    """What lies outside the region, and what is marked as the site's within it."""
    region = page.region
    page.mark_outside(region, Zone.FRAME)
    shares: Counter[int] = Counter()
    for span, _ in page.with_roles:
        shares[span.place] += int(page.unlinked[span])
    in_content = [region is not page.whole] * len(page.texts)
    for span in page.spans if region is page.whole else ():
        if span.tag == "article":
            in_content[span.start : span.end] = [True] * (span.end - span.start)
    for span, found in page.with_roles:
        if span.tag == "form" and _is_reply_form(page, span):
            page.mark(span.start - 1, span.end, Zone.FRAME)
        if (
            not is_frame(found)
            or span not in region
            or (region in span and region is not page.whole)
        ):
            continue
        if _is_wrapper(page, span, found, 2 * shares[span.place] > page.unlinked[region]):
            continue
        is_inside = in_content[span.start]
        is_open = is_inside or next(span.element.iter("a", "button"), None) is None
        if found >= Role.FOREIGN and is_open and page.belies_name(span, found):
            continue
        if found is Role.ADVERT and not page.titles[span]:
            is_small = page.length[span] < LONGEST_BOX
            page.mark(span.start, span.end, Zone.ADVERT if is_small else Zone.FRAME)
        elif _belongs_to_site(page, span, found, is_inside):
            page.mark(span.start, span.end, Zone.FRAME)


def _is_wrapper(page: Layout, span: Span, found: Role, holds_most: bool) -> bool:
    """Whether it stands around the content, or has a name that means something else here."""
    is_short = page.length[span] < LONGEST_BOX
    is_sure = span.tag in ROLE_TAGS or (found is Role.EDGE and is_short)
    if holds_most:
        is_late = page.repeats[span.place] == 1 and (page.prose_before(span) or 0) > LONG_STORY
        return bool(page.titles[span]) or not (is_sure or is_late)
    if page.unlinked[span] <= LONGEST_BOX:
        return False
    return page.heads(span) or (found is not Role.EDGE and page.follows_headline(span))


def _is_reply_form(page: Layout, span: Span) -> bool:
    """An empty form to write in, under a heading that is not the page's own."""
    if not span.start or page.kinds[span.start - 1] is not Kind.HEADING:
        return False
    box = span.element.find(".//textarea")
    if box is None or (box.text or "").strip() or page.length[span] > LONGEST_BOX:
        return False
    return next(n for n, kind in enumerate(page.kinds) if kind <= Kind.HEADING) < span.start - 1


def _belongs_to_site(page: Layout, span: Span, found: Role, is_inside: bool) -> bool:
    """Content has headers, footers and asides too."""
    is_links = 2 * page.unlinked[span] < page.length[span]
    if found is Role.FOREIGN or (found is Role.MENU and is_links):
        return True
    return not is_inside and (page.repeats[span.place] <= 2 or found is Role.MENU)
