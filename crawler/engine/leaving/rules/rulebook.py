"""The rules of a running crawl, and the URLs that each has skipped and checked."""

from __future__ import annotations

import logging
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from crawler.engine.events import Clock
from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.engine.url import Entry
from dust.learning.learner import Finding
from dust.rules.rule import Rule
from dust.rules.ruleset import RuleSet, Step

logger = logging.getLogger(__name__)

FORMS_TRIED = 3
"""Normal forms that answer before a hint rewrites, or fail before a written rule stops."""
MAX_ADOPTIONS = 3
"""Times that a rule is learned in a crawl. It may have been retired for another's fault."""
MAX_HINTS = 200
"""Rules of a site beyond which its hints are ignored, so that it cannot slow a crawl down."""


@dataclass(eq=False)
class RuleAudit:
    """A rule, with the URLs that it has skipped and checked in this crawl."""

    record: RuleRecord
    skipped: set[Entry] = field(default_factory=set)
    checked: set[Entry] = field(default_factory=set)
    spot_checks: int = 0
    adoptions: int = 0
    forms_answered: int = 0
    forms_failed: int = 0
    is_suspended: bool = False
    """Whether it is out of use only for this crawl, since the fault may be a written rule's."""
    mirrors: bool | None = None
    """Whether its aliases link within their own folder, once that has been looked at."""

    @property
    def is_written(self) -> bool:
        return self.record.source is Source.WRITTEN

    @property
    def is_learned(self) -> bool:
        return self.record.source in (Source.LEARNED, Source.LOG, Source.KIN)

    @property
    def rewrites(self) -> bool:
        """Whether a normal form may be requested although no page links to it.

        A learned rule may yet be retired, and all that its normal forms led to would be in vain.
        """
        if self.is_written:
            return self.forms_failed < FORMS_TRIED + self.forms_answered
        is_hint = not (self.is_learned or self.record.only_reorders)
        return is_hint and self.forms_answered >= FORMS_TRIED and not self.forms_failed


def ids_of(rules: list[RuleAudit]) -> str | None:
    return sys.intern(" ".join(audit.record.id for audit in rules)) or None


class Rulebook:
    def __init__(self, rules: RuleSet, clock: Clock) -> None:
        self.rules = rules
        self.changed: set[RuleAudit] = set()
        self._clock, self._place = clock, 0.0
        self._sites: dict[str, dict[Rule, RuleAudit]] = defaultdict(dict)

    def take_up(self, site: str, stored: Iterable[RuleRecord]) -> None:
        written = self.rules.written(site).rules
        for record in stored:
            if record.source is not Source.WRITTEN and record.rule not in written:
                self._sites[site][record.rule] = RuleAudit(record)
        self._publish(site)

    def let_go(self, site: str) -> None:
        self._sites.pop(site, None)
        self.rules.set_learned(site, ())

    def audit(self, step: Step) -> RuleAudit:
        audits = self._sites[step.site]
        if step.rule not in audits:
            audits[step.rule] = RuleAudit(self._record(*step, Source.WRITTEN))
        return audits[step.rule]

    def may_adopt(self, site: str, rule: Rule) -> bool:
        known = self._sites[site].get(rule)
        is_open = known and known.record.state in (RuleState.RETIRED, RuleState.SUPERSEDED)
        return known is None or bool(is_open and known.adoptions < MAX_ADOPTIONS)

    def of_site(self, site: str, state: RuleState = RuleState.ACTIVE) -> list[RuleAudit]:
        return [one for one in self._sites[site].values() if one.record.state is state]

    def in_use(self) -> Iterator[RuleAudit]:
        for site in self._sites:
            for audit in self.of_site(site):
                if audit.skipped or audit.record.source is Source.LEARNED:
                    yield audit

    def hint(self, site: str, rule: Rule, source: Source) -> bool:
        """Put a hint in force, unless it is known already. Return whether it is new."""
        audits = self._sites[site]
        if rule in audits or rule in self.rules.written(site).rules or len(audits) > MAX_HINTS:
            return False
        audits[rule] = RuleAudit(self._record(site, rule, source))
        self._publish(site)
        return True

    def adopt(self, site: str, finding: Finding) -> None:
        record = self._record(site, finding.rule, Source.LEARNED)
        record.support, record.examples = finding.support, finding.examples
        audit = RuleAudit(record, adoptions=1)
        if known := self._sites[site].pop(finding.rule, None):
            record.counter_example = known.record.counter_example
            audit.adoptions += known.adoptions
        self._sites[site][finding.rule] = audit
        self.changed.add(audit)
        self._publish(site)
        logger.info("Learned rule %s for %s: %s", record.id, site, record.in_words)

    def withdraw(self, audit: RuleAudit, state: RuleState) -> None:
        record = audit.record
        record.state = state
        audit.skipped.clear()
        self.changed.add(audit)
        self._publish(record.site)
        logger.info("Rule %s is %s: %s", record.id, state, record.in_words)

    def reinstate(self, audit: RuleAudit) -> None:
        audit.record.state = RuleState.ACTIVE
        self._publish(audit.record.site)
        logger.info("Rule %s is enabled: %s", audit.record.id, audit.record.in_words)

    def take_changed(self) -> list[RuleRecord]:
        changed, self.changed = self.changed, set()
        for audit in changed:
            record = audit.record
            record.checks, record.skipped = len(audit.checked), len(audit.skipped)
        return [
            replace(audit.record, state=RuleState.ACTIVE, counter_example=None)
            if audit.is_suspended and audit.record.state is RuleState.RETIRED
            else audit.record
            for audit in changed
        ]

    def _record(self, site: str, rule: Rule, source: Source) -> RuleRecord:
        self._place = max(self._clock(), math.nextafter(self._place, math.inf))
        return RuleRecord(site, rule, source, place=self._place)

    def _publish(self, site: str) -> None:
        active = [one.record.rule for one in self.of_site(site) if not one.is_written]
        self.rules.set_learned(site, active)
