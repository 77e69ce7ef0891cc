"""Keeps an archive to the compressions that every replay can undo."""

from __future__ import annotations

from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

from crawler.archive.records import Message

REPLAYABLE = ("gzip", "deflate", "identity")
"""pywb shows Brotli and zstd as garbage."""

_DESCRIBE_THE_BYTES = ("content-encoding", "content-length")
_AS_SENT = "X-Archive-Orig-"


def accepted(header: str) -> str:
    """Return an Accept-Encoding header without the codings that cannot be replayed.

    >>> accepted("br, GZIP;q=0.5, deflate, *"), accepted("zstd")
    ('GZIP;q=0.5, deflate', 'identity')
    """
    offers = [offer.strip() for offer in header.split(",")]
    kept = [offer for offer in offers if offer.partition(";")[0].strip().lower() in REPLAYABLE]
    return ", ".join(kept) or "identity"


def replayable(response: Message, most_bytes: int) -> Message:
    """Return a response decompressed, if it came in a coding that cannot be replayed.

    It stays as it is if it is broken, or unpacks to more than `most_bytes`, where 0 is no limit.
    """
    headers = response.headers
    coding = ",".join(v for name, v in headers if name.lower() == "content-encoding").lower()
    steps = {step.strip() for step in coding.split(",")}
    if coding in REPLAYABLE or not (response.body and steps <= {*HTTPResponse.CONTENT_DECODERS}):
        return response
    try:
        packed = BytesIO(response.body)
        reader = HTTPResponse(packed, {"Content-Encoding": coding}, preload_content=False)
        body = reader.read(most_bytes + 1 if most_bytes else None)
    except DecodeError:
        return response
    if not body or 0 < most_bytes < len(body):
        return response
    renamed = [(_AS_SENT + n if n.lower() in _DESCRIBE_THE_BYTES else n, v) for n, v in headers]
    return Message(response.first_line, [*renamed, ("Content-Length", str(len(body)))], body)
