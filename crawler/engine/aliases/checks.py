"""Fetching some of what a rule skips, to see whether it holds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from xxhash import xxh3_64_intdigest

from crawler.engine.aliases.record import RuleState, Source
from crawler.engine.aliases.rulebook import RuleAudit
from crawler.engine.entry import PAGES, Entry, State
from dust.audit import checks_needed, sample
from dust.rules.actions import Drop, Rewrite, address_parts
from dust.rules.rule import Rule
from dust.url import split

VOUCHED_RISK = 2
"""A rule that the site itself speaks for is checked at this many times the risk."""
SPOT_CHECKS_PER_ROOT = 1 / 3
"""They only end a false rule early. Safety comes from the audit, which counts them."""
GATEWAY_SHARE = 1 / 3
"""A rule is retired if this share of its checks led to content that no kept page leads to."""


class Checks:
    def __init__(
        self, risk: float, seed: int, fetched_before: Callable[[str], Mapping[str, bool]]
    ) -> None:
        self._risk, self._seed, self._fetched_before = risk, seed, fetched_before

    def lot(self, entry: Entry) -> int:
        """A URL's place in this crawl's random order."""
        return xxh3_64_intdigest(entry.url.encode(), self._seed) >> 34

    def in_random_order(self, site: str, entries: Iterable[Entry]) -> list[Entry]:
        """What no crawl has fetched goes first, so that repeated crawls come to check it all."""
        before = self._fetched_before(site)
        return sorted(entries, key=lambda entry: (entry.url in before, self.lot(entry)))

    def kept_before(self, site: str, entries: Iterable[Entry]) -> list[Entry]:
        before = self._fetched_before(site)
        return [entry for entry in entries if before.get(entry.url)]

    def is_spot_check(self, entry: Entry, rules: list[RuleAudit]) -> bool:
        for audit in rules:
            if audit.is_written:
                continue
            if entry.url in (audit.record.counter_example or ()):
                return True
            due = int(SPOT_CHECKS_PER_ROOT * math.sqrt(len(audit.skipped)))
            if max(audit.spot_checks, len(audit.checked) - audit.record.support) < due:
                audit.spot_checks = due
                return True
        return False

    def due(
        self, audit: RuleAudit, others: list[RuleAudit], beyond_luck: Callable[[Rule], int]
    ) -> list[Entry]:
        """The skipped URLs that must still be fetched before a rule's skips are final.

        `others` are the site's other rules, the retired ones too.
        """
        if audit.is_written or not audit.skipped:
            return []
        rule = audit.record.rule
        is_learned = audit.record.source in (Source.LEARNED, Source.LOG)
        risk = self._risk * (1 if is_learned else VOUCHED_RISK)
        entries = self.in_random_order(audit.record.site, audit.skipped | audit.checked)
        classes = len({entry.original for entry in audit.skipped})
        checks = checks_needed(len(entries), risk, classes, _pooled(audit, others))
        if is_learned:
            # What made a narrowed rule look pure cannot also be its test.
            checks = max(checks, beyond_luck(rule) + checks // 2)
        # Checks bring new links, so a rule is audited again. That must come to an end.
        if len(entries) < 2 * audit.audited:
            checks //= 2
        else:
            audit.audited = len(entries)
        urls = [split(entry.url) for entry in entries]
        places = sample(urls, map(rule.action.discarded, urls), checks, risk)
        return [entries[n] for n in sorted(places) if entries[n].state is State.SKIPPED]


def gateway_rule(audits: list[RuleAudit], entries: Mapping[str, Entry]) -> RuleAudit | None:
    """A rule whose aliases repeat a page, yet are the way to other content, as in a pager."""
    ways: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        end = entries.get(entry.original or "") if entry.state is State.SKIPPED else entry
        if (
            end
            and end.state in (*PAGES, State.READ)
            and (parent := entries.get(entry.parent or ""))
        ):
            ways[end.gist if end.state is State.READ else end.cluster].append(parent)
    fruitful = {way[0] for way in ways.values() if all(e.cluster != e.document for e in way)}
    for audit in audits:
        found = len(audit.checked & fruitful)
        is_gateway = found >= max(2, GATEWAY_SHARE * len(audit.checked))
        if is_gateway and audit.skipped and not audit.is_written:
            return audit
    return None


def _pooled(audit: RuleAudit, others: list[RuleAudit]) -> int:
    """The URLs of rules that discard the same parameter elsewhere, unless one failed its audit."""
    names = _discarded_names(audit)
    related = [other for other in others if names & _discarded_names(other)]
    if any(other.audited and other.record.state is RuleState.RETIRED for other in related):
        return 0
    return sum(len(other.skipped) + len(other.checked) for other in related if other.skipped)


def _discarded_names(audit: RuleAudit) -> set[str]:
    action = audit.record.rule.action
    if isinstance(action, Rewrite):
        return {name for name, value in address_parts(action.source)[2] if "*" in (value or "")}
    return set(action.names) if isinstance(action, Drop) else set()
