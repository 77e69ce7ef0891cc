"""Scrapy's stats, at less cost."""

from scrapy.statscollectors import MemoryStatsCollector


class StatsCollector(MemoryStatsCollector):
    """Scrapy's collector without its check for a deprecated argument at each access."""

    __getattribute__ = object.__getattribute__
