"""The frontier's entries as rows."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

from more_itertools import chunked
from sqlalchemy import (
    ColumnElement,
    Connection,
    Insert,
    Row,
    Select,
    and_,
    func,
    literal_column,
    or_,
    select,
    update,
)

from crawler.engine.causes import NOT_IN_FEED, Cause
from crawler.engine.url import FROM_ANSWER, OUTPUT, PENDING, Decision, Entry, Kind, State
from crawler.engine.walls.likeness import DOWN
from crawler.store.crawls import FINISHED, REOPENED
from crawler.store.database import key_of
from crawler.store.schema import crawls, urls
from dust.url import site_of
from fingerprints.storing.schema import documents
from fingerprints.storing.statements import insert, insert_rows

_FIELDS = [column.name for column in urls.c if column.name not in ("crawl", "key", "at")]
_values = attrgetter(*_FIELDS)
_in_order = itemgetter(*urls.c.keys())
_COLUMNS = [urls.c[name] for name in _FIELDS]
MAY_PASS = (urls.c.state == State.FAILED) & or_(
    urls.c.status.is_(None), urls.c.status >= 500, urls.c.status.in_((202, 408, 429))
)
"""The condition that a URL has failed in a way that may pass."""
BATCH = 5000
"""Rows in one statement."""


def save(connection: Connection, crawl: int, entries: Iterable[Entry]) -> None:
    """Write entries. One that is NEW never replaces a row: its site may be another worker's."""
    now = time.time()
    # In one order for all workers, so that they cannot deadlock.
    ordered = sorted(entries, key=attrgetter("url"))
    for batch in chunked(ordered, BATCH):
        insert_rows(
            connection, _upsert(connection.dialect.name), [_row(e, crawl, now) for e in batch]
        )


def _row(entry: Entry, crawl: int, now: float) -> tuple[Any, ...]:
    state = State.WAITING if entry.state is State.FETCHING else entry.state
    row = dict(zip(_FIELDS, _values(entry), strict=True), crawl=crawl, at=now)
    row["key"], row["state"], row["kind"] = key_of(entry.url), str(state), str(entry.kind)
    row["cause"] = entry.cause and entry.cause.name
    row["priority"] = float(entry.priority)  # SQLite would take a NumPy number for bytes.
    row["roles"] = None if entry.roles is None else json.dumps(entry.roles)
    return _in_order(row)  # type: ignore[no-any-return]


def of_site(connection: Connection, crawl: int, site: str) -> list[Entry]:
    return matching(connection, urls.c.crawl == crawl, urls.c.site == site)


def starts(connection: Connection, crawl: int, site: str) -> list[Entry]:
    """Return a site's seeds, sitemaps and assets."""
    is_start = urls.c.kind.in_((Kind.SEED, Kind.SITEMAP, Kind.ASSET))
    return matching(connection, urls.c.crawl == crawl, urls.c.site == site, is_start)


def in_state(
    connection: Connection, crawl: int, state: State, sites: Collection[str] | None = None
) -> list[Entry]:
    where = [] if sites is None else [urls.c.site.in_(list(sites))]
    return matching(connection, urls.c.crawl == crawl, urls.c.state == state, *where)


def find(connection: Connection, crawl: int, url: str) -> Entry | None:
    return next(iter(matching(connection, urls.c.crawl == crawl, is_url(url))), None)


def standing_for(connection: Connection, crawl: int, original: Entry, most: int) -> list[Entry]:
    """Return URLs of a kept page's site that were dropped or skipped for it."""
    query = select(*_COLUMNS).where(urls.c.crawl == crawl, urls.c.site == original.site)
    query = query.where(urls.c.original == original.url).limit(most)
    return [entry_of(row) for row in connection.execute(query)]


def history(connection: Connection, url: str) -> list[tuple[int, float, Entry]]:
    """Return a URL's entry in each crawl that met it, with the time, the latest first."""
    query = select(urls.c.crawl, urls.c.at, *_COLUMNS).order_by(urls.c.crawl.desc())
    query = query.where(urls.c.crawl.in_(select(crawls.c.id)), is_url(url))
    return [(row.crawl, row.at, entry_of(row)) for row in connection.execute(query)]


def latest_pages(connection: Connection, crawl: int, most: int) -> list[Entry]:
    """Return a crawl's last pages, in the order of their arrival."""
    query = select(*_COLUMNS).where(urls.c.crawl == crawl, urls.c.document.is_not(None))
    rows = connection.execute(query.order_by(urls.c.document.desc()).limit(most)).all()
    return [entry_of(row) for row in reversed(rows)]


def clusters(connection: Connection, crawl: int) -> Iterator[tuple[str, int]]:
    """Yield each URL whose content is known, with its cluster."""
    query = select(urls.c.url, urls.c.cluster).where(urls.c.crawl == crawl)
    for row in connection.execute(query.where(urls.c.cluster.is_not(None))):
        yield row.url, row.cluster


def requeue(connection: Connection, crawl: int, *where: ColumnElement[bool]) -> int:
    """Have URLs fetched after all, by the running crawl or when it is resumed."""
    # Until a crawl takes it up, a URL keeps its original and its rules, so that this can be undone.
    values = columns_of(Decision(State.NEW)) | dict.fromkeys((*FROM_ANSWER, "relevance"))
    statement = update(urls).where(urls.c.crawl == crawl, *where).values(values)
    if count := connection.execute(statement).rowcount:
        finished = and_(crawls.c.id == crawl, crawls.c.outcome == FINISHED)
        connection.execute(update(crawls).where(finished).values(outcome=REOPENED))
    return count


def rewrite(connection: Connection, crawl: int, url: str, values: Mapping[str, Any]) -> None:
    """Set columns of a URL's row. Its redirects and skipped aliases follow it into its cluster."""
    ours = update(urls).where(urls.c.crawl == crawl)
    connection.execute(ours.where(is_url(url)).values(values))
    if values.get("cluster"):
        sources = ours.where(urls.c.state == State.REDIRECTED, urls.c.original == url)
        connection.execute(sources.values(cluster=values["cluster"]))
    if values.get("cluster") and values["original"]:
        aliases = ours.where(urls.c.state == State.SKIPPED, urls.c.original == url)
        connection.execute(aliases.values(original=values["original"]))
    close_again(connection, crawl)


def has_copies(connection: Connection, crawl: int, original: Entry) -> bool:
    """Whether a crawl has dropped or flagged a page as a duplicate of this one."""
    is_copy = urls.c.state.in_((State.DROPPED, State.FLAGGED))
    query = select(urls.c.key).where(urls.c.crawl == crawl, is_copy)
    return connection.scalar(query.where(urls.c.cluster == original.document).limit(1)) is not None


def close_again(connection: Connection, crawl: int) -> None:
    """Mark a reopened crawl as finished again, if nothing waits."""
    waiting = select(urls.c.key).where(urls.c.crawl == crawl, urls.c.state.in_(PENDING)).exists()
    reopened = update(crawls).where(crawls.c.id == crawl, crawls.c.outcome == REOPENED, ~waiting)
    connection.execute(reopened.values(outcome=FINISHED))


def with_titles(crawl: int) -> Select[Any]:
    query = select(urls, documents.c.title, documents.c.basis).where(urls.c.crawl == crawl)
    return query.outerjoin_from(urls, documents, documents.c.id == urls.c.document)


def retry_failures(connection: Connection, crawl: int) -> None:
    """Ask again where the failure or the wall may have passed."""
    missing = MAY_PASS | (urls.c.state == State.WALLED)
    requeue(connection, crawl, urls.c.kind != Kind.REQUEST, missing)


def lacks_much(connection: Connection, crawl: int) -> bool:
    """Whether outages have cost a seed, all pages, or five pages and a tenth.

    A link to a dead host is no loss.
    """
    ours, has_page = urls.c.crawl == crawl, urls.c.document.is_not(None)
    count = select(func.count()).where(ours)
    if connection.scalar(count.where(urls.c.kind == Kind.SEED, MAY_PASS)):
        return True
    down = count.where(urls.c.state == State.FAILED, urls.c.likeness == DOWN)
    if not connection.scalar(down):
        return False
    alive = select(urls.c.site).where(ours, or_(has_page, urls.c.kind == Kind.SEED))
    lost = connection.scalar(down.where(urls.c.site.in_(alive.correlate(None)))) or 0
    pages = connection.scalar(count.where(has_page)) or 0
    return lost > 0 and (not pages or (lost >= 5 and 9 * lost >= pages))


def columns_of(decision: Decision) -> dict[str, Any]:
    """Return what a decision changes in the row of a URL that no worker has in memory."""
    cause = decision.cause and decision.cause.name
    return {"state": decision.state, "cause": cause, "reason": decision.reason}


def has_cause(*causes: Cause) -> ColumnElement[bool]:
    return urls.c.cause.in_([cause.name for cause in causes])


def is_url(url: str) -> ColumnElement[bool]:
    return and_(urls.c.site == site_of(url), urls.c.key == key_of(url))


def entry_of(row: Row[Any]) -> Entry:
    entry = Entry(**{name: row._mapping[name] for name in _FIELDS})
    entry.kind, entry.state = Kind(entry.kind), State(entry.state)
    entry.cause = row.cause and Cause[row.cause]
    if entry.state in OUTPUT and entry.cause not in NOT_IN_FEED:
        entry.output = entry.document
    return entry


def matching(connection: Connection, *where: ColumnElement[bool]) -> list[Entry]:
    return [entry_of(row) for row in connection.execute(select(*_COLUMNS).where(*where))]


@cache
def _upsert(dialect: str) -> Insert:
    statement = insert(dialect, urls)
    return statement.on_conflict_do_update(
        index_elements=list(urls.primary_key),
        set_={c.name: statement.excluded[c.name] for c in urls.c if not c.primary_key},
        where=statement.excluded.state != literal_column(f"'{State.NEW}'"),
    )
