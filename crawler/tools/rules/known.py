"""Finding rules in the rule files and the store."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace

from more_itertools import map_reduce

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.shared_rules import SharedRule, joined, merged, shared_id
from crawler.store import rules as stored
from crawler.store.database import is_missing, opened
from crawler.tools.typed import typed_site
from dust import RuleSet
from dust.rules.hints import ORDER, TRACKERS
from dust.rules.ruleset import SiteRules
from dust.rules.wording import tidy
from dust.url import site_named


def records(options: Options, site: str | None = None) -> list[RuleRecord]:
    """Return the rules of a site, or of all. A site's written rules go first, with any evidence."""
    written = RuleSet(options.rule_files())
    if site is None:
        pairs = [(site_named(h), f.rules) for f in written.files for h in f.hosts]
    else:
        site = typed_site(site)
        pairs = [(site, written.written(site).rules)]
    found = {
        (host, tidy(rule)): RuleRecord(host, rule, Source.WRITTEN)
        for host, rules in pairs
        for rule in rules
    }
    for record in sorted(stored_records(options), key=lambda one: one.source is Source.WRITTEN):
        key, file = (record.site, tidy(record.rule)), written.written(record.site)
        if site not in (None, record.site):
            continue
        if key[1] in map(tidy, file.rules):
            if key in found and found[key].support:  # It was pinned in another spelling.
                record = replace(found[key], skipped=record.skipped, crawl=record.crawl)
            found[key] = replace(record, source=Source.WRITTEN, state=RuleState.ACTIVE)
        elif record.source is not Source.WRITTEN:
            if record.state is RuleState.ACTIVE and (file.learn is False or not options.learn):
                record = replace(record, state=RuleState.OFF)
            found[record.site, record.rule] = record
    return sorted(found.values(), key=lambda record: record.site)


def listed(options: Options, site: str | None = None) -> list[RuleRecord]:
    """Return `records` with a rule of several sites as one, unless one `site` is asked for."""
    if site is None:
        return merged(records(options))
    files = RuleSet(options.rule_files())
    return [as_written(files, record) for record in records(options, site)]


def in_force(options: Options, site: str) -> list[RuleRecord]:
    """Return the rules that a crawl of a site would begin with, the built-in ones included."""
    found = records(options, site)
    unmet = [rule for rule in (TRACKERS, *ORDER) if all(one.rule != rule for one in found)]
    found += [RuleRecord(site, rule, Source.BUILT_IN) for rule in unmet if options.learn]
    return [record for record in found if record.state is RuleState.ACTIVE]


def standing(record: RuleRecord) -> str:
    """Return a rule's state, or "pinned" for a written rule that was learned first."""
    return "pinned" if record.source is Source.WRITTEN and record.support else record.state


def file_of(files: RuleSet, record: RuleRecord) -> SiteRules | None:
    """Return the file in which a site's rule is written."""
    having = (f for f in files.files if tidy(record.rule) in map(tidy, f.rules))
    return next((f for f in having if RuleSet([f]).written(record.site).rules), None)


def as_written(files: RuleSet, record: RuleRecord) -> RuleRecord:
    """Return a site's rule under its one id, if it is written for several hosts."""
    file = file_of(files, record)
    if file is None or {*map(site_named, file.hosts)} == {record.site}:
        return record
    return SharedRule(**{f.name: getattr(record, f.name) for f in fields(record)}, members=[record])


def find(among: Iterable[RuleRecord], id: str) -> RuleRecord:
    """Return the one rule whose id starts with `id`. It may be a rule of several sites."""
    among, start = list(among), id.lower()
    found = [record for record in among if record.id.startswith(start)]
    for shared, group in map_reduce(among, shared_id).items():
        if shared.startswith(start) and (group[1:] or shared == start):
            active = [record for record in group if record.state is RuleState.ACTIVE]
            disabled = [record for record in group if record.state is RuleState.DISABLED]
            found.append(joined(active + disabled or group))
    if len(found) != 1:
        problem = "several rules have ids that start with" if found else "no rule has the id"
        raise UserError(f"{problem} {id}; see `dustcrawl rules list`")
    return found[0]


def stored_records(options: Options) -> list[RuleRecord]:
    if is_missing(options.db):
        return []
    with opened(options.db) as connection:
        return stored.load(connection)


def rule_set(options: Options) -> RuleSet:
    """Return the written rules, and the active ones of the store if that exists."""
    active = (one for one in stored_records(options) if one.state is RuleState.ACTIVE)
    learned = (one for one in active if one.source is not Source.WRITTEN)
    return RuleSet(options.rule_files(), map_reduce(learned, lambda r: r.site, lambda r: r.rule))
