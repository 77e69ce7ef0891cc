"""A process that reads responses: pickled calls go in, and their answers come back in order.

Those of `multiprocessing` would run a user's script once more, and outlive a killed crawl.
"""

from __future__ import annotations

import gc
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from crawler.engine.events import Answer, Page

logger = logging.getLogger(__name__)

Read = Callable[[], Answer]


class ReadingProcess:
    """What it fails to read is read on a thread of the crawl, so that no page is lost for that."""

    def __init__(self) -> None:
        self._sender = ThreadPoolExecutor(1, "dustcrawl-sender")
        self._receiver = ThreadPoolExecutor(1, "dustcrawl-receiver")
        self._process = self._sender.submit(_started)
        self._has_ended = False
        self._submitted = self._answered = 0

    @property
    def is_ready(self) -> bool:
        return self._answered > 0

    @property
    def backlog(self) -> int:
        """The bytes that it has yet to read."""
        return self._submitted - self._answered

    def submit(self, read: Read, size: int) -> Future[Answer]:
        self._submitted += size
        sent = self._sender.submit(self._send, read)
        return self._receiver.submit(self._receive, sent, read, size)

    def close(self) -> None:
        self._end()
        for thread in (self._sender, self._receiver):
            thread.shutdown(cancel_futures=True)

    def _send(self, read: Read) -> None:
        pipe = self._process.result().stdin
        assert pipe
        pipe.write(pickle.dumps(read))
        pipe.flush()

    def _receive(self, sent: Future[None], read: Read, size: int) -> Answer:
        answer = None
        if not self._has_ended:
            try:
                sent.result()
                pipe = self._process.result().stdout
                assert pipe
                answer = pickle.load(pipe)
            except Exception as error:
                logger.warning("A process that reads pages failed (%r); the crawl goes on", error)
                self._end()  # Its next answer might be taken for that of another call.
        self._answered += size
        return answer or _prepared(read)

    def _end(self) -> None:
        self._has_ended = True
        with suppress(OSError), self._process.result() as process:
            process.kill()


def serve() -> None:
    """Answer the crawl's process until that closes the pipe, or dies."""
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    gc.freeze()
    gc.set_threshold(20_000, 10, 50)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        while True:
            read = pickle.load(calls)
            try:
                answer = pickle.dumps(_prepared(read))
            except Exception:
                answer = pickle.dumps(None)  # The crawl will meet the error itself, and log it.
            answers.write(answer)
            answers.flush()


def _started() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        pipesize=2**20,  # Several pages fit in, so that neither side waits for the other.
        start_new_session=True,  # After Ctrl-C, the crawl still reads what is under way.
    )


def _prepared(read: Read) -> Answer:
    """Also hash and pack the page, or the engine would hand out no URL while it did."""
    if isinstance(answer := read(), Page):
        answer.document.prepare()
    return answer
