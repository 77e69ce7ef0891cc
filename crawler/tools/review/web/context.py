"""What every view needs: the store, the crawl that it is about, and that crawl's snapshot."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache
from flask import current_app, g
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.options import Options
from crawler.store import crawls
from crawler.store.database import opened
from crawler.tools.done import Done
from crawler.tools.review.web.refresher import Refresher
from crawler.tools.review.web.snapshot import Snapshot

_T = TypeVar("_T")


class Review:
    def __init__(self, options: Options) -> None:
        self.options, self.refresher = options, Refresher(options.db)
        self.notes: LRUCache[str, Done] = LRUCache(100)
        """What the latest actions did. A cookie could not hold their URLs."""
        self._lists: LRUCache[Hashable, Any] = LRUCache(4)
        self._lock = Lock()

    def note(self, done: Done) -> str:
        with self._lock:
            self.notes[key := secrets.token_hex(8)] = done
        return key

    def remembered(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """A list that takes long to make. It stands for as long as the crawl's snapshot."""
        key = key, snapshot().taken
        with self._lock:
            found: _T | None = self._lists.get(key)
        if found is None:
            found = make()
            with self._lock:
                self._lists[key] = found
        return found


def review() -> Review:
    found: Review = current_app.extensions["review"]
    return found


@contextmanager
def store() -> Iterator[Connection]:
    """Open the store, and set `g.crawl` if the address names one."""
    with opened(review().options.db) as connection:
        if g.wanted is not None:
            known = {crawl.id: crawl for crawl in crawls.every(connection)}
            if g.wanted not in known:
                raise UserError(f"the store holds no crawl {g.wanted}")
            g.crawl = known[g.wanted]
        yield connection


def snapshot() -> Snapshot:
    if "snapshot" not in g:
        g.snapshot = review().refresher.latest(g.crawl.id)
        g.is_outdated = g.snapshot.taken < review().refresher.expired
    found: Snapshot = g.snapshot
    return found
