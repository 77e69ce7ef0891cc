"""Lists, a page at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import TextIOWrapper
from tempfile import TemporaryFile
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from flask import Response, abort, g, request, send_file
from more_itertools import peekable
from sqlalchemy import Connection, Row, Select

from crawler.output.terminal import write_rows
from crawler.tools.review.web.access import TOKEN

SIZE = 25
"""Rows of a page."""
_LAST, _ALL = 10**7, 2**31 - 1
"""The highest page number, and the limit that stands for none. Every database takes both."""

_T = TypeVar("_T")


@dataclass(frozen=True)
class Page(Generic[_T]):
    items: list[_T]
    number: int
    has_next: bool
    key: str
    """The parameter that holds its number."""


class PastTheEnd(Exception):
    """A list has no such page. The argument names the parameter with the page's number."""


def page(
    fetch: Callable[[int, int], Iterable[_T]],
    size: int = SIZE,
    key: str = "page",
    rows: Callable[[], Iterable[Any]] | None = None,
) -> Page[_T]:
    """Return the page that the request asks for, or abort with a download of the whole list.

    `fetch` takes a limit and an offset. `rows` gives the download, if that is not the items.
    """
    if request.args.get("download") == key:
        abort(_download(rows() if rows else fetch(_ALL, 0)))
    number = min(max(1, request.args.get(key, 1, type=int)), _LAST)
    items = list(fetch(size + 1, (number - 1) * size))
    if number > 1 and not items:
        raise PastTheEnd(key)
    return Page(items[:size], number, len(items) > size, key)


def of_list(
    items: Sequence[_T],
    size: int = SIZE,
    key: str = "page",
    row: Callable[[_T], Any] = lambda item: item,
) -> Page[_T]:
    return page(lambda limit, at: items[at : at + limit], size, key, lambda: map(row, items))


def of_query(connection: Connection, query: Select[Any], key: str = "page") -> Page[Row[Any]]:
    return page(lambda limit, at: connection.execute(query.limit(limit).offset(at)), key=key)


def _download(found: Iterable[Any]) -> Response:
    """Return rows as a download. They go through a file, as the store is closed before sending."""
    format = "jsonl" if request.args.get("format") == "jsonl" else "csv"
    rows = peekable(row._asdict() if hasattr(row, "_asdict") else dict(row) for row in found)
    text = TextIOWrapper(TemporaryFile(), "utf-8-sig" if format == "csv" else "utf-8", newline="")  # noqa: SIM115
    write_rows([*rows.peek({})], ([*row.values()] for row in rows), format, text)
    (file := text.detach()).seek(0)
    name = f"crawl-{g.crawl.id}-{request.path.rpartition('/')[2] or 'sites'}.{format}"
    return send_file(file, "text/csv" if format == "csv" else "application/jsonl", True, name)


def here(**changes: object) -> str:
    """Return this view's query string with some parameters changed, or removed by None."""
    changes[TOKEN] = None  # A link that is passed on must not hold the secret.
    kept = [pair for pair in request.args.items(multi=True) if pair[0] not in changes]
    given = [pair for pair in changes.items() if pair[1] is not None]
    return f"?{urlencode([*kept, *given])}"
