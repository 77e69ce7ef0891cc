"""Which of a site's pages look unlike its others, and so may be notices."""

from __future__ import annotations

import re

from crawler.engine.events import Page
from crawler.engine.url import Entry, Kind
from crawler.engine.walls.likeness import SHORT
from crawler.engine.walls.streaks import STREAK

NOTICE = 400
"""Characters below which a page is slight, if the site's usual page has three times as many."""
FEW_LINKS = 2
"""A page with no more lacks a menu. A short start page like that may itself be a wall."""

_NOT_FOUND = re.compile(r"(?i)^\W*((error|erreur|fehler)\W+)?404\b|\bnot found\b")


class Looks:
    def __init__(self) -> None:
        self.slight: set[Entry] = set()
        """Pages with far less main text than is usual here, or short before that is known."""
        self.bare: set[Entry] = set()
        """The slight pages that also lack the site's header and menus."""
        self.sparse: set[Entry] = set()
        """Pages that may be shells, if unlike URLs all give them."""
        self.odd: set[Entry] = set()
        """Pages that are short and have under half of the usual text, or lack the usual menu."""
        self.titled_404: set[Entry] = set()
        self._pages = self._with_menu = self._main = self._whole = 0

    def is_unusual(self, page: Entry) -> bool:
        return page in self.slight or page in self.sparse or page in self.odd

    def forget(self, entry: Entry) -> None:
        for pages in (self.slight, self.bare, self.sparse, self.odd, self.titled_404):
            pages.discard(entry)

    def note(self, entry: Entry, page: Page, is_in_streak: bool) -> None:
        main = entry.length = len(page.document.text)
        whole = sum(len(block.text) for block in page.document.blocks)
        has_menu = len(page.links.hrefs) > FEW_LINKS
        is_start = entry.kind is Kind.SEED or is_in_streak
        is_dead_end = is_start and not self._pages and not has_menu
        if page.is_sparse and not page.is_rendered:
            self.sparse.add(entry)
        is_unusual = main < NOTICE and (is_dead_end or 3 * main * self._pages < self._main)
        is_early = self._pages < STREAK and entry.kind is not Kind.SEED
        if is_titled := main < SHORT and _NOT_FOUND.search(page.document.title):
            self.titled_404.add(entry)
        if is_unusual or is_titled or (main < NOTICE and is_early):
            self.slight.add(entry)
        is_brief = main < SHORT and 2 * main * self._pages < self._main
        if is_brief or (not has_menu and self._with_menu > max(STREAK, self._pages / 2)):
            self.odd.add(entry)
        if not is_unusual:
            self._with_menu += has_menu
            self._pages, self._main = self._pages + 1, self._main + min(main, 10 * SHORT)
            self._whole += min(whole, 10 * SHORT)
        elif is_dead_end or (not page.links.hrefs and 3 * whole * self._pages < self._whole):
            self.bare.add(entry)
