"""What steers a topic crawl: it rates each page, and ranks the URLs that wait."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np

from crawler.engine.entry import Entry
from crawler.engine.events import Page
from crawler.engine.job import Rating
from crawler.engine.links import each_target
from crawler.phrases import possible_words
from crawler.topic.forecast import Forecast
from crawler.topic.graph import Graph
from crawler.topic.keyphrases import keyphrases
from crawler.topic.link_texts import LinkText, read_link_texts
from crawler.topic.profile import MAX_SAMPLE, Profile, Sampled
from crawler.topic.subject import Subject, own_text
from crawler.topic.vectors import Slots, slots
from fingerprints import Document

logger = logging.getLogger(__name__)

GROWTH = 1.1
"""All is refitted when the crawl has grown by this factor, so the cost for a page stays level."""
TOLERANCE = 0.05
"""A priority is passed on when it has changed by this share. Each change is a write."""
NEXT = 100
"""Behind so many URLs, only a priority that has doubled or halved is passed on."""
FAINT = 0.1
"""Below this relevance a page gets no keyphrases."""
EXPLORATION = 50
"""One page in so many is drawn by lot, so that the model sees what it would pass over."""
MAX_LISTED = 20_000
"""URLs of sitemaps that become candidates. Those with a keyword go first."""
PROMISING = 0.06
"""The chance from which a URL is fetched on a sitemap's word alone."""
PAGES_A_SITEMAP = 20
"""Sitemaps go before links only while there is less than one for so many pages."""

_UNPROMISING = "only a sitemap lists it, and its URL does not suggest the topic"
_FAR = 2**30


@dataclass(frozen=True)
class Limits:
    relevance: float
    """From which a page is kept."""
    tunnel: int
    """Off-topic pages in a row whose links are followed."""
    host_pages: int | None = None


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
        self._limits, self._is_in_scope = limits, is_in_scope
        self._counts: Counter[str] = Counter()
        self._refit_at, self._bar = 1.0, 0.0
        self._revised: dict[str, float] = {}
        self._refused: set[int] = set()
        self._lots = np.random.default_rng(0)

    observe = staticmethod(read_link_texts)

    def learn(self, url: str, document: Document, is_on: bool) -> None:
        profile, document = self.profile, own_text(document)
        page = profile.sample.setdefault(
            url, Sampled(url, Subject.of(document, len(profile.usual)))
        )
        if profile.encoder and profile.reads(document) and not page.subject.is_read:
            page.subject = page.subject.read(document, profile.encoder)
        page.label, self._refit_at = is_on, 0

    def unlearn(self, url: str) -> None:
        self.profile.sample[url].label, self._refit_at = None, 0
        if self.profile.sample[url].node < 0:
            del self.profile.sample[url]

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating:
        profile, node = self.profile, self._node(entry)
        self._take_in_labels()
        is_legible = profile.reads(document := own_text(page.document))
        self._count(is_legible or (page.details.get("language") or "").startswith("en"))
        self.forecast.note(node)
        sampled = profile.rate(entry.url, document, is_legible)
        targets = self._read_links(entry, page, is_legible)
        sampled.node, sampled.targets = node, targets
        sampled.label = known.label if (known := profile.sample.get(entry.url)) else None
        if not is_duplicate:  # A copy brings nothing new, however relevant it is.
            profile.sample[entry.url] = sampled
        touched = self._follow(entry, node, targets, 0 if is_duplicate else _worth(sampled))
        if not is_duplicate and self._counts["pages"] >= self._refit_at:
            self._refit()
            self._revised.pop(entry.url, None)
            self.forecast.read_names(touched := self.graph.waiting())
        elif len(profile.sample) > 1.2 * MAX_SAMPLE:
            self._revise()
        relevance = round(sampled.relevance, 3)
        phrases = keyphrases(document.text, profile.rarity) if relevance >= FAINT else []
        fields = {"relevance": relevance, "keyphrases": phrases}
        priorities = self._rank(touched)
        return Rating(relevance, fields, priorities, self._reopen(touched))

    def is_open(self, url: str) -> bool:
        return url in self.profile.sample

    def revised(self, at_once: bool = False) -> Mapping[str, float]:
        if at_once and self.profile.sample:
            self._revise()
        revised, self._revised = self._revised, {}
        return revised

    def choose(self, urls: Sequence[str]) -> Mapping[str, float]:
        self._take_in_labels()
        graph, room = self.graph, max(0, MAX_LISTED - self._counts["listed"])
        fresh = [url for url in urls if url not in graph.ids]
        if 2 * len(fresh) > room:  # Later sitemaps get room too.
            strengths = self.profile.strengths
            named = {u for u in fresh if strengths[slots(possible_words(unquote(u)))].any()}
            most = min(room, max(len(named), room // 2))
            fresh = sorted(fresh, key=lambda url: url not in named)[:most]
        self._counts["listed"] += len(fresh)
        ids = graph.add(fresh, gap=self._limits.tunnel)
        graph.nodes["listed"][ids] = True
        is_legible = self._counts["illegible"] < self._counts["pages"] / 2 + 0.5
        self.forecast.read(
            ids, dict.fromkeys(fresh, LinkText()), is_legible and bool(self.profile.encoder)
        )
        self.forecast.read_names(ids)
        return self._rank(ids)

    def sitemap_priority(self) -> float:
        self._counts["sitemaps"] += 1
        return min(1, (2 + self._counts["pages"] / PAGES_A_SITEMAP) / self._counts["sitemaps"]) ** 4

    def refusal(self, entry: Entry, taken: int) -> str | None:
        most = self._limits.host_pages
        if most is not None and taken >= most:
            return f"its host has had its share of {most:,} pages (DUSTCRAWL_HOST_SHARE)"
        if entry.url not in self.graph.ids and entry.sitemap and entry.sitemap == entry.parent:
            return _UNPROMISING if entry.priority < PROMISING else None  # An earlier run chose it.
        node = self.graph.ids.get(entry.url)
        if node is not None and (reason := self._objection(node)):
            self._refused.add(node)
            return reason
        return None

    def _objection(self, node: int) -> str | None:
        known, tunnel = self.graph.nodes[node], self._limits.tunnel
        if known["gap"] > tunnel:
            return f"behind more than {tunnel} off-topic pages in a row (DUSTCRAWL_TUNNEL)"
        if known["listed"] and not known["votes"][0] and known["priority"] < PROMISING:
            return _UNPROMISING
        return None

    def _take_in_labels(self) -> None:
        if not self._refit_at and self.profile.sample:
            self._refit()

    def _refit(self) -> None:
        self._refit_at = max(1, self._counts["pages"] * GROWTH)
        self._revise()
        self.graph.recount()
        self.forecast.refit()

    def _revise(self) -> None:
        profile = self.profile
        profile.refit()
        fetched = [page for page in profile.sample.values() if page.node >= 0]
        self._revised |= {page.url: round(page.relevance, 3) for page in fetched}
        self.graph.revise({page.node: _worth(page) for page in fetched})
        profile.thin()

    def _count(self, is_legible: bool) -> None:
        self._counts.update(pages=1, illegible=not is_legible)
        is_usual = self._counts["illegible"] >= 3 + self._counts["pages"] / 5
        if self.profile.encoder and is_usual and not self._counts["warnings"]:
            self._counts["warnings"] += 1
            advice = "-s DUSTCRAWL_EMBEDDINGS=multilingual reads other languages"
            logger.warning("Pages that are not in English are judged by their words; %s", advice)

    def _node(self, entry: Entry) -> int:
        """A URL that no page linked to stands for the one that redirected to it."""
        graph = self.graph
        linked = graph.ids.get(entry.parent or "")
        if linked is not None and linked not in graph.parents:
            graph.ids.setdefault(entry.url, linked)
        if entry.url not in graph.ids:
            graph.add([entry.url], gap=0)
        return graph.ids[entry.url]

    def _read_links(self, entry: Entry, page: Page, is_legible: bool) -> Slots:
        said = page.context or {}
        links = zip(page.links.hrefs, each_target(page.links, entry.url), strict=True)
        link_texts = {
            link[0]: said.get(href, LinkText())
            for href, link in links
            if link and self._is_in_scope(link[1])
        }
        targets = self.graph.add(link_texts, gap=_FAR)
        self.forecast.read(targets, link_texts, is_legible)
        self.forecast.names.earn(page.size)
        self.forecast.read_names(targets)
        return targets

    def _follow(self, entry: Entry, node: int, targets: Slots, relevance: float) -> Slots:
        """Returns the nodes of which there is news."""
        graph, is_near = self.graph, relevance >= self._limits.relevance / 2
        graph.bridge(targets, gap=0 if is_near else int(graph.nodes["gap"][node]) + 1)
        graph.arrive(node, targets, relevance)
        siblings = graph.parents.get(graph.ids.get(entry.parent or "", -1))
        if siblings is None or not is_near:
            return targets
        # A list that leads to the topic is no tunnel, though it may say nothing of it itself.
        graph.bridge(siblings, gap=0)
        return np.union1d(targets, siblings)

    def _reopen(self, ids: Slots) -> list[str]:
        refused = self._refused.intersection(ids.tolist()) if self._refused else ()
        reopened = [node for node in sorted(refused) if not self._objection(node)]
        self._refused.difference_update(reopened)
        return [self.graph.urls[node] for node in reopened]

    def _rank(self, ids: Slots) -> dict[str, float]:
        nodes = self.graph.nodes
        ids = ids[~nodes["fetched"][ids]]
        chances, told = self.forecast.chances(ids), nodes["priority"][ids]
        linked = chances * (nodes["votes"][ids, 0] > 0)
        if self._counts["pages"] % EXPLORATION == 0 and linked.any():
            chances[self._lots.choice(len(ids), p=linked / linked.sum())] = 1
        if len(ids) > 2 * NEXT:
            self._bar = float(np.partition(chances, -NEXT)[-NEXT])
        tolerance = np.where(np.maximum(chances, told) < self._bar, 20 * TOLERANCE, TOLERANCE)
        changed = np.abs(chances - told) > tolerance * np.minimum(chances, told) * (1 - told)
        nodes["priority"][ids[changed]] = chances[changed]
        urls = (self.graph.urls[node] for node in ids[changed].tolist())
        return dict(zip(urls, chances[changed].tolist(), strict=True))


def _worth(page: Sampled) -> float:
    return page.relevance if page.label is None else float(page.label)
