"""Keeps snapshots up to date in the background, for as long as someone looks at them."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock, Thread
from time import monotonic, time

from cachetools import LRUCache

from crawler.store import crawls
from crawler.store.crawls import Crawl
from crawler.store.database import opened
from crawler.tools.review.web.snapshot import Snapshot

SNAPSHOT_WAIT = 0.25
"""Seconds that a view waits for a new snapshot. It does not wait if the last one took longer."""
ACTION_WAIT = 4
"""The same after an action or the crawl's end. A larger crawl's view says that it is outdated."""
REST = 4
"""A snapshot stands this many times as long as it took, which leaves the machine to the crawl."""
_CRAWLS = 3
"""Crawls whose snapshots are kept. Each has a temporary file with all its URLs."""


class NotReady(Exception):
    """The crawl's first snapshot is still being taken."""


@dataclass
class _Watch:
    snapshot: Snapshot | None = None
    stamp: object = None
    """Changes when the crawl does."""
    seconds: float = 0
    due: float = 0
    thread: Thread | None = None
    failure: Exception | None = None


class Refresher:
    def __init__(self, db: str) -> None:
        self._db = db
        self._watches: LRUCache[int, _Watch] = LRUCache(_CRAWLS)
        self._lock = Lock()
        self._expired = 0.0
        """When the user last changed something."""

    def latest(self, crawl: Crawl) -> tuple[Snapshot, bool]:
        """Return a crawl's latest snapshot, and whether it is from before its end or an action."""
        with self._lock:
            watch = self._watches.setdefault(crawl.id, _Watch())
        self._renew(crawl, watch, SNAPSHOT_WAIT)
        for _ in range(2):  # The first may have begun before the action.
            if self._is_expired(crawl, watch):
                self._renew(crawl, watch, ACTION_WAIT)
        failure, watch.failure = watch.failure, None
        if failure or watch.snapshot is None:
            raise failure or NotReady
        return watch.snapshot, self._is_expired(crawl, watch)

    def expire(self) -> None:
        """Have the next view wait for a new snapshot, since the user has changed something."""
        self._expired = time()

    def _renew(self, crawl: Crawl, watch: _Watch, patience: float) -> None:
        with self._lock:
            is_due = monotonic() >= watch.due or self._is_expired(crawl, watch)
            if is_due and not (watch.thread and watch.thread.is_alive()):
                watch.thread = Thread(target=self._refresh, args=(crawl, watch), daemon=True)
                watch.thread.start()
        if watch.thread and watch.seconds < patience:
            watch.thread.join(patience)

    def _is_expired(self, crawl: Crawl, watch: _Watch) -> bool:
        if (last := watch.snapshot) is None:
            return False
        has_ended = (crawl.ended or 0) > (last.crawl.ended or 0)
        return has_ended or last.taken < self._expired

    def _refresh(self, crawl: Crawl, watch: _Watch) -> None:
        started = monotonic()
        try:
            with opened(self._db) as connection:
                stamp = (
                    (now := crawls.by_id(connection, crawl.id)),
                    crawls.tally(connection, now.id),
                )
                if stamp != watch.stamp or self._is_expired(crawl, watch):
                    watch.snapshot, watch.stamp = Snapshot(connection, now), stamp
                    watch.seconds = monotonic() - started
        except Exception as error:
            watch.failure = error
        watch.due = monotonic() + REST * (monotonic() - started)
