"""The process in which `crawler.crawl` runs."""

from __future__ import annotations

import json
import os
import pickle
import signal
import sys
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from crawler.api.caller import END, ITEMS, JOB, RESULT, TAKEN
from crawler.errors import UserError
from crawler.runtime import launch


def main(folder: Path) -> None:
    arguments, given = pickle.loads((folder / JOB).read_bytes())
    settings = Settings()
    settings.setmodule("crawler.settings")
    settings.setdict(given, "cmdline")
    feed = {"format": "jsonl", "overwrite": True, "batch_item_count": 0, "encoding": "utf-8"}
    feed |= {"item_export_kwargs": {"flushes": True}}
    settings.set("FEEDS", {**settings.getdict("FEEDS"), (folder / ITEMS).as_uri(): feed}, "cmdline")
    launch.tune(settings)
    from crawler.runtime.extension import Extension
    from crawler.runtime.progress import Progress

    settings["EXTENSIONS"][Progress] = None
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(launch.spider_for(arguments))
    caller = _Caller(crawler, folder / ITEMS)
    crawler.signals.connect(caller.listen, signals.engine_started)
    result: dict[str, Any] = {"error": None}
    try:
        launch.run(process, crawler, arguments)
    except UserError as error:
        result["error"] = str(error)
    if caller.is_heard and (summary := Extension.of(crawler).summary):
        result["summary"] = summary.row()
    if folder.exists():
        (folder / RESULT).write_text(json.dumps(result))


class _Caller:
    """Stops the crawl if its caller goes away, and lets it finish only once all items are taken.

    Otherwise a resumed or incremental crawl would not give the items that were never read.
    """

    def __init__(self, crawler: Crawler, items: Path) -> None:
        self._crawler, self._items, self.is_heard = crawler, items, False
        self._has_taken_all: Future[bool] = Future()

    def listen(self) -> None:
        from crawler.runtime.extension import Extension

        self._extension, self.is_heard = Extension.of(self._crawler), True
        self._extension.last_steps.append(self._wait)
        Thread(target=self._hear, daemon=True).start()

    def _hear(self) -> None:
        has_taken_all = os.read(0, 1) == TAKEN
        if not has_taken_all and self._crawler.engine.running:
            signal.raise_signal(signal.SIGTERM)
        self._has_taken_all.set_result(has_taken_all)

    def _wait(self) -> None:
        with self._items.open("ab") as file:
            file.write(END)
        self._extension.run.is_abandoned = not self._has_taken_all.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
