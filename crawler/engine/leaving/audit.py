"""A site's one audit: a random sample of all that its rules and groups have put aside.

The sample is the start of one random order of that pool, so a URL that was fetched earlier counts
if it stands there. A find takes its rule or group out of the pool, and the sample is filled up.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from more_itertools import unique_everseen

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.queue import lot
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.aside import Aside
from crawler.engine.leaving.groups.family import Family, roles_of
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.leaving.groups.series import Series
from crawler.engine.leaving.rules.evidence import RuleEvidence
from crawler.engine.leaving.rules.skipping import Skipping
from crawler.engine.url import Entry, News
from dust.audit import checks_needed, checks_of_kind, sample
from dust.rules.actions import Action
from dust.shapes import Facet
from dust.url import split

logger = logging.getLogger(__name__)

OWN_CHECKS = 3
"""Of each rule and group, beyond the fetches that had it put aside, which were not random."""
LEAST_ROUND = 40
"""Checks that are queued together. The rest wait, since these may change the pool."""
STEPS = 1
"""Checks in a row through which a URL may have been found, and still be part of the pool. Where
each check leads to further URLs, as in a filter, the audit would otherwise never end."""


class _Part(NamedTuple):
    """What one rule or group adds to the pool."""

    entries: Collection[Entry]
    """Those that it leaves, and those that have borne it out."""
    least_checks: int
    stressed: Callable[[Entry], Iterable[Facet]]


class Audit:
    def __init__(
        self,
        frontier: Frontier,
        aside: Aside,
        evidence: RuleEvidence,
        skipping: Skipping,
        fetched_before: Callable[[str], Container[str]],
    ) -> None:
        self._frontier, self._policy, self._fetched_before = (
            frontier,
            frontier.policy,
            fetched_before,
        )
        self._aside, self._evidence, self._skipping = aside, evidence, skipping
        self._steps: dict[str, dict[str | None, int]] = {}
        """By site and URL of a check, the checks on the way to it and itself."""

    def let_go(self, site: Site) -> None:
        self._steps.pop(site.name, None)

    def run(self, site: Site) -> None:
        """Queue the checks that a site still needs. If it needs none, what is left is final."""
        groups = self._aside.groups[site.name]
        self._evidence.retire_gateways(site)
        self._tidy(site, groups)
        if site.pending:
            return
        parts = [*self._of_rules(site, groups), *_of_groups(groups)]
        before = self._fetched_before(site.name) if parts else ()

        def order(entry: Entry) -> tuple[bool, int]:
            return entry.url in before, lot(entry, self._policy.seed)

        due = [entry for entry in self._sample(site, parts, order) if entry.is_left]
        due = due or self._extras(site, groups)
        steps = self._steps.setdefault(site.name, {})
        for entry in sorted(set(due), key=order)[: max(LEAST_ROUND, len(due) // 4)]:
            steps[entry.url] = self._steps_to(site, entry) + 1
            self._skipping.unskip(entry)
        for group in () if due else (group for group in groups if group.left):
            decision = group.verdict()
            if any(entry.cause is Cause.PUT_ASIDE for entry in group.left):
                logger.info("Left %d URLs: %s", len(group.left), decision.reason)
            for entry in group.left:
                self._frontier.apply(entry, decision)

    def _tidy(self, site: Site, groups: Groups) -> None:
        """Queue the left URLs that have become exempt, or whose original a rule can now name."""
        for group in (*groups, groups.files):
            group.left = {entry for entry in group.left if entry.is_left}
            for entry in list(group.left):
                is_family = isinstance(group, Family)
                other = self._evidence.classes.match(entry).representative if is_family else None
                if (other and other.cluster) or self._aside.is_exempt(site, entry):
                    self._aside.requeue(group, [entry])

    def _sample(
        self, site: Site, parts: list[_Part], order: Callable[[Entry], tuple[bool, int]]
    ) -> Iterator[Entry]:
        risk, checks = self._policy.risk, self._steps.get(site.name, {})
        steps = {entry: self._steps_to(site, entry) for part in parts for entry in part.entries}
        pool = {entry for entry in steps if steps[entry] <= STEPS or not risk}
        further = sorted(steps.keys() - pool, key=lambda entry: (steps[entry], order(entry)))
        yield from (sorted(pool, key=order) + further)[: checks_needed(len(pool), risk)]
        yield from (entry for entry in steps if entry.is_declared)
        for part in parts:
            entries = sorted(pool.intersection(part.entries), key=order)
            yield from islice((e for e in entries if e.is_left or e.url in checks), OWN_CHECKS)
            urls, stressed = (split(entry.url) for entry in entries), map(part.stressed, entries)
            yield from map(entries.__getitem__, sample(urls, stressed, part.least_checks, risk))

    def _extras(self, site: Site, groups: Groups) -> list[Entry]:
        """Return checks of what Scrapy never fetches: files, and parameters in another order.

        Beyond the fewest, they are paid from the site's allowance.
        """
        files, checks, risk = groups.files, self._steps.get(site.name, {}), self._policy.risk
        order = partial(lot, seed=self._policy.seed)
        tried = set(map(files.pattern, files.fetched))
        firsts = unique_everseen(sorted(files.left, key=order), files.pattern)
        due = dict.fromkeys(entry for entry in firsts if files.pattern(entry) not in tried)
        pools = [[*files.left, *(entry for entry in files.fetched if entry.url in checks)]]
        uses = self._evidence.classes.book.of_site(site.name)
        pools += ([*use.skipped, *use.checked] for use in uses if use.record.only_reorders)
        further: list[Entry] = []
        for pool in pools:
            drawn = sorted(pool, key=order)[: checks_of_kind(len(pool), risk)]
            due |= dict.fromkeys(entry for entry in drawn[:OWN_CHECKS] if entry.is_left)
            further += (entry for entry in drawn if entry.is_left)
        more = [entry for entry in further if entry not in due]
        return [*due, *more[: max(0, site.allowance - len(due)) if risk else None]]

    def _steps_to(self, site: Site, entry: Entry) -> int:
        steps = self._steps.get(site.name, {}).get(entry.parent, 0)
        return 0 if not steps or site.entries[entry.parent or ""].brings(News.CONTENT) else steps

    def _of_rules(self, site: Site, groups: Groups) -> Iterator[_Part]:
        """Yield each rule's part. What it has skipped in an empty series is as good as trapped."""
        for use, least_checks in self._evidence.to_audit(site):
            if not use.record.only_reorders:
                skipped = (e for e in use.skipped if not _is_in_empty_series(groups, e))
                stressed = partial(_discarded_and_roles, use.record.rule.action)
                yield _Part([*skipped, *use.checked], least_checks, stressed)


def _is_in_empty_series(groups: Groups, entry: Entry) -> bool:
    return isinstance(group := groups.assigned.get(entry), Series) and group.is_barren


def _discarded_and_roles(action: Action, entry: Entry) -> Iterable[Facet]:
    return (*action.discarded(split(entry.url)), *roles_of(entry))


def _of_groups(groups: Groups) -> Iterator[_Part]:
    def stressed(entry: Entry) -> Iterator[Facet]:
        yield from roles_of(entry)
        yield "address", "known" if groups.novelty.knows(entry.url) else "new"

    for group in groups:
        if group.left:
            yield _Part([*group.left, *group.since_last_find], group.least_checks, stressed)
