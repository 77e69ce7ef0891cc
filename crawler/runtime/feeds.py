"""When a crawl is continued, its local feeds are written anew from the store, and so are whole."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.extensions.feedexport import FeedExporter
from w3lib.url import file_uri_to_path

from crawler.errors import UserError
from crawler.output.destinations import FOLDER
from crawler.runtime.run import Run

logger = logging.getLogger(__name__)


def rewind(crawler: Crawler, run: Run, resume: bool) -> bool:
    """Note where each feed begins, or cut it back to there. Return whether to write them anew."""
    feeds = crawler.settings.getdict("FEEDS")
    batches = crawler.settings.getint("FEED_EXPORT_BATCH_ITEM_COUNT")
    local = {
        path: bool(options.get("overwrite"))
        for uri, options in feeds.items()
        if (path := _local(str(uri))) and not options.get("batch_item_count", batches)
    }
    known = run.crawl.feeds or {}
    is_begun = any(p in known or (overwrite and Path(p).exists()) for p, overwrite in local.items())
    is_anew = run.is_continued and is_begun and run.is_alone(local)
    is_whole = len(local) == len(feeds) and (is_anew or not feeds)
    if run.is_continued and (resume or is_begun) and not is_whole:
        logger.warning(
            "This feed cannot be made whole by resuming; afterwards, run "
            "`dustcrawl export --crawl %s -O FILE` for all pages, each once",
            run.crawl.id,
        )
    try:
        starts = {p: 0 if overwrite else known.get(p, _size(p)) for p, overwrite in local.items()}
        for path, start in starts.items() if is_anew else ():
            if _size(path) > start:
                os.truncate(path, start)
    except OSError as error:
        raise UserError(f"cannot write {error.filename}: {error.strerror}") from None
    run.note_feeds(starts)
    return is_anew


async def write_again(crawler: Crawler, item: Any) -> None:
    """Pass a stored item through the pipelines to the feeds, without counting it as scraped."""
    if exporter := crawler.get_extension(FeedExporter):
        try:
            item = await crawler.engine.scraper.itemproc.process_item_async(item)
        except DropItem:
            return
        assert crawler.spider is not None
        exporter.item_scraped(item, crawler.spider)


def _local(uri: str) -> str | None:
    """Return the path of a feed's file or folder, if it is local and the same in every run."""
    if uri.startswith(FOLDER) and "%(" not in uri:
        return str(Path(uri.removeprefix(FOLDER)).resolve())
    if "%(" in uri or urlsplit(uri).scheme not in ("", "file"):
        return None
    path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri).resolve()
    return str(path) if path.is_file() or not path.exists() else None


def _size(path: str) -> int:
    return Path(path).stat().st_size if Path(path).is_file() else 0
