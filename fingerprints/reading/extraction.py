"""Tell a page's main text from its margin and its frame, by that page alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

from lxml.cssselect import CSSSelector
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind, Zone, blocks_of
from fingerprints.reading.choice import choose_main_text
from fingerprints.reading.elements import INLINE, detach, joined
from fingerprints.reading.features import declared
from fingerprints.reading.frame import mark_frame
from fingerprints.reading.layout import Layout
from fingerprints.reading.markup import structured_data
from fingerprints.reading.shells import has_script, is_shell


class Extracted(NamedTuple):
    title: str
    blocks: tuple[Block, ...]
    shell: bool
    """Whether scripts would build the page's text."""


def extract(root: _Element, selector: str | None = None) -> Extracted:
    """Read all blocks of a page, whose tree is used up. `selector` is CSS for its content."""
    data = structured_data(root)
    page, shell = _zoned(root, data, selector)
    columns = page.texts, page.kinds, page.zones, page.places, page.linked, page.hrefs, page.icons
    return Extracted(page.title, (*blocks_of(*columns), *data) if page.texts else (), shell)


def leave_out(root: _Element, selector: str) -> None:
    """Take the elements that a CSS selector matches out of a tree."""
    for element in _selector(selector)(root):
        if element is root or element.tag in ("td", "th"):  # The other cells keep their columns.
            element.clear(keep_tail=True)
            continue
        if element.tail and element.tag not in INLINE and element.tag != "a":
            element.tail = joined(" ", element.tail)
        detach(element)


def main_elements(root: _Element, selector: str | None = None) -> dict[_Element, bool]:
    """Return whether each element's own line is main text. The tree stays as it is."""
    copy = deepcopy(root)
    originals = dict(zip(copy.iter(), root.iter(), strict=True))
    page, _ = _zoned(copy, structured_data(copy), selector)
    found = dict.fromkeys(map(originals.__getitem__, page.owners), False)
    main = (owner for owner, zone in zip(page.owners, page.zones, strict=True) if not zone)
    return found | dict.fromkeys(map(originals.__getitem__, main), True)


def _zoned(root: _Element, data: Sequence[Block], selector: str | None) -> tuple[Layout, bool]:
    """Return a page's lines with their zones, and whether it is a shell."""
    chosen: Collection[_Element] = set(_selector(selector)(root)) if selector else ()
    said, is_scripted = declared(root, data), has_script(root)
    page = Layout(root, chosen)
    if spans := [span for span in page.spans if span.element in chosen]:
        page.mark(0, len(page.zones), Zone.FRAME)
        for span in spans:
            page.zones[span.start : span.end] = [Zone.MAIN] * (span.end - span.start)
    else:
        mark_frame(page)
    # A shell is told before the choice, which might take its consent box for its text.
    shell = is_scripted and is_shell(root, map(Block, page.texts, page.kinds, page.zones))
    if not spans:
        choose_main_text(page, said)
        _mark_labels(page)
    if not shell and all(page.zones):  # A frame around nothing is content.
        page.zones = [Zone.MAIN] * len(page.zones)
    return page, shell


def _mark_labels(page: Layout) -> None:
    """Mark as labels the short lines outside the element that holds the rest of the text."""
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
