"""Web archives and their indexes: WARC, ARC, CDX, CDXJ, Wayback JSON and Heritrix crawl logs."""

from __future__ import annotations

import hashlib
import json
import re
from base64 import b32encode
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import IO, Any, NamedTuple

import ijson  # type: ignore[import-untyped]
from more_itertools import triplewise
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from dust.logs.capture import ALGORITHMS, REVISIT, Capture

_CDX_FIELDS = {"N": "urlkey", "a": "url", "m": "mime", "s": "status", "k": "digest", "c": "digest"}
_JSON_RECORD = re.compile(r"(?:(\S+) \S+ )?(\{.*)")


class _Record(NamedTuple):
    capture: Capture | None = None
    ids: frozenset[str] = frozenset()
    """Its own id, and that of the request or response that it belongs to."""
    is_post: bool = False


_NOTHING = _Record()


def read_warc(stream: IO[bytes]) -> Iterator[Capture]:
    """Yield the responses to GET requests. A request's record is next to that of its response."""
    try:
        records = map(_record, ArchiveIterator(stream, arc2warc=True))
        for before, (capture, ids, _), after in triplewise(chain([_NOTHING], records, [_NOTHING])):
            if capture and not any(other.is_post and other.ids & ids for other in (before, after)):
                yield capture
    except (ArchiveLoadFailed, AttributeError) as error:
        raise ValueError("a damaged record; `warcio check` shows where") from error


def _record(record: Any) -> _Record:
    header, http = record.rec_headers.get_header, record.http_headers
    url, stated = header("WARC-Target-URI", ""), header("WARC-Payload-Digest") or ""
    ids = frozenset(filter(None, map(header, ("WARC-Record-ID", "WARC-Concurrent-To"))))
    capture, status = None, http and http.get_statuscode()
    if record.rec_type == "revisit":
        capture = Capture(url, status or REVISIT, stated, is_revisit=True)
    elif record.rec_type == "response" and status and not header("WARC-Truncated"):
        # Archivers hash a body as it was sent, with its chunks and the time of its gzip.
        if coding := http.get_header("Transfer-Encoding"):
            http.replace_header("Transfer-Encoding", coding.strip().lower())
        is_plain = stated and not (coding or http.get_header("Content-Encoding"))
        capture = Capture(url, status, stated if is_plain else _digest(record, stated), stated)
    return _Record(
        capture, ids, record.rec_type == "request" and bool(http) and http.protocol != "GET"
    )


def read_wayback_json(stream: IO[bytes]) -> Iterator[Capture]:
    """Yield the captures in an array of objects, or of rows under a row of names."""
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
    """Yield a capture for each line. Without a legend, the Wayback Machine's order is assumed."""
    legend = list("Nbamsk")
    for fields in filter(None, map(str.split, lines)):
        if fields[0] == "CDX":
            legend = fields[1:]
        elif len(fields) >= len(legend):
            pairs = zip(legend, fields, strict=False)
            yield _capture({_CDX_FIELDS.get(letter, ""): field for letter, field in pairs})


def read_cdxj(lines: Iterable[str]) -> Iterator[Capture]:
    """Yield a capture for each line with a JSON object, alone or after a key and a time."""
    for number, line in enumerate(lines, start=1):
        if not line.startswith(("!", "@")) and (record := _JSON_RECORD.match(line.strip())):
            try:
                yield _capture(json.loads(record[2]), record[1] or "")
            except (ValueError, RecursionError) as error:
                raise ValueError(f"line {number}: {error}") from None


def read_heritrix(lines: Iterable[str]) -> Iterator[Capture]:
    for fields in map(str.split, lines):
        if len(fields) >= 10 and not any("Trunc" in note for note in fields[11:12]):
            yield Capture(url=fields[3], status=fields[1], digest=fields[9])


def _capture(record: object, key: str = "") -> Capture:
    if not isinstance(record, Mapping) or ("digest" not in record and "status" not in record):
        raise ValueError("each record needs the fields url and digest")

    def field(*names: str, default: str = "") -> str:
        return next((str(record[name]) for name in names if name in record), default)

    status = field("status", "statuscode", default="200")
    if field("mime", "mimetype") == "warc/revisit" and field("status", "statuscode") in ("", "-"):
        status = REVISIT
    is_post = field("method", default="GET").upper() != "GET"
    if (
        is_post
        or "__wb_method=" in key + field("urlkey")
        or field("requestBody")
        or record.get("truncated")
    ):
        status = "no page"
    return Capture(field("url", "original"), status, field("digest"))


def _digest(record: Any, like: str) -> str:
    """Return the digest of the decoded body, in the algorithm and encoding of the digest `like`."""
    label, _, value = like.rpartition(":")
    name = label.lower().replace("-", "")
    digest = hashlib.new(name if name in ALGORITHMS else "sha1", usedforsecurity=False)
    body = record.content_stream()
    while block := body.read(2**16):
        digest.update(block)
    is_hex = len(value) == 2 * digest.digest_size and value == value.lower()
    text = digest.hexdigest() if is_hex else b32encode(digest.digest()).decode()
    return f"{label}:{text}" if name in ALGORITHMS else text
