"""Keeps snapshots up to date in the background, for as long as someone looks at them."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock, Thread
from time import monotonic, time

from cachetools import LRUCache

from crawler.store import crawls
from crawler.store.database import opened
from crawler.tools.review.web.snapshot import Snapshot

SNAPSHOT_WAIT = 0.25
"""Seconds that a view waits for a new snapshot. It does not wait if the last one took longer."""
ACTION_WAIT = 4
"""The same after an action. A view of a larger crawl says that its figures are from before."""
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
        self.expired = 0.0
        """When the user last changed something."""

    def latest(self, crawl: int) -> Snapshot:
        with self._lock:
            watch = self._watches.setdefault(crawl, _Watch())
        self._renew(crawl, watch, SNAPSHOT_WAIT)
        for _ in range(2):  # The first may have begun before the action.
            if self._is_expired(watch):
                self._renew(crawl, watch, ACTION_WAIT)
        failure, watch.failure = watch.failure, None
        if failure or watch.snapshot is None:
            raise failure or NotReady
        return watch.snapshot

    def expire(self) -> None:
        """The user has changed something, and wants to see it."""
        self.expired = time()

    def _renew(self, crawl: int, watch: _Watch, patience: float) -> None:
        with self._lock:
            is_due = monotonic() >= watch.due or self._is_expired(watch)
            if is_due and not (watch.thread and watch.thread.is_alive()):
                watch.thread = Thread(target=self._refresh, args=(crawl, watch), daemon=True)
                watch.thread.start()
        if watch.thread and watch.seconds < patience:
            watch.thread.join(patience)

    def _is_expired(self, watch: _Watch) -> bool:
        return watch.snapshot is not None and watch.snapshot.taken < self.expired

    def _refresh(self, crawl: int, watch: _Watch) -> None:
        started = monotonic()
        try:
            with opened(self._db) as connection:
                stamp = crawls.tally(connection, crawl), crawls.by_id(connection, crawl)
                if stamp != watch.stamp or self._is_expired(watch):
                    watch.snapshot, watch.stamp = Snapshot(connection, crawl), stamp
                    watch.seconds = monotonic() - started
        except Exception as error:
            watch.failure = error
        watch.due = monotonic() + REST * (monotonic() - started)
