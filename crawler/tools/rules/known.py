"""The rules that the rule files and the store hold together."""

from __future__ import annotations

from crawler.engine.aliases.record import RuleRecord, Source
from crawler.options import Options
from crawler.store import rules as stored
from crawler.store.database import is_missing, opened
from crawler.tools.review.typed import typed_site
from dust import RuleSet
from dust.url import site_named


def records(options: Options, site: str | None = None) -> list[RuleRecord]:
    """By site, the written rules first. Those have evidence once a crawl has used them."""
    written = RuleSet(options.rule_files())
    if site is None:
        pairs = [(site_named(h), f.rules) for f in written.files for h in f.hosts]
    else:
        site = typed_site(site)
        pairs = [(site, written.written(site).rules)]
    found = [RuleRecord(host, rule, Source.WRITTEN) for host, rules in pairs for rule in rules]
    for record in stored_records(options):
        in_a_file = record.rule in written.written(record.site).rules
        if site in (None, record.site) and in_a_file == (record.source is Source.WRITTEN):
            found.append(record)
    return sorted({record.id: record for record in found}.values(), key=lambda r: r.site)


def stored_records(options: Options) -> list[RuleRecord]:
    if is_missing(options.db):
        return []
    with opened(options.db) as connection:
        return stored.load(connection)


def rule_set(options: Options) -> RuleSet:
    """The rules in force. Rule files work without a store."""
    if is_missing(options.db):
        return RuleSet(options.rule_files())
    with opened(options.db) as connection:
        return stored.rule_set(connection, options.rule_files())
