"""The frame: what a page's markup marks as the site's."""

from __future__ import annotations

from collections import Counter

from fingerprints.blocks import PROSE_LENGTH, Kind, Zone
from fingerprints.reading.layout import LONGEST_BOX, Layout
from fingerprints.reading.markup import Span
from fingerprints.reading.roles import ROLE_TAGS, Role, is_frame

BYLINE = 3
"""A long text that starts within so many lines of the headline is the one that it announces."""


def mark_frame(page: Layout) -> None:
    """Mark as frame what lies outside the content element, and the site's parts within it."""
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
        if (
            not is_frame(found)
            or span not in region
            or (region in span and region is not page.whole)
        ):
            continue
        if _is_wrapper(page, span, found, 2 * shares[span.place] > page.unlinked[region]):
            continue
        is_inside = in_content[span.start]
        may_be_text = found >= Role.FOREIGN and (is_inside or not _has(span, "a", "button"))
        if may_be_text and _belies_name(page, span, found):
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
        return bool(page.titles[span]) or not is_sure
    if page.unlinked[span] <= LONGEST_BOX:
        return False
    follows_headline = page.headline is not None and 0 < span.start - page.headline <= BYLINE
    return page.heads(span) or (follows_headline and not is_sure and found is not Role.EDGE)


def _belies_name(page: Layout, span: Span, found: Role) -> bool:
    """Whether an element holds text to read, and its name tells its subject or its look.

    What a site puts around its content asks for a click: it has links, buttons or fields.
    """
    length, links = page.length[span], page.length[span] - page.unlinked[span]
    if span.tag in ROLE_TAGS or span.element.get("role") in ROLE_TAGS or 2 * links > length:
        return False
    if _has(span, "th", "pre", "blockquote"):
        return True
    if 4 * links > length or _has(span, "input", "textarea"):
        return False
    if found is Role.FOREIGN and not _has(span, "a", "button"):
        return length >= PROSE_LENGTH or Kind.ROW in page.kinds[span.start : span.end]
    return length > LONGEST_BOX and span.end - span.start > 1 and not _has(span, "img", "form")


def _has(span: Span, *tags: str) -> bool:
    return next(span.element.iter(*tags), None) is not None


def _belongs_to_site(page: Layout, span: Span, found: Role, is_inside: bool) -> bool:
    """Content has headers, footers and asides too."""
    is_links = 2 * page.unlinked[span] < page.length[span]
    if found is Role.FOREIGN or (found is Role.MENU and is_links):
        return True
    return not is_inside and (page.repeats[span.place] <= 2 or found is Role.MENU)
