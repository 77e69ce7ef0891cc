"""The crawler. Public are the names below, and `dupefilter.StableBloomDupeFilter`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Addon", "SiteSpider", "TopicSpider"]

_MODULES = {"Addon": "addon", "SiteSpider": "spiders.site", "TopicSpider": "spiders.topic"}

if TYPE_CHECKING:
    from crawler.addon import Addon
    from crawler.spiders.site import SiteSpider
    from crawler.spiders.topic import TopicSpider
else:

    def __getattr__(name: str) -> type:
        """Import a public class on first use, since processes that read pages need no Scrapy."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
