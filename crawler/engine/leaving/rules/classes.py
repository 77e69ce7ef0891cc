"""Classes of URLs with one normal form, and what their fetched members say about the rules."""

from __future__ import annotations

import logging
from collections import defaultdict
from typing import NamedTuple

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.leaving.rules.rulebook import RuleAudit, Rulebook
from crawler.engine.probes import Probe, Probes, Purpose
from crawler.engine.url import Entry, State
from dust.rules.ruleset import Step
from dust.url import Url, split

logger = logging.getLogger(__name__)

PROOF = 20
"""Agreeing URLs after which a rule of an earlier release skips again. Its audit still follows."""


class Form(NamedTuple):
    url: Url
    text: str
    steps: list[Step]


class Match(NamedTuple):
    """A URL's place in its class."""

    form: Form
    representative: Entry | None
    """Another member, which has arrived or is being fetched."""
    rules: list[RuleAudit]
    """The rules without which the two would not be in one class."""


class Classes:
    def __init__(self, frontier: Frontier, book: Rulebook, probes: Probes) -> None:
        self._sites, self.book, self._probes = frontier.sites, book, probes
        self.excused: set[Entry] = set()
        """Aliases whose difference from their representative is no evidence, or none yet."""
        self._upheld: set[Entry] = set()
        self._representatives: dict[str, dict[str, Entry]] = defaultdict(dict)
        """By site and normal form, the URL that was fetched for it or is being fetched."""

    def let_go(self, site: Site) -> None:
        self._representatives.pop(site.name, None)

    def form(self, entry: Entry, marked: bool = True) -> Form:
        site = self._sites.get(entry.site)
        same_as = site.marks.get(entry.url) if site and marked else None
        url, steps = self.book.rules.trace(split(same_as or entry.url))
        text = str(url)
        return Form(url, entry.url if text == entry.url else text, [] if same_as else steps)

    def match(self, entry: Entry) -> Match:
        form = self.form(entry)
        other = self._table(entry, form).get(form.text)
        if other is None or other is entry or not _may_represent(other):
            return Match(form, None, [])
        # The rules may have changed since it was chosen.
        if (theirs := self.form(other)).text != form.text:
            return Match(form, None, [])
        steps = list(dict.fromkeys(form.steps + theirs.steps))
        if len(steps) > 1:
            steps = [step for step in steps if self._needs(step, entry, other)] or steps
        return Match(form, other, [self.book.audit(step) for step in steps])

    def represent(self, entry: Entry, form: Form) -> None:
        self._table(entry, form)[form.text] = entry

    def weigh(self, entry: Entry) -> Match | RuleAudit:
        """Count a fetched URL for the rules that cover it, or return the rule that it refutes."""
        match = form, other, rules = self.match(entry)
        if other is None or other.cluster is None:
            if entry.cluster is not None:
                self.represent(entry, form)
            return Match(form, None, [])
        if self.is_restored(entry) or self.is_restored(other):
            return Match(form, other, [])
        if entry.cluster not in (None, other.cluster):
            if (
                entry.may_be_duplicate
                or other.may_be_duplicate
                or self._excuse(entry, other, rules)
            ):
                return Match(form, other, [])  # It counts once the doubt is settled.
            return self._blame(entry, other, rules) or Match(form, None, [])
        if entry.cluster is not None or _has_no_page(entry):
            for audit in rules:
                audit.checked.add(entry)
                audit.record.is_unproven &= len(audit.checked) < PROOF
                audit.forms_answered += any(
                    member.url == form.text and member.document for member in (entry, other)
                )
                self.book.changed.add(audit)
        return match

    def is_restored(self, entry: Entry) -> bool:
        """Whether the user has restored a URL's page, which is then no evidence about a rule."""
        site = self._sites.get(entry.site)
        url = entry.original if entry.state is State.REDIRECTED else entry.url
        return site is not None and site.is_restored(url or "")

    def probed(self, probe: Probe, has_changed: bool) -> list[Entry]:
        """Take in a representative's probe. Return the aliases that now count against rules."""
        upheld = [] if has_changed else probe.aliases
        self.excused.difference_update(upheld)
        self._upheld.update(upheld)
        return upheld

    def _excuse(self, alias: Entry, other: Entry, rules: list[RuleAudit]) -> bool:
        """Probe a representative that may have changed. Return whether the alias awaits that.

        An audit comes hours after the first fetches, so on a live site the page may have changed.
        """
        site = self._sites.get(other.site)
        is_open = site and site.is_served and other.document and alias not in self._upheld
        if not (site and is_open) or all(audit.is_written for audit in rules):
            return False
        saved = sum(len(audit.skipped) for audit in rules)
        if alias not in self.excused and site.allowance + saved > 0:
            self.excused.add(alias)
            self._probes.refetch(other, Purpose.COMPARISON).aliases.append(alias)
        return alias in self.excused

    def _blame(self, entry: Entry, other: Entry, rules: list[RuleAudit]) -> RuleAudit | None:
        """Retire the least proven of the rules that took two different pages for one."""
        suspects = [audit for audit in rules if not audit.is_written]
        for audit in rules:
            if audit.is_written and not audit.record.counter_example:
                audit.record.counter_example = (entry.url, other.url)
                self.book.changed.add(audit)
        if not suspects:
            return None
        guilty = min(suspects, key=lambda audit: len(audit.checked))
        guilty.is_suspended = len(suspects) < len(rules)
        guilty.record.counter_example = (entry.url, other.url)
        logger.info("%s differs from %s", entry.url, other.url)
        self.book.withdraw(guilty, RuleState.RETIRED)
        return guilty

    def _needs(self, step: Step, one: Entry, other: Entry) -> bool:
        forms = (self.book.rules.trace(split(e.url), {step.rule})[0] for e in (one, other))
        return len(set(forms)) > 1

    def _table(self, entry: Entry, form: Form) -> dict[str, Entry]:
        return self._representatives[form.url.site if form.url.site in self._sites else entry.site]


def _may_represent(entry: Entry) -> bool:
    return entry.cluster is not None or entry.state is State.FETCHING


def _has_no_page(entry: Entry) -> bool:
    """Whether skipping a URL would certainly have lost nothing."""
    gone = entry.status is not None and 400 <= entry.status < 500 and entry.status != 429
    return gone or entry.state in (State.REFUSED, State.REDIRECTED)
