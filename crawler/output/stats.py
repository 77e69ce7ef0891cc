"""Scrapy's stats, at less cost."""

from scrapy.statscollectors import MemoryStatsCollector


class StatsCollector(MemoryStatsCollector):
    """Scrapy's own looks for a deprecated argument at each access, dozens of times a page."""

    __getattribute__ = object.__getattribute__
