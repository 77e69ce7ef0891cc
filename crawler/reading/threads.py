"""Reading large responses on threads, so that downloads go on meanwhile."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable

from scrapy.http import Response

from crawler.engine.events import Answer, Page
from crawler.reading.media_types import SNIFFED

LARGE = 500_000
"""Bytes from which a response is read on a thread."""
FILES_AT_A_TIME = 2
"""PDFs are read by other processes. Pages go one at a time, since threads share one interpreter."""
TURN = 0.0002
"""Seconds that other threads wait for the interpreter while a large page is read. They ask for it
again after each row and socket, so Python's 5 ms would add up to seconds."""

_PACKED = (b"PK", b"\x1f\x8b")


class ReadingThreads:
    def __init__(self) -> None:
        self._pages, self._files = asyncio.Lock(), asyncio.Semaphore(FILES_AT_A_TIME)

    async def read(self, response: Response, read: Callable[[], Answer]) -> Answer:
        """Call `read` at once, or on a thread if the response will take long."""
        if response.body.startswith(_PACKED) or b"%PDF-" in response.body[:SNIFFED]:
            async with self._files:
                return await asyncio.to_thread(_prepared, read)
        if len(response.body) < LARGE:
            return read()
        async with self._pages:
            usual = sys.getswitchinterval()
            sys.setswitchinterval(TURN)
            try:
                return await asyncio.to_thread(_prepared, read)
            finally:
                sys.setswitchinterval(usual)


def _prepared(read: Callable[[], Answer]) -> Answer:
    """Also hash and pack the page, or the engine would hand out no URL while it did."""
    if isinstance(answer := read(), Page):
        answer.document.prepare()
    return answer
