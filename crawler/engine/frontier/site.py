"""One site's URLs, while a worker has it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.queue import Queue
from crawler.engine.url import Entry

FREE, SHARE = 4, 0.03
"""A site's allowance of extra fetches: a fixed number, plus a share of its pages."""


@dataclass(eq=False)
class Site:
    name: str
    pace: Pace
    queue: Queue
    entries: dict[str, Entry]
    leads_into_trap: Callable[[str | None], bool]
    """Returns whether a page's links may be part of an endless series."""
    leading_away: set[Entry]
    """Pages that were the first to link to a URL of another site."""
    marks: dict[str, str | None]
    """For each URL that the user has marked, what it is the same as, or None for nothing."""
    was_settled: bool
    """Whether it was `settled` when this worker took it up."""
    pages: list[Entry] = field(default_factory=list)
    """The entries whose content is known, in order of arrival."""
    maybe_off_topic: set[Entry] = field(default_factory=set)
    """Pages that are held for their relevance. The site stays with its worker meanwhile."""
    forced: set[Entry] = field(default_factory=set)
    """Waiting entries that are fetched whatever the rules say."""
    pending: int = 0
    """The number of entries that wait or are being fetched."""
    extra: int = 0
    """The number of fetches that stock Scrapy would not have made, and that showed nothing."""
    requested: set[Entry] = field(default_factory=set)
    """Pending entries that have a spider's request."""
    model_request: object = None
    """A spider's latest request for a page. Probes take its headers, cookies and meta."""
    has_sitemap: bool = False
    """Whether a sitemap has been named or tried."""
    listed: list[Entry] = field(default_factory=list)
    """Sitemaps and the URLs that they list, at least as long as they are pending."""
    novel: int = 0
    """The number of pages since the last duplicate."""
    settled: bool = False
    """Whether nothing is pending, and the audit is complete."""
    leaving: bool = False
    """Whether it goes to another worker once its requests are answered."""
    stop: str | None = None
    """Why it was given up, so that its URLs are left for a resumed crawl."""
    turn: int = -1
    """When it was last served, so that sites take turns."""

    def __lt__(self, other: Site) -> bool:
        return self.name < other.name

    def is_wanted(self, entry: Entry) -> bool:
        """Whether a URL is fetched whatever the rules say: for a check, a retry or the user."""
        return entry in self.forced or self.is_restored(entry.url)

    def is_restored(self, url: str) -> bool:
        """Whether the user has marked a URL as no duplicate."""
        return url in self.marks and self.marks[url] is None

    @property
    def allowance(self) -> int:
        """The extra fetches that it can still afford."""
        return int(FREE + SHARE * len(self.pages)) - self.extra

    @property
    def is_served(self) -> bool:
        """Whether this worker still sends it requests."""
        return not (self.leaving or self.stop)
