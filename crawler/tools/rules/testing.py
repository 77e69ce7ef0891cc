"""`scrapy rules test`"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from more_itertools import map_reduce
from sqlalchemy import Connection

from crawler.engine.entry import PAGES, Entry, State
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.terminal import counted, printable
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.store.schema import urls as url_table
from crawler.tools.typed import typed_site
from dust import Rule, RuleSet
from dust.rules.wording import tidy
from dust.url import cleanliness, split
from fingerprints import compare
from fingerprints.storing.store import load_document

SHOWN = 5
"""Pairs of differing pages that are named for one rule."""
EARLIER = 5
"""Crawls before the last that are searched for pages which a rule has kept it from fetching."""


@dataclass
class _Result:
    saved: int = 0
    unfetched: int = 0
    wrong: dict[tuple[str, str], tuple[Entry, Entry]] = field(default_factory=dict)


def test(options: Options, wanted: str | None, site: str | None) -> None:
    files, name = options.rule_files(), site and typed_site(site)
    rules, results = RuleSet(files), defaultdict[Rule, _Result](_Result)
    if name:
        files = [
            file
            for file in files
            if file.rules and set(file.rules) <= set(rules.written(name).rules)
        ]
    if not any(file.rules for file in files):
        print(f"There is no written rule in {printable(options.rules)} to test.")
        return
    with opened(options.db) as connection:
        crawl: crawls.Crawl | None = crawls.find(connection, wanted)
        assert crawl is not None
        print(f"On the pages of crawl {crawl.id}:")
        for age in range(1 + EARLIER):
            _try(connection, crawl.id, name, rules, results, counts=not age)
            is_open = any(result.unfetched and not result.wrong for result in results.values())
            if not (is_open and (crawl := crawls.before(connection, crawl))):
                break
        for file in files:
            for number, rule in enumerate(file.rules, start=1):
                print(printable(f"{file.file}, rule {number}: {tidy(rule).describe()}"))
                for line in _told(connection, results[rule]):
                    print(printable(f"  {line}"))
    if wrong := sum(bool(result.wrong) for result in results.values()):
        raise UserError(f"{counted(wrong, 'rule')} would lose pages")


def _try(
    connection: Connection,
    crawl: int,
    site: str | None,
    rules: RuleSet,
    results: dict[Rule, _Result],
    counts: bool,
) -> None:
    row = url_table.c
    is_known = row.state.in_((*PAGES, State.SKIPPED, State.REDIRECTED))
    entries = urls.matching(
        connection, row.crawl == crawl, is_known, *([row.site == site] if site else [])
    )
    traces = {entry: rules.trace(split(entry.url)) for entry in entries}
    for members in map_reduce(entries, lambda entry: traces[entry][0]).values():
        members.sort(
            key=lambda e: (e.document is None, len(traces[e][1]), cleanliness(split(e.url)))
        )
        first, seen = members[0], {members[0].cluster}
        for entry in members[1:]:
            steps = {step.rule for one in (first, entry) for step in traces[one][1]}
            needed = [
                r
                for r in steps
                if len({rules.trace(split(e.url), {r})[0] for e in (first, entry)}) > 1
            ]
            differs = entry.document is not None and entry.cluster not in seen
            seen.add(entry.cluster if differs else first.cluster)
            for result in map(results.__getitem__, needed or steps):
                result.saved += counts
                result.unfetched += counts and entry.state is State.SKIPPED
                if differs and not (entry.is_notice or first.is_notice):
                    result.wrong.setdefault((first.url, entry.url), (first, entry))


def _told(connection: Connection, result: _Result) -> list[str]:
    if not (result.saved or result.wrong):
        return ["merges no two URLs of this crawl"]
    lines = [f"saves {counted(result.saved, 'fetch', 'fetches')}"]
    if result.unfetched:
        lines[0] += (
            f"; the crawl skipped {result.unfetched:,} of these, so it cannot show that they agree"
        )
    if result.wrong:
        lines.append(f"WRONG: it merges {counted(len(result.wrong), 'pair')} of pages that differ")
    for pair in list(result.wrong.values())[:SHOWN]:
        found = compare(*(load_document(connection, entry.document or 0) for entry in pair))
        lines.append(
            f"  {pair[0].url} and {pair[1].url}" + f": {found.reason}" * (not found.duplicate)
        )
    return lines
