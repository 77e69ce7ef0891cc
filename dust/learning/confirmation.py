"""Try rules that a sample gave on all the URLs of a log."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Hashable, Mapping
from itertools import chain

from dust.learning.validation import spread
from dust.rules.ruleset import RuleSet, Step
from dust.url import site_of, split

MAX_COUNTER_EXAMPLES = 400
"""Pairs that a false rule adds to its site's sample, for narrowing it."""


class Confirmation:
    """Applies `rules` to all pages of a log, and removes from them those that prove false."""

    def __init__(self, pages: Mapping[str, Hashable], rules: RuleSet, min_support: int) -> None:
        self.support: Counter[Step] = Counter()
        """The agreeing pairs that each rule helps to merge."""
        self._pages, self._rules, self._min_support = pages, rules, min_support
        self._changed: dict[str, tuple[str, frozenset[Step]]] = {}
        self._routes: dict[frozenset[Step], frozenset[Step]] = {}

    def withdraw_false_rules(
        self, sites: Collection[str], new: Collection[Step]
    ) -> dict[str, list[str]]:
        """Remove each new rule that merges different pages or lacks support, after `sites` changed.

        Returns the URLs that the withdrawn rules merged wrongly, by the site of the rule.
        """
        counter_examples: dict[str, list[str]] = defaultdict(list)
        while sites:
            self._retrace(sites)
            false = self._false_rules(new)
            for (site, _), urls in false.items():
                counter_examples[site] += urls
            weak = [step for step in new if self.support[step] <= self._min_support]
            withdrawn = [s for s in [*false] or weak if s.rule in self._rules.learned(s.site)]
            for site, rule in withdrawn:
                self._rules.set_learned(site, (r for r in self._rules.learned(site) if r != rule))
            sites = {site for site, _ in withdrawn}
        return counter_examples

    def _retrace(self, sites: Container[str]) -> None:
        """Compute anew the normal forms that the rules of these sites bear on."""
        for url in self._pages:
            form, route = self._changed.get(url, (url, frozenset()))
            if site_of(form) in sites or any(step.site in sites for step in route):
                parts, steps = self._rules.trace(split(url))
                if steps:
                    route = frozenset(steps)
                    self._changed[url] = str(parts), self._routes.setdefault(route, route)
                else:
                    self._changed.pop(url, None)

    def _false_rules(self, new: Container[Step]) -> dict[Step, list[str]]:
        """Count each rule's support, and return the false rules with the URLs merged wrongly.

        Where several rules share in a wrong merge, the one that fails most often is blamed.
        """
        firsts: dict[str, str] = {}
        agreeing: Counter[frozenset[Step]] = Counter()
        failing: dict[frozenset[Step], list[tuple[str, str]]] = defaultdict(list)
        for url, (form, route) in self._changed.items():
            stands = form in self._pages and form not in self._changed
            first = form if stands else firsts.setdefault(form, url)
            if first != url:
                route = route if stands else route | self._changed[first][1]
                if self._pages[url] == self._pages[first]:
                    agreeing[route] += 1
                else:
                    failing[route].append((url, first))
        self.support = _by_step(agreeing)
        failures = _by_step({route: len(pairs) for route, pairs in failing.items()})
        false: dict[Step, list[str]] = defaultdict(list)
        for route, pairs in failing.items():
            suspects = sorted((step for step in route if step in new), key=repr)
            if suspects:
                blamed = min(suspects, key=lambda step: self.support[step] / failures[step])
                false[blamed] += chain.from_iterable(spread(pairs, MAX_COUNTER_EXAMPLES))
        return false


def _by_step(counts: Mapping[frozenset[Step], int]) -> Counter[Step]:
    total: Counter[Step] = Counter()
    for route, count in counts.items():
        total.update(dict.fromkeys(route, count))
    return total
