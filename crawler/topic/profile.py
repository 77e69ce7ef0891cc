"""How relevant a page is: by the topic's words, and by its likeness to the best pages so far.

The profile is Rocchio's centroid. A page counts in it only as far as it has the topic's own
words or is like an example, so the profile cannot drift to pages that merely resemble each other.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from crawler.topic.logistic import Floats, chance
from crawler.topic.phrases import Vector, keywords, possible_words, substance
from crawler.topic.vectors import MAX_WORDS, SLOTS, Slots, Table, maxima, slots
from fingerprints import Document

MAX_SAMPLE = 1000
"""Pages that the profile is made from. This bounds its memory and the time of a refit."""
DRAWN_KEYWORDS = 4
"""Words that the examples supply when none were typed."""
EXAMPLE_WEIGHT = 3
"""An example counts as so many of the best pages."""
EXAMPLE_PULL = 26
"""Log odds for each unit of a page's cosine with the examples. More keeps more, and less surely."""
DOUBT = 1
"""With examples, all pages together count as so many ordinary ones, lest common words pass."""
AVOIDANCE = 8
"""What a page full of an avoided word loses, in log odds. A passing mention costs a fifth."""
MENTION = 0.15
"""Up to this chance by its words alone, a page earns the profile no trust."""
KEYWORD_RARITY = (0.6, 1.5)
"""Wider bounds mute common words better, but let a keyword that no page has outweigh the rest."""
FAINT_LIKENESS = 0.02
"""A cosine that unrelated pages reach by chance."""

# For the columns of `cues` and of `evidence`. `benchmarks/harvest.py --fit` suggests new values.
CUE_WEIGHTS = np.array([-3.1, 1.4, 1.7, 0.9, 1.0])
WEIGHTS = np.array([1.1, 0.5, 2.9, -1.5])


@dataclass(eq=False)
class Rated:
    relevance: float
    """From 0 to 1. It is revised for as long as the page is in the profile's sample."""
    is_example: bool = False


class Profile:
    def __init__(self, topic: str, avoid: str = "") -> None:
        self.rarity = np.ones(SLOTS)
        """Inverse document frequency among the pages that are off the topic."""
        self.keywords = np.zeros(SLOTS)
        """The weights of the topic's words, which add up to one."""
        self.centroid = np.zeros(SLOTS)
        self.trust = 0.0
        """From 0 to 1: how much the centroid has to go on."""
        self._typed = {key: substance(word.encode()) for key, word in keywords(topic).items()}
        self._drawn: dict[int, float] = {}
        self._avoided = slots(np.array([*keywords(avoid)], np.uint64))
        self._sample: dict[Rated, Vector] = {}
        self._examples = np.zeros(SLOTS)
        self._typical = 0.0
        """The likeness of the best pages."""
        self._strongest = 1.0
        self._weigh_keywords()

    def add_example(self, document: Document) -> None:
        self._sample[Rated(1, is_example=True)] = Vector.of(document, MAX_WORDS)
        text = " ".join([document.title] * 2 + [document.text[: 6 * MAX_WORDS]])
        counts = Counter(possible_words(text).tolist())
        for key, word in keywords(text).items():
            if len(word.encode()) > 3 or not self._drawn:  # the shortest words are the commonest
                worth = counts[key] ** 1.5 * substance(word.encode()) / counts.total()
                self._drawn[key] = self._drawn.get(key, 0) + worth

    def rate(self, vector: Vector) -> Rated:
        table = Table([vector])
        odds = self._odds(table, table.tf_idf(self.rarity))
        return Rated(float(self._relevance(table, odds, self.likeness(table))[0]))

    def add(self, page: Rated, vector: Vector) -> None:
        """The next refit takes the page into account."""
        self._sample[page] = vector

    def refit(self) -> None:
        self._thin_sample()
        pages, table = list(self._sample), Table(list(self._sample.values()))
        examples = np.array([page.is_example for page in pages])
        ordinary = np.array([max(0, 1 - 2 * page.relevance) for page in pages])
        if examples.any():
            ordinary = np.maximum(ordinary, ~examples * DOUBT / len(pages))
        seen = np.minimum(table.by_slot(ordinary[table.rows]), ordinary.sum())
        self.rarity = np.log((ordinary.sum() + 1) / (seen + 0.5))
        self._weigh_keywords()
        cells = table.tf_idf(self.rarity)
        if examples.any():
            total = table.by_slot(cells * examples[table.rows])
            # Until some pages have shown which words are common, all texts look alike.
            maturity = ordinary.sum() / (ordinary.sum() + 1)
            self._examples = maturity * total / np.linalg.norm(total)
        odds = self._odds(table, cells)
        cued = np.where(examples, EXAMPLE_WEIGHT, chance(odds - self._aversion(table)))
        support = np.maximum(0, cued - MENTION).sum()
        self.trust = support / (support + 1)
        relevance = np.minimum(1, cued)
        for _ in range(2):
            likeness = self._center(table, cells, (cued * relevance) ** 0.7, 1 - relevance)
            relevance = np.where(examples, 1, self._relevance(table, odds, likeness))
        for page, revised in zip(pages, relevance.tolist(), strict=True):
            page.relevance = revised

    def cues(self, table: Table) -> Floats:
        """For each page, what the topic's words alone say."""
        size, weight = len(table.lengths), self.keywords[table.slots]
        strength, density = weight / self._strongest, _density(table)
        return np.column_stack(
            [
                np.ones(size),
                table.by_page(weight * density),
                maxima(table.rows, strength * density, size),
                table.by_page(weight),
                maxima(table.rows, strength * table.leading, size),
            ]
        )

    def likeness(self, table: Table) -> Floats:
        """The cosine of each page with the centroid."""
        return table.by_page(table.tf_idf(self.rarity) * self.centroid[table.slots])

    def evidence(self, odds: Floats, likeness: Floats) -> Floats:
        """The say passes from a page's words to its likeness, as far as that sets good pages apart.

        It does not while there is only one, nor on a site that is all on the topic.
        """
        say = self.trust * self._typical / (self._typical + FAINT_LIKENESS)
        ratio = np.clip(likeness / (self._typical + FAINT_LIKENESS), -0.5, 1.5)
        return np.column_stack([(1 - say) * odds, say * odds, say * ratio, np.full_like(odds, say)])

    def strength(self, at: Slots) -> Floats:
        """The weights of words as keywords, of which the strongest has one."""
        return self.keywords[at] / self._strongest

    def _odds(self, table: Table, cells: Floats) -> Floats:
        """By what the user gave, and so by nothing that could drift."""
        pull = EXAMPLE_PULL * table.by_page(cells * self._examples[table.slots])
        return np.asarray(self.cues(table) @ CUE_WEIGHTS + pull)

    def _relevance(self, table: Table, odds: Floats, likeness: Floats) -> Floats:
        return chance(self.evidence(odds, likeness) @ WEIGHTS - self._aversion(table))

    def _aversion(self, table: Table) -> Floats:
        avoided = np.isin(table.slots, self._avoided) * _density(table)
        return AVOIDANCE * maxima(table.rows, avoided, len(table.lengths))

    def _center(self, table: Table, cells: Floats, good: Floats, bad: Floats) -> Floats:
        """Move the centroid. Returns each page's cosine with the centroid of the other pages."""
        # A few bad pages say little about what is ordinary, so they are not given a full say.
        shares = good / good.sum() - bad / (bad.sum() + 5)
        centroid = table.by_slot(shares[table.rows] * cells)
        products, square = table.by_page(cells * centroid[table.slots]), centroid @ centroid
        others = np.maximum(square - 2 * shares * products + shares**2, 1e-4)
        likeness: Floats = (products - shares) / np.sqrt(others)
        self.centroid = centroid / np.sqrt(square + 1e-9)
        self._typical = max(0.0, float(good @ likeness / good.sum()))
        return likeness

    def _weigh_keywords(self) -> None:
        candidates = self._typed or self._drawn
        at = slots(np.array([*candidates], np.uint64))
        weights = np.clip(self.rarity[at], *KEYWORD_RARITY) * [*candidates.values()]
        best = np.argsort(-weights * self.rarity[at])[: len(self._typed) or DRAWN_KEYWORDS]
        self.keywords = np.zeros(SLOTS)
        self.keywords[at[best]] = weights[best] / weights[best].sum()
        self._strongest = self.keywords[at].max(initial=1e-9)

    def _thin_sample(self) -> None:
        """Keep the most relevant pages, and the latest of the others."""
        if len(self._sample) > MAX_SAMPLE:
            half = MAX_SAMPLE // 2
            best = sorted(self._sample, key=lambda page: -page.relevance)[:half]
            kept = {*best, *list(self._sample)[-half:]}
            self._sample = {page: vector for page, vector in self._sample.items() if page in kept}


def _density(table: Table) -> Floats:
    """From 0 to 1, as in BM25: a half is two mentions, and one more for every 300 words."""
    density: Floats = table.counts / (table.counts + 2 + table.lengths[table.rows] / 300)
    return density
