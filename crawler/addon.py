"""The add-on, which puts dustcrawl's components into a project's settings."""

from __future__ import annotations

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.runtime import compat
from crawler.runtime.components import replace_setting

_EXTENSIONS = {"crawler.runtime.extension.Extension": 0, "crawler.runtime.progress.Progress": 1}


class Addon:
    """Enable it with `ADDONS = {"crawler.Addon": 100}`."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        compat.log_user_errors_plainly()
        settings.set("TWISTED_DNS_RESOLVER", "crawler.runtime.resolver.Resolver", "addon")
        if "crawler.spiders" not in (modules := settings.getlist("SPIDER_MODULES")):
            ours = [f"crawler.spiders.{name}" for name in ("site", "topic")]
            replace_setting(settings, "SPIDER_MODULES", list(dict.fromkeys([*ours, *modules])))

    def update_settings(self, settings: BaseSettings) -> None:
        for path, place in _EXTENSIONS.items():
            settings.setdefault_in_component_priority_dict("EXTENSIONS", load_object(path), place)
        settings.set("LOG_FORMATTER", "crawler.pipelines.QuietFormatter", "addon")
