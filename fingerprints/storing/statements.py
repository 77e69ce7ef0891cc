"""Statements that work alike on SQLite and PostgreSQL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    ColumnElement,
    Connection,
    Insert,
    Table,
    any_,
    bindparam,
    func,
    select,
)

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite


def insert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Return the dialect's INSERT, which has `on_conflict_do_nothing` and the like."""
    return _module(dialect).insert(table)  # type: ignore[no-any-return]


def insert_rows(connection: Connection, statement: Insert, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows through the driver, since SQLAlchemy takes longer over each than the database.

    The statement is a constant. Each row has a value for each column, as the driver takes it.
    """
    if rows:
        connection.exec_driver_sql(_sql(statement, connection.dialect.name), list(rows))


def among(dialect: str, column: ColumnElement[int], name: str) -> ColumnElement[bool]:
    """Return `column IN` a list of numbers, bound as one parameter so that it is compiled once."""
    if dialect == "postgresql":
        return column == any_(bindparam(name, type_=ARRAY(BigInteger)))
    return column.in_(select(func.json_each(bindparam(name, type_=JSON)).table_valued("value")))


@cache
def _sql(statement: Insert, dialect: str) -> str:
    places = "qmark" if dialect == "sqlite" else "format"
    return str(statement.compile(dialect=_module(dialect).dialect(paramstyle=places)))


def _module(dialect: str) -> ModuleType:
    """Import a dialect on demand: that of PostgreSQL is slow to import, and seldom needed."""
    return import_module(f"sqlalchemy.dialects.{dialect}")
