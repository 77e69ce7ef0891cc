"""The add-on, which gives any Scrapy project the URL middleware and the duplicate pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

_COMPONENTS = {
    "EXTENSIONS": {"crawler.relay.Relay": 0, "crawler.output.progress.Progress": 0},
    # After the offsite and robots.txt checks, and before retries and redirects.
    "DOWNLOADER_MIDDLEWARES": {"crawler.middleware.UrlMiddleware": 150},
    "SPIDER_MIDDLEWARES": {"crawler.middleware.PageMiddleware": 950},
    # First, so that a page which is held back and let go later passes each other pipeline once.
    "ITEM_PIPELINES": {"crawler.pipeline.DuplicatePipeline": 1},
}


class Addon:
    """Enable it with `ADDONS = {"crawler.Addon": 100}`."""

    def update_settings(self, settings: BaseSettings) -> None:
        for name, components in _COMPONENTS.items():
            for path, place in components.items():
                settings[name].setdefault(path, place)
        settings.set("ITEM_PROCESSOR", "crawler.pipeline.Pipelines", "addon")
        settings.set("LOG_FORMATTER", "crawler.pipeline.QuietFormatter", "addon")
