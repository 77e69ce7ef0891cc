"""Where a response is read: at once, or in another process if that keeps downloads going or puts
another core to work. A process is started when it is first needed, so most polite crawls have none.
"""

from __future__ import annotations

import asyncio
import os
import time
from operator import attrgetter

from crawler.engine.events import Answer
from crawler.responses.media_types import SNIFFED
from crawler.responses.process import Read, ReadingProcess

LARGE = 500_000
"""Bytes from which a response is always read elsewhere, since downloads would wait for it."""
WORTH_SENDING = 20_000
"""A smaller response is read in little more time than it takes to send it to another process."""
BUSY_SHARE, BUSY_SECONDS = 0.2, 0.1
"""Other cores join in once reading has taken so many seconds more than this share of the time.
Lower would start processes that have too little to do to earn their start and their memory."""
BACKLOG = 1_500_000
"""Bytes that wait for a process before the next page is read elsewhere. With fewer, it runs dry
while the crawl's own process is busy, and with more, that one does."""
MAX_PAGE_PROCESSES = 3
"""The crawl's own process has a third of the work on a large page, so more would only wait."""
FILE_PROCESSES = 2
"""A PDF may take a minute, so files have processes of their own."""
RESTARTS = 10
"""Processes that are replaced when they die. After that, threads go on in their place."""

_PACKED = (b"PK", b"\x1f\x8b")
_load = attrgetter("backlog")


class ReadingPool:
    def __init__(self) -> None:
        self._spare_cores = min(_cores() - 1, MAX_PAGE_PROCESSES)
        self._for_pages: list[ReadingProcess] = []
        self._for_files: list[ReadingProcess] = []
        self._restarts = RESTARTS
        self._excess = self._read_at = 0.0

    async def read(self, body: bytes, read: Read) -> Answer:
        """Return the result of `read`, which may run in another process and so must pickle."""
        if (process := self._process_for(body)) is not None:
            return await asyncio.wrap_future(process.submit(read, len(body)))
        is_timed = len(body) >= WORTH_SENDING and self._excess <= BUSY_SECONDS
        return self._timed(read) if is_timed else read()

    def close(self) -> None:
        for process in (*self._for_pages, *self._for_files):
            process.close()

    def _process_for(self, body: bytes) -> ReadingProcess | None:
        self._drop_the_dead()
        pages = self._for_pages
        if body.startswith(_PACKED) or b"%PDF-" in body[:SNIFFED]:
            return _with_room(self._for_files, FILE_PROCESSES, 1) or min(self._for_files, key=_load)
        if len(body) >= LARGE:
            return _with_room(pages, self._spare_cores or 1, BACKLOG) or min(pages, key=_load)
        is_worth_it = len(body) >= WORTH_SENDING and self._excess > BUSY_SECONDS
        return _with_room(pages, self._spare_cores, BACKLOG) if is_worth_it else None

    def _drop_the_dead(self) -> None:
        for processes in (self._for_pages, self._for_files):
            for dead in [one for one in processes if one.has_ended][: self._restarts]:
                self._restarts -= 1
                processes.remove(dead)
                dead.close()

    def _timed(self, read: Read) -> Answer:
        started, rest = time.thread_time(), time.monotonic() - self._read_at
        answer, self._read_at = read(), time.monotonic()
        self._excess = max(0, self._excess - BUSY_SHARE * rest) + time.thread_time() - started
        return answer


def _with_room(processes: list[ReadingProcess], most: int, backlog: int) -> ReadingProcess | None:
    """Return the least busy process below `backlog`, else a new one if fewer than `most` run."""
    free = [one for one in processes[:most] if one.is_ready and one.backlog < backlog]
    if not free and len(processes) < most:
        processes.append(ReadingProcess())
        return processes[-1]
    return min(free, key=_load, default=None)


def _cores() -> int:
    is_known = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_known else os.cpu_count() or 1
