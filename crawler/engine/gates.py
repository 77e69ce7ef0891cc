"""The tests that decide whether a URL is fetched, in order. The first decision stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.focus import Focus
from crawler.engine.frontier.site import Site
from crawler.engine.url import Decision, Entry, Kind, State
from crawler.engine.worker import Worker

FETCH = Decision(State.FETCHING)


class Gate(NamedTuple):
    decide: Callable[[Site, Entry], Decision | None]
    """Returns a decision, or None to ask the next gate. It changes no URL."""
    then: Callable[[Site, Entry, Decision], None] = lambda site, entry, decision: None
    """Updates other URLs, once the decision is applied."""


class Gates:
    def __init__(self, worker: Worker, focus: Focus | None) -> None:
        self._worker, self._frontier, self._focus = worker, worker.frontier, focus
        aside, revisits, skipping = worker.aside, worker.revisits, worker.skipping
        self._gates = [
            Gate(self._wanted, skipping.represent),
            Gate(self._outside_focus),
            Gate(aside.named),
            Gate(revisits.former_alias, revisits.await_original),
            # A learned rule would move the page to another of its URLs.
            Gate(self._kept_before, skipping.represent),
            # The checks of a rule would lead ever deeper into a maze or a filter.
            Gate(aside.before_rules, aside.put_aside),
            Gate(skipping.decide, skipping.follow_up),
            Gate(aside.decide, aside.put_aside),
        ]

    def decide(self, entry: Entry) -> Decision:
        """Decide on a URL that has had its turn, and apply that. FETCHING sends its request."""
        site = self._frontier.sites[entry.site]
        for gate in () if entry.is_repeat or entry.is_accessory else self._gates:
            if decision := gate.decide(site, entry):
                if decision.state is not State.FETCHING:
                    self._frontier.apply(entry, decision)
                gate.then(site, entry, decision)
                return decision
        return FETCH

    def _wanted(self, site: Site, entry: Entry) -> Decision | None:
        return State.FETCHING.because(Cause.WANTED) if site.is_wanted(entry) else None

    def _outside_focus(self, site: Site, entry: Entry) -> Decision | None:
        if not (self._focus and entry.kind is not Kind.SEED and entry.request is None):
            return None
        taken = len(site.pages) + sum(other.site == site.name for other in self._worker.sent)
        objection = self._focus.refusal(entry, taken)
        return State.REFUSED.because(Cause.FOCUS, objection=objection) if objection else None

    def _kept_before(self, site: Site, entry: Entry) -> Decision | None:
        worker = self._worker
        is_kept = worker.revisits.was_output(entry) and not worker.skipping.is_by_user(site, entry)
        return State.FETCHING.because(Cause.KEPT_BEFORE) if is_kept else None
