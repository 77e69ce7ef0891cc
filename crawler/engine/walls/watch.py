"""One site's evidence of walls and outages."""

from __future__ import annotations

from collections import Counter, deque

from crawler.engine.events import Answer, Page
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.url import Entry, State
from crawler.engine.walls.likeness import DOWN, SHORT
from crawler.engine.walls.looks import Looks
from crawler.engine.walls.shells import Shells
from crawler.engine.walls.streaks import Streaks

LATEST_REQUESTS = 500
"""A spider's requests that are kept for any page. More undo a longer wall, and take memory."""


class Watch:
    def __init__(self, site: Site, groups: Groups) -> None:
        self.site, self.groups = site, groups
        self.streaks, self.looks, self.shells = Streaks(), Looks(), Shells()
        self.wall: int | None = None
        """The likeness of the wall for which the site is paused."""
        self.has_lifted = False
        self.lasting: set[int] = set()
        """Likenesses that URLs still had when they were asked again."""
        self.late_probes = 0
        self.made_up: set[str] = set()
        """The sections that were asked for a URL that cannot exist."""
        self.robots: int | None = None
        """The likeness of a robots.txt that was a page."""
        self.requeued: Counter[Entry] = Counter()
        self.requests: dict[Entry, object] = {}
        """A spider's requests, in case their answers are taken back."""
        self._lately: deque[Entry] = deque()

    @property
    def is_walled(self) -> bool:
        return self.wall not in (None, DOWN)

    @property
    def may_be_down(self) -> bool:
        """Whether no control has shown that the latest failures are those of single URLs."""
        return not self.streaks.cleared.get(DOWN)

    def note(self, entry: Entry, answer: Answer, is_news: bool) -> None:
        self.streaks.note(entry, is_news)
        self.looks.forget(entry)
        if isinstance(answer, Page):
            self.looks.note(entry, answer, self.streaks.has(entry))
            self.shells.note(entry, answer)
        if entry.request is not None and entry.likeness is not None:
            self._keep_request(entry)

    def may_be_notice(self, page: Entry) -> bool:
        """Whether a page looks unlike the site's others, or is part of a streak."""
        return page.likeness is not None and (self.looks.is_unusual(page) or self.streaks.has(page))

    def is_good(self, page: Entry) -> bool:
        """Whether a page is kept, or is withheld but has too much text to be given up."""
        return page.state is State.KEPT or (page.is_withheld and page not in self.looks.slight)

    def _keep_request(self, entry: Entry) -> None:
        """Keep a spider's request. That of a long, kept page goes after LATEST_REQUESTS more."""
        self.requests[entry] = entry.request
        self._lately.append(entry)
        if len(self._lately) > LATEST_REQUESTS:
            oldest = self._lately.popleft()
            if oldest.state is State.KEPT and (oldest.length or 0) >= SHORT:
                self.requests.pop(oldest, None)
