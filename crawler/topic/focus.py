"""What steers a topic crawl: it rates each page, and ranks the URLs that wait."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crawler.engine.entry import Entry
from crawler.engine.events import Page
from crawler.engine.job import Rating
from crawler.engine.links import each_target
from crawler.topic.forecast import Forecast
from crawler.topic.graph import Graph, Parent
from crawler.topic.keyphrases import keyphrases
from crawler.topic.link_texts import LinkText, read_link_texts
from crawler.topic.meaning import Meaning
from crawler.topic.phrases import Vector
from crawler.topic.profile import Profile, Rated
from crawler.topic.vectors import MAX_WORDS, Slots
from fingerprints import Document

GROWTH = 1.07
"""All is refitted when the crawl has grown by this factor, so the cost for a page stays level."""
TOLERANCE = 0.05
"""A priority is passed on when it has changed by this share. Each change is a write."""
EXPLORATION = 50
"""One page in so many is drawn by lot, so that the model sees what it would pass over."""


@dataclass(frozen=True)
class Limits:
    relevance: float
    """From which a page is kept."""
    tunnel: int
    """Off-topic pages in a row whose links are followed."""
    host_pages: int | None = None


class TopicFocus:
    def __init__(self, profile: Profile, limits: Limits, meaning: Meaning | None = None) -> None:
        self.profile, self.graph = profile, Graph()
        self.forecast = Forecast(self.graph, profile, meaning)
        self._limits, self._meaning = limits, meaning
        self._rated = 0
        self._refit_at = 1.0
        self._too_far: set[int] = set()
        self._lots = np.random.default_rng(0)

    def learn_from(self, examples: Sequence[Document]) -> None:
        """Before the first page."""
        for document in examples:
            self.profile.add_example(document)
        if examples:
            self.profile.refit()
        if examples and self._meaning:
            self._meaning.aim_at([document.title or document.text[:200] for document in examples])

    observe = staticmethod(read_link_texts)

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating:
        graph, vector = self.graph, Vector.of(page.document, MAX_WORDS)
        rated, node = self.profile.rate(vector), self._node(entry)
        self.forecast.note(node)
        self._rated += 1
        if not is_duplicate:
            self.profile.add(rated, vector)
        if is_due := not is_duplicate and self._rated >= self._refit_at:
            self._refit_at = self._rated * GROWTH
            self.profile.refit()
        relevance, least = round(rated.relevance, 3), self._limits.relevance
        # A copy brings nothing new, however relevant it is.
        touched = self._follow(entry, page, node, Rated(0) if is_duplicate else rated)
        reopened = self._reopen(touched)
        if is_due:
            graph.recount()
            self.forecast.refit()
            touched = graph.waiting()
        on_topic = relevance >= least
        phrases = keyphrases(page.document.text, self.profile.rarity) if on_topic else []
        reason = f"relevance {relevance:g} is below {least:g} (DUSTCRAWL_RELEVANCE)"
        fields = {"relevance": relevance, "keyphrases": phrases}
        return Rating(on_topic, reason, fields, self._rank(touched), reopened)

    def refusal(self, entry: Entry, taken: int) -> str | None:
        most, tunnel = self._limits.host_pages, self._limits.tunnel
        if most is not None and taken >= most:
            return f"its host has had its share of {most:,} pages (DUSTCRAWL_HOST_SHARE)"
        node = self.graph.ids.get(entry.url)
        if node is not None and self.graph.nodes["gap"][node] > tunnel:
            self._too_far.add(node)
            return f"behind more than {tunnel} off-topic pages in a row (DUSTCRAWL_TUNNEL)"
        return None

    def _node(self, entry: Entry) -> int:
        """A URL that no page linked to stands for the one that redirected to it."""
        graph = self.graph
        linked = graph.ids.get(entry.parent or "")
        if linked is not None and linked not in graph.parents:
            graph.ids.setdefault(entry.url, linked)
        if entry.url not in graph.ids:
            graph.add([entry.url], gap=0)
        return graph.ids[entry.url]

    def _follow(self, entry: Entry, page: Page, node: int, rated: Rated) -> Slots:
        """Enter a page's links into the graph. Returns the nodes of which there is news."""
        graph, said = self.graph, page.context or {}
        links = zip(page.links.hrefs, each_target(page.links, entry.url), strict=True)
        link_texts = {link[0]: said.get(href, LinkText()) for href, link in links if link}
        is_near = rated.relevance >= self._limits.relevance / 2
        targets = graph.add(link_texts, gap=0 if is_near else int(graph.nodes["gap"][node]) + 1)
        self.forecast.read(targets, link_texts)
        graph.arrive(node, Parent(rated, targets))
        parent = graph.parents.get(graph.ids.get(entry.parent or "", -1))
        if parent is None or not is_near:
            return targets
        # A list that leads to the topic is no tunnel, though it may say nothing of it itself.
        graph.bridge(parent.targets, gap=0)
        return np.union1d(targets, parent.targets)

    def _reopen(self, ids: Slots) -> list[str]:
        near = ids[self.graph.nodes["gap"][ids] <= self._limits.tunnel]
        reopened = self._too_far.intersection(near.tolist())
        self._too_far -= reopened
        return [self.graph.urls[node] for node in sorted(reopened)]

    def _rank(self, ids: Slots) -> dict[str, float]:
        nodes = self.graph.nodes
        ids = ids[~nodes["fetched"][ids]]
        chances, told = self.forecast.chances(ids), nodes["priority"][ids]
        if len(ids) and self._rated % EXPLORATION == 0:
            chances[self._lots.choice(len(ids), p=chances / chances.sum())] = 1
        changed = np.abs(chances - told) > TOLERANCE * told * (1 - told)
        nodes["priority"][ids[changed]] = chances[changed]
        urls = (self.graph.urls[node] for node in ids[changed].tolist())
        return dict(zip(urls, chances[changed].tolist(), strict=True))
