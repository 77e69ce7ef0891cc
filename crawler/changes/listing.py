"""What differs between two crawls of the same seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.changes import stale, unconfirmed
from crawler.changes.stale import Absences, End, Had
from crawler.engine.pages.versions import Version
from crawler.engine.url import PENDING, UNFETCHED, State
from crawler.store import crawls, responses, urls
from crawler.store.crawls import Crawl
from fingerprints.storing.schema import documents
from fingerprints.storing.store import load_document

CANDIDATES = 5
"""Added pages that a removed one is compared with, to see if it has moved."""
OTHER_RELEASE = "read by another release of dustcrawl, which may find other text in the same page"
OTHER_SETTINGS = "read with other settings, which may give other text for the same page"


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
    reason: str | None = None
    """Why a page may be listed as changed although the site has not changed it."""


def between(connection: Connection, before: Crawl | None, after: Crawl) -> list[Change]:
    """Return the changes in the order of their URLs. Without `before`, every page is added.

    If `before` is the default, what failed crawls have reported is listed again.
    """
    versions, is_default = _Comparer(connection), before == crawls.before(connection, after)
    again = unconfirmed.load(connection, after) if is_default else {}
    added, absent, found = dict[str, Had](), list[Had](), list[Change]()
    for old, new in stale.paired(connection, before, after):
        if old and new:
            reported = again.pop(new.url, None)
            if reported and reported.is_added:
                found.append(Change(Kind.ADDED, new.url, document=new.document))
            elif reported or (old.version != new.version and versions.differ(new, old)):
                ids, reason = (new.document, old.document), versions.reason(new, old)
                found.append(Change(Kind.CHANGED, new.url, None, *ids, reason))
        elif old:
            again.pop(old.url, None)
            absent.append(old)
        elif new:
            again.pop(new.url, None)
            added[new.url] = new
    found += (Change(Kind.REMOVED, url, old_document=one.document) for url, one in again.items())
    if before and absent:
        found += _moved_or_removed(connection, before, after, absent, added, versions)
    reached = _only_reached(connection, before, after, added) if before else ()
    found += (
        Change(Kind.ADDED, url, document=added[url].document) for url in added.keys() - reached
    )
    return sorted(found, key=lambda change: (change.url, change.old_url or ""))


def _only_reached(
    connection: Connection, before: Crawl, after: Crawl, added: Iterable[str]
) -> Iterator[str]:
    """Yield the pages that only seem to be added, because a crawl was stopped early."""
    is_first_look = before.is_partial and all(
        crawl.is_partial for crawl in crawls.earlier(connection, before)
    )
    has_no_last_word = after.is_partial and not after.incremental
    for url in added if is_first_look or has_no_last_word else ():
        last = urls.find(connection, before.id, url)
        if has_no_last_word and last and last.state in (State.DROPPED, *UNFETCHED):
            yield url  # It may stand in for a copy that the crawl has not reached.
        elif is_first_look and not _was_missing(connection, before, after, url):
            yield url


def _was_missing(connection: Connection, before: Crawl, after: Crawl, url: str | None) -> bool:
    """Whether a crawl has fetched a URL, or else the first page that it knew on the way there."""
    seen = set()
    while url and url not in seen:
        if last := urls.find(connection, before.id, url):
            return last.status is not None and last.state not in PENDING
        seen.add(url)
        url = entry.parent if (entry := urls.find(connection, after.id, url)) else None
    return False


def _moved_or_removed(
    connection: Connection,
    before: Crawl,
    after: Crawl,
    absent: list[Had],
    added: dict[str, Had],
    versions: _Comparer,
) -> Iterator[Change]:
    """Yield what became of absent pages, and take the pages that they moved to out of `added`.

    Which alias of a page is kept is no change, unless a feed of changes has had the other.
    """
    absences, gone = Absences(connection, before, after), []
    for old in absent:
        end, url = absences.end_of(old.url)
        if end is End.GONE:
            gone.append(old)
        elif end is End.ELSEWHERE:
            is_swap, new = added.pop(url, None), absences.page(url)
            if after.incremental or not absences.is_alias(old.url):
                has_moved = True
            elif before.is_partial or after.is_partial:  # Those keep copies that are in doubt.
                has_moved = bool((own := absences.own_page(old.url)) and versions.differ(own, old))
            else:
                has_moved = not is_swap or versions.differ(new, old)
            if has_moved:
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
        self._version = lru_cache(maxsize=2)(self._load)

    def differ(self, new: Had, old: Had) -> bool:
        return self._version(new.document).differs(self._version(old.document))

    def reason(self, new: Had, old: Had) -> str | None:
        ours, theirs = self._version(new.document), self._version(old.document)
        if ours.reading == theirs.reading:
            return None
        return OTHER_SETTINGS if ours.has_other_settings(theirs) else OTHER_RELEASE

    def file(self, page: Had) -> None:
        for key in self._keys(page):
            self._filed[key].append(page)

    def like(self, page: Had) -> Iterator[Had]:
        """Yield the filed pages that have a page's content, sketch or title."""
        for key in self._keys(page) if self._filed else ():
            yield from self._filed.get(key, [])[: 4 * CANDIDATES]

    def _load(self, id_: int) -> Version:
        return Version(load_document(self._connection, id_), responses.load(self._connection, id_))

    def _keys(self, page: Had) -> tuple[object, ...]:
        row = documents.c
        query = select(row.content, row.sketch, row.title).where(row.id == page.document)
        return tuple(self._connection.execute(query).one())
