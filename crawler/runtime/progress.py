"""A live line on the terminal while a crawl runs, and its summary at the end."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.engine.url import PAGES, UNFETCHED, State
from crawler.runtime.compat import is_crawl, log_to_stderr
from crawler.runtime.extension import Extension

if TYPE_CHECKING:
    from rich.live import Live

logger = logging.getLogger(__name__)


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._live: Live | None = None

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
        if not (self._is_shown and sys.stderr.isatty()):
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
        tally = self._extension.batches.tally
        answered = (*PAGES, State.READ, State.REDIRECTED, State.FAILED)
        figures = {
            "fetched": sum(tally[state] for state in answered),
            "kept": tally[State.KEPT],
            "dropped": tally[State.DROPPED] + tally[State.FLAGGED],
            "skipped": sum(tally[state] for state in UNFETCHED),
            "rules": self._extension.batches.rules_in_use,
            "waiting": tally[State.WAITING] + tally[State.FETCHING],
        }
        return "   ".join(f"{name} [bold]{count:,}[/]" for name, count in figures.items())

    def _stop(self) -> None:
        if self._live:
            self._live.stop()
            log_to_stderr()
        if self._extension.summary:
            text = "\n".join(self._extension.summary.lines())
            if self._is_shown:
                print(text, file=sys.stderr)
            if not self._is_shown or self._crawler.settings["LOG_FILE"]:
                logger.info("%s", text)
