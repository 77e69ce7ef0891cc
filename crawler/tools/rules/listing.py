"""`dustcrawl rules list`: each rule with its evidence."""

from __future__ import annotations

import math

from crawler.engine.leaving.rules.record import RuleRecord
from crawler.options import Options
from crawler.output.shared_rules import in_brief
from crawler.output.terminal import at_most, note, write_rows
from crawler.tools.rules import known
from dust.audit import error_bound
from dust.rules.files import format_inline
from dust.rules.wording import tidy

COLUMNS = (
    "id",
    "site",
    "source",
    "state",
    "support",
    "checks",
    "saved",
    "error_bound",
    "rule",
    "notation",
)


def show(options: Options, site: str | None, format: str) -> None:
    records = known.listed(options, site)
    if not records:
        note("No rules yet. A crawl learns them, and so does `dustcrawl rules learn LOG`.")
    write_rows(COLUMNS, (row(r, format) for r in records), format)


def row(record: RuleRecord, format: str) -> list[object]:
    rule, bound = tidy(record.rule), error_bound(record.checks)
    shown = at_most(bound) if format == "table" else math.ceil(bound * 10**4) / 10**4
    evidence = [record.support, record.checks, record.skipped, shown if record.checks else None]
    sites = in_brief(record.site) if format == "table" else record.site
    origin = [record.id, sites, record.source.value, record.state.value]
    return [*origin, *evidence, rule.describe(), format_inline(rule)]
