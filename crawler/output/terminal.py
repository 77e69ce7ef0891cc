"""Output for people: crawled text can neither steer a terminal nor run in a spreadsheet."""

from __future__ import annotations

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO, TypeVar

FORMATS = ("table", "csv", "jsonl")
MAX_WIDTH = 60
"""A table pads a column to so many characters at most. A longer cell shifts only its own row."""

_T = TypeVar("_T")
_LEFT_BY_JSON = "\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_UNENCODABLE = "\ud800-\udfff"
_CONTROLS = re.compile(f"[\x00-\x1f{_LEFT_BY_JSON}]")
_CONTROLS_IN_LINES = re.compile(f"[\x00-\x08\x0b-\x1f{_LEFT_BY_JSON}{_UNENCODABLE}](?<!\r(?=\n))")
_CONTROLS_IN_JSON = re.compile(f"[{_LEFT_BY_JSON}{_UNENCODABLE}]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def printable(value: object) -> str:
    r"""Return one line of text, with control characters spelled out.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _CONTROLS.sub(_spelled_out, "" if value is None else str(value))


def printable_lines(text: str) -> str:
    r"""Return text with control characters spelled out, except for tabs and line breaks.

    >>> printable_lines("a\tb\r\nc\rd\n")
    'a\tb\r\nc\\rd\n'
    """
    return _CONTROLS_IN_LINES.sub(_spelled_out, text)


def printable_json(text: str) -> str:
    r"""Return JSON of the same value, with an escape for each control character in its strings.

    >>> print(printable_json('"caf\xe9\x9b"'))
    "café\u009b"
    """
    if text.isascii() and "\x7f" not in text:  # Far quicker than the search.
        return text
    return _CONTROLS_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _spelled_out(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


def as_text(value: object) -> object:
    """Return a template's value as `printable` does, unless it is markup."""
    return value if hasattr(value, "__html__") else printable(value)


def rounded_down(share: float) -> float:
    return math.floor(share * 1000 + 1e-9) / 1000


def at_least(share: float) -> str:
    """Return a percentage, rounded down so that it reaches no threshold that the value misses.

    >>> at_least(0.8999), at_least(0.57), at_most(0.0121)
    ('89.9%', '57.0%', '1.3%')
    """
    return f"{rounded_down(share):.1%}"


def at_most(share: float) -> str:
    return f"{math.ceil(share * 1000 - 1e-9) / 1000:.1%}"


def inert(cell: object) -> object:
    """Return a cell in a form that no spreadsheet takes for a formula.

    >>> inert("=1+1"), inert(-1)
    ("'=1+1", -1)
    """
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_rows(
    columns: Sequence[str], rows: Iterable[Sequence[object]], format: str, to: TextIO | None = None
) -> None:
    """Print rows in one of FORMATS. Only a table holds them all in memory."""
    if format == "jsonl":
        for row in rows:
            print(json.dumps(dict(zip(columns, row, strict=True)), default=str), file=to)
    elif format == "csv":
        writer = csv.writer(to or sys.stdout)
        writer.writerow(columns)
        for row in rows:
            flat = (" ".join(cell) if isinstance(cell, list) else cell for cell in row)
            writer.writerow(inert(printable(c)) if isinstance(c, str) else c for c in flat)
    else:
        table = [[name.upper() for name in columns], *([*map(printable, row)] for row in rows)]
        widths = [min(MAX_WIDTH, max(map(len, column))) for column in zip(*table, strict=True)]
        for cells in table:
            print("  ".join(map(str.ljust, cells, widths)).rstrip(), file=to)


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "page"), counted(1200, "fetch", "fetches")
    ('1 page', '1,200 fetches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def with_progress(items: Iterable[_T], label: str, total: int | None = None) -> Iterator[_T]:
    """Yield the items, and count them in a bar while standard error is a terminal."""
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
