"""Tables with a column of URLs and a column of digests."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice

from dust.logs.capture import Capture

TITLE_LINES = 50
"""The lines in which the header is looked for."""

_HEADINGS = {
    "url": ("url", "uri", "address", "original"),
    "digest": ("digest", "hash", "checksum"),
    "status": ("status", "statuscode"),
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


def read_table(lines: Iterator[str]) -> Iterator[Capture]:
    above, delimiter, header = _header(lines)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = dict(zip(header, map(str.strip, row), strict=False))
            url, digest = cells.get("url", ""), cells.get("digest", "")
            if any(map(str.strip, row[len(header) :])):
                raise csv.Error(f"more cells than headings; quote a cell with {delimiter!r} in it")
            if _UNDECODED.search(url):
                raise csv.Error("not UTF-8; save the table as UTF-8")
            if _ROUNDED.fullmatch(digest):
                raise csv.Error(f"the digest {digest} was rounded; save that column as text")
            yield Capture(url, cells.get("status", "200").removesuffix(".0"), digest)
    except csv.Error as error:
        raise ValueError(f"line {above + rows.line_num}: {error}") from None


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Return the header's line number, its delimiter, and what each column holds."""
    for number, line in enumerate(islice(lines, TITLE_LINES), start=1):
        for delimiter in "\t,;| ":
            written = line.split() if delimiter == " " else line.split(delimiter)
            cells = [re.sub(r'[\s"#_-]', "", cell).lower() for cell in written]
            header = [""] * len(cells)
            for meaning, headings in _HEADINGS.items():
                if heading := next((heading for heading in headings if heading in cells), None):
                    header[cells.index(heading)] = meaning
            if {"url", "digest"} <= set(header) and (delimiter != " " or all(header)):
                return number, delimiter, header
    raise ValueError(
        "not a WARC, CDX, CDXJ, Wayback JSON or Heritrix log, "
        "nor a UTF-8 table with the headings url and digest"
    )
