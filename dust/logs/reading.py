"""Read crawl logs of any kind, telling the kind by the content."""

from __future__ import annotations

import gzip
import hashlib
import io
import re
import zlib
from base64 import b16encode, b32encode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from dust.logs import archives
from dust.logs.capture import ALGORITHMS, REVISIT, Capture
from dust.logs.tables import read_table

MAX_LINE = 2**20
"""The characters of the longest line. A file with a longer one is not a log."""

_OF_NOTHING = [hashlib.new(name, usedforsecurity=False).digest() for name in ALGORITHMS]
_NO_CONTENT = {
    *("", "-", "n/a", "na", "#n/a", "nan", "none", "null", "\\n"),
    *(
        encode(digest).decode().lower().rstrip("=")
        for digest in _OF_NOTHING
        for encode in (b16encode, b32encode, b64encode)
    ),
}
"""What logs write for a missing or empty body. Taken for digests, these would merge pages."""
_LINE_FORMATS = (
    (rb"\d{4}-\d\d-\d\dT\S+ +-?\d+ ", archives.read_heritrix),
    (rb"([!@].*\n)*(\S+ \S+ )?\{", archives.read_cdxj),
    (rb"CDX |\S+ \d{14} ", archives.read_cdx),
)


class LogError(ValueError):
    """A log that cannot be read. The message names the file and the cause."""


def read_logs(paths: Iterable[str | Path]) -> Iterator[tuple[str, str]]:
    """Yield the URL and digest of each successful response that had a body."""
    digests: dict[str, str] = {}
    stated: dict[str, str] = {}
    revisits = []
    for capture in (capture for path in paths for capture in _captures(Path(path))):
        digest = capture.digest.removeprefix("sha1:")
        if capture.status == REVISIT or (capture.is_revisit and capture.status == "200"):
            revisits.append((capture.url, digest, capture.status == "200"))
        elif capture.status == "200" and _is_content(digest):
            if capture.stated not in ("", capture.digest):
                stated[capture.stated.removeprefix("sha1:")] = digest
            yield capture.url, digests.setdefault(digest, digest)
    # A revisit without a status may repeat an error page, unless its digest has had success.
    for url, named, is_success in revisits:
        if (digest := stated.get(named, named)) in digests or (is_success and _is_content(digest)):
            yield url, digest


def _is_content(digest: str) -> bool:
    return digest.rpartition(":")[2].lower().rstrip("=") not in _NO_CONTENT


def _captures(path: Path) -> Iterator[Capture]:
    try:
        with path.open("rb") as file:
            gzipped = file.peek(2).startswith(b"\x1f\x8b")
            yield from _read(io.BufferedReader(gzip.GzipFile(fileobj=file)) if gzipped else file)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise LogError(f"{path}: the gzip data is damaged or cut short") from None
    except OSError as error:
        raise LogError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise LogError(f"{path}: {error}") from None


def _read(stream: io.BufferedReader) -> Iterator[Capture]:
    if stream.peek().startswith(BOM_UTF8):
        stream.read(len(BOM_UTF8))
    start = stream.peek().lstrip()
    if start.startswith((b"WARC/", b"filedesc://")):
        return archives.read_warc(stream)
    if re.match(rb"\[\s*[\[\]{]", start):
        return archives.read_wayback_json(stream)
    read = next((read for mark, read in _LINE_FORMATS if re.match(mark, start)), read_table)
    return read(_lines(stream))


def _lines(stream: IO[bytes]) -> Iterator[str]:
    with io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape") as text:
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise ValueError(f"has a line of more than {MAX_LINE:,} characters")
            yield line
