"""Tell a page's main text from its margin and its frame, by that page alone."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any

from lxml import etree
from lxml.cssselect import CSSSelector
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone, blocks_of
from fingerprints.reading.frame import mark_frame
from fingerprints.reading.layout import Layout
from fingerprints.reading.markup import structured_data
from fingerprints.reading.story import trim_to_story

_DECLARES_ARTICLE = etree.XPath(
    "boolean(head/meta[@property='og:type' and contains(@content, 'rticle')"
    " or @property='article:published_time'])"
)
_TYPED_ARTICLE = re.compile(r'"@type"\s*:\s*"(\w*Article|BlogPosting)"')


def extract(
    root: _Element, data: Sequence[Block], selector: str | None = None
) -> tuple[Block, ...]:
    """All blocks of a page, whose tree is used up.

    `data` is its structured data, and `selector` is CSS for its content.
    """
    page = _zoned(root, data, selector)
    linked = [2 * links > len(text) for links, text in zip(page.links, page.texts, strict=True)]
    columns = page.texts, page.kinds, page.zones, page.places, linked, page.hrefs, page.icons
    return blocks_of(*columns)


def main_elements(root: _Element, selector: str | None = None) -> dict[_Element, bool]:
    """For each element with a line of its own, whether that is main text. The tree stays whole."""
    copy = deepcopy(root)
    originals = dict(zip(copy.iter(), root.iter(), strict=True))
    page = _zoned(copy, structured_data(copy), selector)
    found = dict.fromkeys(map(originals.__getitem__, page.owners), all(page.zones))
    main = (owner for owner, zone in zip(page.owners, page.zones, strict=True) if not zone)
    return found | dict.fromkeys(map(originals.__getitem__, main), True)


def _zoned(root: _Element, data: Sequence[Block], selector: str | None) -> Layout:
    chosen: Collection[_Element] = set(_selector(selector)(root)) if selector else ()
    is_declared = bool(_DECLARES_ARTICLE(root)) or any(_TYPED_ARTICLE.search(b.text) for b in data)
    page = Layout(root, chosen)
    if spans := [span for span in page.spans if span.element in chosen]:
        page.mark(0, len(page.zones), Zone.FRAME)
        for span in spans:
            page.zones[span.start : span.end] = [Zone.MAIN] * (span.end - span.start)
    else:
        mark_frame(page)
        trim_to_story(page, is_declared)
        _mark_labels(page)
    return page


def _mark_labels(page: Layout) -> None:
    """Short bare lines around the element that holds the heading and everything else."""
    main = [n for n, zone in enumerate(page.zones) if not zone]

    def is_solid(n: int) -> bool:
        return page.kinds[n] is not Kind.LINE or page.lengths[n] > 2 * PROSE_LENGTH

    first, last = (next(filter(is_solid, lines), 0) for lines in (main, reversed(main)))
    if first < last and (first, last) != (main[0], main[-1]):
        core = next(span for span in page.spans if span.start <= first and last < span.end)
        for n in main:
            if not core.start <= n < core.end:
                page.kinds[n] = Kind.LABEL


@lru_cache(maxsize=256)
def _selector(css: str) -> Any:
    return CSSSelector(css, translator="html")
