"""Turn candidate actions into rules, where the pages seen so far support them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dust.learning.tree import FEW_VALUES, pure_contexts
from dust.learning.validation import Pages, Pair, pairs_of, spread, support_beyond_luck
from dust.rules.actions import Action, Drop, Rewrite
from dust.rules.notation import can_write
from dust.rules.rule import Rule
from dust.rules.ruleset import RuleSet
from dust.url import Url

EXCEPTION_FACTOR = 3
"""A rule with exceptions needs so many times the support, since it may have more of them."""
EXAMPLES = 6
"""How many of its pairs a rule keeps to show where it came from."""


@dataclass(frozen=True)
class Finding:
    rule: Rule
    support: int
    """Pairs of pages that agreed. None disagreed."""
    examples: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Study:
    found: list[Finding]
    superseded: list[Rule]
    """Rules that the new ones make redundant."""


class _View(NamedTuple):
    """The content at each normal form, and those of the forms that are on the site itself."""

    own: list[Url]
    pages: dict[Url, Hashable]


class _Trial(NamedTuple):
    """A candidate rule, and the pairs of pages that it would merge."""

    rule: Rule
    merged: list[Pair]
    gain: int
    """Pairs that no rule explains yet."""


class Evidence:
    """The pages of a site, and of the sites that it may mirror, under the rules so far.

    `declared` holds the URLs for which the site itself named an original; they count double.
    """

    def __init__(
        self,
        site: str,
        pages: Mapping[Url, Hashable],
        rules: RuleSet,
        declared: Mapping[Url, Url] | None = None,
    ) -> None:
        self.site, self.rules = site, rules.copy()
        self._pages, self._declared = pages, declared or {}
        self._traces: dict[Url, tuple[Url, list[Rule]]] = {}
        self._views: dict[frozenset[Rule], _View] = {}
        self._retrace(pages)

    @property
    def forms(self) -> dict[Url, Hashable]:
        return self._view(frozenset()).pages

    def study(self, actions: Iterable[Action], min_support: int) -> Study:
        """Adopt rules for the actions, those that explain the most first."""
        known = self.rules.learned(self.site)
        trials = [trial for action in actions for trial in self._trials(action, min_support)]
        found: list[Finding] = []
        for trial in sorted(trials, key=lambda trial: -trial.gain):
            if found:
                trial = self._tried(trial.rule, *self._view(self._rules_with(trial.rule.action)))
                if not self._is_sound(trial, min_support):
                    continue
            if self._adopt(trial.rule):
                found.append(Finding(trial.rule, len(trial.merged), _examples(trial.merged)))
        now = self.rules.learned(self.site)
        return Study([f for f in found if f.rule in now], [r for r in known if r not in now])

    def support_beyond_luck(self, rule: Rule) -> int:
        """Return how many agreeing pairs a rule needs, given how its action does elsewhere."""
        own, pages = self._view(self._rules_with(rule.action))
        return support_beyond_luck(rule.context, pairs_of(Rule(rule.action), own, pages))

    def _trials(self, action: Action, min_support: int) -> Iterator[_Trial]:
        """Yield a rule for each context in which an action holds with enough support."""
        own, pages = self._view(self._rules_with(action))
        pairs = pairs_of(Rule(action), own, pages)
        contexts = list(pure_contexts(action, pairs, (min_support + 1) // 2))
        if not contexts:
            return
        touched = list(dict.fromkeys(u for p in pairs for u in (p.url, p.other) if u != p.form))
        for context in contexts:
            trial = self._tried(Rule(action, context), touched, pages)
            needed = min_support * (
                EXCEPTION_FACTOR if context.unless or context.except_paths else 1
            )
            sound = self._is_sound(trial, needed)
            if sound and len(trial.merged) >= support_beyond_luck(context, pairs):
                yield trial

    def _tried(self, rule: Rule, urls: list[Url], pages: Pages) -> _Trial:
        merged = pairs_of(rule, urls, pages)
        others = self._rules_with(rule.action)
        known = others and [p for p in merged if any(_joins(other, p) for other in others)]
        gain = len(merged) - len(known)
        return _Trial(Rule(_trimmed(rule.action, merged), rule.context), merged, gain)

    def _is_sound(self, trial: _Trial, min_support: int) -> bool:
        """Return whether a rule merges something new, only equal pages, and enough of them."""
        rule, merged, gain = trial
        if not gain or not all(pair.agree for pair in merged):
            return False
        if any(rule.changes(form) for form in {pair.form for pair in merged}):
            return False
        if not _stars_vary(rule.action, merged) or not can_write(rule):
            return False
        declared = sum(
            url in self._declared and rule.apply(self._declared[url]) == form
            for url, _, form, _ in merged
        )
        # The first pair produced the candidate, so only the others validate it.
        return _independent_pairs(rule.action, merged) - 1 + declared >= min_support

    def _adopt(self, new: Rule) -> bool:
        """Add a rule, unless it then merges different pages, and remove those that it replaces."""
        old, lost = self.rules.learned(self.site), self._lost()
        self.rules.set_learned(self.site, (*old, new))
        affected = [
            url
            for url, (form, fired) in self._traces.items()
            if new.changes(form) or (fired and new.changes(url))
        ]
        self._retrace(affected)
        if self._lost() > lost:
            self.rules.set_learned(self.site, old)
            self._retrace(affected)
            return False
        overlapping = {rule for url in affected for rule in self._traces[url][1]}
        for rule in [rule for rule in old if rule in overlapping]:
            used = [url for url, (_, fired) in self._traces.items() if rule in fired]
            if all(self.rules.trace(url, {rule})[0] == self._traces[url][0] for url in used):
                left = [other for other in self.rules.learned(self.site) if other != rule]
                self.rules.set_learned(self.site, left)
                self._retrace(used)
        return True

    def _lost(self) -> int:
        """Return how many pages share their normal form with a different page."""
        held = {(form, self._pages[url]) for url, (form, _) in self._traces.items()}
        return len(held) - len({form for form, _ in held})

    def _retrace(self, urls: Iterable[Url]) -> None:
        for url in urls:
            form, steps = self.rules.trace(url)
            self._traces[url] = form, [step.rule for step in steps]
        self._views.clear()

    def _rules_with(self, action: Action) -> frozenset[Rule]:
        return frozenset(rule for rule in self.rules.learned(self.site) if rule.action == action)

    def _view(self, without: frozenset[Rule]) -> _View:
        """Return the pages by normal form, as they would be without some of the rules."""
        if without not in self._views:
            pages: dict[Url, Hashable] = {}
            for url, (form, fired) in self._traces.items():
                if without and not without.isdisjoint(fired):
                    form = self.rules.trace(url, without)[0]
                pages.setdefault(form, self._pages[url])
            self._views[without] = _View([url for url in pages if url.site == self.site], pages)
        return self._views[without]


def _joins(rule: Rule, pair: Pair) -> bool:
    return rule.apply(pair.url) == rule.apply(pair.other)


def _independent_pairs(action: Action, merged: Sequence[Pair]) -> int:
    """Count the pairs that support an action. For a rewrite, those with one target count once."""
    if isinstance(action, Rewrite) and action.source != action.target:
        return len({pair.form for pair in merged})
    return len(merged)


def _stars_vary(action: Action, merged: Sequence[Pair]) -> bool:
    """Return whether a rewrite's stars match more than a few words, which it could list instead."""
    if not isinstance(action, Rewrite) or "*" not in action.source:
        return True
    seen = set()
    for url in (url for pair in merged for url in (pair.url, pair.other)):
        if stars := tuple(text for _, text in action.discarded(url)):
            seen.add(stars)
        # A star in a normal form stands for the many values that another rule has put there.
        if len(seen) > FEW_VALUES or "*" in stars:
            return True
    return False


def _trimmed(action: Action, merged: Collection[Pair]) -> Action:
    """Return a `Drop` of only those parameters in which the pairs differ."""
    if not isinstance(action, Drop) or len(action.names) == 1:
        return action
    names: set[str] = set()
    for pair in merged:
        one, other = set(action.discarded(pair.url)), set(action.discarded(pair.other))
        names.update(name for name, _ in one ^ other)
        if len(names) == len(action.names):
            break
    return Drop(tuple(sorted(names))) if names else action


def _examples(merged: Sequence[Pair]) -> tuple[tuple[str, str], ...]:
    return tuple((str(pair.url), str(pair.other)) for pair in spread(merged, EXAMPLES))
