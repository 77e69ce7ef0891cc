"""Views of rules: the list, with a box that tries a URL, and one rule with its evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.output.shared_rules import SharedRule, in_brief, members_of
from crawler.store import marks, urls
from crawler.store.marks import Mark
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import asked, review, snapshot, store
from crawler.tools.review.web.site_views import asked_site
from crawler.tools.rules import known
from crawler.tools.rules import listing as rule_list
from crawler.tools.typed import typed_url
from dust import RuleSet
from dust.audit import error_bound
from dust.learning.alignment import align, consensus
from dust.learning.tokens import tokenize
from dust.rules.files import format_rule
from dust.rules.wording import tidy
from dust.url import site_of, split

EXAMPLES = 4
"""Clusters that a rule's page shows."""
MAX_TOKENS = 120
"""Tokens of a URL that are aligned; the rest count as one. The time grows with their square."""

routes = Blueprint("rules", __name__)
routes.add_app_template_filter(error_bound)
routes.add_app_template_filter(in_brief)


class Tracing(NamedTuple):
    """A URL, its normal form, and the rules that lead there."""

    url: str
    form: str
    steps: list[RuleRecord]
    mark: Mark | None
    is_met: bool


@routes.get("/rules")
def listing() -> str:
    records, shows_all = known.listed(review().options, asked_site() or None), "all" in request.args
    with store() as connection:
        skips, tracing = snapshot().figures.skips, asked("url", partial(_try, connection))
    in_force = [record for record in records if record.state is RuleState.ACTIVE]
    shown = sorted(
        records if shows_all else in_force,
        key=lambda r: (r.state != RuleState.ACTIVE, -summed(skips, r)),
    )
    page = paging.of_list(
        shown, row=lambda r: dict(zip(rule_list.COLUMNS, rule_list.row(r, "csv"), strict=True))
    )
    return render_template(
        "rules.html", page=page, tracing=tracing, idle=len(records) - len(in_force)
    )


@routes.get("/rules/<id>")
def rule(id: str) -> str:
    with store():
        record = known.find(known.records(review().options), id)
        checks = paging.page(partial(snapshot().checks, record.id), size=10)
    return render_template(
        "rule.html",
        record=record,
        members=record.members if isinstance(record, SharedRule) else (),
        notation=format_rule(tidy(record.rule)).strip().splitlines(),
        examples=record.examples[:EXAMPLES],
        checks=checks,
    )


@routes.app_template_filter()
def summed(counts: Mapping[str, int], record: RuleRecord) -> int:
    """Add up a rule's counts over all its sites."""
    return sum(counts[one.id] for one in members_of(record))


@routes.app_template_filter()
def in_words(record: RuleRecord) -> str:
    words = record.in_words
    return words[:1].upper() + words[1:]


@routes.app_template_filter()
def aligned(addresses: Sequence[str]) -> list[list[tuple[str, str]]]:
    """Align URLs in columns. Return for each its text in each column, and that column's kind."""
    origins = {split(url).origin for url in addresses}
    shared = origins.pop() if len(origins) == 1 else ""
    sequences = [tokenize(url.removeprefix(shared)) for url in addresses]
    columns = align([[*s[:MAX_TOKENS], "".join(s[MAX_TOKENS:])] for s in sequences])
    rows: list[list[tuple[str, str]]] = [[] for _ in addresses]
    for column in columns:
        name = consensus(column).name.lower()
        for row, token in zip(rows, column, strict=True):
            before = row.pop()[0] if row and row[-1][1] == name else ""
            row.append((before + (token or ""), name))
    return rows


def _try(connection: Connection, typed: str) -> Tracing:
    """Trace a URL as a crawl would: its mark, then the rules of each site that it leads to."""
    options, url = review().options, typed_url(connection, typed, g.crawl.id)
    marked = marks.of_sites(connection, [site_of(url)])[site_of(url)]
    in_force, start = RuleSet(options.rule_files()), split(marked.get(url) or url)
    records: dict[str, list[RuleRecord]] = {}
    form = start
    while (site := form.site) not in records:
        records[site] = known.in_force(options, site)
        in_force.set_learned(site, (r.rule for r in records[site] if r.source != Source.WRITTEN))
        form, steps = in_force.trace(start)
    stored = {(one.site, one.rule): one for ones in records.values() for one in ones}
    applied = [stored.get(step) or RuleRecord(*step, Source.WRITTEN) for step in steps]
    is_met = urls.find(connection, g.crawl.id, url) is not None
    return Tracing(url, str(form), applied, marks.find(connection, url), is_met)
