"""A site's one audit: a random sample of all that its rules and groups have put aside.

The sample is the start of one random order of that pool, so a URL that was fetched earlier counts
if it stands there. A find takes its rule or group out of the pool, and the sample is filled up.
"""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from more_itertools import unique_everseen

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.queue import lot
from crawler.engine.frontier.revisits import Fetched
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.aside import Aside
from crawler.engine.leaving.broken import may_be_broken
from crawler.engine.leaving.groups.combinations import Combinations
from crawler.engine.leaving.groups.family import Family, roles_of
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.leaving.groups.series import Series
from crawler.engine.leaving.kin import Kin, Report, Share, key_of
from crawler.engine.leaving.rules.evidence import RuleEvidence
from crawler.engine.leaving.rules.record import RuleState, Source
from crawler.engine.leaving.rules.skipping import Skipping
from crawler.engine.url import Entry, News, State
from dust.audit import checks_needed, sample
from dust.rules.actions import Action
from dust.rules.rule import Rule
from dust.shapes import Facet
from dust.url import split

logger = logging.getLogger(__name__)

OWN_CHECKS = 3
"""Checks of each rule and group, beyond the fetches that had it put aside."""
MOST_DOUBT = 4
"""The most that OWN_CHECKS is multiplied by when like sites have refuted a rule or group."""
FEWEST = 1.0
"""The risk that gives each kind of URL the fewest checks. It holds where like sites agree."""
FIRST_ROUND = 8
"""Checks that are queued together at first. The rest wait, since these may change the pool."""
STEPS = 1
"""Checks in a row through which a URL may have been found, and still be part of the pool. Where
each check leads to further URLs, as in a filter, the audit would otherwise never end."""


class _Part(NamedTuple):
    """What one rule or group adds to the pool."""

    key: int
    rule: Rule | None
    entries: Collection[Entry]
    """The URLs that it leaves unfetched, and those that were fetched and agreed with it."""
    least_checks: int
    stressed: Callable[[Entry], Iterable[Facet]]


class Audit:
    def __init__(
        self,
        frontier: Frontier,
        aside: Aside,
        evidence: RuleEvidence,
        skipping: Skipping,
        kin: Kin,
        fetched_before: Callable[[str], Fetched],
    ) -> None:
        self._frontier, self._policy, self._kin = frontier, frontier.policy, kin
        self._fetched_before = fetched_before
        self._aside, self._evidence, self._skipping = aside, evidence, skipping
        self._steps: dict[str, dict[str | None, int]] = {}
        """For each site and checked URL, the number of checks on the way to it, itself included."""
        self._pools: dict[str, set[Entry]] = {}
        """Each site's latest pool."""

    def let_go(self, site: Site) -> None:
        self._steps.pop(site.name, None)
        self._pools.pop(site.name, None)

    def run(self, site: Site) -> None:
        """Queue the checks that a site still needs. If it needs none, what is left is final."""
        groups = self._aside.groups[site.name]
        self._evidence.retire_gateways(site)
        self._tidy(site, groups)
        if site.pending:
            return
        parts = [*self._of_rules(site, groups), *self._of_groups(site, groups)]
        reports = [Report(part.key, part.rule, len(part.entries)) for part in parts]
        reports += self._refutations(site, groups, {part.key for part in parts})
        shares = self._kin.shares(site, reports) if parts and self._policy.risk else {}
        due = self._sample(site, parts, shares) or self._extras(site, groups)
        due = due or self._broken(site, groups)
        checks = self._steps.setdefault(site.name, {})
        # Only checks on the site itself bring its next round about.
        is_own = all(entry.site == site.name for entry in due)
        for entry in due[: max(FIRST_ROUND, len(checks) // 2)] if is_own else due:
            checks[entry.url] = self._steps_to(site, entry) + 1
            self._skipping.unskip(entry)
        reports = [r._replace(is_audited=not due, is_shared=r.key in shares) for r in reports]
        for name in self._kin.report(site, reports):
            self._frontier.sites[name].settled = False
        for group in () if due else (group for group in groups if group.left):
            decision = group.verdict()
            if any(entry.cause is Cause.PUT_ASIDE for entry in group.left):
                logger.info("Left %d URLs: %s", len(group.left), decision.reason)
            for entry in group.left:
                self._frontier.apply(entry, decision)

    def _tidy(self, site: Site, groups: Groups) -> None:
        """Queue the left URLs that have become exempt, or whose original a rule can now name."""
        for group in (*groups, groups.extras):
            group.left = {entry for entry in group.left if entry.is_left}
            for entry in list(group.left):
                is_family = isinstance(group, Family)
                other = self._evidence.classes.match(entry).representative if is_family else None
                if (other and other.cluster) or self._aside.is_exempt(site, entry):
                    self._aside.requeue(group, [entry])

    def _sample(self, site: Site, parts: list[_Part], shares: Mapping[int, Share]) -> list[Entry]:
        """Return the checks that are due, in random order. What no crawl has fetched goes first."""
        risk, checks = self._policy.risk, self._steps.get(site.name, {})
        before = self._fetched_before(site.name) if parts and risk else Fetched()

        def order(entry: Entry) -> tuple[bool, int]:
            return entry.url in before.urls, lot(entry, self._policy.seed)

        steps = {entry: self._steps_to(site, entry) for part in parts for entry in part.entries}
        pool = {entry for entry in steps if steps[entry] <= STEPS or not risk}
        # A check that has since been named as walled is in no part, but has been made.
        pool.update(e for e in self._pools.get(site.name, ()) if e.state is State.WALLED)
        self._pools[site.name] = pool
        further = sorted(steps.keys() - pool, key=lambda entry: (steps[entry], order(entry)))
        drawn = (sorted(pool, key=order) + further)[: checks_needed(len(pool), risk)]
        # What the kin have too is sampled as thinly as one pool of them all would be.
        size = len(pool) + sum(shares[key].size for key in shares.keys() & {p.key for p in parts})
        thin = math.ceil(len(pool) * checks_needed(size, risk) / size) if size > len(pool) else None
        alone = {entry for part in parts if part.key not in shares for entry in part.entries}
        due = {e for e in (*drawn[:thin], *alone.intersection(drawn)) if e.url not in before.urls}
        due.update(entry for entry in steps if entry.is_declared or entry.url in before.kept)
        for part in parts:
            entries = sorted(pool.intersection(part.entries), key=order)
            share = shares.get(part.key)
            own = OWN_CHECKS * min(MOST_DOUBT, 1 + share.refutations if share else 1)
            due.update(islice((e for e in entries if e.is_left or e.url in checks), own))
            urls, stressed = (split(entry.url) for entry in entries), map(part.stressed, entries)
            places = sample(urls, stressed, part.least_checks, FEWEST if share else risk)
            due.update(map(entries.__getitem__, places))
        return sorted((entry for entry in due if entry.is_left), key=order)

    def _refutations(self, site: Site, groups: Groups, standing: set[int]) -> list[Report]:
        """Return the rules and families that have failed on a site, and have no narrower heir."""
        checks, book = self._steps.get(site.name, {}), self._evidence.classes.book
        states = RuleState.RETIRED, RuleState.DISABLED
        retired = [use.record for state in states for use in book.of_site(site.name, state)]
        keys = {key_of(record.rule) for record in retired} - standing
        keys |= {key_of(record.rule) for record in retired if record.source is Source.KIN}
        keys |= {key_of(g.shape) for g in groups if any(find.url in checks for find in g.finds)}
        return [Report(key, None, 0, is_refuted=True) for key in sorted(keys)]

    def _extras(self, site: Site, groups: Groups) -> list[Entry]:
        """Return the few checks of what Scrapy never fetches: extras, and reordered parameters."""
        extras, checks, risk = groups.extras, self._steps.get(site.name, {}), self._policy.risk
        order = partial(lot, seed=self._policy.seed)
        tried = set(map(extras.pattern, extras.fetched))
        firsts = unique_everseen(sorted(extras.left, key=order), extras.pattern)
        due = dict.fromkeys(entry for entry in firsts if extras.pattern(entry) not in tried)
        pools = [[*extras.left, *(entry for entry in extras.fetched if entry.url in checks)]]
        uses = self._evidence.classes.book.of_site(site.name)
        pools += ([*use.skipped, *use.checked] for use in uses if use.record.only_reorders)
        for pool in pools:
            drawn = sorted(pool, key=order)[: OWN_CHECKS if risk else None]
            due |= dict.fromkeys(entry for entry in drawn if entry.is_left)
        return list(due)

    def _broken(self, site: Site, groups: Groups) -> list[Entry]:
        """Return the left URLs that the site's report needs an answer from."""
        if not any(entry.is_left for entry in site.entries.values()):
            return []
        before, order = self._fetched_before(site.name), partial(lot, seed=self._policy.seed)
        return list(dict.fromkeys(may_be_broken(site, groups, before.broken, order)))

    def _steps_to(self, site: Site, entry: Entry) -> int:
        steps = self._steps.get(site.name, {}).get(entry.parent, 0)
        parent = self._frontier.find(entry.parent) if steps else None
        return 0 if parent is None or parent.brings(News.CONTENT) else steps

    def _of_rules(self, site: Site, groups: Groups) -> Iterator[_Part]:
        """Yield each rule's part. What it has skipped in an empty series is as good as trapped."""
        for use, least_checks in self._evidence.to_audit(site):
            if not use.record.only_reorders:
                skipped = (e for e in use.skipped if not _is_in_empty_series(groups, e))
                stressed = partial(_discarded_and_roles, use.record.rule.action)
                rule, entries = use.record.rule, [*skipped, *use.checked]
                yield _Part(key_of(rule), rule, entries, least_checks, stressed)

    def _of_groups(self, site: Site, groups: Groups) -> Iterator[_Part]:
        """Yield each group's part.

        A filter is sampled by one crawl only. Its checks are kept as pages and fetched again by the
        next, so that each crawl would be longer than the last.
        """

        def stressed(entry: Entry) -> Iterator[Facet]:
            yield from roles_of(entry)
            yield "address", "known" if groups.novelty.knows(entry.url) else "new"

        checks = self._steps.get(site.name, {})
        for group in (group for group in groups if group.left):
            tried, left = group.since_last_find, list(group.left)
            if isinstance(group, Combinations) and group.was_barren:
                wanted = OWN_CHECKS - sum(entry.url in checks for entry in tried)
                left = nsmallest(wanted, left, partial(lot, seed=self._policy.seed))
            least = group.least_checks(self._policy.risk)
            yield _Part(key_of(group.shape), None, [*left, *tried], least, stressed)


def _is_in_empty_series(groups: Groups, entry: Entry) -> bool:
    return isinstance(group := groups.assigned.get(entry), Series) and group.is_barren


def _discarded_and_roles(action: Action, entry: Entry) -> Iterable[Facet]:
    return (*action.discarded(split(entry.url)), *roles_of(entry))
