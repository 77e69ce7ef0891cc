"""A crawl's findings, the costliest first, and as one HTML file."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from more_itertools import map_reduce
from sqlalchemy import Connection

from crawler.output.addresses import displayed
from crawler.output.terminal import as_text, counted
from crawler.store.crawls import Crawl
from crawler.tools.report import links, pages
from crawler.tools.report.finding import Finding, Kind
from crawler.tools.report.survey import Survey

COLUMNS = ("finding", "url", "detail", "cost", "remedy", "urls")
SHOWN, SHOWN_URLS = 200, 100
"""Findings of one kind, and URLs of one finding, in a file that is meant to be mailed."""


def findings(connection: Connection, crawl: int) -> list[Finding]:
    survey = Survey(connection, crawl)
    found = [*links.findings(survey), *pages.findings(survey)]
    return sorted(found, key=lambda one: (-one.cost, one.kind.label, one.url))


def by_kind(found: Sequence[Finding]) -> dict[Kind, list[Finding]]:
    """The kind that costs most in all comes first."""
    groups = map_reduce(found, lambda one: one.kind)
    return dict(sorted(groups.items(), key=lambda pair: -sum(one.cost for one in pair[1])))


def as_html(crawl: Crawl, found: Sequence[Finding]) -> str:
    loader = PackageLoader(__package__ or "")
    templates = Environment(
        loader=loader,
        autoescape=True,
        finalize=as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["displayed"] = displayed
    values = {"crawl": crawl, "groups": by_kind(found), "counted": counted}
    day = f"{datetime.fromtimestamp(crawl.started):%Y-%m-%d}"
    return templates.get_template("report.html").render(
        values, day=day, most=SHOWN, most_urls=SHOWN_URLS
    )
