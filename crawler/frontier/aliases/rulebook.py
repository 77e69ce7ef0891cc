"""The rules of a running crawl, and the URLs that each has skipped and checked."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from crawler.frontier.aliases.record import RuleRecord, RuleState, Source
from crawler.frontier.entry import Entry
from dust.learning.learner import Finding
from dust.rules.rule import Rule
from dust.rules.ruleset import RuleSet, Step

logger = logging.getLogger(__name__)

FORMS_TRIED = 3
"""Normal forms that answer before a learned rule rewrites, or fail before a written one stops."""
MAX_ADOPTIONS = 3
"""A rule may be blamed for another's fault, so it can be learned again; but not without end."""
MAX_HINTS = 200
"""Rules of a site beyond which its hints are ignored, so that it cannot slow a crawl down."""


@dataclass(eq=False)
class Standing:
    record: RuleRecord
    vouched: bool
    """Whether the site or an earlier crawl speaks for it."""
    skipped: set[Entry] = field(default_factory=set)
    checked: set[Entry] = field(default_factory=set)
    spot_checks: int = 0
    audited: int = 0
    """The URLs that it covered at its last full audit."""
    adoptions: int = 0
    forms_answered: int = 0
    forms_failed: int = 0
    mirrors: bool | None = None
    """Whether its aliases link within their own folder, once that has been looked at."""

    @property
    def is_written(self) -> bool:
        return self.record.source is Source.WRITTEN

    @property
    def rewrites(self) -> bool:
        """Whether its normal forms are known to answer."""
        if self.is_written:
            return self.forms_failed < FORMS_TRIED + self.forms_answered
        return self.forms_answered >= FORMS_TRIED and not self.forms_failed


class Rulebook:
    def __init__(self, rules: RuleSet, crawl: int) -> None:
        self.rules = rules
        self.changed: set[Standing] = set()
        self._crawl = crawl
        self._sites: dict[str, dict[Rule, Standing]] = defaultdict(dict)

    def take_up(self, site: str, stored: Iterable[RuleRecord]) -> None:
        written = self.rules.written(site).rules
        for record in stored:
            if record.source is not Source.WRITTEN and record.rule not in written:
                self._sites[site][record.rule] = Standing(record, record.crawl != self._crawl)
        self._publish(site)

    def let_go(self, site: str) -> None:
        self._sites.pop(site, None)
        self.rules.set_learned(site, ())

    def standing(self, step: Step) -> Standing:
        standings = self._sites[step.site]
        if step.rule not in standings:
            standings[step.rule] = Standing(RuleRecord(*step, Source.WRITTEN), vouched=True)
        return standings[step.rule]

    def may_adopt(self, site: str, rule: Rule) -> bool:
        known = self._sites[site].get(rule)
        is_open = known and known.record.state in (RuleState.RETIRED, RuleState.SUPERSEDED)
        return known is None or bool(is_open and known.adoptions < MAX_ADOPTIONS)

    def of_site(self, site: str, state: RuleState = RuleState.ACTIVE) -> list[Standing]:
        return [one for one in self._sites[site].values() if one.record.state is state]

    def in_use(self) -> Iterator[Standing]:
        for site in self._sites:
            for standing in self.of_site(site):
                if standing.skipped or standing.record.source is Source.LEARNED:
                    yield standing

    def hint(self, site: str, rule: Rule, source: Source) -> bool:
        """Put a hint in force, unless it is known already. Returns whether it is new."""
        standings = self._sites[site]
        if (
            rule in standings
            or rule in self.rules.written(site).rules
            or len(standings) > MAX_HINTS
        ):
            return False
        standings[rule] = Standing(RuleRecord(site, rule, source), vouched=True)
        self._publish(site)
        return True

    def adopt(self, site: str, finding: Finding) -> None:
        record = RuleRecord(site, finding.rule, Source.LEARNED)
        record.support, record.examples = finding.support, finding.examples
        standing = Standing(record, vouched=False, adoptions=1)
        if known := self._sites[site].pop(finding.rule, None):
            record.counter_example = known.record.counter_example
            standing.adoptions += known.adoptions
        self._sites[site][finding.rule] = standing
        self.changed.add(standing)
        self._publish(site)
        logger.info("Learned rule %s for %s: %s", record.id, site, record.in_words)

    def withdraw(self, standing: Standing, state: RuleState) -> None:
        record = standing.record
        record.state = state
        standing.skipped.clear()
        self.changed.add(standing)
        self._publish(record.site)
        logger.info("Rule %s is %s: %s", record.id, state, record.in_words)

    def take_changed(self) -> list[RuleRecord]:
        changed, self.changed = self.changed, set()
        for standing in changed:
            record = standing.record
            record.checks, record.skipped = len(standing.checked), len(standing.skipped)
            record.crawl = self._crawl
        return [standing.record for standing in changed]

    def _publish(self, site: str) -> None:
        active = [one.record.rule for one in self.of_site(site) if not one.is_written]
        self.rules.set_learned(site, active)
