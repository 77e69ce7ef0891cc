"""One worker's WARC files in a folder. The one that is being written ends in `.open`."""

from __future__ import annotations

import secrets
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from crawler.archive import index, records
from crawler.archive.records import Message, Original

_BLOCK = 2**16
_GZIP = zlib.MAX_WBITS | 16


class Archive:
    """For one thread. Every method may raise OSError."""

    def __init__(self, folder: Path, prefix: str, most_bytes: int, about: dict[str, str]) -> None:
        self._folder, self._prefix, self._most, self._about = folder, prefix, most_bytes, about
        self._file: BinaryIO | None = None
        self._size = 0
        folder.mkdir(parents=True, exist_ok=True)
        for left in folder.glob("*.warc.gz.open"):
            with suppress(Timeout, FileNotFoundError), _lock(left).acquire(timeout=0):
                _finish(left, _whole_length(left))
        known = [capture.fields for capture in index.update(folder, prefix)]
        self._urls = {fields["url"] for fields in known}
        self._originals = {
            fields["digest"]: Original(fields["url"], fields["date"])
            for fields in reversed(known)
            if fields["status"] == "200" and fields["mime"] != index.REVISIT
        }

    def add(self, url: str, request: Message, response: Message, fields: dict[str, str]) -> None:
        date, digest = records.now(), records.digest_of(response.body)
        is_whole = response.first_line.split()[1] == "200" and "WARC-Truncated" not in fields
        original = self._originals.get(digest) if is_whole else None
        fields = {"WARC-Payload-Digest": digest, **fields}
        self._write(records.exchange(url, date, request, response, fields, original))
        self._urls.add(url)
        if is_whole and response.body:
            self._originals.setdefault(digest, Original(url, date))

    def close(self, aliases: Iterable[tuple[str, str, str]]) -> None:
        """`aliases` are the skipped URLs, each with its original and the reason."""
        for url, original, reason in aliases:
            if url not in self._urls:
                self._write(records.alias(url, original, reason))
        self._roll()
        index.update(self._folder, self._prefix)

    def _write(self, packed: bytes) -> None:
        if self._size + len(packed) > self._most:
            self._roll()
        if self._file is None:
            stamp = f"{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(3)}"
            name = f"{self._prefix}{stamp}.warc.gz"
            self._lock = _lock(path := self._folder / f"{name}.open")
            self._lock.acquire()
            self._file, packed = path.open("xb"), records.info(name, self._about) + packed
        self._file.write(packed)
        self._file.flush()
        self._size += len(packed)

    def _roll(self) -> None:
        """Finish the open file. The next record begins another."""
        if file := self._file:
            self._file, size, self._size = None, self._size, 0
            with suppress(OSError):  # What could not be written is cut off.
                file.close()
            _finish(Path(file.name), size)
            self._lock.release()


def _lock(path: Path) -> FileLock:
    """A file's writer holds this lock, so an open file whose lock is free was left by a crash."""
    return FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)


def _finish(path: Path, length: int) -> None:
    """Cut an open file to a length, and give it its final name."""
    with path.open("r+b") as file:
        file.truncate(length)
    if length:
        path.rename(path.with_suffix(""))
    else:
        path.unlink()
    with suppress(OSError):
        Path(_lock(path).lock_file).unlink()


def _whole_length(path: Path) -> int:
    """Where its last whole record ends. Each record is a gzip member."""
    whole, member = 0, zlib.decompressobj(_GZIP)
    with path.open("rb") as file, suppress(zlib.error):
        while block := file.read(_BLOCK):
            member.decompress(block)
            while member.eof:
                block, member = member.unused_data, zlib.decompressobj(_GZIP)
                whole = file.tell() - len(block)
                member.decompress(block)
    return whole
