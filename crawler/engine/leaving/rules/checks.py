"""Fetching some of what a rule skips, to see whether it holds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping

from crawler.engine.leaving.rules.record import RuleState, Source
from crawler.engine.leaving.rules.rulebook import RuleAudit
from crawler.engine.leaving.sampling import VOUCHED, Sampler
from crawler.engine.url import PAGES, Entry, State
from dust.audit import checks_needed
from dust.rules.actions import Drop, Rewrite, address_parts
from dust.rules.rule import Rule
from dust.url import split

SPOT_CHECKS_PER_ROOT = 1 / 3
"""They only end a false rule early. Safety comes from the audit, which counts them."""
GATEWAY_SHARE = 1 / 3
"""A rule is retired if this share of its checks led to content that no kept page leads to."""


class Checks:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler

    def take_spot_check(self, entry: Entry, rules: list[RuleAudit]) -> bool:
        """Return whether a URL is due to be fetched as a check, and count it if so."""
        for audit in rules:
            if audit.is_written:
                continue
            if audit.record.is_unproven or entry.url in (audit.record.counter_example or ()):
                return True
            due = int(SPOT_CHECKS_PER_ROOT * math.sqrt(len(audit.skipped)))
            if max(audit.spot_checks, len(audit.checked) - audit.record.support) < due:
                audit.spot_checks = due
                return True
        return False

    def due(
        self, audit: RuleAudit, others: list[RuleAudit], beyond_luck: Callable[[Rule], int]
    ) -> list[Entry]:
        """Return the skipped URLs that must be fetched before a rule's skips are final.

        `others` are the site's other rules, the retired ones too.
        """
        if audit.is_written or not audit.skipped:
            return []
        rule = audit.record.rule
        is_learned = audit.record.source in (Source.LEARNED, Source.LOG)
        covered, multiple = audit.skipped | audit.checked, 1 if is_learned else VOUCHED
        sample = self._sampler.draw(audit.record.site, covered, audit.audited, multiple)
        classes = len({entry.original for entry in audit.skipped})
        checks = checks_needed(len(covered), sample.risk, classes, _pooled(audit, others))
        if is_learned:
            # What made a narrowed rule look pure cannot also be its test.
            checks = max(checks, beyond_luck(rule) + checks // 2)
        drawn = sample.of_each_kind(checks, lambda entry: rule.action.discarded(split(entry.url)))
        return [entry for entry in drawn if entry.state is State.SKIPPED]


def gateway_rule(audits: list[RuleAudit], entries: Mapping[str, Entry]) -> RuleAudit | None:
    """Return a rule whose aliases repeat a page, yet lead to other content, as in a pager."""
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
    """Count the URLs of other rules that discard the same parameter; 0 if one failed its audit."""
    names = _discarded_names(audit)
    related = [other for other in others if names & _discarded_names(other)]
    if any(other.audited.size and other.record.state is RuleState.RETIRED for other in related):
        return 0
    return sum(len(other.skipped) + len(other.checked) for other in related if other.skipped)


def _discarded_names(audit: RuleAudit) -> set[str]:
    action = audit.record.rule.action
    if isinstance(action, Rewrite):
        return {name for name, value in address_parts(action.source)[2] if "*" in (value or "")}
    return set(action.names) if isinstance(action, Drop) else set()
