"""The caller's side of `crawl`.

Twisted's reactor cannot start twice or inside a running loop, so the crawl has its own process. It
writes its items to a temporary file, and so never waits for a slow reader while sites wait for it.
"""

from __future__ import annotations

import asyncio
import json
import logging
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from crawler.errors import CrawlError

logger = logging.getLogger("crawler")

JOB, ITEMS, RESULT = "job.pickle", "items.jsonl", "result.json"
"""Files in a temporary folder that only this user can read."""
END, TAKEN = b"\n", b"+"
"""The line after the last item, and the caller's answer once it has taken them all."""
POLL, PATIENCE = 0.02, 10
"""Seconds between looks for a new item, and for which an abandoned crawl may take to stop."""

Item = dict[str, Any]


def crawl(
    *urls: str | Iterable[str], settings: Mapping[str, Any] | None = None, **arguments: Any
) -> Crawl:
    """Return an iterator, plain or async, over the items of a crawl that starts at these URLs.

    `arguments` are the spiders', such as `exclude`, `seeds` or `topic`. `settings` are Scrapy's
    and dustcrawl's.
    """
    given = (*urls, arguments.get("url") or ())
    arguments["url"] = [url for one in given for url in ([one] if isinstance(one, str) else one)]
    return Crawl(pickle.dumps((arguments, dict(settings or {}))))


class Crawl:
    """A crawl that starts when its first item is asked for, and stops when closed or dropped.

    After its last item, it raises CrawlError if the crawl has failed or lacks pages.
    """

    def __init__(self, job: bytes) -> None:
        self._result: dict[str, Any] = {}
        self._steps = _steps(job, self._result)

    @property
    def summary(self) -> dict[str, Any] | None:
        """The crawl's row of `dustcrawl crawls --format jsonl`, once it has ended."""
        return self._result.get("summary")

    def close(self) -> None:
        """Stop the crawl. DUSTCRAWL_RESUME continues it."""
        self._steps.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        while (item := next(self._steps)) is None:
            time.sleep(POLL)
        return item

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        for item in self._steps:
            if item is not None:
                return item
            await asyncio.sleep(POLL)
        raise StopAsyncIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _steps(job: bytes, result: dict[str, Any]) -> Generator[Item | None, None, None]:
    """Run a crawl and fill in its `result`. Yield each item, and None while there is none."""
    with TemporaryDirectory(prefix="dustcrawl-") as name:
        folder = Path(name)
        (folder / JOB).write_bytes(job)
        (folder / ITEMS).touch()
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "crawler.api.child", name],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C reaches the caller alone, which stops the crawl.
        )
        try:
            yield from _items(folder / ITEMS, child)
            _send(child, TAKEN)
            while child.poll() is None:
                yield None
        finally:
            _stop(child)
            with suppress(FileNotFoundError):
                result.update(json.loads((folder / RESULT).read_bytes()))
    for warning in (result.get("summary") or {}).get("warnings", ()):
        logger.warning("%s", warning)
    if error := result.get("error", f"the crawl's process ended with status {child.returncode}"):
        raise CrawlError(error)


def _items(path: Path, child: subprocess.Popen[bytes]) -> Generator[Item | None, None, None]:
    with path.open("rb") as file:
        line = b""
        while True:
            is_running = child.poll() is None
            line += file.readline()
            if line == END or not (is_running or line.endswith(b"\n")):
                return
            if line.endswith(b"\n"):
                yield json.loads(line)
                line = b""
            else:
                yield None


def _send(child: subprocess.Popen[bytes], message: bytes) -> None:
    assert child.stdin
    with suppress(BrokenPipeError):
        child.stdin.write(message)


def _stop(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    _send(child, b"-")
    child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(PATIENCE)
    child.kill()
    child.wait()
