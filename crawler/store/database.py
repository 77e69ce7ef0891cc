"""Opening a store, and saying in plain words why it failed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.pool import NullPool
from xxhash import xxh3_64_intdigest

from crawler.errors import StoreError
from crawler.store.migrate import migrate
from fingerprints.storing.sqlite import sqlite_fault

LOCK_WAIT = 30
"""Seconds to wait for another process that is writing to an SQLite store."""

_ADVICE = {
    "database is locked": "another program holds it locked",
    "readonly": "it or its folder is read-only",
    "unable to open": "the file cannot be opened; check that its folder exists and is writable",
    "not a database": "the file is not a database",
    "malformed": "the file is corrupt",
    "disk is full": "the disk is full",
    "disk I/O error": "writing failed; the disk may be full",
}


def connect(address: str, create: bool = False) -> Connection:
    """Open a store and migrate it to this version's schema."""
    url = _parse(address)
    file = sqlite_file(url)
    if not create and is_missing(address):
        advice = "run a crawl first, or name a store with -s DUSTCRAWL_DB=…"
        raise StoreError(f"there is no store at {file}; {advice}")
    arguments: dict[str, Any] = {"connect_timeout": 10, "client_encoding": "utf8"}
    if url.get_backend_name() == "sqlite":
        if fault := sqlite_fault():
            raise StoreError(f"{fault}, or name a PostgreSQL database in DUSTCRAWL_DB")
        arguments = {"timeout": LOCK_WAIT, "check_same_thread": False}
    elif url.get_driver_name() == "psycopg":
        arguments["prepare_threshold"] = None  # A plan that was made for empty tables scans them.
    try:
        engine = create_engine(url, poolclass=NullPool, connect_args=arguments)
    except (ImportError, ArgumentError):
        advice = "run pip install '.[postgresql]' and use postgresql+psycopg://…"
        raise StoreError(f"there is no driver for {url.drivername}; {advice}") from None
    if file:
        event.listen(engine, "connect", _tune_sqlite)
    with explained(url):
        connection = engine.connect()
        try:
            if create and url.get_backend_name() == "postgresql":
                _check_encoding(connection)
            migrate(connection, name_of(url))
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def opened(address: str, create: bool = False) -> Iterator[Connection]:
    """Open a store for one job, and commit if that succeeds."""
    with connect(address, create) as connection, explained(connection.engine.url):
        yield connection
        connection.commit()


@contextmanager
def explained(url: URL) -> Iterator[None]:
    """Turn a database's errors into a StoreError that shows neither SQL nor a password."""
    try:
        yield
    except SQLAlchemyError as error:
        said = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
        cause = next((advice for sign, advice in _ADVICE.items() if sign in said), said)
        raise StoreError(f"the store {name_of(url)} failed: {cause}") from None


def name_of(url: URL) -> str:
    """Return a store's name for messages, without its password."""
    return str(sqlite_file(url) or url.set(query={}).render_as_string(hide_password=True))


def is_missing(address: str) -> bool:
    file = sqlite_file(_parse(address))
    return file is not None and not file.exists()


def sqlite_file(url: URL) -> Path | None:
    on_disk = url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:")
    return Path(url.database or "") if on_disk else None


def key_of(text: str) -> int:
    """Return a hash that fits an SQL integer, which is signed."""
    return xxh3_64_intdigest(text.encode()) - 2**63


def _parse(address: str) -> URL:
    try:
        url = make_url(address if "://" in address else f"sqlite:///{address}")
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("sqlite", "postgresql"):
        examples = "sqlite:///crawl.db or postgresql+psycopg://user@host/database"
        raise StoreError(f"DUSTCRAWL_DB must be like {examples}")
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgresql" else url


def _check_encoding(connection: Connection) -> None:
    if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        advice = "make one with createdb --encoding=UTF8 --template=template0"
        name = name_of(connection.engine.url)
        raise StoreError(f"the database {name} is in {encoding}, and pages need UTF-8; {advice}")


def _tune_sqlite(connection: Any, _: object) -> None:
    # With a write-ahead log, this can lose the last moments to a power cut but never corrupt.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA cache_size = -32000")
    connection.execute("PRAGMA wal_autocheckpoint = 8000")
