"""Turn candidate actions into rules, as far as the evidence bears them out."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dust.actions import Action, Drop, Rewrite
from dust.rule import Rule
from dust.ruleset import RuleSet
from dust.tree import FEW_VALUES, pure_contexts
from dust.url import Url
from dust.validation import Pages, Pair, pairs_of, support_beyond_luck

EXAMPLES = 6
"""How many of its pairs a rule keeps to show where it came from."""


@dataclass(frozen=True)
class Finding:
    rule: Rule
    support: int
    """Pairs of pages that agreed. None disagreed."""
    examples: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Lesson:
    found: list[Finding] = field(default_factory=list)
    superseded: list[Rule] = field(default_factory=list)
    """Rules that the new ones make redundant."""


class _View(NamedTuple):
    own: list[Url]
    pages: dict[Url, Hashable]


class _Trial(NamedTuple):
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

    def study(self, actions: Iterable[Action], min_support: int) -> Lesson:
        """Adopt rules for the actions, those that explain the most first."""
        known = self.rules.learned(self.site)
        trials = [trial for action in actions for trial in self._trials(action, min_support)]
        found: list[Finding] = []
        for trial in sorted(trials, key=lambda trial: -trial.gain):
            if found:
                own, pages = self._view(self._rivals(trial.rule.action))
                trial = self._tried(trial.rule, own, pages)
            if trial.gain and self._is_sound(trial.rule, trial.merged, min_support):
                found.append(Finding(trial.rule, len(trial.merged), _examples(trial.merged)))
                self._adopt(trial.rule)
        now = self.rules.learned(self.site)
        return Lesson([f for f in found if f.rule in now], [r for r in known if r not in now])

    def support_beyond_luck(self, rule: Rule) -> int:
        own, pages = self._view(self._rivals(rule.action))
        return support_beyond_luck(rule.context, pairs_of(Rule(rule.action), own, pages))

    def _trials(self, action: Action, min_support: int) -> Iterator[_Trial]:
        """The rules that one action could have."""
        own, pages = self._view(self._rivals(action))
        pairs = pairs_of(Rule(action), own, pages)
        touched = list(dict.fromkeys(u for p in pairs for u in (p.url, p.other) if u != p.form))
        for context in pure_contexts(action, pairs, (min_support + 1) // 2):
            trial = self._tried(Rule(action, context), touched, pages)
            if trial.gain and len(trial.merged) >= support_beyond_luck(context, pairs):
                yield trial

    def _tried(self, rule: Rule, urls: list[Url], pages: Pages) -> _Trial:
        merged = pairs_of(rule, urls, pages)
        rivals = self._rivals(rule.action)
        gain = sum(not any(r.apply(p.url) == r.apply(p.other) for r in rivals) for p in merged)
        return _Trial(Rule(_trimmed(rule.action, merged), rule.context), merged, gain)

    def _is_sound(self, rule: Rule, merged: list[Pair], min_support: int) -> bool:
        if not all(pair.agree and rule.apply(pair.form) == pair.form for pair in merged):
            return False
        if isinstance(rule.action, Rewrite):
            blanked = {tuple(rule.action.discarded(u)) for p in merged for u in (p.url, p.other)}
            if 0 < len(blanked - {()}) <= FEW_VALUES:
                return False
        declared = sum(
            url in self._declared and rule.apply(self._declared[url]) == form
            for url, _, form, _ in merged
        )
        # The first pair produced the candidate, so only the others validate it.
        return len(merged) - 1 + declared >= min_support

    def _adopt(self, new: Rule) -> None:
        """Add a rule, and remove those whose work others now do."""
        old = self.rules.learned(self.site)
        self.rules.set_learned(self.site, (*old, new))
        affected = [
            u for u, t in self._traces.items() if new.apply(u) != u or new.apply(t[0]) != t[0]
        ]
        self._retrace(affected)
        overlapping = {rule for url in affected for rule in self._traces[url][1]}
        for rule in [rule for rule in old if rule in overlapping]:
            used = [url for url, (_, fired) in self._traces.items() if rule in fired]
            if all(self.rules.trace(url, {rule})[0] == self._traces[url][0] for url in used):
                left = [other for other in self.rules.learned(self.site) if other != rule]
                self.rules.set_learned(self.site, left)
                self._retrace(used)

    def _retrace(self, urls: Iterable[Url]) -> None:
        for url in urls:
            form, steps = self.rules.trace(url)
            self._traces[url] = form, [step.rule for step in steps]
        self._views.clear()

    def _rivals(self, action: Action) -> frozenset[Rule]:
        return frozenset(rule for rule in self.rules.learned(self.site) if rule.action == action)

    def _view(self, without: frozenset[Rule]) -> _View:
        if without not in self._views:
            pages: dict[Url, Hashable] = {}
            for url, (form, fired) in self._traces.items():
                if without and not without.isdisjoint(fired):
                    form = self.rules.trace(url, without)[0]
                pages.setdefault(form, self._pages[url])
            self._views[without] = _View([url for url in pages if url.site == self.site], pages)
        return self._views[without]


def _trimmed(action: Action, merged: Collection[Pair]) -> Action:
    """Drop only the parameters in which pairs were seen to differ."""
    if not isinstance(action, Drop) or len(action.names) == 1:
        return action
    differences = (set(action.discarded(p.url)) ^ set(action.discarded(p.other)) for p in merged)
    names = sorted({name for difference in differences for name, _ in difference})
    return Drop(tuple(names)) if names else action


def _examples(merged: Sequence[Pair]) -> tuple[tuple[str, str], ...]:
    spread = merged[:: max(1, len(merged) // EXAMPLES)][:EXAMPLES]
    return tuple((str(pair.url), str(pair.other)) for pair in spread)
