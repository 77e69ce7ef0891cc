"""The warnings of a crawl: one line for each way in which a site may lack pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from functools import partial
from itertools import starmap
from typing import NamedTuple

from sqlalchemy import Connection

from crawler.engine.leaving.rules.record import Source
from crawler.output import counts
from crawler.output.terminal import counted
from crawler.store import crawls, rules, sites
from crawler.store.schema import rules as rule_table

RESUME = "-s DUSTCRAWL_RESUME=1 continues the crawl"
RENDER = "-s DUSTCRAWL_RENDER=1"
ROUTES = 2
"""Routes that call for a warning. A single one is often a widget's."""


class Label(StrEnum):
    """The words that warnings begin with, the gravest first."""

    UNFINISHED = "UNFINISHED"
    STOPPED = "STOPPED"
    MISSING = "PAGES ARE MISSING"
    MAY_BE_MISSING = "PAGES MAY BE MISSING"
    LINKS = "LINKS LEFT"
    TEXT = "TEXT MAY BE MISSING"


class Problem(NamedTuple):
    label: Label
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def warnings_of(
    connection: Connection, crawl: crawls.Crawl, by_site: Mapping[str, Counter[str]]
) -> list[Problem]:
    """Return a crawl's warnings, the gravest first. `by_site` is from `counts.by_site`."""
    found = list(_of_rules(connection, crawl))
    if not (crawl.has_finished or crawl.has_met_limit):
        advice = f"; {RESUME}" if crawl.seeds else ""
        found.append(Problem(Label.UNFINISHED, f"crawl {crawl.id} {crawl.ending}{advice}"))
    stops = sites.stops(connection, crawl.id)
    for site, count in sorted(by_site.items()):
        example = partial(counts.example, connection, crawl.id, site)
        is_down = crawl.outcome == crawls.UNAVAILABLE and (count["seeds"] or count["pages"])
        kind = "unavailable" if is_down and count["unavailable"] else "failed_seeds"
        if site in stops:
            left = counted(count["waiting"] + count["unavailable"] + count["hidden"], "URL")
            found.append(Problem(Label.STOPPED, f"{stops[site]}; {left} left"))
        elif count[kind]:
            failed = _such_as(count[kind], example(kind))
            found.append(Problem(Label.MISSING, f"{site} gave no page for {failed}"))
        if site not in stops:  # A stop explains them.
            found += _of_walls(site, count, example, crawl.has_finished)
        found += starmap(Problem, _of_site(site, count))
    return sorted(found, key=lambda problem: list(Label).index(problem.label))


def _of_rules(connection: Connection, crawl: crawls.Crawl) -> Iterator[Problem]:
    written = rule_table.c.crawl == crawl.id, rule_table.c.source == Source.WRITTEN
    for rule in rules.load(connection, *written):
        if rule.counter_example:
            yield Problem(
                Label.MAY_BE_MISSING,
                f"your rule to {rule.in_words} merges different pages, "
                f"such as {' and '.join(rule.counter_example)}; see `dustcrawl rules test`",
            )


def _of_walls(
    site: str, count: Counter[str], example: Callable[[str], str], has_finished: bool
) -> Iterator[Problem]:
    missing, wall = Label.MAY_BE_MISSING, "a login, error or block page"
    if count["hidden"]:
        hidden = _such_as(count["hidden"], example("hidden"))
        advice = "if a browser shows more there, log in or raise DOWNLOAD_DELAY"
        yield Problem(missing, f"{site} gave {wall} for {hidden}; {advice}")
    is_lone = count["pages"] == count["short"] == 1 and not count["shells"]
    if is_lone and count["seeds"] and has_finished:
        yield Problem(missing, f"{site} gave only one short page, which may be {wall}")


def _of_site(site: str, count: Counter[str]) -> Iterator[tuple[Label, str]]:
    missing, shells = Label.MAY_BE_MISSING, count["shells"]
    if count["routes"] >= ROUTES or 0 < shells == count["pages"]:
        what = f"{counted(count['routes'], 'route')} (#/…)" if count["routes"] else "its links"
        yield missing, f"{site} shows {what} only to a browser; {RENDER} gets them"
    if count["growing"]:
        pages = counted(count["growing"], "page")
        yield missing, f"{site} has {pages} whose list ends in a button; {RENDER} presses it"
    if count["acting"]:
        links = counted(count["acting"], "link")
        advice = "`dustcrawl duplicates --state refused --reason 'link that acts'` lists them"
        yield Label.LINKS, f"{links} on {site} may change something, or log out; {advice}"
    if shells:
        yield Label.TEXT, f"{site} builds {counted(shells, 'page')} by script; {RENDER} runs it"


def _such_as(number: int, example: str) -> str:
    return f"{number:,} URLs, such as {example}" if number > 1 else example
