"""What fetched URLs say about the rules: which are adopted, audited and retired."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.rules.classes import Classes
from crawler.engine.leaving.rules.learning import Learner
from crawler.engine.leaving.rules.record import RuleState, Source
from crawler.engine.leaving.rules.rulebook import MAX_ADOPTIONS, RuleAudit, ids_of
from crawler.engine.leaving.rules.skipping import Skipping
from crawler.engine.probes import Probe
from crawler.engine.url import PAGES, PENDING, Entry, Kind, State
from dust.rules.rule import Rule
from dust.url import split

logger = logging.getLogger(__name__)

LIKE_EXCEPTION = 6
"""URLs like a counter-example that go first. They must be fetched anyway, so only order changes."""
GATEWAY_SHARE = 1 / 3
"""A rule is retired if this share of its checks led to content that no kept page leads to."""


class RuleEvidence:
    def __init__(
        self,
        frontier: Frontier,
        classes: Classes,
        skipping: Skipping,
        learner: Learner,
    ) -> None:
        self._frontier, self.classes, self._book = frontier, classes, classes.book
        self._skipping, self._learner = skipping, learner
        self._stale: set[str] = set()

    def weigh(self, entry: Entry) -> None:
        """Learn from a URL that was fetched, or whose content has become known."""
        if entry.is_accessory:
            return
        if entry.kind is Kind.FORM and entry.document is None and entry.cluster is None:
            linked = self._frontier.find(entry.parent)
            for step in self.classes.form(linked).steps if linked else ():
                self._book.audit(step).forms_failed += 1
        result = self.classes.weigh(entry)
        if isinstance(result, RuleAudit):
            self._study_again(result)
            self.recount({entry.site, result.record.site})
            self._hurry_alike(entry, result.record.rule)
        elif result.representative:
            is_reordered = {audit.record.only_reorders for audit in result.rules} == {True}
            self._frontier.sites[entry.site].extra += is_reordered
            self._attribute(entry, result.rules)
        elif entry.cluster is not None:
            self._learner.note(entry, result.form, propose=True)

    def reweigh(self, entry: Entry) -> None:
        """Have the evidence counted anew before the next fetch, since a verdict has changed."""
        self._stale.add(entry.site)
        self._learner.note(entry, self.classes.form(entry), propose=True)

    def probed(self, probe: Probe, has_changed: bool) -> None:
        for alias in self.classes.probed(probe, has_changed):
            if alias.site in self._frontier.sites:
                self.weigh(alias)

    def note_mark(self, entry: Entry) -> None:
        """Tell the learner of a URL that the user has marked as the same as another."""
        if entry.cluster is None and (other := self.classes.match(entry).representative):
            entry.cluster = other.cluster
            self._frontier.sites[entry.site].pages.append(entry)
            self._learner.note(entry, self.classes.form(entry, marked=False), propose=True)

    def hint(self, site: Site, rules: Sequence[Rule], source: Source) -> None:
        if self._frontier.policy.learns and sum(
            self._book.hint(site.name, rule, source) for rule in rules
        ):
            self.recount([site.name])

    def learn(self, rested: bool = False) -> None:
        if self._stale:
            self.recount(self._stale)
            self._stale.clear()
        for name, study in self._learner.studies(rested):
            if not (found := [f for f in study.found if self._book.may_adopt(name, f.rule)]):
                continue
            for finding in found:
                self._book.adopt(name, finding)
            for audit in self._book.of_site(name):
                if audit.is_learned and audit.record.rule in study.superseded:
                    self._book.withdraw(audit, RuleState.SUPERSEDED)
            self.recount([name])

    def set_disabled(self, ids: set[str]) -> None:
        """Disable the rules with these ids, and enable the others again."""
        for name in self._frontier.sites:
            for audit in self._book.of_site(name, RuleState.DISABLED):
                if audit.record.id not in ids:
                    self._book.reinstate(audit)
                    self.recount([name])
            for audit in self._book.of_site(name) if ids else ():
                if audit.record.id in ids and not audit.is_written:
                    self._book.withdraw(audit, RuleState.DISABLED)
                    self.recount([name])

    def retire_gateways(self, site: Site) -> None:
        """Retire the rules whose aliases repeat a page, yet lead to others, as in a pager."""
        while gateway := _gateway(self._book.of_site(site.name), site.entries):
            logger.info("The aliases of rule %s link to pages of their own", gateway.record.id)
            self._book.withdraw(gateway, RuleState.RETIRED)
            gateway.adoptions = MAX_ADOPTIONS
            self.recount([site.name])

    def to_audit(self, site: Site) -> Iterator[tuple[RuleAudit, int]]:
        """Yield the rules whose skips need checks, each with the fewest that it needs.

        A narrowed rule needs more, since the URLs that it was chosen on cannot also test it.
        """
        evidence = cache(self._learner.evidence(site.name))
        for audit in self._book.of_site(site.name):
            if audit.skipped and not audit.is_written:
                rule = audit.record.rule
                yield audit, evidence().support_beyond_luck(rule) if audit.is_learned else 0

    def recount(self, names: Iterable[str]) -> None:
        """Weigh all pages of some sites anew, and requeue the skips that no longer hold."""
        sites = [self._frontier.sites[name] for name in names if name in self._frontier.sites]
        while guilty := self._weigh_all(sites):
            self._study_again(guilty)
        skipped = {e for site in sites for e in site.entries.values() if e.state is State.SKIPPED}
        for audit in (one for site in sites for one in self._book.of_site(site.name)):
            if audit.skipped:
                skipped |= audit.skipped
                audit.skipped.clear()
                self._book.changed.add(audit)
        for entry in skipped:
            if entry.state is State.SKIPPED and entry.site in self._frontier.sites:
                self._skipping.reconsider(entry)

    def unlearn(self, site: Site, answers: set[Entry]) -> None:
        """Retire the rules that rest on a wall's answers, and clear those that they refuted."""
        for audit in self._book.of_site(site.name):
            is_unfounded = audit.checked and audit.checked <= answers
            if is_unfounded and audit.record.source is Source.LEARNED and audit.adoptions:
                self._book.withdraw(audit, RuleState.RETIRED)
        urls = {entry.url for entry in answers}
        for audit in self._book.of_site(site.name, RuleState.RETIRED):
            if not urls.isdisjoint(audit.record.counter_example or ()):
                audit.record.counter_example, audit.adoptions = None, 0
                self._learner.insist(site.name, audit.record.rule.action)
        self.recount([site.name])

    def let_go(self, site: Site) -> None:
        for part in (self._learner, self.classes):
            part.let_go(site)
        self._book.let_go(site.name)

    def _weigh_all(self, sites: list[Site]) -> RuleAudit | None:
        """Weigh each fetched URL of some sites. Return the first rule that is refuted."""
        for site in sites:
            for audit in self._book.of_site(site.name):
                audit.checked = {e for e in audit.checked if e.site != site.name}
                audit.forms_answered = 0
        for site in sites:
            ended = [
                e
                for e in site.entries.values()
                if e.status and e.cluster is None and not e.is_accessory
            ]
            for entry in (*site.pages, *ended):
                result = self.classes.weigh(entry)
                if isinstance(result, RuleAudit):
                    return result
                if entry.state is not State.SKIPPED:
                    self._attribute(entry, result.rules)
                if entry.cluster is not None and not result.representative:
                    self._learner.note(entry, result.form, propose=False)
        return None

    def _study_again(self, guilty: RuleAudit) -> None:
        """Have a refuted rule studied for a narrower form, and others blamed for the same URLs."""
        site, urls = guilty.record.site, set(guilty.record.counter_example or ())
        for audit in self._book.of_site(site, RuleState.RETIRED):
            if audit is guilty or not urls.isdisjoint(audit.record.counter_example or ()):
                self._learner.insist(site, audit.record.rule.action)

    def _hurry_alike(self, exception: Entry, rule: Rule) -> None:
        """Fetch first what shares a discarded value with a counter-example, to narrow the rule."""
        discarded = rule.action.discarded
        if values := set(discarded(split(exception.url))):
            entries = self._frontier.sites[exception.site].entries.values()
            waiting = (entry for entry in entries if entry.state is State.WAITING)
            alike = (e for e in waiting if not values.isdisjoint(discarded(split(e.url))))
            for entry in list(islice(alike, LIKE_EXCEPTION)):
                self._frontier.hurry(entry)

    def _attribute(self, entry: Entry, rules: list[RuleAudit]) -> None:
        """Record the rules that a URL has checked. It stays a check of a rule that is disabled."""
        if entry.state in PENDING or entry.rules == ids_of(rules):
            return
        disabled = self._book.of_site(entry.site, RuleState.DISABLED) if entry.rules else ()
        past = [audit for audit in disabled if audit.record.id in (entry.rules or "")]
        if entry.rules != (ids := ids_of(rules + past)):
            entry.rules = ids
            self._frontier.changed.add(entry)


def _gateway(audits: list[RuleAudit], entries: Mapping[str, Entry]) -> RuleAudit | None:
    ways: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        end = entries.get(entry.original or "") if entry.state is State.SKIPPED else entry
        parent = entries.get(entry.parent or "")
        if end and parent and end.state in (*PAGES, State.READ):
            ways[end.gist if end.state is State.READ else end.cluster].append(parent)
    fruitful = {way[0] for way in ways.values() if all(e.cluster != e.document for e in way)}
    for audit in audits:
        is_gateway = len(audit.checked & fruitful) >= max(2, GATEWAY_SHARE * len(audit.checked))
        if is_gateway and audit.skipped and not audit.is_written:
            return audit
    return None
