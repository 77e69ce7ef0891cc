"""The crawler. Public are the names below, and `dupefilter.StableBloomDupeFilter`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Addon", "CrawlError", "SiteSpider", "TopicSpider", "crawl"]

_MODULES = {
    "Addon": "addon",
    "CrawlError": "errors",
    "SiteSpider": "spiders.site",
    "TopicSpider": "spiders.topic",
    "crawl": "api.caller",
}

if TYPE_CHECKING:
    from crawler.addon import Addon
    from crawler.api.caller import crawl
    from crawler.errors import CrawlError
    from crawler.spiders.site import SiteSpider
    from crawler.spiders.topic import TopicSpider
else:

    def __getattr__(name: str) -> object:
        """Import a public name on first use, since processes that read pages need no Scrapy."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
