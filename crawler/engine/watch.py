"""What one site's answers have in common, and which of them look unlike its pages."""

from __future__ import annotations

import re
from collections import Counter, deque

from crawler.engine.entry import Entry, Kind, State
from crawler.engine.events import Answer, Page
from crawler.engine.likeness import DOWN, SHORT

STREAK = 5
"""Answers of one likeness, close together, that call for a control."""
BUNCH = 3
"""So many are asked again at the end, however long their page."""
NOTICE = 400
"""Characters below which a page is slight, if the site's usual page has three times as many."""
FEW_LINKS = 2
"""A page with no more lacks a menu. A short start page like that may itself be a wall."""
MAX_WITHHELD = 50
"""Pages whose output waits. More keep a longer wall out of the feed, and delay real ones."""
LATEST_REQUESTS = 500
"""A spider's requests that are kept for any page. More undo a longer wall, and take memory."""

_NOT_FOUND = re.compile(r"(?i)^\W*((error|erreur|fehler)\W+)?404\b|\bnot found\b")


class Watch:
    def __init__(self) -> None:
        self.streaks: Counter[int] = Counter()
        self.latest: dict[int, Entry] = {}
        """For each streak, its last member."""
        self.bunched: set[int] = set()
        self.cleared: dict[int, int] = {}
        """By likeness, the length of its streak when a control last found the site well."""
        self.controls = 0
        self.wall: int | None = None
        """The likeness of the wall that stands."""
        self.has_lifted = False
        self.lasting: set[int] = set()
        """Likenesses that URLs still had when they were asked again."""
        self.asked: dict[Entry, tuple[Entry, int, bool]] = {}
        """Each probe under way, with its page, the likeness in question, and if it is a control."""
        self.late_probes = 0
        self.requeued: Counter[Entry] = Counter()
        self.requests: dict[Entry, object] = {}
        """A spider's requests, in case their answers are taken back."""
        self.robots: int | None = None
        """The likeness of a robots.txt that was a page."""
        self.slight: set[Entry] = set()
        """Pages with far less main text than is usual here, or short before that is known."""
        self.bare: set[Entry] = set()
        """Those of them that also lack the site's frame."""
        self.sparse: set[Entry] = set()
        """Pages that may be shells, if unlike URLs all give them."""
        self.odd: set[Entry] = set()
        """Pages that are short and have under half of the usual text, or lack the usual menu."""
        self.titled_404: set[Entry] = set()
        self.made_up: dict[str, Entry] = {}
        """By section, the probe of a URL that cannot exist."""
        self.withheld: dict[Entry, None] = {}
        """The latest pages whose output waits, oldest first."""
        self.copied: set[int] = set()
        """The clusters that have more than one page."""
        self._recent: deque[int | None] = deque(maxlen=4)
        self._lately: deque[Entry] = deque()
        self._pages = self._with_menu = self._main = self._whole = 0

    def note(self, entry: Entry, answer: Answer, request: object, is_news: bool) -> None:
        self._recent.append(likeness := entry.likeness)
        for ended in [one for one in self.streaks if one not in self._recent]:
            del self.streaks[ended], self.latest[ended]
        if DOWN not in self.streaks:
            self.cleared.pop(DOWN, None)
        if likeness is not None and (is_news or likeness == DOWN):
            self.streaks[likeness] += 1
            self.latest[likeness] = entry
            if self.streaks[likeness] >= BUNCH:
                self.bunched.add(likeness)
        for pages in (self.slight, self.bare, self.sparse, self.odd, self.titled_404):
            pages.discard(entry)
        if isinstance(answer, Page):
            self._measure(entry, answer)
        if request is not None and likeness is not None:
            self._keep(entry, request)

    def may_be_notice(self, page: Entry) -> bool:
        """Whether a page looks unlike the site's others, or is part of a streak."""
        if page.likeness is None:
            return False
        is_unusual = page in self.slight or page in self.sparse or page in self.odd
        return is_unusual or self.streaks[page.likeness] > 1

    def is_good(self, page: Entry) -> bool:
        """Whether a page is kept, or is withheld but has too much text to be given up."""
        return page.state is State.KEPT or (page.is_withheld and page not in self.slight)

    def due(self) -> int | None:
        """A streak that calls for a control. Each needless control raises the bar."""
        for likeness, length in self.streaks.items():
            is_long = length >= max(STREAK + 2 * self.controls, 4 * self.cleared.get(likeness, 0))
            if is_long and likeness not in self.lasting:
                return likeness
        return None

    def begin_anew(self) -> None:
        for table in (self.streaks, self.latest, self.cleared, self._recent):
            table.clear()

    def _measure(self, entry: Entry, page: Page) -> None:
        main = entry.length = len(page.document.text)
        whole = sum(len(block.text) for block in page.document.blocks)
        is_start = entry.kind is Kind.SEED or self.streaks[entry.likeness or 0] > 1
        has_menu = len(page.links.hrefs) > FEW_LINKS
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

    def _keep(self, entry: Entry, request: object) -> None:
        """That of a long page is let go once later pages have not turned out to be its copies."""
        self.requests[entry] = request
        self._lately.append(entry)
        if len(self._lately) > LATEST_REQUESTS:
            oldest = self._lately.popleft()
            if oldest.state is State.KEPT and (oldest.length or 0) >= SHORT:
                self.requests.pop(oldest, None)
