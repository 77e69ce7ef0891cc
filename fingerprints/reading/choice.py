"""Choose a page's main text among its lines, once its frame is marked."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from operator import not_

import numpy as np

from fingerprints.blocks import PROSE_LENGTH, Kind, Zone
from fingerprints.reading.features import Declared, features
from fingerprints.reading.layout import SHORTEST_STORY, Layout
from fingerprints.reading.markup import Span
from fingerprints.reading.network import shipped
from fingerprints.reading.roles import ROLE_TAGS, Role

PLAIN_SHARE = 0.8
"""The share of a plain page's text that is no link."""
LEAST_SHARE = 0.03
"""A smaller share of the text outside the frame is taken for a failure to find the main text."""
BAR, UNDESCRIBED_BAR = 0.5, 0.15
"""The chance that a line needs to be main text. A page without a description for search engines
is often an application's, such as a tracker's, where little is clutter."""
DESCRIPTION = 40
"""Bytes from which a description is the page's, and not just the name of its site or software."""
CAUTION = 1.5
"""How fast the bar for a line falls as the network grows unsure of the page. Higher leaves out
less content, and keeps more clutter."""

_ZONES = list(Zone)
_WRITTEN = (Kind.PARAGRAPH, Kind.CODE)


def choose_main_text(page: Layout, declared: Declared) -> None:
    """Move to the margin what is not main text, and take back from the frame what is.

    A page with little prose, such as a list or a table, keeps all that is outside its frame.
    Nothing becomes frame here, since the frame counts for less when pages are compared.
    """
    is_open = list(map(not_, page.zones))
    has_prose = _prose(compress(page.own_lengths, is_open)) >= SHORTEST_STORY
    if not has_prose and _prose(page.own_lengths) < SHORTEST_STORY:
        return
    if has_prose and not declared.is_article and _is_plain(page, is_open):
        return
    network, vocabulary = shipped()
    odds = network.rate(features(page, declared, vocabulary))
    chances, lengths = 0.5 + 0.5 * np.tanh(odds / 2), np.array(page.lengths)
    expected = chances * lengths
    certainty = (chances * expected).sum() / (expected.sum() + 1e-9)
    zones = np.frombuffer(bytes(page.zones), np.uint8)
    is_main = (zones == Zone.FRAME.value) & (chances > BAR)
    if not (has_prose or lengths[is_main].sum() >= SHORTEST_STORY):
        return
    unframed = zones == Zone.MAIN.value
    is_described = declared.is_article or len(declared.description.encode()) >= DESCRIPTION
    bar = BAR if is_described else UNDESCRIBED_BAR
    is_main |= unframed & (chances >= bar * certainty**CAUTION)
    if not is_described:
        is_main |= unframed & _paragraphs(page)
    for span, role in page.with_roles:
        follows_text = span.start and is_main[span.start - 1]
        if follows_text and (_is_misnamed(page, span, role) or _illustrates(span, declared)):
            is_main[span.start : span.end] |= unframed[span.start : span.end]
    if declared.is_article:
        pointers = [n for n in np.flatnonzero(is_main).tolist() if _is_pointer(page, n)]
        is_main[pointers] = lengths[pointers].sum() > (1 - PLAIN_SHARE) * lengths[is_main].sum()
    if lengths[is_main].sum() < max(SHORTEST_STORY, LEAST_SHARE * lengths[unframed].sum()):
        is_main |= unframed
    if (heading := _main_heading(page)) is not None:
        is_main[heading] = True
    chosen = np.maximum(zones, Zone.MARGIN.value) * ~is_main
    page.zones = list(map(_ZONES.__getitem__, chosen.tolist()))


def _is_plain(page: Layout, is_open: list[bool]) -> bool:
    """Whether a page marks its content, which has few links and no part marked as anything else."""
    least = max(PLAIN_SHARE * sum(compress(page.lengths, is_open)), page.unlinked[page.whole] / 2)
    if page.region is page.whole or sum(compress(page.own_lengths, is_open)) < least:
        return False
    return not any(is_open[span.start] for span, role in page.with_roles if role < Role.CONTENT)


def _paragraphs(page: Layout) -> list[bool]:
    """Return whether each line is a paragraph or code, is no link, and is not named as clutter."""
    lines = zip(page.kinds, page.linked, strict=True)
    found = [kind in _WRITTEN and not is_linked for kind, is_linked in lines]
    for span in (span for span, role in page.with_roles if Role.EXTRA <= role <= Role.ADVERT):
        found[span.start : span.end] = [False] * (span.end - span.start)
    return found


def _is_misnamed(page: Layout, span: Span, role: Role) -> bool:
    """Whether only its class or id speaks against an element: it has paragraphs and no link."""
    if role is Role.COMMENTS or role >= Role.CONTENT or span.tag in ROLE_TAGS:
        return False
    if page.unlinked[span] < max(SHORTEST_STORY, page.length[span]):
        return False
    is_sibling = page.owners[span.start - 1].getparent() is span.element.getparent()
    if not is_sibling and page.region is page.whole:  # It may be another column.
        return False
    asks = next(span.element.iter("button", "input", "textarea", "img"), None) is not None
    return not asks and page.kinds[span.start : span.end].count(Kind.PARAGRAPH) > 1


def _illustrates(span: Span, declared: Declared) -> bool:
    """Whether an element is a figure whose caption counts, as in a manual but not in the news."""
    if span.tag != "figure" or declared.is_article:
        return False
    return next(span.element.iterancestors("article"), None) is None


def _is_pointer(page: Layout, n: int) -> bool:
    """Whether a line is a paragraph that only links to another page by its title."""
    is_link = page.links[n] > PLAIN_SHARE * page.lengths[n] and page.hrefs[n] != ""
    return is_link and page.kinds[n] is Kind.PARAGRAPH and "://" not in page.texts[n]


def _prose(lengths: Iterable[int]) -> int:
    return sum([length for length in lengths if length >= PROSE_LENGTH])


def _main_heading(page: Layout) -> int | None:
    """Return the headline, or else the first `h1`, outside the frame."""
    if page.headline is not None and not page.zones[page.headline]:
        return page.headline
    titles = (n for n, kind in enumerate(page.kinds) if kind is Kind.TITLE and not page.zones[n])
    return next(titles, None) if page.titles[page.whole] else None
