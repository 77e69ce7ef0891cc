"""Which worker has which site of a crawl.

On PostgreSQL a worker holds an advisory lock for each of its sites, so they are free again the
moment that it dies. An SQLite crawl has one worker, which holds a lock file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select, text, update

from crawler.engine.storage import Lease
from crawler.engine.url import State
from crawler.errors import UserError
from crawler.store.database import sqlite_file
from crawler.store.schema import sites, urls
from fingerprints.storing.statements import insert

_WORKERS = text(
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND objid = 0"
    " AND classid = CAST(CAST(:crawl AS integer) AS oid)"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_UPDATE = update(sites).where(sites.c.id == bindparam("row"))


@contextmanager
def joined(connection: Connection, crawl: int, alone: bool = False) -> Iterator[None]:
    """Hold a crawl's lock as one of its workers or, if `alone`, so that it can have none."""
    if connection.dialect.name == "postgresql":
        lock_crawl = func.pg_try_advisory_lock if alone else func.pg_try_advisory_lock_shared
        if not connection.scalar(select(lock_crawl(crawl, 0))):
            raise UserError(f"crawl {crawl} is in use by another process")
    if not (file := sqlite_file(connection.engine.url)):
        yield
        return
    path = file.with_name(f"{file.name}-crawl{crawl}.lock")
    try:
        lock = FileLock(path, blocking=False, thread_local=False).acquire()
    except Timeout:
        advice = "" if alone else "; several workers need PostgreSQL"
        raise UserError(f"crawl {crawl} is in use by another process{advice}") from None
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    with lock:
        yield
        path.unlink(missing_ok=True)


def workers(connection: Connection, crawl: int) -> int:
    if connection.dialect.name != "postgresql":
        return 1
    return int(connection.scalar(_WORKERS, {"crawl": crawl}))


def register(connection: Connection, crawl: int, names: Iterable[str]) -> None:
    fresh = {"crawl": crawl, "settled": False, "delay": 0, "ready_at": 0}
    if rows := [{"site": name, **fresh} for name in sorted(names)]:
        connection.execute(insert(connection.dialect.name, sites).on_conflict_do_nothing(), rows)


def claim(
    connection: Connection, crawl: int, is_free: Callable[[str], bool], most: int
) -> list[Lease]:
    """Take sites that have work and no worker."""
    leases: list[Lease] = []
    query = select(sites.c.id, sites.c.site).where(_has_work(crawl)).order_by(sites.c.id)
    for row, name in connection.execute(query).all():
        if len(leases) == most:
            break
        if is_free(name) and _lock(connection, crawl, row, "pg_try_advisory_lock"):
            leases.append(lease(connection, crawl, name))
    return leases


def lease(connection: Connection, crawl: int, name: str) -> Lease:
    query = select(sites.c.id, *(sites.c[field] for field in Lease._fields[1:]))
    return Lease(
        *connection.execute(query.where(sites.c.crawl == crawl, sites.c.site == name)).one()
    )


def save(connection: Connection, leases: Iterable[Lease]) -> None:
    if rows := [lease._asdict() for lease in sorted(leases)]:
        connection.execute(_UPDATE, rows)


def let_go(connection: Connection, crawl: int, lease: Lease) -> None:
    _lock(connection, crawl, lease.row, "pg_advisory_unlock")


def names(connection: Connection, crawl: int, with_work: bool) -> Sequence[str]:
    chosen = _has_work(crawl) if with_work else sites.c.crawl == crawl
    return connection.scalars(select(sites.c.site).where(chosen)).all()


def stops(connection: Connection, crawl: int) -> dict[str, str]:
    """Return the reason for each unfinished site that was given up."""
    query = select(sites.c.site, sites.c.stop).where(sites.c.crawl == crawl, ~sites.c.settled)
    rows = connection.execute(query.where(sites.c.stop.is_not(None)))
    return {row.site: row.stop for row in rows}


def progress(connection: Connection, crawl: int) -> tuple[int, int]:
    """Count a crawl's finished sites, and all its sites."""
    query = select(func.count().filter(sites.c.settled), func.count())
    finished, total = connection.execute(query.where(sites.c.crawl == crawl)).one()
    return finished, total


def _has_work(crawl: int) -> ColumnElement[bool]:
    new = select(urls.c.key).where(urls.c.crawl == crawl, urls.c.state == State.NEW.value)
    news = new.where(urls.c.site == sites.c.site).exists()
    return (sites.c.crawl == crawl) & or_(~sites.c.settled, news)


def _lock(connection: Connection, crawl: int, row: int, function: str) -> bool:
    if connection.dialect.name != "postgresql":
        return True
    return bool(connection.scalar(select(getattr(func, function)(crawl, row))))
