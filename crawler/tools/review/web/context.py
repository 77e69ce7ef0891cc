"""What every view needs: the store, the crawl that it is about, and that crawl's snapshot."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache
from flask import current_app, g, request
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.options import Options
from crawler.store import crawls
from crawler.store.database import opened
from crawler.tools.done import Done
from crawler.tools.review.web.refresher import Refresher
from crawler.tools.review.web.snapshot import Snapshot

_T = TypeVar("_T")


class Note(NamedTuple):
    """What the next page says of an action."""

    text: str
    undo: Callable[[Connection], Done] | None = None
    crawl: int | None = None
    """The crawl that was shown, and that `undo` concerns."""
    form: Mapping[str, str] = {}
    """The action's fields. Those named `was_…` hold the state that it has left."""


class Review:
    def __init__(self, options: Options) -> None:
        self.options, self.refresher = options, Refresher(options.db)
        self.notes: LRUCache[str, Note] = LRUCache(100)
        """What the latest actions did. A cookie could not hold their URLs."""
        self._lists: LRUCache[Hashable, Any] = LRUCache(4)
        self._lock = Lock()

    def note(self, note: Note) -> str:
        """Keep a note, and return its key."""
        with self._lock:
            self.notes[key := secrets.token_hex(8)] = note
        return key

    def remembered(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Return what `make` gives, cached for as long as the crawl's snapshot stands."""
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
    """Return the crawl's latest snapshot, and give `g.crawl` the outcome that it had then."""
    if "snapshot" not in g:
        g.snapshot, g.is_outdated = review().refresher.latest(g.crawl)
        then = g.snapshot.crawl
        g.crawl = g.crawl._replace(outcome=then.outcome, probes=then.probes)
    found: Snapshot = g.snapshot
    return found


def asked(name: str, parse: Callable[[str], _T]) -> _T | None:
    """Parse what was typed into a field. A mistake gives None, and is told above the form."""
    try:
        return parse(text) if (text := request.args.get(name, "").strip()) else None
    except UserError as error:
        g.mistake = as_sentence(error)
        return None


def as_sentence(error: object) -> str:
    """Give a message a full stop, and a capital unless it starts with a URL or a name.

    >>> as_sentence("no such rule"), as_sentence("http://a.test/ has no mark")
    ('No such rule.', 'http://a.test/ has no mark.')
    """
    first, space, rest = str(error).removesuffix(".").partition(" ")
    return f"{first[0].upper() + first[1:] if first.isalpha() else first}{space}{rest}."
