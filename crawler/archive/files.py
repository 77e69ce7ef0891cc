"""One worker's WARC files in a folder. The one that is being written ends in `.open`."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from crawler.archive import index, records, unfinished
from crawler.archive.records import Message, Original


class Archive:
    """Writes a crawl's WARC files. It is not thread-safe, and every method may raise OSError."""

    def __init__(self, folder: Path, prefix: str, most_bytes: int, about: dict[str, str]) -> None:
        self._folder, self._prefix, self._most, self._about = folder, prefix, most_bytes, about
        self._file: BinaryIO | None = None
        self._size = 0
        folder.mkdir(parents=True, exist_ok=True)
        self._folder_lock = FileLock(folder / ".lock", thread_local=False)
        """Held to index the folder or to rename a file in it, so that no file slips past."""
        known = [capture.fields for capture in self._indexed()]
        self._originals = {
            fields["digest"]: Original(fields["url"], fields["date"])
            for fields in reversed(known)
            if fields["status"] == "200" and fields["mime"] != index.REVISIT
        }

    def add(self, url: str, request: Message, response: Message, fields: dict[str, str]) -> None:
        """Write an exchange, as a revisit record if its body is in the archive already."""
        date, digest = records.now(), records.digest_of(response.body)
        is_whole = response.first_line.split()[1] == "200" and "WARC-Truncated" not in fields
        original = self._originals.get(digest) if is_whole else None
        fields = {"WARC-Payload-Digest": digest, **fields}
        self._write(records.exchange(url, date, request, response, fields, original))
        if is_whole and response.body:
            self._originals.setdefault(digest, Original(url, date))

    def close(self, aliases: Iterable[tuple[str, str, str]]) -> None:
        """Index what all workers have written, and add the aliases that none has archived.

        `aliases` are the skipped URLs, each with its original and the reason.
        """
        with self._folder_lock:
            self._roll()
            archived = {capture.fields["url"] for capture in self._indexed()}
            for url, original, reason in aliases:
                if url not in archived:
                    self._write(records.alias(url, original, reason))
            if self._file:
                self._roll()
                self._indexed()

    def _indexed(self) -> list[index.Capture]:
        """Repair and index the folder, and return this crawl's captures."""
        with self._folder_lock:
            unfinished.repair(self._folder)
            return index.update(self._folder, self._prefix)

    def _write(self, packed: bytes) -> None:
        if self._size + len(packed) > self._most:
            self._roll()
        if self._file is None:
            stamp = f"{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(3)}"
            name = f"{self._prefix}{stamp}.warc.gz"
            self._lock = unfinished.lock_of(path := self._folder / f"{name}{unfinished.OPEN}")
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
            with self._folder_lock:
                unfinished.finish(Path(file.name), size)
            self._lock.release()
