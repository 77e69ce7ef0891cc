"""What differs between two crawls of the same seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.store import stale
from crawler.store.crawls import Crawl
from crawler.store.stale import Absences, End, Had
from crawler.store.versions import Version
from fingerprints.storing.schema import documents

CANDIDATES = 5
"""Added pages that a removed one is compared with, to see if it has moved."""


class Kind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    MOVED = "moved"


class Change(NamedTuple):
    kind: Kind
    url: str
    old_url: str | None = None
    """Of a move."""
    document: int | None = None
    old_document: int | None = None


def between(connection: Connection, before: Crawl | None, after: Crawl) -> list[Change]:
    """Ordered by URL. Without a crawl `before`, every page is added."""
    versions = _Comparer(connection)
    added, absent, found = dict[str, Had](), list[Had](), list[Change]()
    for old, new in stale.paired(connection, before, after):
        if old and new and old.version != new.version and versions.differ(new, old):
            found.append(Change(Kind.CHANGED, new.url, None, new.document, old.document))
        elif old and not new:
            absent.append(old)
        elif new and not old:
            added[new.url] = new
    if before and absent:
        absences = Absences(connection, before, after)
        found += _moved_or_removed(absent, added, absences, versions, bool(after.incremental))
    found += (Change(Kind.ADDED, page.url, document=page.document) for page in added.values())
    return sorted(found, key=lambda change: (change.url, change.old_url or ""))


def _moved_or_removed(
    absent: list[Had], added: dict[str, Had], absences: Absences, versions: _Comparer, is_fed: bool
) -> Iterator[Change]:
    """What a page has moved to is taken out of `added`.

    Which alias of a page is kept is no change, unless a feed of changes has had the other.
    """
    gone = []
    for old in absent:
        end, url = absences.end_of(old.url)
        if end is End.GONE:
            gone.append(old)
        elif end is End.ELSEWHERE:
            is_swap = added.pop(url, None) and absences.is_alias(old.url) and not is_fed
            if versions.differ(new := absences.page(url), old) or not is_swap:
                yield Change(Kind.MOVED, url, old.url, new.document, old.document)
    for page in added.values() if gone else ():
        versions.file(page)
    for old in gone:
        alike = (page for page in versions.like(old) if page.url in added)
        if same := next(
            (p for p in islice(alike, CANDIDATES) if not versions.differ(p, old)), None
        ):
            del added[same.url]
            yield Change(Kind.MOVED, same.url, old.url, same.document, old.document)
        else:
            yield Change(Kind.REMOVED, old.url, old_document=old.document)


class _Comparer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._filed: dict[object, list[Had]] = defaultdict(list)

    def differ(self, new: Had, old: Had) -> bool:
        ours, theirs = (Version.load(self._connection, one.document) for one in (new, old))
        return ours.has_other_fields(theirs) or bool(ours.differences(theirs))

    def file(self, page: Had) -> None:
        for key in self._keys(page):
            self._filed[key].append(page)

    def like(self, page: Had) -> Iterator[Had]:
        """The filed pages with its content, its sketch or its title."""
        for key in self._keys(page) if self._filed else ():
            yield from self._filed.get(key, [])[: 4 * CANDIDATES]

    def _keys(self, page: Had) -> tuple[object, ...]:
        row = documents.c
        query = select(row.content, row.sketch, row.title).where(row.id == page.document)
        return tuple(self._connection.execute(query).one())
