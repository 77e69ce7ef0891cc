"""Steer a topic crawl: rate each page, and keep the profile and the link forecast current.

The public methods are those of `crawler.engine.focus.Focus`, which describes them.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from crawler.engine.events import Page
from crawler.engine.focus import Rating
from crawler.engine.frontier.links import each_target
from crawler.engine.url import Entry
from crawler.topic.admission import Admission, Limits
from crawler.topic.forecast import Forecast
from crawler.topic.graph import UNREACHED, Graph
from crawler.topic.keyphrases import keyphrases
from crawler.topic.link_texts import LinkText, read_link_texts
from crawler.topic.priorities import Priorities
from crawler.topic.profile import MAX_SAMPLE, Profile
from crawler.topic.subject import own_text
from crawler.topic.vectors import Slots
from fingerprints import Document

logger = logging.getLogger(__name__)

GROWTH = 1.1
"""The models are refitted when the crawl has grown by this factor, so a page's cost stays level."""
OVERFLOW = 1.2
"""The sample is thinned at so many times MAX_SAMPLE. Less saves memory, and costs time."""
KEYPHRASE_RELEVANCE = 0.1
"""Below this relevance a page gets no keyphrases, which saves their time."""
NEAR = 0.5
"""From this share of the threshold, a page is not off-topic for DUSTCRAWL_TUNNEL."""
PAGES_A_SITEMAP = 20
"""Sitemaps go before links only while there is less than one for so many pages."""


class TopicFocus:
    def __init__(
        self,
        profile: Profile,
        limits: Limits,
        topic: str = "",
        is_in_scope: Callable[[str], bool] = bool,
    ) -> None:
        """`is_in_scope` says of a site whether its links can be followed."""
        self.profile, self.graph, self.topic = profile, Graph(), topic
        self.forecast = Forecast(self.graph, profile)
        self._admission = Admission(self.graph, limits)
        self._priorities = Priorities(self.graph, self.forecast)
        self._limits, self._is_in_scope = limits, is_in_scope
        self._pages = self._illegible = self._sitemaps = 0
        self._refit_at = 1.0
        """The number of pages at which the next refit is due. Zero after a user's mark."""
        self._revised: dict[str, float] = {}
        self._has_warned = False

    observe = staticmethod(read_link_texts)

    def learn(self, url: str, document: Document, is_on: bool) -> None:
        self.profile.label(url, own_text(document), is_on)
        self._refit_at = 0

    def unlearn(self, url: str) -> None:
        page = self.profile.sample[url]
        page.label, self._refit_at = None, 0
        if not page.is_fetched:
            del self.profile.sample[url]

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating:
        profile, node = self.profile, self._node(entry)
        self._refit_after_labels()
        is_legible = profile.reads(document := own_text(page.document))
        self._count(is_legible or (page.details.get("language") or "").startswith("en"))
        self.forecast.note(node)
        sampled = profile.rate(entry.url, document, is_legible)
        targets = self._read_links(entry, page, is_legible)
        sampled.node, sampled.targets = node, targets
        sampled.label = known.label if (known := profile.sample.get(entry.url)) else None
        if not is_duplicate:  # A copy brings nothing new, however relevant it is.
            profile.sample[entry.url] = sampled
        touched = self._follow(entry, node, targets, 0 if is_duplicate else sampled.worth)
        if not is_duplicate and self._pages >= self._refit_at:
            self._refit()
            self._revised.pop(entry.url, None)
            self.forecast.read_names(touched := self.graph.waiting())
        elif len(profile.sample) > OVERFLOW * MAX_SAMPLE:
            self._revise()
        relevance = round(sampled.relevance, 3)
        phrases = (
            keyphrases(document.text, profile.rarity) if relevance >= KEYPHRASE_RELEVANCE else []
        )
        fields = {"relevance": relevance, "keyphrases": phrases}
        priorities = self._priorities.changed(touched, self._pages)
        return Rating(relevance, fields, priorities, self._admission.reopen(touched))

    def is_open(self, url: str) -> bool:
        return url in self.profile.sample

    def revised(self, at_once: bool = False) -> Mapping[str, float]:
        if at_once and self.profile.sample:
            self._revise()
        revised, self._revised = self._revised, {}
        return revised

    def choose(self, urls: Sequence[str]) -> Mapping[str, float]:
        self._refit_after_labels()
        fresh = self._admission.candidates(urls, self.profile.strengths)
        ids = self.graph.add(fresh, gap=self._limits.tunnel)
        self.graph.nodes["listed"][ids] = True
        is_legible = bool(self.profile.encoder) and 2 * self._illegible <= self._pages
        self.forecast.read(ids, dict.fromkeys(fresh, LinkText()), is_legible)
        self.forecast.read_names(ids)
        return self._priorities.changed(ids, self._pages)

    def sitemap_priority(self) -> float:
        """Return 1 for two sitemaps and one in PAGES_A_SITEMAP pages, and far less beyond that."""
        self._sitemaps += 1
        return min(1, (2 + self._pages / PAGES_A_SITEMAP) / self._sitemaps) ** 4

    def refusal(self, entry: Entry, taken: int) -> str | None:
        return self._admission.refusal(entry, taken)

    def _refit_after_labels(self) -> None:
        if not self._refit_at and self.profile.sample:
            self._refit()

    def _refit(self) -> None:
        """Learn anew which pages are relevant, and from that which links are promising."""
        self._refit_at = max(1, self._pages * GROWTH)
        self._revise()
        self.graph.recount()
        self.forecast.refit()

    def _revise(self) -> None:
        """Rate the pages of the sample anew."""
        profile = self.profile
        profile.refit()
        for page in profile.sample.values():
            if page.is_fetched:
                self._revised[page.url] = round(page.relevance, 3)
                self.graph.nodes["relevance"][page.node] = page.worth
        profile.thin()

    def _count(self, is_legible: bool) -> None:
        """Count a page, and warn once if the model cannot read a fifth of them."""
        self._pages += 1
        self._illegible += not is_legible
        if self.profile.encoder and self._illegible >= 3 + self._pages / 5 and not self._has_warned:
            self._has_warned = True
            advice = "-s DUSTCRAWL_EMBEDDINGS=multilingual reads other languages"
            logger.warning("Pages that are not in English are judged by their words; %s", advice)

    def _node(self, entry: Entry) -> int:
        """Return a page's node. The target of a redirect takes that of the link that led to it."""
        graph = self.graph
        linked = graph.ids.get(entry.parent or "")
        if linked is not None and linked not in graph.links:
            graph.ids.setdefault(entry.url, linked)
        if entry.url not in graph.ids:
            graph.add([entry.url], gap=0)
        return graph.ids[entry.url]

    def _read_links(self, entry: Entry, page: Page, is_legible: bool) -> Slots:
        """Add a page's links to the graph with their texts, and return their nodes."""
        said = page.context or {}
        links = zip(page.links.hrefs, each_target(page.links, entry.url), strict=True)
        link_texts = {
            link[0]: said.get(href, LinkText())
            for href, link in links
            if link and self._is_in_scope(link[1])
        }
        targets = self.graph.add(link_texts, gap=UNREACHED)
        self.forecast.read(targets, link_texts, is_legible)
        self.forecast.names.earn(page.size)
        self.forecast.read_names(targets)
        return targets

    def _follow(self, entry: Entry, node: int, targets: Slots, relevance: float) -> Slots:
        """Enter a fetched page in the graph, and return the nodes that this has changed."""
        graph, is_near = self.graph, relevance >= NEAR * self._limits.relevance
        graph.reach(targets, gap=0 if is_near else int(graph.nodes["gap"][node]) + 1)
        graph.add_page(node, targets, relevance)
        siblings = graph.links.get(graph.ids.get(entry.parent or "", -1))
        if siblings is None or not is_near:
            return targets
        # A list that links to a relevant page does not count as off-topic for its other links.
        graph.reach(siblings, gap=0)
        return np.union1d(targets, siblings)
