"""Measure learned rules on clusters that the learner has not seen."""

from __future__ import annotations

import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from dust.learning.batch import Proposer, learn_from_forms, propose
from dust.rules.ruleset import RuleSet
from dust.url import split


@dataclass(frozen=True)
class Score:
    """The counts of a crawl that would fetch the first URL of each normal form."""

    urls: int
    pages: int
    fetched: int
    found: int
    """Distinct pages among the fetched."""
    false_merges: int
    """URLs that were skipped for one with another content."""
    rules: int

    @property
    def reduction(self) -> float:
        return 1 - self.fetched / self.urls if self.urls else 0

    @property
    def avoided(self) -> float:
        """The share of the duplicates that is not fetched."""
        duplicates = self.urls - self.pages
        return 1 - (self.fetched - self.found) / duplicates if duplicates else 0

    @property
    def false_positive_rate(self) -> float:
        """The share of the skipped URLs that were skipped wrongly."""
        return self.false_merges / (self.urls - self.fetched) if self.false_merges else 0


def evaluate(
    pages: Mapping[str, Hashable], known: RuleSet, proposer: Proposer = propose, seed: int = 0
) -> tuple[Score, Score]:
    """Learn from a random half of the clusters, and score the other half before and after."""
    pick = random.Random(seed)
    held_out = {digest for digest in dict.fromkeys(pages.values()) if pick.random() < 0.5}
    taught = {url: digest for url, digest in pages.items() if digest not in held_out}
    learned = learn_from_forms(taught, known, proposer)
    rules = known.copy()
    for site, findings in learned.items():
        rules.set_learned(site, [*known.learned(site), *(finding.rule for finding in findings)])
    unseen = {url: digest for url, digest in pages.items() if digest in held_out}
    before = Score(len(unseen), len(held_out), len(unseen), len(held_out), 0, 0)
    return before, score(unseen, rules, sum(map(len, learned.values())))


def score(pages: Mapping[str, Hashable], rules: RuleSet, count: int) -> Score:
    fetched: dict[str, Hashable] = {}
    false_merges = 0
    for url, digest in pages.items():
        false_merges += fetched.setdefault(str(rules.trace(split(url))[0]), digest) != digest
    distinct, found = len(set(pages.values())), len(set(fetched.values()))
    return Score(len(pages), distinct, len(fetched), found, false_merges, count)
