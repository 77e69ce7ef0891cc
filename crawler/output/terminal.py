"""Output for people: crawled text can neither steer a terminal nor run in a spreadsheet."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

FORMATS = ("table", "csv", "jsonl")

_T = TypeVar("_T")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def printable(value: object) -> str:
    r"""One line of text, with control characters spelled out.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], "" if value is None else str(value))


def inert(cell: object) -> object:
    """A cell that no spreadsheet takes for a formula.

    >>> inert("=1+1"), inert(-1)
    ("'=1+1", -1)
    """
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], format: str) -> None:
    """Print rows in one of FORMATS. Only a table holds them all in memory."""
    if format == "jsonl":
        for row in rows:
            print(json.dumps(dict(zip(columns, row, strict=True)), default=str))
    elif format == "csv":
        writer = csv.writer(sys.stdout)
        writer.writerow(columns)
        for row in rows:
            writer.writerow(inert(printable(c)) if isinstance(c, str) else c for c in row)
    else:
        table = [[name.upper() for name in columns], *([*map(printable, row)] for row in rows)]
        widths = [min(60, max(map(len, column))) for column in zip(*table, strict=True)]
        for cells in table:
            print("  ".join(map(str.ljust, cells, widths)).rstrip())


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "page"), counted(1200, "fetch", "fetches")
    ('1 page', '1,200 fetches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def with_progress(items: Iterable[_T], label: str, total: int | None = None) -> Iterator[_T]:
    """The items, counted in a bar while standard error is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    ) as progress:
        yield from progress.track(items, total, description=label)


def note(text: str) -> None:
    """Tell the user something that is no part of the output."""
    print(printable(text), file=sys.stderr)
