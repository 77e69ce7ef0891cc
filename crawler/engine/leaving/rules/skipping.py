"""Whether a URL is fetched, rewritten or skipped, and the undoing of skips."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import extended, targets
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.leaving.rules.classes import Classes, Form, Match
from crawler.engine.leaving.rules.inheritance import Inheritance
from crawler.engine.leaving.rules.record import cited
from crawler.engine.leaving.rules.rulebook import RuleAudit, ids_of
from crawler.engine.url import PENDING, Decision, Entry, Kind, State
from dust.url import split

logger = logging.getLogger(__name__)

SPOT_CHECKS_PER_ROOT = 1 / 3
"""Early checks for each square root of a rule's skips. They only end a false rule sooner."""


class Skipping:
    def __init__(
        self,
        frontier: Frontier,
        classes: Classes,
        inheritance: Inheritance,
        groups: Mapping[str, Groups],
    ) -> None:
        self._frontier, self._classes, self._book = frontier, classes, classes.book
        self._inheritance, self._groups = inheritance, groups

    def decide(self, site: Site, entry: Entry) -> Decision | None:
        """Return None for a URL that is to represent its class."""
        match = form, other, rules = self._classes.match(entry)
        if other is None:
            if cleaner := self._cleaner(site, entry, form):
                return State.WAITING.because(Cause.AFTER_ALIAS, cleaner)
            self._classes.represent(entry, form)
            return None
        if other.cluster is None:
            return State.WAITING.because(Cause.AFTER_ALIAS, other.url)
        if _take_spot_check(entry, rules) or self._loses_links(site, entry, match):
            return State.FETCHING.because(Cause.CHECK)
        return self._skip(entry, other, rules)

    def follow_up(self, site: Site, entry: Entry, decision: Decision) -> None:
        """Pass on the links of a skipped URL, or fetch first what a waiting one waits for."""
        frontier, url = self._frontier, decision.original or ""
        if decision.state is State.SKIPPED:
            logger.info("Skipped %s, an alias of %s: %s", entry.url, url, entry.reason)
            self._pass_on(site, entry, self._classes.match(entry))
        elif decision.state is State.WAITING:
            if (first := frontier.find(url)) is None:
                first = Entry(url, site.name, Kind.FORM, entry.url, entry.depth, entry.priority)
                first.request = entry.request
                frontier.admit(site, first)
            if first.state is State.WAITING:
                frontier.hurry(first)
            frontier.wait_for(entry, first)

    def represent(self, site: Site, entry: Entry, decision: Decision) -> None:
        """Let a URL that is fetched anyway stand for its class, if none does yet."""
        form, other, _ = self._classes.match(entry)
        if other is None:
            self._classes.represent(entry, form)

    def is_by_user(self, site: Site, entry: Entry) -> bool:
        """Whether a mark or a written rule makes a URL an alias."""
        steps = self._book.rules.trace(split(entry.url))[1]
        return entry.url in site.marks or any(self._book.audit(step).is_written for step in steps)

    def reconsider(self, entry: Entry) -> None:
        """Keep a URL skipped under the rules as they now are, or else queue it again."""
        form, other, rules = self._classes.match(entry)
        sites = self._frontier.sites
        if other is not None and other.cluster is not None:
            if (entry.original, entry.rules) != (_original(other), ids_of(rules)):
                self._frontier.apply(entry, self._skip(entry, other, rules))
            self._count(entry, rules)
        # An audited skip stands even while the original's site is not in memory.
        elif form.url.site in sites or not sites[entry.site].was_settled:
            self._frontier.queue(entry, late=True)

    def unskip(self, entry: Entry) -> None:
        """Fetch a URL after all."""
        for audit in self._classes.match(entry).rules:
            audit.skipped.discard(entry)
            self._book.changed.add(audit)
        self._frontier.hurry(entry, force=True)

    def _cleaner(self, site: Site, entry: Entry, form: Form) -> str | None:
        """Return a URL to fetch first: the normal form, or the same with fewer parameters."""
        if not (form.steps or entry.url in site.marks):
            shorter = extended(entry.url, site.entries)
            if not shorter or shorter.state not in PENDING or shorter.priority < entry.priority:
                return None
            # One that has another normal form might in turn wait for this entry.
            return shorter.url if self._classes.form(shorter).text == shorter.url else None
        if known := self._frontier.find(form.text):
            home = self._frontier.sites[known.site]
            is_due = known.state in PENDING and home.is_served and known is not entry
            return known.url if is_due and known.url not in home.marks else None
        rewrites = all(self._book.audit(step).rewrites for step in form.steps)
        is_address = form.text.count("*") <= entry.url.count("*") and form.url.site == site.name
        may_ask = rewrites and is_address and not self._frontier.scope.refusal(form.text)
        return form.text if may_ask else None

    def _loses_links(self, site: Site, entry: Entry, match: Match) -> bool:
        """Whether a skip would lose links, since only the spider follows those of this site."""
        if self._frontier.scope.has_site(site.name) or not match.representative:
            return False
        links = self._inheritance.links(site, entry, match, _original(match.representative))
        found = targets(links, entry.url).items()
        return any(name == site.name and url not in site.entries for url, name in found)

    def _skip(self, entry: Entry, other: Entry, rules: list[RuleAudit]) -> Decision:
        is_marked = entry.url in self._frontier.sites[entry.site].marks
        cause = Cause.RULE if rules else Cause.MARKED_SAME if is_marked else Cause.SPELLING
        told = cited(one.record for one in rules)
        return State.SKIPPED.because(cause, _original(other), rules=told)

    def _pass_on(self, site: Site, entry: Entry, match: Match) -> None:
        frontier, (_, other, rules) = self._frontier, match
        assert other is not None
        self._count(entry, rules)
        links = self._inheritance.links(site, entry, match, _original(other))
        if other.site in frontier.sites:
            frontier.lift(other, entry.depth)
        if links.hrefs:
            self._inheritance.note_heir(site, entry, _original(other))
            self._groups[site.name].trails.extend(entry, other.gist)
            frontier.add_links(entry, links, late=True)

    def _count(self, entry: Entry, rules: list[RuleAudit]) -> None:
        entry.rules = ids_of(rules)
        for audit in rules:
            audit.skipped.add(entry)
            self._book.changed.add(audit)


def _original(representative: Entry) -> str:
    is_copy = representative.state in (State.DROPPED, State.FLAGGED, State.REDIRECTED)
    return representative.original or "" if is_copy else representative.url


def _take_spot_check(entry: Entry, rules: list[RuleAudit]) -> bool:
    """Return whether a URL is due to be fetched as a check, and count it if so."""
    for audit in (audit for audit in rules if not (audit.is_written or audit.record.only_reorders)):
        if audit.record.is_unproven or entry.url in (audit.record.counter_example or ()):
            return True
        due = int(SPOT_CHECKS_PER_ROOT * math.sqrt(len(audit.skipped)))
        if max(audit.spot_checks, len(audit.checked) - audit.record.support) < due:
            audit.spot_checks = due
            return True
    return False
