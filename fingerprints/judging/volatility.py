"""Which spots of a site are noise, going by the pages that were fetched twice.

A spot that changed on one page may be that page's live value, and stand still on the next. So it
is noise only where it changes on the pages in question, or has on every page that was probed; and
only if something stable tells the pages with that spot apart.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fingerprints.blocks import Block, Zone
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.spots import Shape, Spot, masked, spots_between
from fingerprints.judging.template import UNLIKE_PAGES, Template

MAX_SPOTS = 500
"""Spots remembered for one site. More cover more templates, and make each page slower to mask."""
SECTIONS = 8
"""A spot that is noise in this many sections is taken to be so in those without a probe."""


@dataclass
class _Probed:
    """A page that was fetched twice, and the spots at which it changed."""

    document: Document
    changed: set[Spot] = field(default_factory=set)
    content: int = 0
    _covered: dict[Spot, list[Block]] = field(default_factory=dict)

    def lines_at(self, spot: Spot) -> list[Block]:
        if spot not in self._covered:
            self._covered[spot] = _covered(self.document.lines, [spot])
        return self._covered[spot]


class _Observations(NamedTuple):
    """What the probes so far say about one spot."""

    moving: set[str]
    """The sections in which it has changed."""
    still: set[str]
    """The sections in which a page has kept a value of its own there."""
    is_proven: bool
    """Whether it has changed on enough pages that differ in stable content."""
    is_everywhere: bool

    def is_noise_in(self, section: str) -> bool | None:
        """Whether the spot is noise in a section, or None if probes have yet to tell."""
        if section in self.still:
            return False
        if self.is_proven:
            return self.is_everywhere or section in self.moving or None
        return None if section in self.moving or not self.still else False


class Volatility:
    def __init__(self) -> None:
        self._spots: set[Spot] = set()
        self._observations: dict[Spot, _Observations] = {}
        self._pages: dict[str, _Probed] = {}
        self._values: set[str] = set()
        """Lines that have been seen to come or go."""
        self.stood_still: set[str] = set()
        """The URLs of pages that stood still where others changed, as a rotating box can."""

    def observe(self, stored: Document, fresh: Document) -> None:
        """Record a page's second version. It takes effect with `conclude`."""
        spots = spots_between(stored.lines, fresh.lines)
        self._pages.setdefault(stored.url, _Probed(stored)).changed |= spots
        self._values |= {_value(line) for line in set(stored.lines) ^ set(fresh.lines)}
        self._spots.update(list(spots)[: MAX_SPOTS - len(self._spots)])

    def conclude(self, template: Callable[[], Template]) -> None:
        """Decide anew which spots are noise."""
        pages, self.stood_still = self._pages.values(), set()
        for page in pages:
            page.content = self._content_of(page.document)
        for spot in self._spots:
            contents = {page.content for page in pages if spot in page.changed}
            moving = [
                page for page in pages if page.content in contents and self._moves(spot, page)
            ]
            still = [page for page in pages if self._stands_still(spot, page, template)]
            self.stood_still.update(page.document.url for page in still)
            asked, refuted = ({_section(p.document) for p in one} for one in (moving, still))
            is_framed = all(b.zone >= Zone.FRAME for page in moving for b in page.lines_at(spot))
            is_proven = len(contents) >= UNLIKE_PAGES
            is_everywhere = is_framed or len(asked - refuted) >= SECTIONS
            self._observations[spot] = _Observations(asked, refuted, is_proven, is_everywhere)

    def on(self, page: Document) -> set[Spot]:
        """Return the spots that are noise on all pages of a page's section."""
        return {s for s, one in self._observations.items() if one.is_noise_in(_section(page))}

    def of_pair(self, a: Document, b: Document, template: Callable[[], Template]) -> set[Spot]:
        """Return the spots that are noise on these two pages."""
        noise = self.on(a) & self.on(b)
        if (ours := self._pages.get(a.url)) and (theirs := self._pages.get(b.url)):
            for spot in (ours.changed & theirs.changed) - noise:
                lines = ours.lines_at(spot)
                if lines and all(_is_of_template(spot, line, template) for line in lines):
                    noise.add(spot)
        return noise

    @property
    def proven(self) -> set[tuple[Spot, str]]:
        """Each spot with each section of a probed page in which it is noise."""
        sections = {_section(page.document) for page in self._pages.values()}
        spots = self._observations.items()
        return {(spot, name) for spot, one in spots for name in sections if one.is_noise_in(name)}

    def is_unsettled_on(self, page: Document) -> bool:
        """Whether a page has a spot that is not yet known to be noise or content."""
        section = _section(page)
        spots = [s for s, one in self._observations.items() if one.is_noise_in(section) is None]
        return bool(spots and _covered(page.lines, spots))

    def probed_like(self, page: Document) -> int:
        """Count the probed pages of a page's section that have its stable content."""
        content, section = self._content_of(page), _section(page)
        pages = self._pages.values()
        return sum(one.content == content and _section(one.document) == section for one in pages)

    def _content_of(self, page: Document) -> int:
        """Return a hash of a page's stable content: without its frame and the site's spots."""
        lines = [b for b in masked(page.lines, self._spots) if b.zone < Zone.FRAME or b.place < 0]
        links = (href for line in lines for href in line.links if "//" in href or not line.text)
        said = [*(line.text + line.icons for line in lines), *links]
        return hash(address_of(page.url).masked("\n".join(said)))

    def _moves(self, spot: Spot, page: _Probed) -> bool:
        """Whether a page changed there, or shows what another changed to, as with a slow clock."""
        values = {_value(line) for line in page.lines_at(spot)}
        return spot in page.changed or bool(values and values <= self._values)

    def _stands_still(self, spot: Spot, page: _Probed, template: Callable[[], Template]) -> bool:
        """Whether a page kept a value of its own there. A slow clock is on other pages too."""
        if any(spot.pattern == other.pattern for other in page.changed):
            return False
        lines = (line for line in page.lines_at(spot) if _value(line) not in self._values)
        return any(not template().others_with(line, page.document) for line in lines)


def _is_of_template(spot: Spot, line: Block, template: Callable[[], Template]) -> bool:
    """Whether a changing line belongs to the template, and so is not a page's own content."""
    is_wordy = spot.pattern.shape is not Shape.NUMBER
    return (is_wordy and not line.is_text) or template().has_like(line)


def _covered(lines: Sequence[Block], spots: Collection[Spot]) -> list[Block]:
    """Return the lines that the spots mask, in whole or in part, or whose order they mask."""
    places = {spot.pattern.place for spot in spots}
    there = [line for line in lines if line.place in places]
    left = set(masked([Block(""), *there], spots)) if there else set()
    shuffled = {spot.pattern.place for spot in spots if spot.pattern.shape is Shape.ORDER}
    return [line for line in there if line not in left or line.place in shuffled]


def _section(page: Document) -> str:
    return address_of(page.url).section


def _value(line: Block) -> str:
    return f"{line.text}\n{line.hrefs}"
