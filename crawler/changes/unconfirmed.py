"""The changes that killed or failed crawls have reported, which the user may not have applied.

An index may hold either version of these URLs. So the next crawl reports each of them again: it
outputs the page, or lists the URL as removed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.changes import stale
from crawler.changes.stale import Absences, End
from crawler.store import crawls, responses
from crawler.store.crawls import Crawl
from crawler.store.schema import urls


class Reported(NamedTuple):
    document: int
    """The page that was output or removed."""
    is_added: bool


def load(connection: Connection, crawl: Crawl) -> dict[str, Reported]:
    """Return by URL what has been reported since the last crawl that was surely applied."""
    found: dict[str, Reported] = {}
    base = crawls.before(connection, crawl)
    for other in crawls.earlier(connection, crawl):
        if base and other.id <= base.id and not other.has_failed:
            break
        if crawl.incremental or other.incremental:
            found.update(_reported(connection, other))
    return found


def _reported(connection: Connection, crawl: Crawl) -> Iterator[tuple[str, Reported]]:
    query = select(urls.c.url).where(urls.c.crawl == crawl.id, responses.WAS_OUTPUT)
    output = set(connection.scalars(query))
    before = crawls.before(connection, crawl)
    absences = before and Absences(connection, before, crawl)
    for old, new in list(stale.paired(connection, before, crawl)):
        if new:
            if new.url in output and new.version == new.document:
                yield new.url, Reported(new.document, is_added=old is None)
        elif old and absences and absences.end_of(old.url)[0] in (End.GONE, End.ELSEWHERE):
            yield old.url, Reported(old.document, is_added=False)
