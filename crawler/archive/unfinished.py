"""WARC files that are being written, or whose writer has died. Their names end in `.open`."""

from __future__ import annotations

import zlib
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

OPEN = ".open"

_BLOCK = 2**16
_GZIP = zlib.MAX_WBITS | 16


def lock_of(path: Path) -> FileLock:
    """Return the lock that a file's writer holds. If it is free, the writer has crashed."""
    return FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)


def repair(folder: Path) -> None:
    """Finish the open files whose writers have died."""
    for path in folder.glob(f"*.warc.gz{OPEN}"):
        with suppress(Timeout), lock_of(path).acquire(timeout=0):
            finish(path, whole_length(path))


def finish(path: Path, length: int) -> None:
    """Cut an open file to a length, and give it its final name."""
    with path.open("r+b") as file:
        file.truncate(length)
    if length:
        path.rename(path.with_suffix(""))
    else:
        path.unlink()
    with suppress(OSError):
        Path(lock_of(path).lock_file).unlink()


def whole_length(path: Path, start: int = 0) -> int:
    """Return where a file's last whole record ends. `start` is the offset of any record.

    Each record is a gzip member.
    """
    whole, member = start, zlib.decompressobj(_GZIP)
    with path.open("rb") as file, suppress(zlib.error):
        file.seek(start)
        while block := file.read(_BLOCK):
            member.decompress(block)
            while member.eof:
                block, member = member.unused_data, zlib.decompressobj(_GZIP)
                whole = file.tell() - len(block)
                member.decompress(block)
    return whole
