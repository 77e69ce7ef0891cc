"""Views of rules: the list, with a box that tries a URL, and one rule with its evidence."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection, select

from crawler.engine.aliases.record import RuleRecord, RuleState, Source
from crawler.store import rules, urls
from crawler.store.schema import rules as table
from crawler.tools.review.typed import typed_url
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import review, snapshot, store
from crawler.tools.review.web.site_views import asked_site
from crawler.tools.rules import pinning
from dust import RuleSet
from dust.audit import error_bound
from dust.learning.alignment import align, consensus
from dust.learning.tokens import tokenize
from dust.rules.files import format_rule
from dust.rules.wording import tidy
from dust.url import site_of, split

EXAMPLES = 4
MAX_TOKENS = 120
"""Of a URL that are aligned one by one. The rest count as one."""

routes = Blueprint("rules", __name__)
routes.add_app_template_filter(error_bound)


class Tracing(NamedTuple):
    url: str
    form: str
    steps: list[RuleRecord]
    is_met: bool


@routes.get("/rules")
def listing() -> str:
    written, site = RuleSet(review().options.rule_files()), asked_site()
    order = table.c.state != RuleState.ACTIVE, table.c.skipped.desc(), table.c.id
    query = select(table.c.id).where(*[table.c.site == site] if site else []).order_by(*order)
    with store() as connection:
        page = paging.of_query(connection, query)
        ids = [row.id for row in page.items]
        records = sorted(rules.load(connection, table.c.id.in_(ids)), key=lambda r: ids.index(r.id))
        typed = request.args.get("url", "").strip()
        tracing = _try(connection, written, typed_url(connection, typed)) if typed else None
    states = {record: _state(written, record) for record in records}
    return render_template("rules.html", page=page, states=states, tracing=tracing)


@routes.get("/rules/<id>")
def rule(id: str) -> str:
    with store() as connection:
        record = rules.find(connection, id)
        checks = paging.page(partial(snapshot().checks, record.id), size=10)
    return render_template(
        "rule.html",
        record=record,
        notation=format_rule(tidy(record.rule)).strip().splitlines(),
        examples=record.examples[:EXAMPLES],
        checks=checks,
        state=_state(RuleSet(review().options.rule_files()), record),
    )


@routes.app_template_filter()
def in_words(record: RuleRecord) -> str:
    words = record.in_words
    return words[:1].upper() + words[1:]


@routes.app_template_filter()
def aligned(addresses: Sequence[str]) -> list[list[tuple[str, str]]]:
    """For each URL, its token in each column and the column's kind. Like columns are joined."""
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


def _state(written: RuleSet, record: RuleRecord) -> str:
    if pinning.is_pinned(written, record):
        return "pinned"
    return "removed" if record.source is Source.WRITTEN else record.state


def _try(connection: Connection, known: RuleSet, url: str) -> Tracing:
    """Only the sites that the URL passes through are loaded."""
    records: dict[str, list[RuleRecord]] = {}
    site = site_of(url)
    while site not in records:
        records[site] = rules.of_site(connection, site)
        active = (one for one in records[site] if one.state is RuleState.ACTIVE)
        known.set_learned(site, (one.rule for one in active if one.source is not Source.WRITTEN))
        form, steps = known.trace(split(url))
        site = form.site
    stored = {(one.site, one.rule): one for ones in records.values() for one in ones}
    applied = [stored.get(step) or RuleRecord(*step, Source.WRITTEN) for step in steps]
    return Tracing(url, str(form), applied, urls.find(connection, g.crawl.id, url) is not None)
