"""Keeps snapshots up to date in the background, for as long as someone looks at them."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock, Thread
from time import monotonic

from cachetools import LRUCache

from crawler.store import crawls
from crawler.store.database import opened
from crawler.tools.review.web.snapshot import Snapshot

SNAPSHOT_WAIT = 0.25
"""Seconds that a view waits for a new snapshot, if that is how long the last one took."""
REST = 4
"""A snapshot stands this many times as long as it took, which leaves the machine to the crawl."""
_CRAWLS = 3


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

    def latest(self, crawl: int) -> Snapshot:
        with self._lock:
            watch = self._watches.setdefault(crawl, _Watch())
            if monotonic() >= watch.due and not (watch.thread and watch.thread.is_alive()):
                watch.due = float("inf")
                watch.thread = Thread(target=self._refresh, args=(crawl, watch), daemon=True)
                watch.thread.start()
        if watch.thread and watch.seconds < SNAPSHOT_WAIT:
            watch.thread.join(SNAPSHOT_WAIT)
        failure, watch.failure = watch.failure, None
        if failure or watch.snapshot is None:
            raise failure or NotReady
        return watch.snapshot

    def expire(self) -> None:
        """The user has changed something, and wants to see it."""
        with self._lock:
            for watch in self._watches.values():
                watch.due = 0

    def _refresh(self, crawl: int, watch: _Watch) -> None:
        started = monotonic()
        try:
            with opened(self._db) as connection:
                stamp = crawls.tally(connection, crawl)
                if stamp != watch.stamp:
                    watch.snapshot, watch.stamp = Snapshot(connection, crawl), stamp
                    watch.seconds = monotonic() - started
        except Exception as error:
            watch.failure = error
        watch.due = min(watch.due, monotonic() + REST * (monotonic() - started))
