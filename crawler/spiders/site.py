"""The spider for whole sites."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addon import Addon
from crawler.engine.job import Job
from crawler.errors import UserError
from crawler.items import item_of
from crawler.runtime import compat
from crawler.runtime.extension import Extension
from crawler.spiders.defaults import DEFAULTS
from crawler.spiders.seeds import job_of


class SiteSpider(Spider):
    """Crawls the sites of its seeds, and makes an item of each page.

    A subclass may set its `arguments` as attributes, and override `parse` to make other items.
    """

    name = "site"
    arguments: ClassVar[tuple[str, ...]] = ("url", "seeds", "sites", "hosts", "include", "exclude")
    job: Job

    def __init__(self, name: str | None = None, **kwargs: Any) -> None:
        for key in kwargs:
            if not (key in self.arguments or key.startswith("_") or hasattr(type(self), key)):
                known = ", ".join(self.arguments) or "none"
                raise UserError(f"{self.name} has no argument {key}; its arguments are: {known}")
        super().__init__(name, **kwargs)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """Apply our polite and safe defaults, wherever the project does not set its own."""
        settings.setdict(DEFAULTS, "addon")
        super().update_settings(settings)
        compat.log_user_errors_plainly()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not crawler.settings.frozen:  # In `update_settings`, Scrapy would undo it.
            crawler.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 100)
        spider = super().from_crawler(crawler, *args, **kwargs)
        if compat.is_crawl(crawler):
            spider.job = spider._make_job({name: spider._argument(name) for name in cls.arguments})
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing, since the seeds are in the frontier already, `start_urls` among them."""
        Extension.of(self.crawler)  # It says so if the add-on is turned off.
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Make the items of a page. By default there is one, with its url, title and text."""
        return item_of(self.crawler, response)

    def _argument(self, name: str) -> str:
        value = getattr(self, name, None) or ""
        return " ".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)

    def _make_job(self, given: dict[str, str]) -> Job:
        return job_of(given | {"url": given["url"] or " ".join(self.start_urls)}, self.settings)
