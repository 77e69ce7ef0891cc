"""Estimate how likely a link is to lead to the topic, before it is fetched.

A logistic model weighs the link's text, its URL, the words around it and all the pages that
point to it. It starts from weights that serve most topics, and learns as pages arrive. A link's
*name* is its text or, if it has none, the last words of its URL.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

import numpy as np

from crawler.topic.graph import NAME_WIDTH, Graph
from crawler.topic.link_texts import LinkText
from crawler.topic.logistic import Floats, chance, fit
from crawler.topic.names import NameEmbeddings
from crawler.topic.profile import Profile
from crawler.topic.vectors import SLOTS, Slots, slots, sums
from crawler.topic.weights import LINKS
from fingerprints.phrases import possible_words

MAX_OUTCOMES = 5000
"""The latest pages that the model learns from. Fewer adapt sooner to another part of the web."""
REGULARIZATION = 100
"""How strongly the weights are held at their start. Less learns sooner, and more from chance."""
LISTED = (1, 0.2, 0.8, 0.2, 0.03)
"""The votes of a URL that only a sitemap names: as from one page of little relevance."""


class Forecast:
    def __init__(self, graph: Graph, profile: Profile) -> None:
        self._graph, self._profile, self.names = graph, profile, NameEmbeddings(graph, profile)
        self._learned = np.zeros(len(LINKS.names))
        """What this crawl adds to the weights."""
        self._fetched: deque[tuple[int, Floats, float]] = deque(maxlen=MAX_OUTCOMES)
        """Each fetched link's node, with its features and its odds by `LINKS` before the fetch."""
        self._word_gains = np.zeros((2, SLOTS))
        """For each word of a name and of a URL, how much better than usual its pages were."""
        self._harvest = 0.0
        """The mean relevance of the latest pages."""

    def read(self, ids: Slots, link_texts: Mapping[str, LinkText], is_legible: bool) -> None:
        """Store the words of and around a page's links. If `is_legible`, queue their names."""
        nodes, names = self._graph.nodes, {}
        for node, (url, link_text) in zip(ids.tolist(), link_texts.items(), strict=True):
            known = nodes["name"][node]
            if not known.any() or self._has_more_keywords(link_text.text, known[0]):
                address = unquote(url.partition("//")[2])
                names[node] = link_text.text or _slug(address)
                known[:] = self._name(_slots(names[node])), self._name(_slots(address)[::-1])
        self.names.unread |= names if is_legible else {}
        around = [_slots(link_text.around) for link_text in link_texts.values()]
        lengths = np.array([len(said) for said in around], np.intp)
        links, at = np.repeat(np.arange(len(ids)), lengths), np.concatenate([ids[:0], *around])
        named = np.zeros(len(ids))
        np.maximum.at(named, links, self._profile.strengths[at])
        alike = sums(links, self._likeness(at), len(ids)) / (lengths + 5)
        nodes["context"][ids] = np.maximum(nodes["context"][ids], np.column_stack([named, alike]))

    def chances(self, ids: Slots) -> Floats:
        """Return, for each link, the chance that it leads to the topic."""
        features = self.features(ids)
        odds = LINKS.odds(features, self._graph.nodes["embedding"][ids] > 0)
        return chance(odds + features @ self._learned)

    def read_names(self, ids: Slots) -> None:
        """Embed the names of these links. If the credit is short, the most promising go first."""
        unread = np.array([node for node in ids.tolist() if node in self.names.unread], np.intp)
        if len(unread) > self.names.credit >= 1:
            unread = unread[np.argsort(-self.chances(unread), kind="stable")]
        self.names.read(unread)

    def note(self, node: int) -> None:
        """Remember the features that a link had before its page arrived, to learn from them."""
        self.names.unread.pop(node, None)
        if self._graph.is_linked(node) or self._graph.nodes["listed"][node]:
            features = self.features(ids := np.array([node]))
            odds = LINKS.odds(features, self._graph.nodes["embedding"][ids] > 0)
            self._fetched.append((node, features[0], odds[0]))

    def refit(self) -> None:
        """Learn from how relevant the fetched links have turned out."""
        if not self._fetched:
            return
        ids, features, priors = map(np.array, zip(*self._fetched, strict=True))
        outcomes = self._graph.nodes["relevance"][ids]
        self._learned = fit(features, outcomes, priors, REGULARIZATION)
        self._harvest = float(outcomes.mean())
        surprises = np.repeat(outcomes - self._harvest, NAME_WIDTH)
        for part in range(2):
            at = self._graph.nodes["name"][ids, part].ravel()
            tries = np.bincount(at, minlength=SLOTS)
            self._word_gains[part] = sums(at, surprises, SLOTS) / (tries + 1)
        self._word_gains[:, 0] = 0  # the slot that stands for no word
        self.names.refit(ids, outcomes)

    def features(self, ids: Slots) -> Floats:
        """Return a row for each link, in the order of `LINKS`, which is fitted to these scales."""
        nodes, searching = self._graph.nodes[ids], 1 - self._profile.trust
        votes = np.where(nodes["votes"][:, :1], nodes["votes"], LISTED)
        parents, relevant, others, siblings, share = votes.T
        name, address = nodes["name"][:, 0], nodes["name"][:, 1]
        length = np.maximum(1, np.count_nonzero(name, axis=1))
        strength, alike = self._profile.strengths[name], self._likeness(name)
        named = np.maximum(strength, self._profile.strengths[address] / 2).max(axis=1)
        topical, *other_likenesses = self.names.compare(ids)
        popularity = np.log(np.maximum(1, parents))
        columns = [
            np.ones(len(ids)),
            np.full(len(ids), self._harvest),
            popularity * searching,
            np.log(0.1 + relevant),
            np.log1p(others),
            np.log(0.1 + siblings),
            np.log(0.001 + share),
            named,
            named * searching,
            strength.sum(axis=1) / length,
            alike.sum(axis=1) / length,
            alike.max(axis=1),
            nodes["context"][:, 0] * searching,
            nodes["context"][:, 1] * 5,
            self._word_gains[0, name].sum(axis=1) / np.sqrt(length),
            self._word_gains[1, address].sum(axis=1),
            topical * searching,
            np.maximum(0, topical) ** 2,
            *other_likenesses,
        ]
        return np.column_stack(columns)

    def _likeness(self, at: Slots) -> Floats:
        """Return how typical each word is of the relevant pages."""
        scaled = 10 * self._profile.trust * self._profile.centroid[at]
        return np.where(at, np.clip(scaled, -1, 2), 0)

    def _name(self, at: Slots) -> list[int]:
        """Return NAME_WIDTH slots: those of keywords, then the first of the others, then zeros."""
        if len(at) > NAME_WIDTH:
            at = at[np.argsort(-self._profile.strengths[at], kind="stable")[:NAME_WIDTH]]
        return [*at.tolist(), *[0] * (NAME_WIDTH - len(at))]

    def _has_more_keywords(self, text: str, name: Slots) -> bool:
        """Return whether a link's text has more of the topic's keywords than its name so far."""
        keywords = self._profile.strengths
        return bool(keywords[self._name(_slots(text))].sum() > keywords[name].sum())


def _slug(address: str) -> str:
    """Return the words of the last part of an address that has any.

    >>> _slug("a.test/2024/snowy-owl_2.html"), _slug("a.test/owls/17/")
    ('snowy owl', 'owls')
    """
    parts = re.sub(r"\.\w{2,5}$", "", address).split("/")
    named = (" ".join(re.findall(r"[^\W\d_]+", part)) for part in reversed(parts))
    return next(filter(None, named), address)


@lru_cache(maxsize=4096)
def _slots(text: str) -> Slots:
    return slots(possible_words(text))
