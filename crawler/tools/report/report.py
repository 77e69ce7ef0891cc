"""A crawl's findings, the costliest first, and as one HTML file."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from more_itertools import map_reduce
from sqlalchemy import Connection

from crawler.output.addresses import displayed
from crawler.output.terminal import as_text, counted
from crawler.store import crawls
from crawler.store.crawls import Crawl
from crawler.tools.report import coverage, links, pages
from crawler.tools.report.finding import Finding, Kind
from crawler.tools.report.survey import Survey

COLUMNS = ("finding", "url", "detail", "cost", "remedy", "urls")
SHOWN, SHOWN_URLS = 200, 100
"""Findings of one kind, and URLs of one finding, in a file that is meant to be mailed."""


class Report(NamedTuple):
    crawl: Crawl
    coverage: str
    """A sentence on the links that were not checked."""
    findings: list[Finding]
    """The costliest first."""

    def by_kind(self) -> dict[Kind, list[Finding]]:
        """Group the findings. The kind that costs most in all comes first."""
        groups = map_reduce(self.findings, lambda one: one.kind)
        return dict(sorted(groups.items(), key=lambda pair: -sum(one.cost for one in pair[1])))

    def as_html(self) -> str:
        templates = Environment(
            loader=PackageLoader(__package__ or ""),
            autoescape=True,
            finalize=as_text,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        templates.filters["displayed"] = displayed
        values = self._asdict() | {"groups": self.by_kind(), "counted": counted}
        day = f"{datetime.fromtimestamp(self.crawl.started):%Y-%m-%d}"
        return templates.get_template("report.html").render(
            values, day=day, most=SHOWN, most_urls=SHOWN_URLS
        )


def of_crawl(connection: Connection, crawl: int) -> Report:
    record, survey = crawls.by_id(connection, crawl), Survey(connection, crawl)
    found = [*links.findings(survey), *pages.findings(survey)]
    found.sort(key=lambda one: (-one.cost, one.kind.label, one.url))
    return Report(record, coverage.in_words(survey), found)
