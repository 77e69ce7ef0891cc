"""Whether a waiting URL is fetched, rewritten or skipped, and the undoing of skips."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import cache
from itertools import islice

from crawler.frontier.aliases.checks import Checks, gateway_rule
from crawler.frontier.aliases.classes import Classes, Form, Match
from crawler.frontier.aliases.inheritance import Inheritance
from crawler.frontier.aliases.record import RuleState, Source
from crawler.frontier.aliases.rulebook import MAX_ADOPTIONS, Rulebook, Standing
from crawler.frontier.aliases.tutor import Tutor
from crawler.frontier.entry import PENDING, Entry, Kind, State
from crawler.frontier.intake import Intake, extended
from crawler.frontier.links import targets
from crawler.frontier.site import Site
from dust.rules.rule import Rule
from dust.url import split

logger = logging.getLogger(__name__)

LIKE_EXCEPTION = 6
"""URLs like a counter-example that go first. They must be fetched anyway, so only order changes."""


class Aliases:
    def __init__(
        self, intake: Intake, book: Rulebook, checks: Checks, learns: bool, follows_links: bool
    ) -> None:
        self._intake, self._book, self._checks = intake, book, checks
        self._learns, self._follows_links = learns, follows_links
        self._classes = Classes(intake.sites, book, may_probe=follows_links)
        self._stale: set[str] = set()
        self._inheritance = Inheritance(self._classes, intake.links_of)
        self.tutor = Tutor(intake.sites, book, self._classes)

    def must_fetch(self, site: Site, entry: Entry) -> bool:
        """If not, the entry is skipped, or waits for another of its class."""
        match = form, other, rules = self._classes.match(entry)
        forced = entry in site.forced or site.is_restored(entry.url)
        if other is None:
            if not forced and (cleaner := self._cleaner(site, entry, form)):
                if cleaner.state is State.WAITING:
                    self._intake.hurry(cleaner)
                self._intake.follow(entry, cleaner)
                return False
            self._classes.represent(entry, form)
            return True
        if forced:
            return True
        if other.cluster is None:
            self._intake.follow(entry, other)
            return False
        return self._checks.is_spot_check(entry, rules) or not self._skip(site, entry, match)

    def weigh(self, entry: Entry) -> None:
        """Learn from a URL that was fetched, or whose content has become known."""
        if entry.kind is Kind.FORM and entry.document is None and entry.cluster is None:
            linked = self._intake.find(entry.parent or "", entry.site)
            for step in self._classes.form(linked).steps if linked else ():
                self._book.standing(step).forms_failed += 1
        result = self._classes.weigh(entry)
        if isinstance(result, Standing):
            self.tutor.insist(result.record.site, result.record.rule.action)
            self.recount({entry.site, result.record.site})
            self._hurry_alike(entry, result.record.rule)
        elif result.representative:
            self._attribute(entry, result.rules)
        elif entry.cluster is not None and self._learns:
            self.tutor.note(entry, result.form, propose=True)

    def _hurry_alike(self, exception: Entry, rule: Rule) -> None:
        """Fetch first what shares a discarded value with a counter-example, to narrow the rule."""
        discarded = rule.action.discarded
        if values := set(discarded(split(exception.url))):
            entries = self._intake.sites[exception.site].entries.values()
            waiting = (entry for entry in entries if entry.state is State.WAITING)
            alike = (e for e in waiting if not values.isdisjoint(discarded(split(e.url))))
            for entry in list(islice(alike, LIKE_EXCEPTION)):
                self._intake.hurry(entry)

    def reweigh(self, entry: Entry) -> None:
        """A page's verdict has changed, so the evidence is counted anew before the next fetch."""
        self._stale.add(entry.site)
        if self._learns:
            self.tutor.note(entry, self._classes.form(entry), propose=True)

    def hint(self, site: Site, rules: Iterable[Rule], source: Source) -> None:
        if self._learns and sum(self._book.hint(site.name, rule, source) for rule in rules):
            self.recount([site.name])

    def learn(self, rested: bool = False) -> None:
        if self._stale:
            self.recount(self._stale)
            self._stale.clear()
        for name, lesson in self.tutor.lessons(rested):
            found = [
                finding for finding in lesson.found if self._book.may_adopt(name, finding.rule)
            ]
            if not found:
                continue
            for finding in found:
                self._book.adopt(name, finding)
            for standing in self._book.of_site(name):
                if standing.record.rule in lesson.superseded and standing.record.source in _OURS:
                    self._book.withdraw(standing, RuleState.SUPERSEDED)
            self.recount([name])

    def disable(self, ids: set[str]) -> None:
        for name in self._intake.sites if ids else ():
            for standing in self._book.of_site(name):
                if standing.record.id in ids and not standing.is_written:
                    self._book.withdraw(standing, RuleState.DISABLED)
                    self.recount([name])

    def audit(self, site: Site) -> None:
        """Queue the checks that a site's rules still need."""
        while gateway := gateway_rule(self._book.of_site(site.name), site.pages):
            logger.info("The aliases of rule %s link to pages of their own", gateway.record.id)
            self._book.withdraw(gateway, RuleState.RETIRED)
            gateway.adoptions = MAX_ADOPTIONS
            self.recount([site.name])
        evidence = cache(self.tutor.evidence(site.name))
        standings = self._book.of_site(site.name)
        retired = self._book.of_site(site.name, RuleState.RETIRED)
        for standing in standings:
            others = [other for other in standings + retired if other is not standing]
            checks = self._checks.audit(
                standing, others, lambda r: evidence().support_beyond_luck(r)
            )
            for entry in checks:
                self.unskip(entry)

    def recount(self, names: Iterable[str]) -> None:
        """Rules or verdicts have changed: weigh all pages anew, and requeue skips that fell."""
        sites = [self._intake.sites[name] for name in names if name in self._intake.sites]
        while guilty := self._reweigh(sites):
            self.tutor.insist(guilty.record.site, guilty.record.rule.action)
        standings = [one for site in sites for one in self._book.of_site(site.name)]
        skipped = {entry for standing in standings for entry in standing.skipped}
        skipped.update(
            e for site in sites for e in site.entries.values() if e.state is State.SKIPPED
        )
        for standing in standings:
            if standing.skipped:
                standing.skipped.clear()
                self._book.changed.add(standing)
        for entry in skipped:
            if entry.state is State.SKIPPED and entry.site in self._intake.sites:
                self._reconsider(entry)

    def _reweigh(self, sites: list[Site]) -> Standing | None:
        for site in sites:
            for standing in self._book.of_site(site.name):
                standing.checked = {e for e in standing.checked if e.site != site.name}
                standing.forms_answered = 0
        for site in sites:
            ended = [e for e in site.entries.values() if e.status and e.cluster is None]
            for entry in (*site.pages, *ended):
                result = self._classes.weigh(entry)
                if isinstance(result, Standing):
                    return result
                if entry.state is not State.SKIPPED:
                    self._attribute(entry, result.rules)
                if self._learns and entry.cluster is not None and not result.representative:
                    self.tutor.note(entry, result.form, propose=False)
        return None

    def _reconsider(self, entry: Entry) -> None:
        form, other, rules = self._classes.match(entry)
        if other is not None and other.cluster is not None:
            self._record_skip(entry, other, rules)
        # An audited skip stands even while the original's site is not in memory.
        elif form.url.site in self._intake.sites or not self._intake.sites[entry.site].was_settled:
            self._intake.queue(entry, late=True)

    def _cleaner(self, site: Site, entry: Entry, form: Form) -> Entry | None:
        """A URL to fetch first: the normal form, or the same with fewer parameters."""
        if not (form.steps or entry.url in site.marks):
            shorter = extended(entry.url, site.entries)
            is_due = shorter and shorter.state in PENDING and shorter.priority >= entry.priority
            # One that has another normal form might in turn wait for this entry.
            return (
                shorter
                if shorter and is_due and self._classes.form(shorter).text == shorter.url
                else None
            )
        if known := self._intake.find(form.text, form.url.site):
            home = self._intake.sites[known.site]
            is_due = known.state is State.WAITING and home.is_served
            return known if is_due and known.url not in home.marks else None
        rewrites = all(self._book.standing(step).rewrites for step in form.steps)
        is_address = form.text.count("*") <= entry.url.count("*")
        if not (rewrites and is_address) or self._intake.scope.refusal(form.text):
            return None
        if form.url.site != site.name:
            return None
        return self._intake.add(form.text, site.name, entry, entry.depth, Kind.FORM, entry.priority)

    def _skip(self, site: Site, entry: Entry, match: Match) -> bool:
        """Skip a URL, unless that would lose its links."""
        _, other, rules = match
        assert other is not None
        links = self._inheritance.links(site, entry, match, _original(other))
        if not self._follows_links and not all(
            self._intake.find(*link) for link in targets(links, entry.url).items()
        ):
            return False
        self._record_skip(entry, other, rules)
        logger.info("Skipped %s, an alias of %s: %s", entry.url, entry.original, entry.reason)
        if other.site in self._intake.sites:
            self._intake.lift(other, entry.depth)
        if self._follows_links and links.hrefs:
            site.traps.extend(entry, other.gist)
            self._intake.add_links(entry, links, late=True)
        if site.marks.get(entry.url) and entry.cluster is None:
            entry.cluster = other.cluster
            site.pages.append(entry)
            self.tutor.note(entry, self._classes.form(entry, marked=False), self._learns)
        return True

    def _record_skip(self, entry: Entry, other: Entry, rules: list[Standing]) -> None:
        ids = _ids(rules)
        if (entry.state, entry.original, entry.rules) != (State.SKIPPED, _original(other), ids):
            is_marked = entry.url in self._intake.sites[entry.site].marks
            plain = "marked as the same by the user" if is_marked else "another spelling of the URL"
            reason = f"rule {ids}" if ids else plain
            self._intake.set_state(entry, State.SKIPPED, reason, _original(other))
            entry.rules = ids
        for standing in rules:
            standing.skipped.add(entry)
            self._book.changed.add(standing)

    def unskip(self, entry: Entry) -> None:
        """Fetch a URL after all."""
        for standing in self._classes.match(entry).rules:
            standing.skipped.discard(entry)
            self._book.changed.add(standing)
        self._intake.hurry(entry, force=True)

    def _attribute(self, entry: Entry, rules: list[Standing]) -> None:
        if entry.state not in PENDING and entry.rules != (ids := _ids(rules)):
            entry.rules = ids
            self._intake.changed.add(entry)


_OURS = (Source.LEARNED, Source.LOG)


def _original(representative: Entry) -> str:
    is_copy = representative.state in (State.DROPPED, State.FLAGGED, State.REDIRECTED)
    return representative.original or "" if is_copy else representative.url


def _ids(rules: list[Standing]) -> str | None:
    return " ".join(standing.record.id for standing in rules) or None
