"""Web archives and their indexes: WARC, ARC, CDX, CDXJ, Wayback JSON and Heritrix crawl logs."""

from __future__ import annotations

import hashlib
import json
import re
from base64 import b32encode
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import ijson  # type: ignore[import-untyped]
from warcio.archiveiterator import ArchiveIterator  # type: ignore[import-untyped]
from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped]

from dust.logs.capture import REVISIT, Capture

_CDX_FIELDS = {"a": "url", "m": "mime", "s": "status", "k": "digest", "c": "digest"}
_JSON_RECORD = re.compile(r"(?:\S+ \S+ )?(\{.*)")


def read_warc(stream: IO[bytes]) -> Iterator[Capture]:
    try:
        for record in ArchiveIterator(stream, arc2warc=True):
            header = record.rec_headers.get_header
            url, digest = header("WARC-Target-URI", ""), header("WARC-Payload-Digest")
            status = record.http_headers and record.http_headers.get_statuscode()
            if record.rec_type == "revisit":
                yield Capture(url, status or REVISIT, digest or "")
            elif record.rec_type == "response" and status and not header("WARC-Truncated"):
                yield Capture(url, status, digest or _sha1(record.raw_stream))
    except (ArchiveLoadFailed, AttributeError) as error:
        raise ValueError("a damaged record; `warcio check` shows where") from error


def read_wayback_json(stream: IO[bytes]) -> Iterator[Capture]:
    """An array of objects, or of rows under a row of names."""
    names: list[str] = []
    try:
        for row in ijson.items(stream, "item"):
            if isinstance(row, list) and not names:
                names = [str(name) for name in row]
            elif not isinstance(row, list):
                yield _capture(row)
            elif len(row) == len(names):
                yield _capture(dict(zip(names, row, strict=True)))
    except ijson.JSONError as error:
        raise ValueError("not valid JSON, or cut short") from error


def read_cdx(lines: Iterable[str]) -> Iterator[Capture]:
    """Without a legend, the fields are in the Wayback Machine's order."""
    legend = list("Nbamsk")
    for fields in filter(None, map(str.split, lines)):
        if fields[0] == "CDX":
            legend = fields[1:]
        elif len(fields) >= len(legend):
            pairs = zip(legend, fields, strict=False)
            yield _capture({_CDX_FIELDS.get(letter, ""): field for letter, field in pairs})


def read_cdxj(lines: Iterable[str]) -> Iterator[Capture]:
    """A JSON object on each line, alone or after a key and a time."""
    for number, line in enumerate(lines, start=1):
        if not line.startswith(("!", "@")) and (record := _JSON_RECORD.match(line.strip())):
            try:
                yield _capture(json.loads(record[1]))
            except (ValueError, RecursionError) as error:
                raise ValueError(f"line {number}: {error}") from None


def read_heritrix(lines: Iterable[str]) -> Iterator[Capture]:
    for fields in map(str.split, lines):
        if len(fields) >= 10 and not any("Trunc" in note for note in fields[11:12]):
            yield Capture(url=fields[3], status=fields[1], digest=fields[9])


def _capture(record: object) -> Capture:
    if not isinstance(record, Mapping) or ("digest" not in record and "status" not in record):
        raise ValueError("each record needs the fields url and digest")

    def field(*names: str, default: str = "") -> str:
        return next((str(record[name]) for name in names if name in record), default)

    status = field("status", "statuscode", default="200")
    if field("mime", "mimetype") == "warc/revisit" and field("status", "statuscode") in ("", "-"):
        status = REVISIT
    return Capture(field("url", "original"), status, field("digest"))


def _sha1(payload: Any) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    while block := payload.read(2**16):
        digest.update(block)
    return b32encode(digest.digest()).decode()
