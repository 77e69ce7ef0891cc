"""What programs may rely on. After a release, a line of surface.txt may be added but never lost."""

import dataclasses
import inspect
from argparse import ArgumentParser
from operator import attrgetter
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings
from scrapy.utils.misc import load_object, walk_modules_iter

import crawler
import dust
import fingerprints
from crawler import addon, fields
from crawler.options import Options
from crawler.paths import PATHS
from crawler.spiders.site import SiteSpider
from crawler.spiders.topic import TopicSpider
from crawler.tools.review.web.app import create_app
from dust.rules import files, notation

METHODS = {
    dust: ("Rule.describe", "RuleSet.normal_form"),
    fingerprints: (
        *("Document.from_html", "Document.from_text", "Document.from_file"),
        *("Filter.judge", "Filter.close"),
    ),
    crawler: (),
}
NOT_MADE_BY_USERS = (
    "SiteSpider",
    "TopicSpider",
    "Rule",
    "Document",
    "Decision",
    "InputError",
    "RuleFileError",
)


def python():
    for package, methods in METHODS.items():
        for name in (*package.__all__, *methods):
            found = attrgetter(name)(package)
            parameters = () if name in NOT_MADE_BY_USERS else inspect.signature(found).parameters
            yield f"{package.__name__}.{name}"
            yield from (f"{package.__name__}.{name} {p}" for p in parameters if p != "self")


def flags(command):
    command.settings, parser = Settings(), ArgumentParser()
    command.add_options(parser)
    return {flag for action in parser._actions for flag in action.option_strings}


def commands():
    class Plain(ScrapyCommand):
        short_desc = run = None

    for module in walk_modules_iter("crawler.commands"):
        if command := getattr(module, "Command", None):
            name = f"scrapy {module.__name__.rpartition('.')[2]}"
            yield name
            yield from (f"{name} {flag}" for flag in flags(command()) - flags(Plain()))


def components():
    """The paths that a project's settings may name."""
    installed = (path for paths in addon._COMPONENTS.values() for path in paths)
    others = ("dupefilter.StableBloomDupeFilter", "middlewares.robots.RobotsMiddleware")
    named = {*installed, *addon._EXTENSIONS, *PATHS, *PATHS.values()}
    for path in named | {f"crawler.{path}" for path in (*others, "resolver.Resolver")}:
        load_object(path)
        yield f"component {path}"


def surface():
    yield from python()
    yield from commands()
    yield from (f"DUSTCRAWL_{field.name.upper()}" for field in dataclasses.fields(Options))
    for spider in (SiteSpider, TopicSpider):
        yield from (f"scrapy crawl {spider.name} -a {name}" for name in spider.arguments)
    added = ("duplicate_of", "relevance", "keyphrases")
    yield from (f"item {name}" for name in (*fields.ALWAYS, *fields.OPTIONAL, *added))
    yield from (f"rule file {key}" for key in (*files._KEYS, *notation.RULE_KEYS))
    yield from components()
    yield from (f"route {rule}" for rule in create_app(Options()).url_map.iter_rules())


def test_the_public_surface_changes_only_on_purpose():
    promised = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()
    assert sorted(set(surface())) == promised
