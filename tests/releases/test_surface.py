"""The names that the user docs show. A line of surface.txt may be added, but never lost."""

import dataclasses
import inspect
import re
from argparse import ArgumentParser
from operator import attrgetter
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings
from scrapy.utils.misc import load_object, walk_modules_iter

import crawler
import dust
import fingerprints
from crawler.engine import fields
from crawler.options import Options
from crawler.spiders.site import SiteSpider
from crawler.spiders.topic import TopicSpider
from dust.learning.learner import Finding
from dust.rules import files, notation
from product import ROOT

PROMISED = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()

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
    "CrawlError",
    "InputError",
    "RuleFileError",
)
ATTRIBUTES = {
    "dust.learn finding": (Finding, ("rule", "support", "examples")),
    "fingerprints.Document": (
        fingerprints.Document,
        ("url", "site", "title", "text", "unreadable"),
    ),
    "fingerprints.Decision": (fingerprints.Decision, ("KEPT", "DROPPED")),
}
COMPONENTS = ("crawler.Addon", "crawler.dupefilter.StableBloomDupeFilter")
UNDOCUMENTED = {f"scrapy export {flag}" for flag in ("-a", "--output", "--overwrite-output")}
"""Flags that a command inherits from Scrapy's."""
UNDOCUMENTED |= {"fingerprints.Verdict basis", "fingerprints.Verdict is_provisional"}


def python():
    for package, methods in METHODS.items():
        for name in (*package.__all__, *methods):
            found = attrgetter(name)(package)
            parameters = () if name in NOT_MADE_BY_USERS else inspect.signature(found).parameters
            yield f"{package.__name__}.{name}"
            yield from (f"{package.__name__}.{name} {p}" for p in parameters if p != "self")
    for owner, (kind, names) in ATTRIBUTES.items():
        present = {*dir(kind), *inspect.get_annotations(kind)}
        yield from (f"{owner} {name}" for name in names if name in present)


def flags(command):
    command.settings, parser = Settings(), ArgumentParser(conflict_handler="resolve")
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
    for path in COMPONENTS:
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


def test_the_public_surface_changes_only_on_purpose():
    assert sorted(set(surface()) - UNDOCUMENTED) == PROMISED


def test_only_what_the_user_docs_show_is_promised():
    pages = {ROOT / "README.md", *ROOT.glob("docs/**/*.md")} - {ROOT / "docs/architecture.md"}
    code = re.compile(r"(?s)```.*?```|`[^`]+`")
    shown = " ".join(span for page in pages for span in code.findall(page.read_text("utf-8")))
    names = set(re.findall(r"[\w-]+", shown))
    assert [line for line in PROMISED if re.split("[ .]", line)[-1] not in names] == []
