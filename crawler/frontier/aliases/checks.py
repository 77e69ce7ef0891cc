"""Fetching some of what a rule skips, to see whether it holds."""

from __future__ import annotations

import math
from collections.abc import Callable

from xxhash import xxh3_64_intdigest

from crawler.frontier.aliases.record import RuleState, Source
from crawler.frontier.aliases.rulebook import Standing
from crawler.frontier.entry import Entry, State
from dust import audit
from dust.rules.actions import Drop, Rewrite, address_parts
from dust.rules.rule import Rule
from dust.url import split

VOUCHED_RISK = 2
"""A rule that the site or an earlier crawl speaks for is checked at this many times the risk."""
SPOT_CHECKS_PER_ROOT = 1 / 3
"""They only end a false rule early. Safety comes from the audit, which counts them."""
GATEWAY_SHARE = 1 / 3
"""A rule is retired if this share of its checks were the first to link to a page that was kept."""


class Checks:
    def __init__(self, risk: float, seed: int) -> None:
        self._risk = risk
        self._seed = seed

    def lot(self, entry: Entry) -> int:
        """A URL's place in this crawl's random order."""
        return xxh3_64_intdigest(entry.url.encode(), self._seed) >> 34

    def is_spot_check(self, entry: Entry, rules: list[Standing]) -> bool:
        for standing in rules:
            if standing.is_written:
                continue
            if entry.url in (standing.record.counter_example or ()):
                return True
            due = int(SPOT_CHECKS_PER_ROOT * math.sqrt(len(standing.skipped)))
            if max(standing.spot_checks, len(standing.checked) - standing.record.support) < due:
                standing.spot_checks = due
                return True
        return False

    def audit(
        self, standing: Standing, others: list[Standing], beyond_luck: Callable[[Rule], int]
    ) -> list[Entry]:
        """The skipped URLs that must still be fetched before a rule's skips are final.

        `others` are the site's other rules, the retired ones too.
        """
        if standing.is_written or not standing.skipped:
            return []
        rule = standing.record.rule
        risk = self._risk * (VOUCHED_RISK if standing.vouched else 1)
        entries = sorted(standing.skipped | standing.checked, key=self.lot)
        classes = len({entry.original for entry in standing.skipped})
        checks = audit.checks_needed(len(entries), risk, classes, _pooled(standing, others))
        if standing.record.source in (Source.LEARNED, Source.LOG):
            # What made a narrowed rule look pure cannot also be its test.
            checks = max(checks, beyond_luck(rule) + checks // 2)
        # Checks bring new links, so a rule is audited again. That must come to an end.
        if len(entries) < 2 * standing.audited:
            checks //= 2
        else:
            standing.audited = len(entries)
        places = audit.sample(rule.action, [split(entry.url) for entry in entries], checks, risk)
        return [entries[n] for n in sorted(places) if entries[n].state is State.SKIPPED]


def gateway_rule(standings: list[Standing], pages: list[Entry]) -> Standing | None:
    """A rule whose aliases repeat a page's text, yet are the way to other pages, as in a pager."""
    fruitful = {page.parent for page in pages if page.state is State.KEPT}
    for standing in standings:
        found = sum(e.url in fruitful and e.document is not None for e in standing.checked)
        is_gateway = found >= max(2, GATEWAY_SHARE * len(standing.checked))
        if is_gateway and standing.skipped and not standing.is_written:
            return standing
    return None


def _pooled(standing: Standing, others: list[Standing]) -> int:
    """The URLs of rules that discard the same parameter elsewhere, unless one failed its audit."""
    names = _discarded_names(standing)
    related = [other for other in others if names & _discarded_names(other)]
    if any(other.audited and other.record.state is RuleState.RETIRED for other in related):
        return 0
    return sum(len(other.skipped) + len(other.checked) for other in related if other.skipped)


def _discarded_names(standing: Standing) -> set[str]:
    action = standing.record.rule.action
    if isinstance(action, Rewrite):
        return {name for name, value in address_parts(action.source)[2] if "*" in (value or "")}
    return set(action.names) if isinstance(action, Drop) else set()
