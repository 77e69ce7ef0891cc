"""`dustcrawl rules test`: the written rules, tried on the pages that crawls have stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from more_itertools import map_reduce
from sqlalchemy import Connection

from crawler.engine.url import PAGES, Entry, State
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.terminal import counted, printable
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.store.schema import urls as url_table
from crawler.tools.typed import typed_site
from dust import RuleSet
from dust.rules.ruleset import SiteRules, Step
from dust.rules.wording import tidy
from dust.url import cleanliness, split
from fingerprints import compare
from fingerprints.storing.store import load_document

SHOWN = 5
"""Pairs of differing pages that are named for one rule."""
EARLIER = 5
"""Earlier crawls that are searched for the pages that a rule has skipped. Each is read whole."""


@dataclass(eq=False)
class _Result:
    saved: int = 0
    unfetched: int = 0
    wrong: dict[tuple[str, str], tuple[Entry, Entry]] = field(default_factory=dict)


class _Results:
    """The results by file and rule, since a rule may be right for one site and not another."""

    def __init__(self, files: Sequence[SiteRules]) -> None:
        self._files = files
        self.by_rule = {(file.file, rule): _Result() for file in files for rule in file.rules}
        self._by_step: dict[Step, list[_Result]] = {}

    def of(self, step: Step) -> list[_Result]:
        """Return the rule's result in each of the site's files that has it."""
        if step not in self._by_step:
            files = (f for f in self._files if step.rule in f.rules and _is_for(f, step.site))
            self._by_step[step] = [self.by_rule[file.file, step.rule] for file in files]
        return self._by_step[step]


def test(options: Options, wanted: str | None, site: str | None) -> None:
    rules, site = RuleSet(options.rule_files()), site and typed_site(site)
    files = [file for file in rules.files if file.rules and (not site or _is_for(file, site))]
    if not files:
        print(f"There is no written rule in {printable(options.rules)} to test.")
        return
    results = _Results(files)
    with opened(options.db) as connection:
        crawl = crawls.find(connection, wanted)
        print(f"On the pages of crawl {crawl.id}:")
        _try(_entries(connection, crawl.id, site), rules, results, is_counted=True)
        for earlier in crawls.earlier(connection, crawl)[:EARLIER]:
            if not any(one.unfetched and not one.wrong for one in results.by_rule.values()):
                break
            _try(_entries(connection, earlier.id, site), rules, results, is_counted=False)
        for file in files:
            for number, rule in enumerate(file.rules, start=1):
                print(printable(f"{file.file}, rule {number}: {tidy(rule).describe()}"))
                for line in _told(connection, results.by_rule[file.file, rule]):
                    print(printable(f"  {line}"))
    if wrong := sum(bool(result.wrong) for result in results.by_rule.values()):
        raise UserError(f"{counted(wrong, 'rule')} would lose pages")


def _is_for(file: SiteRules, site: str) -> bool:
    return bool(RuleSet([file]).written(site).rules)


def _entries(connection: Connection, crawl: int, site: str | None) -> Sequence[Entry]:
    row = url_table.c
    where = [row.crawl == crawl, row.state.in_((*PAGES, State.SKIPPED, State.REDIRECTED))]
    return urls.matching(connection, *where, *([row.site == site] if site else []))


def _try(entries: Sequence[Entry], rules: RuleSet, results: _Results, is_counted: bool) -> None:
    """Compare each URL with the best of those that share its normal form.

    The credit or the blame goes to the rules without which the two would stay apart.
    """
    traces = {entry: rules.trace(split(entry.url)) for entry in entries}

    def rank(entry: Entry) -> tuple[bool, int, Any]:
        return entry.document is None, len(traces[entry][1]), cleanliness(split(entry.url))

    def is_needed(step: Step, *pair: Entry) -> bool:
        return len({rules.trace(split(entry.url), {step.rule})[0] for entry in pair}) > 1

    for members in map_reduce(entries, lambda entry: traces[entry][0]).values():
        first, *others = sorted(members, key=rank)
        seen = {first.cluster}
        for entry in others:
            steps = {*traces[first][1], *traces[entry][1]}
            needed = [step for step in steps if is_needed(step, first, entry)]
            if differs := entry.document is not None and entry.cluster not in seen:
                seen.add(entry.cluster)
            for result in {result for step in needed or steps for result in results.of(step)}:
                result.saved += is_counted
                result.unfetched += is_counted and entry.state is State.SKIPPED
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
        why = "" if found.duplicate else f": {found.reason}"
        lines.append(f"  {pair[0].url} and {pair[1].url}{why}")
    return lines
