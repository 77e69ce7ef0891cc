"""Documents from folders, WARC files and JSON Lines, one at a time."""

from __future__ import annotations

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from io import BufferedReader, BytesIO, TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from fingerprints.document import HTML, TEXT, Document
from fingerprints.reading.pdf import PDF
from fingerprints.reading.word import WORD

MAX_BYTES = 100_000_000
"""The largest file, record or line that is read, after decompression."""

_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".txt", ".text", ".md", ".rst"), TEXT),
    ".pdf": PDF,
    ".docx": WORD,
}
_MEDIA_TYPES = {HTML: HTML, "application/xhtml+xml": HTML, TEXT: TEXT, PDF: PDF, WORD: WORD}


class InputError(Exception):
    """The input cannot be read; the message names the place and the cause."""


def read(path: str | PathLike[str]) -> Iterator[Document]:
    """Yield the documents in a folder, a WARC or ARC file, a JSON Lines file, or one file."""
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        path.stat()
        if path.is_dir():
            files = (file for file in sorted(path.rglob("*")) if file.is_file())
            yield from (_file(file) for file in files if file.suffix.lower() in _SUFFIXES)
        elif suffix in (".warc", ".arc"):
            yield from _archive(path)
        elif suffix in (".jsonl", ".jl", ".ndjson", ".json"):
            yield from _json_lines(path)
        elif path.suffix.lower() in _SUFFIXES:
            yield _file(path)
        else:
            raise InputError(f"{path}: expected a folder, .warc, .jsonl, {', '.join(_SUFFIXES)}")
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _document(body: bytes, content_type: str, url: str, site: str | None) -> Document:
    media_type = _MEDIA_TYPES[_media_type(content_type)]
    if len(body) > MAX_BYTES:
        return Document.without_text(f"larger than {MAX_BYTES:,} bytes", url=url, site=site)
    if media_type in (PDF, WORD):
        return Document.from_file(body, media_type=media_type, url=url, site=site)
    _, text = html_to_unicode(content_type, body)
    make = Document.from_html if media_type == HTML else Document.from_text
    return make(text, url=url, site=site)


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _file(path: Path) -> Document:
    """Read one file. All files count as one site, so they are judged strictly."""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_BYTES + 1)
    except OSError as error:
        return Document.without_text(str(error.strerror), url=str(path), site="")
    return _document(body, _SUFFIXES[path.suffix.lower()], str(path), site="")


def _archive(path: Path) -> Iterator[Document]:
    """Yield an archive's resources and responses with status 200, but not its revisit records."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    with _opened(path) as file:
        try:
            for record in ArchiveIterator(file, arc2warc=True):
                http = record.http_headers
                content_type = http.get_header("Content-Type") if http else record.content_type
                if record.rec_type not in ("response", "resource"):
                    continue
                if _media_type(content_type or "") not in _MEDIA_TYPES:
                    continue
                if not http or http.get_statuscode() == "200":
                    url = record.rec_headers.get_header("WARC-Target-URI", "")
                    body = _body(record)
                    if body is None:
                        yield Document.without_text("its compression is broken", url=url)
                        continue
                    if len(body) <= MAX_BYTES and _is_cut_off(record):
                        raise InputError(f"{path}: ends within the record of {url}")
                    yield _document(body, content_type, url, site=None)
        except ArchiveLoadFailed as error:
            raise InputError(f"{path}: not a WARC file, or a damaged one") from error


def _body(record: Any) -> bytes | None:
    """Return a record's decoded body, or None if its compression is broken."""
    from urllib3 import HTTPResponse
    from urllib3.exceptions import DecodeError

    http = record.http_headers
    if http and (framing := http.get_header("Transfer-Encoding")):
        http.replace_header("Transfer-Encoding", framing.strip().lower())
    coding = (http and http.get_header("Content-Encoding", "").lower()) or ""
    if not re.search("br|zstd|,", coding):
        return record.content_stream().read(MAX_BYTES + 1)  # type: ignore[no-any-return]
    http.remove_header("Content-Encoding")  # warcio cannot decode these, so urllib3 does.
    packed = record.content_stream().read(MAX_BYTES + 1)
    response = HTTPResponse(BytesIO(packed), {"Content-Encoding": coding}, preload_content=False)
    try:
        return response.read(MAX_BYTES + 1)
    except DecodeError:
        return packed if packed.lstrip().startswith((b"<", b"%PDF")) else None


def _is_cut_off(record: Any) -> bool:
    record.raw_stream.read(MAX_BYTES)
    return bool(getattr(record.raw_stream, "limit", 0))


def _json_lines(path: Path) -> Iterator[Document]:
    """Yield a document for each object with `text` or `html`.

    It may have `url` or `id`, `title` and `site`. Without a site or a host, it is its own site.
    """
    with _opened(path) as file:
        encoding = json.detect_encoding(file.peek(4)[:4])
        lines = TextIOWrapper(file, encoding)
        for number, line in enumerate(iter(partial(lines.readline, MAX_BYTES), ""), start=1):
            if line.strip():
                yield _record(line, f"{path}:{number}")


def _record(line: str, where: str) -> Document:
    try:
        fields = {name.strip().lower(): value for name, value in json.loads(line).items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{where}: expected one whole JSON object on each line") from error
    url, title = str(fields.get("url") or fields.get("id", where)), str(fields.get("title") or "")
    site = str(fields.get("site") or "") or (None if "://" in url else where)
    if isinstance(html := fields.get("html"), str):
        return Document.from_html(html, url=url, site=site)
    if isinstance(text := fields.get("text", False), str | None):
        return Document.from_text(text or "", url=url, site=site, title=title)
    raise InputError(f"{where}: expected a string named 'text' or 'html', found {list(fields)}")


def _opened(path: Path) -> BufferedReader | gzip.GzipFile:
    """Open a file, and unpack it if its content is gzip, whatever its name."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if is_packed else path.open("rb")
