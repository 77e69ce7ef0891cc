"""Rate a page by the user's words and examples, and by what the crawl's other pages show.

The user's words and examples (the *cues*) alone say which pages are good. The centroid of those
(Rocchio's) then lifts the pages that are like them. Lifted pages do not move the centroid, so it
cannot drift. The arrays have a row for each page, and a column for each wording of the topic.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crawler.topic.encoder import Encoder, Vectors, unit
from crawler.topic.logistic import Floats, chance
from crawler.topic.subject import lead_of
from crawler.topic.vectors import FOLDED, MAX_WORDS, SLOTS, Slots, Table, slots, sums
from crawler.topic.weights import CUES, EVIDENCE
from crawler.topic.wordings import Wordings
from fingerprints import Document
from fingerprints.phrases import Vector, keywords

MAX_SAMPLE = 1000
"""Pages that the profile is made from. This bounds its memory and the time of a refit."""
LEAD_TOKENS = 32
"""Tokens that the model reads of a page. Twice as many take twice the time, for little gain."""
EXAMPLE_WEIGHT = 3
"""An example counts as so many of the best pages."""
CHANCE_LIKENESS = 0.015
"""Added to the good pages' usual likeness, so that a faint one is not taken for a topic."""
LONE_LIKENESS = 0.2
"""Added too, divided by the number of good pages, since a few cannot show what is usual."""
MIN_BAD_PAGES = 5
"""With so many, the bad pages have half their weight. Fewer say little about what is ordinary."""
SETTLED, ORDINARY = 0.95, -0.02
"""From this trust, a page with no keyword and a likeness below this is not embedded, for speed."""
AVOIDANCE = 8
"""What a page loses in log odds if it is full of an avoided word, or is like a marked page."""
RECALL_BIAS = 0.85
"""Log odds that are added, so that a page with three chances in ten has the relevance 0.5."""


@dataclass(eq=False)
class Sampled:
    """A page or an example that the profile learns from."""

    url: str
    words: Vector
    meaning: Vectors
    """The embedding of its start. Zero if no model has read it."""
    node: int = -1
    """Its node in the graph, or -1 for an example."""
    targets: Slots = field(default_factory=lambda: np.zeros(0, np.intp))
    label: bool | None = None
    """Whether the user has called it on the topic."""
    relevance: float = 0

    @property
    def is_fetched(self) -> bool:
        return self.node >= 0

    @property
    def worth(self) -> float:
        """Its relevance, unless the user has said otherwise."""
        return self.relevance if self.label is None else float(self.label)


class _Batch:
    """The words and the embeddings of some pages, as arrays."""

    def __init__(self, pages: Sequence[Sampled], table: Table, rarity: Floats) -> None:
        self.table, self.words = table, table.folded(rarity)
        self.meaning = np.array([page.meaning for page in pages])

    @property
    def is_read(self) -> NDArray[np.bool_]:
        """For each page, whether it has an embedding."""
        return np.asarray(self.meaning.any(axis=1))


class _Centroids(NamedTuple):
    directions: Vectors
    typical: Floats
    """For each centroid, the usual likeness of its good pages to it."""

    @classmethod
    def fit(cls, pages: Vectors, good: Floats, bad: Floats) -> tuple[Self, Floats]:
        """Return a centroid for each wording, and each page's likeness to it without that page."""
        good = good / (good.sum(axis=0) + 1e-9)
        shares = (good - bad / (bad.sum(axis=0) + MIN_BAD_PAGES)).astype(np.float32)
        directions = pages.T @ shares
        products = pages @ directions - shares
        margin = CHANCE_LIKENESS + LONE_LIKENESS * (good**2).sum(axis=0)
        fitted = cls(directions, np.maximum(0, (good * products).sum(axis=0)) + margin)
        return fitted, np.clip(products / fitted.typical, -1, 1)

    def likeness(self, pages: Vectors) -> Floats:
        return np.asarray(np.clip(pages @ self.directions / self.typical, -1, 1))


class Profile:
    def __init__(self, topic: str, avoid: str = "", encoder: Encoder | None = None) -> None:
        self.encoder, self.wordings = encoder, Wordings(topic, encoder)
        self.usual = encoder.usual if encoder else np.zeros(0, np.float32)
        self.sample: dict[str, Sampled] = {}
        self.rarity = np.ones(SLOTS)
        """Inverse document frequency."""
        self._shared = self.rarity
        """The same, but lower for a word that only one page has, since no two pages share it."""
        self.strengths = np.zeros(SLOTS)
        """By slot, how strong a keyword of the topic it is."""
        self.strengths[self.wordings.slots] = self.wordings.strengths.max(axis=1, initial=0)
        self.centroid = np.zeros(SLOTS)
        """By slot, how typical it is of the relevant pages."""
        self.trust = 0.0
        """From 0 to 1. It grows with the relevant pages that the centroid is made from."""
        self._avoided = slots(np.array([*keywords(avoid)], np.uint64))
        self._examples: tuple[Vectors, Vectors] | None = None
        """The mean embedding, and the mean words, of the pages that the user calls on the topic."""
        self._counter_examples = np.zeros((0, len(self.usual))), np.zeros((0, FOLDED))
        """The embedding and the words of each page that the user calls off the topic."""
        self._learned: tuple[_Centroids, Floats] | None = None

    @property
    def aims(self) -> Vectors:
        """The embedding of each wording, and of the examples."""
        examples = [self._examples[0]] if self._examples else []
        return np.vstack([self.wordings.vectors, *examples])

    def reads(self, document: Document) -> bool:
        return self.encoder is not None and self.encoder.reads(document.text)

    def label(self, url: str, document: Document, is_on: bool) -> None:
        """Note that the user calls a page on or off the topic. It counts from the next refit."""
        page = self.sample[url] = self.sample.get(url) or self._sampled(url, document)
        if self.encoder and self.reads(document) and not page.meaning.any():
            page.meaning = self.encoder.embed([lead_of(document)], LEAD_TOKENS)[0]
        page.label = is_on

    def rate(self, url: str, document: Document, is_legible: bool) -> Sampled:
        """Rate a new page by what the last refit has learned. Its links count from the next."""
        page = self._sampled(url, document)
        batch = _Batch([page], Table([page.words]), self._shared)
        centroids, trust = self._learned or (None, np.zeros(1))
        likeness = centroids.likeness(batch.words) if centroids else np.zeros((1, 1))
        is_ordinary = trust.max() > SETTLED and likeness.max() < ORDINARY
        is_needless = is_ordinary and not self.strengths[batch.table.slots].any()
        if self.encoder and is_legible and document.text and not is_needless:
            batch.meaning = self.encoder.embed([lead_of(document)], LEAD_TOKENS)
            page.meaning = batch.meaning[0]
        odds = CUES.odds(self.cues(batch), batch.is_read)
        evidence = _evidence(odds, likeness, np.zeros_like(odds), trust)
        page.relevance = float(self._relevance(batch, evidence)[0])
        return page

    def refit(self) -> None:
        """Rate all pages of the sample anew."""
        pages = list(self.sample.values())
        batch, evidence = self.study(pages)
        relevance = self._relevance(batch, evidence)
        for page, revised in zip(pages, relevance.tolist(), strict=True):
            page.relevance = revised
        relevance = np.array([page.worth for page in pages])
        good, bad, table = relevance**2, 1 - relevance, batch.table
        self.trust = good.sum() / (good.sum() + 1)
        shares = good / (good.sum() + 1e-9) - bad / (bad.sum() + MIN_BAD_PAGES)
        centroid = sums(table.slots, shares[table.rows] * table.tf_idf(self.rarity), SLOTS)
        self.centroid = centroid / np.sqrt(centroid @ centroid + 1e-9)

    def thin(self) -> None:
        """Remove all unlabelled pages from the sample but the most relevant and the latest."""
        pages = [page for page in self.sample.values() if page.label is None]
        half = MAX_SAMPLE // 2
        older = sorted(pages[:-half], key=lambda page: -page.relevance)
        for page in older[half:]:
            del self.sample[page.url]

    def study(self, pages: Sequence[Sampled]) -> tuple[_Batch, Floats]:
        """Fit the centroids to some pages. Return their arrays, and their `EVIDENCE` features."""
        table = Table([page.words for page in pages])
        seen = np.minimum(np.bincount(table.slots, None, SLOTS), len(pages))
        self.rarity = np.log((len(pages) + 1) / (np.arange(len(pages) + 1) + 0.5))[seen]
        self._shared = self.rarity * np.where(seen > 1, 1, 0.3)
        batch = _Batch(pages, table, self._shared)
        on, off = (np.array([page.label is label for page in pages]) for label in (True, False))
        meaning = (batch.meaning - self.usual).astype(float) * batch.is_read[:, None]
        examples = unit(meaning[on].sum(0)), unit(batch.words[on].sum(0))
        self._examples = examples if on.any() else None
        self._counter_examples = batch.meaning[off], batch.words[off]
        odds = CUES.odds(self.cues(batch), batch.is_read)
        cued = chance(odds - self._penalty(batch)[:, None])
        cued[on], cued[off] = 1, 0
        good, bad = cued**2 * np.where(on, EXAMPLE_WEIGHT, 1)[:, None], 1 - cued
        trust = good.sum(axis=0) / (good.sum(axis=0) + 0.5)
        centroids, likeness = _Centroids.fit(batch.words, good, bad)
        self._learned = centroids, trust
        return batch, _evidence(odds, likeness, _neighbours(pages, cued), trust)

    def cues(self, batch: _Batch) -> Floats:
        """Return how each page matches each wording and the examples, in the order of `CUES`."""
        wordings, table = self.wordings, batch.table
        density, leading = (table.at(wordings.slots, v) for v in (table.density(), table.leading))
        strengths, centered = wordings.strengths, batch.meaning - self.usual
        typed: list[Any] = [
            np.ones((len(density), len(wordings.texts))),
            centered @ wordings.vectors.T,
            np.tanh(density @ strengths),
            np.minimum(1, (density > 0) @ strengths),
            np.minimum(1, leading @ strengths),
        ]
        cues = np.zeros((len(density), len(wordings.texts) + bool(self._examples), len(CUES.names)))
        cues[:, : len(wordings.texts), : len(typed)] = np.stack(typed, axis=-1)
        if self._examples:
            meaning, words = self._examples
            # Until some pages have shown which words are common, all texts look alike.
            maturity = 1 - 2 / max(2, len(self.sample))
            alike = np.sqrt(np.maximum(0, batch.words @ words)) * maturity
            cues[:, -1, len(typed) :] = np.column_stack(
                [np.ones_like(alike), centered @ meaning, alike]
            )
        return cues

    def _sampled(self, url: str, document: Document) -> Sampled:
        return Sampled(url, Vector.of(document, MAX_WORDS), np.zeros_like(self.usual))

    def _relevance(self, batch: _Batch, evidence: Floats) -> Floats:
        """Return each page's relevance. Strong cues suffice, even if no other page is like it."""
        odds = EVIDENCE.odds(evidence, batch.is_read) + RECALL_BIAS
        by_cues = evidence[:, :, EVIDENCE.names.index("cues")] + RECALL_BIAS / 2
        return chance(np.maximum(odds, by_cues).max(axis=1) - self._penalty(batch))

    def _penalty(self, batch: _Batch) -> Floats:
        """Return the log odds lost for an avoided word, or for being like an off-topic example."""
        meaning, words = self._counter_examples
        signs = [
            batch.table.at(self._avoided, batch.table.density()),
            batch.meaning @ meaning.T * 2 - 1,
            batch.words @ words.T - 0.1,
        ]
        return np.asarray(AVOIDANCE * np.hstack(signs).max(axis=1, initial=0))


def _evidence(odds: Floats, likeness: Floats, neighbours: Floats, trust: Floats) -> Floats:
    """Return, for each page and wording, the features in the order of `EVIDENCE`."""
    columns = [np.ones_like(odds), odds, trust, trust * likeness, neighbours]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _neighbours(pages: Sequence[Sampled], cued: Floats) -> Floats:
    """Return how far above average the pages are that link to each page, or that it links to."""
    nodes = np.array([page.node for page in pages])
    targets = np.concatenate([page.targets for page in pages])
    rows = np.full(max(nodes.max(), targets.max(initial=0)) + 2, -1)
    rows[nodes] = range(len(pages))
    sources = np.repeat(range(len(pages)), [len(page.targets) for page in pages])
    links = np.zeros((len(pages) + 1, len(pages) + 1), np.float32)
    links[sources, rows[targets]] = 1
    links = links[:-1, :-1]
    np.fill_diagonal(links, 0)
    # A link of a long list, or to a page that all have in their menu, says little.
    links /= np.sqrt(np.outer(links.sum(axis=1) + 1, links.sum(axis=0) + 1))
    links = links + links.T
    return np.asarray(links @ (cued - cued.mean(axis=0)) / (links.sum(axis=1)[:, None] + 0.3))
