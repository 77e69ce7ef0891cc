"""All of dustcrawl that knows Scrapy. Its public name is the add-on, `crawler.Addon`."""

from crawler.addon import Addon

__all__ = ["Addon"]
