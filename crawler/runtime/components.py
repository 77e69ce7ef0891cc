"""Puts dustcrawl's components into the settings of a crawl."""

from __future__ import annotations

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

INNER_SCHEDULER = "SCHEDULER_BENEATH_DUSTCRAWL"
"""The setting to which the project's own scheduler moves."""

_SCHEDULER = "crawler.scheduler.Scheduler"
_STOCK_ROBOTS = "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"
_COMPONENTS = {
    # Outermost: a skip costs the others nothing, and a response is read when it is final.
    "DOWNLOADER_MIDDLEWARES": {
        "crawler.middlewares.url.UrlMiddleware": 40,
        "crawler.middlewares.page.PageMiddleware": 45,
        "crawler.runtime.addresses.AddressGuard": 60,
        "crawler.middlewares.logins.LoginMiddleware": 650,
        "crawler.middlewares.cookies.CookieMiddleware": 690,
        "crawler.middlewares.archiving.ArchiveMiddleware": 940,
        "crawler.middlewares.profiles.ProfileMiddleware": 950,
        "crawler.middlewares.url.ErrorMiddleware": 960,
    },
    # Nothing comes between these two, so no item is replaced on its way to its verdict.
    "SPIDER_MIDDLEWARES": {"crawler.middlewares.items.ItemMiddleware": -1000},
    "ITEM_PIPELINES": {"crawler.pipelines.DuplicatePipeline": -1000},
}


def install(crawler: Crawler) -> None:
    """Add the other components, now that there is a crawl. The project may place or disable any."""
    settings = crawler.settings
    for name, components in _COMPONENTS.items():
        for path, place in components.items():
            settings.setdefault_in_component_priority_dict(name, load_object(path), place)
    name, stock = "DOWNLOADER_MIDDLEWARES", load_object(_STOCK_ROBOTS)
    enabled = build_component_list(settings.get_component_priority_dict_with_base(name))
    if stock in map(load_object, enabled):
        robots = load_object("crawler.middlewares.robots.RobotsMiddleware")
        settings.setdefault_in_component_priority_dict(name, robots, 100)
        settings.set_in_component_priority_dict(name, stock, None)
    is_ours = load_object(settings["SCHEDULER"]) is load_object(_SCHEDULER)
    inner = "scrapy.core.scheduler.Scheduler" if is_ours else settings["SCHEDULER"]
    settings.set(INNER_SCHEDULER, inner, "addon")
    replace_setting(settings, "SCHEDULER", _SCHEDULER)
    settings.set("ITEM_PROCESSOR", "crawler.pipelines.Pipelines", "addon")
    load_object("crawler.runtime.handlers.install")(settings)


def replace_setting(settings: BaseSettings, name: str, value: object) -> None:
    settings.set(name, value, settings.getpriority(name) or 0)
