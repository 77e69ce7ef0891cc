"""Crawls: beginning, resuming, ending and pruning them."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from more_itertools import chunked, map_reduce
from sqlalchemy import Connection, Row, delete, func, select, update

from crawler.engine.url import State
from crawler.errors import UserError
from crawler.store.database import key_of
from crawler.store.schema import crawls, metadata, responses, rules, stale_pages, urls
from fingerprints.storing.statements import insert

FINISHED = "finished"
REOPENED = "reopened"
FAILED = "failed"
UNAVAILABLE = "a site stayed unavailable"
SHUTDOWN = "shutdown"
"""Scrapy's name for the end of a crawl by a signal."""
_ENDINGS = {
    FINISHED: "finished",
    REOPENED: "has URLs to fetch again",
    FAILED: "ended in an error",
    UNAVAILABLE: "lacks pages that a site did not give",
    SHUTDOWN: "was interrupted",
    None: "is running, or was killed",
    "closespider_pagecount": "stopped at its limit of fetches (CLOSESPIDER_PAGECOUNT)",
    "closespider_itemcount": "stopped at its limit of items (CLOSESPIDER_ITEMCOUNT)",
    "closespider_timeout": "stopped at its time limit (CLOSESPIDER_TIMEOUT)",
    "closespider_errorcount": "stopped after too many errors (CLOSESPIDER_ERRORCOUNT)",
    "closespider_timeout_no_item": "stopped, as no item came in time (CLOSESPIDER_TIMEOUT_NO_ITEM)",
    "closespider_pagecount_no_item": "stopped, as no item came (CLOSESPIDER_PAGECOUNT_NO_ITEM)",
    "memusage_exceeded": "stopped at its limit of memory (MEMUSAGE_LIMIT_MB)",
}
_LIMITS = ("closespider_pagecount", "closespider_itemcount", "closespider_timeout")


class Crawl(NamedTuple):
    id: int
    name: str | None
    spider: str
    seeds: str
    identity: int
    flagging: bool
    started: float
    ended: float | None
    outcome: str | None
    probes: int
    feeds: dict[str, int] | None
    fields: list[str] | None
    incremental: bool | None
    topic: str | None
    relevance: float | None

    @property
    def ending(self) -> str:
        """Its outcome in words, to follow "Crawl 3"."""
        return _ENDINGS.get(self.outcome, f"stopped ({self.outcome})")

    @property
    def has_finished(self) -> bool:
        return self.outcome == FINISHED

    @property
    def has_met_limit(self) -> bool:
        """Whether it has stopped at a limit that the user had set."""
        return self.outcome in _LIMITS

    @property
    def has_ended(self) -> bool:
        """Whether its feeds were closed and its stale pages recorded."""
        return self.outcome not in (None, FAILED)

    @property
    def has_failed(self) -> bool:
        """Whether it was killed or ended in an error, so that its feed may have been ignored."""
        return not self.has_ended or self.outcome in (UNAVAILABLE, SHUTDOWN)

    @property
    def is_partial(self) -> bool:
        """Whether it was stopped, as by a page limit, before it had tried all its URLs."""
        return self.outcome not in (FINISHED, REOPENED, UNAVAILABLE)


def identity_of(spider: str, seeds: Sequence[str]) -> int:
    """Return a hash of a spider and its seeds, whatever their order."""
    return key_of(f"{spider} {sum(map(key_of, seeds))}")


def begin(
    connection: Connection,
    spider: str,
    seeds: Sequence[str],
    identity: int,
    name: str | None,
    flagging: bool,
) -> Crawl:
    """Return a new crawl, or the one that has this name."""
    more = f" and {len(seeds) - 1:,} more" if len(seeds) > 1 else ""
    row = {"name": name, "spider": spider, "seeds": "".join(seeds[:1]) + more, "flagging": flagging}
    statement = insert(connection.dialect.name, crawls).on_conflict_do_nothing().returning(crawls)
    made = connection.execute(statement, row | {"identity": identity, "started": time.time()})
    crawl = _crawl(made.first()) or find(connection, name)
    if crawl.identity != identity:
        raise UserError(f"the crawl {name} has another spider or other seeds; choose a new name")
    return crawl


def last_unfinished(connection: Connection, identity: int) -> Crawl | None:
    query = select(crawls).where(crawls.c.identity == identity)
    query = query.where(crawls.c.outcome.is_distinct_from(FINISHED))
    return _crawl(connection.execute(query.order_by(crawls.c.id.desc())).first())


def before(connection: Connection, crawl: Crawl, wanted: str | None = None) -> Crawl | None:
    """Return the earlier crawl of the same seeds that a crawl is compared with.

    By default it is the latest that has ended. A partial one is passed over if there is another,
    unless it is incremental: then the user's index has followed it.
    """
    if wanted is not None:
        if (other := find(connection, wanted)).identity != crawl.identity:
            raise UserError(f"crawls {other.id} and {crawl.id} have other seeds or spiders")
        if other.id >= crawl.id:
            raise UserError(f"crawl {other.id} is not earlier than crawl {crawl.id}")
        return other
    ended = [other for other in earlier(connection, crawl) if other.has_ended]
    fit = [other for other in ended if other.incremental or not other.is_partial]
    return next(iter(fit or ended), None)


def earlier(connection: Connection, crawl: Crawl) -> list[Crawl]:
    """Return the earlier crawls of the same seeds, the latest first."""
    query = select(crawls).where(crawls.c.identity == crawl.identity, crawls.c.id < crawl.id)
    return [Crawl(*row) for row in connection.execute(query.order_by(crawls.c.id.desc()))]


def back_to_whole(connection: Connection, crawl: Crawl) -> list[Crawl]:
    """Return the crawls before a partial one, back to the last that is not, the latest first."""
    found = []
    for other in earlier(connection, crawl) if crawl.is_partial else ():
        found.append(other)
        if not other.is_partial:
            break
    return found


def find(connection: Connection, wanted: str | int | None = None) -> Crawl:
    """Return a crawl by its name or number; by default the latest."""
    query = select(crawls).order_by(crawls.c.id.desc())
    if wanted is None:
        crawl = _crawl(connection.execute(query).first())
    else:
        crawl = _crawl(connection.execute(query.where(crawls.c.name == str(wanted))).first())
        if crawl is None and str(wanted).isdecimal() and len(str(wanted)) < 10:
            crawl = _crawl(connection.execute(query.where(crawls.c.id == int(wanted))).first())
    if crawl is None:
        missing = "no crawl yet" if wanted is None else f"no crawl {wanted}; see `dustcrawl crawls`"
        raise UserError(f"the store holds {missing}")
    return crawl


def by_id(connection: Connection, crawl: int) -> Crawl:
    return Crawl(*connection.execute(select(crawls).where(crawls.c.id == crawl)).one())


def every(connection: Connection) -> list[Crawl]:
    return [Crawl(*row) for row in connection.execute(select(crawls).order_by(crawls.c.id))]


def set_output(
    connection: Connection, crawl: int, fields: Iterable[str], incremental: bool
) -> Crawl:
    statement = update(crawls).where(crawls.c.id == crawl).returning(crawls)
    values = {"fields": sorted(fields), "incremental": incremental}
    return Crawl._make(connection.execute(statement.values(values)).one())


def set_outcome(connection: Connection, crawl: int, outcome: str | None) -> None:
    """Record how a crawl has ended. None says that it is running."""
    values = {"outcome": outcome, "ended": outcome and time.time()}
    connection.execute(update(crawls).where(crawls.c.id == crawl).values(values))


def feeds_of(connection: Connection, crawl: int) -> dict[str, int]:
    return connection.scalar(select(crawls.c.feeds).where(crawls.c.id == crawl)) or {}


def set_feeds(connection: Connection, crawl: int, feeds: dict[str, int]) -> None:
    connection.execute(update(crawls).where(crawls.c.id == crawl).values(feeds=feeds))


def count_probe(connection: Connection, crawl: int) -> None:
    connection.execute(
        update(crawls).where(crawls.c.id == crawl).values(probes=crawls.c.probes + 1)
    )


def tally(connection: Connection, crawl: int) -> Counter[State]:
    query = select(urls.c.state, func.count()).where(urls.c.crawl == crawl).group_by(urls.c.state)
    return Counter({State(state): count for state, count in connection.execute(query)})


def all_but_last(connection: Connection, keep: int) -> list[Crawl]:
    """Return the crawls before the last `keep` of their seeds.

    Killed crawls do not displace the last one that has ended, since the next crawl needs it.
    """
    found: list[Crawl] = []
    for latest in map_reduce(reversed(every(connection)), lambda crawl: crawl.identity).values():
        needed = next((n for n, crawl in enumerate(latest, 1) if crawl.has_ended), 0)
        found += latest[keep and max(keep, needed) :]
    return sorted(found)


def prune(connection: Connection, crawl: int) -> None:
    """Delete a crawl with its URLs and pages. Rules, marks and others' stale pages stay."""
    from fingerprints.storing.store import delete_corpus, move_documents

    stale, owned = stale_pages.c, select(responses.c.document).where(responses.c.crawl == crawl)
    for heir in connection.scalars(
        select(stale.crawl).distinct().where(stale.crawl != crawl)
    ).all():
        needed = select(stale.document).where(stale.crawl == heir, stale.document.in_(owned))
        for ids in chunked(connection.scalars(needed).all(), 500):
            move_documents(connection, ids, heir)
            connection.execute(
                update(responses).where(responses.c.document.in_(ids)).values(crawl=heir)
            )
    for table in reversed(metadata.sorted_tables):
        if "crawl" in table.c and table is not rules:
            connection.execute(delete(table).where(table.c.crawl == crawl))
    delete_corpus(connection, crawl)
    connection.execute(delete(crawls).where(crawls.c.id == crawl))


def _crawl(row: Row[Any] | None) -> Crawl | None:
    return Crawl._make(row) if row else None
