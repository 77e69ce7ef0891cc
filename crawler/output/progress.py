"""A live line on the terminal while a crawl runs, and its summary at the end."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.log import get_scrapy_root_handler

from crawler.frontier.entry import PAGES, State
from crawler.relay import Relay

if TYPE_CHECKING:
    from rich.live import Live

logger = logging.getLogger(__name__)


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._live: Live | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        progress = cls(crawler)
        crawler.signals.connect(progress._start, signals.engine_started)
        crawler.signals.connect(progress._stop, signals.engine_stopped)
        return progress

    def _start(self) -> None:
        self._relay = Relay.of(self._crawler)
        self._is_shown = bool(self._relay.plan) and self._crawler.settings.getbool("LOG_ENABLED")
        if not (self._is_shown and sys.stderr.isatty()):
            return
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, highlight=False)
        self._live = Live(
            console=console, get_renderable=self._line, transient=True, redirect_stdout=False
        )
        self._live.start()
        _log_to_stderr()

    def _line(self) -> str:
        tally = self._relay.tally
        answered = (*PAGES, State.READ, State.REDIRECTED, State.FAILED)
        figures = {
            "fetched": sum(tally[state] for state in answered),
            "kept": tally[State.KEPT],
            "dropped": tally[State.DROPPED] + tally[State.FLAGGED],
            "skipped": tally[State.SKIPPED],
            "rules": self._relay.rules_in_use,
            "waiting": tally[State.WAITING] + tally[State.FETCHING],
        }
        return "   ".join(f"{name} [bold]{count:,}[/]" for name, count in figures.items())

    def _stop(self) -> None:
        if self._live:
            self._live.stop()
            _log_to_stderr()
        if self._relay.summary:
            text = "\n".join(self._relay.summary.lines())
            if self._is_shown:
                print(text, file=sys.stderr)
            if not self._is_shown or self._crawler.settings["LOG_FILE"]:
                logger.info("%s", text)


def _log_to_stderr() -> None:
    """The live line replaces sys.stderr, so that log lines scroll above it."""
    if type(handler := get_scrapy_root_handler()) is logging.StreamHandler:
        handler.setStream(sys.stderr)
