"""What is archived of one exchange, as WARC 1.1 records."""

from __future__ import annotations

import hashlib
from base64 import b32encode
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any, NamedTuple

from warcio.recordbuilder import RecordBuilder
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

INFERRED = "Dustcrawl-Inferred"
"""In the WARC and HTTP headers of a record that no server has sent."""

_REVISIT = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_BUILDER = RecordBuilder(warc_version="1.1")

Fields = Sequence[tuple[str, str]]


class Message(NamedTuple):
    first_line: str
    headers: Fields
    body: bytes = b""


class Original(NamedTuple):
    """The first record that has a certain body. Later ones with that body refer to it."""

    url: str
    date: str


class _Verbatim(StatusAndHeaders):  # type: ignore[misc]
    """Writes headers as they were sent. warcio would percent-encode bytes that are not ASCII."""

    def to_ascii_bytes(self, filter_func: object = None) -> bytes:
        return bytes(self.to_bytes(encoding="latin-1"))


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def digest_of(body: bytes) -> str:
    return f"sha256:{b32encode(hashlib.sha256(body).digest()).decode()}"


def info(file: str, fields: dict[str, str]) -> bytes:
    return _packed(_BUILDER.create_warcinfo_record(file, fields))


def exchange(
    url: str,
    date: str,
    request: Message,
    response: Message,
    fields: dict[str, str],
    original: Original | None,
) -> bytes:
    """Return the records of a response and its request. With an `original`, it is a revisit."""
    fields = {"WARC-Date": date, **fields}
    if original:
        fields |= {
            "WARC-Profile": _REVISIT,
            "WARC-Refers-To-Target-URI": original.url,
            "WARC-Refers-To-Date": original.date,
        }
        response = response._replace(body=b"")
    answer = _record(url, "revisit" if original else "response", response, fields)
    pair = {"WARC-Date": date, "WARC-Concurrent-To": answer.rec_headers["WARC-Record-ID"]}
    return _packed(answer, _record(url, "request", request, pair))


def alias(url: str, original: str, reason: str) -> bytes:
    """Return a record that redirects a skipped URL, so that links resolve against its original."""
    note = f"never fetched, but inferred to be an alias ({reason})"
    body = f"This URL was {note}.\nIts page is archived as {original}\n".encode()
    headers = [("Location", original), (INFERRED, note), ("Content-Type", "text/plain")]
    headers.append(("Content-Length", str(len(body))))
    message = Message("HTTP/1.1 302 Inferred, never fetched", headers, body)
    return _packed(_record(url, "response", message, {"WARC-Date": now(), INFERRED: note}))


def _record(url: str, kind: str, message: Message, fields: dict[str, str]) -> Any:
    protocol, _, rest = message.first_line.partition(" ")
    http = _Verbatim(rest, list(message.headers), protocol)
    body = BytesIO(message.body)
    return _BUILDER.create_warc_record(
        url, kind, body, len(message.body), warc_headers_dict=fields, http_headers=http
    )


def _packed(*records: Any) -> bytes:
    writer = WARCWriter(packed := BytesIO(), gzip=True, warc_version="1.1")
    for record in records:
        writer.write_record(record)
    return packed.getvalue()
