"""All of dustcrawl that knows Scrapy. Public are `Addon` and `dupefilter.StableBloomDupeFilter`."""

from crawler.addon import Addon

__all__ = ["Addon"]
