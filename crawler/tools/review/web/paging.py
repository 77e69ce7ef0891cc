"""Lists, a page at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from flask import request
from sqlalchemy import Connection, Row, Select

SIZE = 25
_LAST = 10**8

_T = TypeVar("_T")


@dataclass(frozen=True)
class Page(Generic[_T]):
    items: list[_T]
    number: int
    has_next: bool
    key: str
    """The parameter that holds its number."""


def page(
    fetch: Callable[[int, int], Iterable[_T]], size: int = SIZE, key: str = "page"
) -> Page[_T]:
    """The page that the request asks for. `fetch` takes a limit and an offset."""
    number = min(max(1, request.args.get(key, 1, type=int)), _LAST)
    items = list(fetch(size + 1, (number - 1) * size))
    return Page(items[:size], number, len(items) > size, key)


def of_list(items: Sequence[_T], size: int = SIZE, key: str = "page") -> Page[_T]:
    return page(lambda limit, offset: items[offset : offset + limit], size, key)


def of_query(connection: Connection, query: Select[Any], key: str = "page") -> Page[Row[Any]]:
    return page(lambda limit, at: connection.execute(query.limit(limit).offset(at)), key=key)


def here(**changes: object) -> str:
    """This view's address, with some parameters changed, or removed by None."""
    kept = [pair for pair in request.args.items(multi=True) if pair[0] not in changes]
    given = [pair for pair in changes.items() if pair[1] is not None]
    return f"?{urlencode([*kept, *given])}"
