"""Whether a URL is fetched, rewritten or skipped, and the undoing of skips."""

from __future__ import annotations

import logging
import sys

from crawler.engine.aliases.checks import Checks
from crawler.engine.aliases.classes import Classes, Form, Match
from crawler.engine.aliases.inheritance import Inheritance
from crawler.engine.aliases.rulebook import RuleAudit, ids_of
from crawler.engine.entry import PENDING, Entry, Kind, State
from crawler.engine.events import Action
from crawler.engine.frontier import Frontier
from crawler.engine.links import extended, targets
from crawler.engine.site import Site

logger = logging.getLogger(__name__)


class Skipping:
    def __init__(
        self, frontier: Frontier, classes: Classes, checks: Checks, inheritance: Inheritance
    ) -> None:
        self._frontier, self._classes, self._book = frontier, classes, classes.book
        self._checks, self._inheritance = checks, inheritance

    def decide(self, site: Site, entry: Entry) -> Action:
        if entry.is_accessory:
            return Action.SEND
        match = form, other, rules = self._classes.match(entry)
        forced = entry in site.forced or site.is_restored(entry.url)
        if other is None:
            if not forced and (cleaner := self._cleaner(site, entry, form)):
                if cleaner.state is State.WAITING:
                    self._frontier.hurry(cleaner)
                self._frontier.wait_for(entry, cleaner)
                return Action.REWRITE if cleaner.kind is Kind.FORM else Action.POSTPONE
            self._classes.represent(entry, form)
            return Action.SEND
        if other.cluster is None and not forced:
            self._frontier.wait_for(entry, other)
            return Action.POSTPONE
        if forced or self._checks.is_spot_check(entry, rules) or not self._skip(site, entry, match):
            return Action.CHECK
        return Action.SKIP

    def reconsider(self, entry: Entry) -> None:
        """The rules have changed since a URL was skipped."""
        form, other, rules = self._classes.match(entry)
        sites = self._frontier.sites
        if other is not None and other.cluster is not None:
            self._record(entry, other, rules)
        # An audited skip stands even while the original's site is not in memory.
        elif form.url.site in sites or not sites[entry.site].was_settled:
            self._frontier.queue(entry, late=True)

    def unskip(self, entry: Entry) -> None:
        """Fetch a URL after all."""
        for audit in self._classes.match(entry).rules:
            audit.skipped.discard(entry)
            self._book.changed.add(audit)
        self._frontier.hurry(entry, force=True)

    def _cleaner(self, site: Site, entry: Entry, form: Form) -> Entry | None:
        """A URL to fetch first: the normal form, or the same with fewer parameters."""
        if not (form.steps or entry.url in site.marks):
            shorter = extended(entry.url, site.entries)
            if not shorter or shorter.state not in PENDING or shorter.priority < entry.priority:
                return None
            # One that has another normal form might in turn wait for this entry.
            return shorter if self._classes.form(shorter).text == shorter.url else None
        if known := self._frontier.find(form.text):
            home = self._frontier.sites[known.site]
            is_due = known.state in PENDING and home.is_served and known is not entry
            return known if is_due and known.url not in home.marks else None
        rewrites = all(self._book.audit(step).rewrites for step in form.steps)
        is_address = form.text.count("*") <= entry.url.count("*") and form.url.site == site.name
        if not (rewrites and is_address) or self._frontier.scope.refusal(form.text):
            return None
        rewritten = Entry(form.text, site.name, Kind.FORM, entry.url, entry.depth, entry.priority)
        rewritten.request = entry.request
        self._frontier.admit(site, rewritten)
        return rewritten

    def _skip(self, site: Site, entry: Entry, match: Match) -> bool:
        """Skip a URL, unless that would lose links which the frontier does not follow."""
        frontier, (_, other, rules) = self._frontier, match
        assert other is not None
        links = self._inheritance.links(site, entry, match, _original(other))
        if not frontier.scope.has_site(site.name):
            ours = (url for url, name in targets(links, entry.url).items() if name == site.name)
            if not all(url in site.entries for url in ours):
                return False
        self._record(entry, other, rules)
        logger.info("Skipped %s, an alias of %s: %s", entry.url, entry.original, entry.reason)
        if other.site in frontier.sites:
            frontier.lift(other, entry.depth)
        if links.hrefs:
            site.traps.extend(entry, other.gist)
            frontier.add_links(entry, links, late=True)
        return True

    def _record(self, entry: Entry, other: Entry, rules: list[RuleAudit]) -> None:
        ids = ids_of(rules)
        if (entry.state, entry.original, entry.rules) != (State.SKIPPED, _original(other), ids):
            is_marked = entry.url in self._frontier.sites[entry.site].marks
            plain = "marked as the same by the user" if is_marked else "another spelling of the URL"
            reason = sys.intern(f"rule {ids}") if ids else plain
            self._frontier.set_state(entry, State.SKIPPED, reason, _original(other))
            entry.rules = ids
        for audit in rules:
            audit.skipped.add(entry)
            self._book.changed.add(audit)


def _original(representative: Entry) -> str:
    is_copy = representative.state in (State.DROPPED, State.FLAGGED, State.REDIRECTED)
    return representative.original or "" if is_copy else representative.url
