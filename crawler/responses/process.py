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
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple

from crawler.engine.events import Answer, Page

logger = logging.getLogger(__name__)

_PIPE_BYTES = 2**20
"""Several pages fit in, so that neither side waits for the other."""

Read = Callable[[], Answer]


class _Call(NamedTuple):
    read: Read
    size: int
    answer: Future[Answer]


class ReadingProcess:
    """A child process that reads responses. If it fails, a thread of the crawl reads them.

    Its threads are daemons, so a crawl that is stopped by force does not wait for its backlog.
    """

    def __init__(self) -> None:
        self.has_ended = False
        self._process: subprocess.Popen[bytes] | None = None
        self._submitted = self._answered = 0
        self._to_send: SimpleQueue[_Call | None] = SimpleQueue()
        self._sent: SimpleQueue[_Call | None] = SimpleQueue()
        with self._ending_on_failure():
            self._process = _started()
        for work in (self._send, self._receive):
            Thread(target=work, name="dustcrawl-reading", daemon=True).start()

    @property
    def is_ready(self) -> bool:
        return self._answered > 0

    @property
    def backlog(self) -> int:
        """The bytes that it has yet to read."""
        return self._submitted - self._answered

    def submit(self, read: Read, size: int) -> Future[Answer]:
        call = _Call(read, size, Future())
        # It cannot be cancelled, or its answer would be taken for that of the next call.
        call.answer.set_running_or_notify_cancel()
        self._submitted += size
        self._to_send.put(call)
        return call.answer

    def close(self) -> None:
        """End the process. Calls that were submitted still get their answers."""
        self._to_send.put(None)
        self._end()

    def _send(self) -> None:
        for call in iter(self._to_send.get, None):
            if not self.has_ended and self._process and (pipe := self._process.stdin):
                with self._ending_on_failure():
                    pipe.write(pickle.dumps(call.read))
                    pipe.flush()
            self._sent.put(call)
        self._sent.put(None)

    def _receive(self) -> None:
        for call in iter(self._sent.get, None):
            answer = None
            if not self.has_ended and self._process and (pipe := self._process.stdout):
                with self._ending_on_failure():
                    answer = pickle.load(pipe)
            self._answered += call.size
            try:
                call.answer.set_result(answer or _prepared(call.read))
            except Exception as error:
                call.answer.set_exception(error)

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.has_ended:
                logger.warning("A process that reads pages failed (%r); the crawl goes on", error)
                self._end()

    def _end(self) -> None:
        self.has_ended = True
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()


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
    path = os.pathsep.join(map(str, sys.path))
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # After Ctrl-C, the crawl still reads what is under way.
    )
    with suppress(ImportError, AttributeError, OSError):  # Not every system allows it.
        import fcntl

        for pipe in filter(None, (process.stdin, process.stdout)):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


def _prepared(read: Read) -> Answer:
    """Read a response, and hash and pack its page, which would otherwise hold up the engine."""
    if isinstance(answer := read(), Page):
        answer.document.prepare()
    return answer
