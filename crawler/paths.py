"""Further paths of some classes, which are imported when they are first used."""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType

PATHS = {
    "crawler.Addon": "crawler.addon.Addon",
    "crawler.SiteSpider": "crawler.spiders.site.SiteSpider",
    "crawler.TopicSpider": "crawler.spiders.topic.TopicSpider",
    # Those of earlier releases, which a project's settings may name
    "crawler.fetching.addresses.AddressGuard": "crawler.middlewares.addresses.AddressGuard",
    "crawler.fetching.robots.RobotsMiddleware": "crawler.middlewares.robots.RobotsMiddleware",
    "crawler.fetching.scheduler.Scheduler": "crawler.scheduler.Scheduler",
    "crawler.middleware.PageMiddleware": "crawler.middlewares.items.ItemMiddleware",
    "crawler.middleware.UrlMiddleware": "crawler.middlewares.url.UrlMiddleware",
    "crawler.pipeline.DuplicatePipeline": "crawler.pipelines.DuplicatePipeline",
    "crawler.pipeline.Pipelines": "crawler.pipelines.Pipelines",
    "crawler.pipeline.QuietFormatter": "crawler.pipelines.QuietFormatter",
    "crawler.relay.Relay": "crawler.extension.Extension",
}


def register() -> None:
    for name in sorted({"crawler.fetching", *(path.rpartition(".")[0] for path in PATHS)}):
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module)["__getattr__"] = partial(_load, name)
        if package := name.rpartition(".")[0]:
            setattr(sys.modules[package], name.rpartition(".")[2], module)


def _load(module: str, name: str) -> object:
    if (path := PATHS.get(f"{module}.{name}")) is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return resolve_name(":".join(path.rsplit(".", 1)))
