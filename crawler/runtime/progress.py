"""A live line on the terminal while a crawl runs, and its summary at the end."""

from __future__ import annotations

import logging
import sys
import time
from collections import deque
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.engine.url import UNFETCHED, State
from crawler.runtime.compat import is_crawl, log_to_stderr
from crawler.runtime.extension import Extension

if TYPE_CHECKING:
    from rich.live import Live

logger = logging.getLogger(__name__)

SAMPLES = 40
"""Refreshes of the line over which the rate is taken: ten seconds."""


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._live: Live | None = None
        self._samples: deque[tuple[float, int]] = deque(maxlen=SAMPLES)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not is_crawl(crawler):
            raise NotConfigured
        progress = cls(crawler)
        crawler.signals.connect(progress._start, signals.engine_started)
        crawler.signals.connect(progress._stop, signals.engine_stopped)
        return progress

    def _start(self) -> None:
        self._extension, settings = Extension.of(self._crawler), self._crawler.settings
        is_logged = settings["LOG_LEVEL"] in ("DEBUG", "INFO", 10, 20) and not settings["LOG_FILE"]
        self._is_shown = settings.getbool("LOG_ENABLED") and not is_logged
        has_items = "stdout:" in settings.getdict("FEEDS") and sys.stdout.isatty()
        if has_items or not (self._is_shown and sys.stderr.isatty()):
            return
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, highlight=False)
        self._live = Live(
            console=console, get_renderable=self._line, transient=True, redirect_stdout=False
        )
        self._live.start()
        log_to_stderr()

    def _line(self) -> str:
        tally, progress = self._extension.batches.tally, self._extension.batches.progress
        fetched = self._crawler.stats.get_value("downloader/response_count", 0)
        self._samples.append((now := time.monotonic(), fetched))
        since, before = self._samples[0]
        # Until the audit of its site, a URL that is put aside may yet be fetched as a check.
        aside = sum(tally[state] for state in UNFETCHED)
        parts = [
            f"fetched [bold]{fetched:,}[/] ({(fetched - before) / max(now - since, 1):,.1f}/s)",
            f"kept [bold]{tally[State.KEPT]:,}[/]",
            f"dropped [bold]{tally[State.DROPPED] + tally[State.FLAGGED]:,}[/]",
            f"waiting [bold]{tally[State.WAITING] + tally[State.FETCHING]:,}[/]"
            + f" (+{aside:,} put aside)" * bool(aside),
            f"rules [bold]{progress.rules:,}[/]",
        ]
        if progress.sites > 1:
            parts.append(f"sites done [bold]{progress.finished_sites:,}[/] of {progress.sites:,}")
        return "  ".join(parts)

    def _stop(self) -> None:
        if self._live:
            self._live.stop()
            log_to_stderr()
        if text := self._extension.summary_text:
            if self._is_shown:
                print(text, file=sys.stderr)
            if not self._is_shown or self._crawler.settings["LOG_FILE"]:
                logger.info("%s", text)
