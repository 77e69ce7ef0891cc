"""One site's URLs, while a worker has it."""

from __future__ import annotations

from collections.abc import Callable

from crawler.engine.entry import Entry, Links
from crawler.engine.media import Media
from crawler.engine.pace import Pace
from crawler.engine.queue import Queue
from crawler.engine.traps import Traps
from crawler.engine.watch import Watch
from crawler.engine.yields.families import Families


class Site:
    def __init__(
        self,
        name: str,
        pace: Pace,
        media: Media,
        links_of: Callable[[Entry], Links],
        lot: Callable[[Entry], int],
        risk: float,
    ) -> None:
        self.name, self.pace, self.media = name, pace, media
        self.entries: dict[str, Entry] = {}
        self.families = Families(self.entries, links_of)
        self.queue = Queue(self.families.rank, lot)
        self.traps = Traps(self.entries, risk)
        self.watch = Watch()
        self.pages: list[Entry] = []
        """The entries whose content is known, in order of arrival."""
        self.marks: dict[str, str | None] = {}
        """For each URL that the user has marked, what it is the same as, or None for nothing."""
        self.doubtful: set[Entry] = set()
        """Pages that are held for their relevance. The site stays with its worker meanwhile."""
        self.forced: set[Entry] = set()
        """Waiting entries that are fetched whatever the rules say."""
        self.pending = 0
        """Entries that wait or are being fetched."""
        self.requested: set[Entry] = set()
        """Those of them that have a spider's request."""
        self.probed: dict[str, Entry] = {}
        """The URLs that are being fetched once more, with their probes."""
        self.model_request: object = None
        """A spider's latest request for a page. Probes take its headers, cookies and meta."""
        self.has_sitemap = False
        """Whether one has been named or tried."""
        self.listed: list[Entry] = []
        """Sitemaps and the URLs that they list, at least as long as they are pending."""
        self.novel = 0
        """Pages in a row that were no duplicates."""
        self.settled = False
        """Nothing is pending, and the rules are audited."""
        self.was_settled = False
        """The same, when this worker took it up."""
        self.leaving = False
        """It goes to another worker once its requests are answered."""
        self.turn = -1
        """When it was last served, so that sites take turns."""

    def __lt__(self, other: Site) -> bool:
        return self.name < other.name

    def is_restored(self, url: str) -> bool:
        """Whether the user has marked a URL as no duplicate."""
        return url in self.marks and self.marks[url] is None

    @property
    def is_served(self) -> bool:
        """Whether this worker still sends it requests."""
        return not (self.leaving or self.pace.given_up)
