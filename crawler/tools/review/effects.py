"""What a change of marks has done to a URL in each crawl, in words."""

from __future__ import annotations

from collections.abc import Iterable

from more_itertools import map_reduce
from sqlalchemy import Connection

from crawler.engine.url import OUTPUT, PENDING, Entry, State
from crawler.store import urls
from crawler.tools.done import RESUME


def by_crawl(connection: Connection, url: str) -> dict[int, Entry]:
    """Return a URL's entry in each crawl that has met it, the earliest first."""
    return {crawl: entry for crawl, _, entry in reversed(urls.history(connection, url))}


def since(connection: Connection, url: str, before: dict[int, Entry]) -> str:
    """Return sentences on how a URL's states differ from those `before`. Each follows a space."""
    now = by_crawl(connection, url)
    changed = (crawl for crawl in before if before[crawl].state is not now[crawl].state)
    effects = map_reduce(changed, lambda crawl: _effect(before[crawl].state, now[crawl].state))
    return "".join(f" {effect.format(crawls_named(ids))}" for effect, ids in effects.items())


def crawls_named(ids: Iterable[int]) -> str:
    """
    >>> crawls_named([1]), crawls_named([1, 2, 4])
    ('crawl 1', 'crawls 1, 2 and 4')
    """
    *others, last = map(str, ids)
    return f"crawls {', '.join(others)} and {last}" if others else f"crawl {last}"


def _effect(old: State, new: State) -> str:
    if new in PENDING:
        return f"Requeued it in {{}}. {RESUME}."
    if (old in OUTPUT) != (new in OUTPUT):
        return f"The export of {{}} now {'includes it' if new in OUTPUT else 'leaves it out'}."
    return f"In {{}} it is now {new}."
