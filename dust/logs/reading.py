"""Read crawl logs of any kind, telling the kind by the content."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from dust.logs import archives
from dust.logs.capture import REVISIT, Capture
from dust.logs.tables import read_table

MAX_LINE = 2**20
"""Characters. A file with a longer line is not a log."""

_NO_CONTENT = {
    *("", "-", "n/a", "na", "#n/a", "nan", "none", "null", "\\n"),
    # The SHA-1, SHA-256 and MD5 of an empty body.
    "3i42h3s6nnfq2msvx7xzkyayscx5qbyj",
    "da39a3ee5e6b4b0d3255bfef95601890afd80709",
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "d41d8cd98f00b204e9800998ecf8427e",
}
_LINE_FORMATS = (
    (rb"\d{4}-\d\d-\d\dT\S+ +-?\d+ ", archives.read_heritrix),
    (rb"([!@].*\n)*(\S+ \S+ )?\{", archives.read_cdxj),
    (rb"CDX |\S+ \d{14} ", archives.read_cdx),
)


class LogError(ValueError):
    """A log that cannot be read. The message names the file and the cause."""


def read_logs(paths: Iterable[str | Path]) -> Iterator[tuple[str, str]]:
    """The URL and digest of each successful response that had a body."""
    digests: dict[str, str] = {}
    revisits = []
    for path in paths:
        for url, status, labelled in _captures(Path(path)):
            digest = labelled.removeprefix("sha1:")
            if status == REVISIT:
                revisits.append((url, digest))
            elif status == "200" and digest.lower() not in _NO_CONTENT:
                yield url, digests.setdefault(digest, digest)
    # A revisit without a status may repeat an error page, unless its digest has had success.
    yield from ((url, digest) for url, digest in revisits if digest in digests)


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
