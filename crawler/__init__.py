"""The crawler. Public are the names below, and `dupefilter.StableBloomDupeFilter`."""

from typing import TYPE_CHECKING

from crawler import paths

if TYPE_CHECKING:
    from crawler.addon import Addon
    from crawler.spiders.site import SiteSpider
    from crawler.spiders.topic import TopicSpider

__all__ = ["Addon", "SiteSpider", "TopicSpider"]

paths.register()
