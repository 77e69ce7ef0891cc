"""How likely a link is to lead to the topic, judged before it is fetched.

A logistic model weighs the link's text, its URL, the words around it and all the pages that
point to it. It starts from weights that serve most topics, and learns as pages arrive.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

import numpy as np

from crawler.topic.graph import NAME_WIDTH, Graph
from crawler.topic.link_texts import LinkText
from crawler.topic.logistic import Floats, chance, fit
from crawler.topic.meaning import Meaning
from crawler.topic.phrases import possible_words
from crawler.topic.profile import Profile
from crawler.topic.vectors import SLOTS, Slots, maxima, slots, sums

LESSONS = 5000
"""The latest pages that the model learns from. Fewer adapt sooner to another part of the web."""
FIRMNESS = 50
"""How hard the weights hold to their start. Less learns sooner, and more from chance."""

# Without a model of meaning, and with one. `benchmarks/harvest.py --fit` suggests new values.
START = {
    "constant": (-0.2, -1.4),
    "harvest so far": (-2.4, -2.6),
    "parents": (-0.3, 0),
    "parents, while searching": (0.3, 0.3),
    "relevant parents": (0.2, 0),
    "other parents": (-0.6, -0.5),
    "relevant siblings": (0.7, 0.2),
    "share of the parents' links": (0.1, 0.3),
    "keywords in the name": (0.6, 0),
    "keywords in the name, while searching": (1.8, 0),
    "name made of keywords": (1.6, 0),
    "name like the profile": (1.6, 0.2),
    "a word of it like the profile": (0.6, 0),
    "keywords around, while searching": (1.5, 0),
    "words around like the profile": (0.4, 0),
    "fortunes of the name's words": (0.3, 0),
    "fortunes of the URL's words": (0.7, 0.4),
    "meaning like the topic": (0, 1.4),
    "meaning like the topic, while searching": (0, 1.6),
    "meaning like relevant links": (0, 0.6),
}


class Forecast:
    def __init__(self, graph: Graph, profile: Profile, meaning: Meaning | None = None) -> None:
        self._graph, self._profile, self._meaning = graph, profile, meaning
        self._start = np.array([weights[bool(meaning)] for weights in START.values()], float)
        self._weights = self._start
        self._lessons: deque[tuple[int, Floats]] = deque(maxlen=LESSONS)
        self._fortunes = np.zeros((2, SLOTS))
        """For each word of a name and of a URL, how much better than usual its pages were."""
        self._harvest = 0.0

    def read(self, ids: Slots, link_texts: Mapping[str, LinkText]) -> None:
        """Take in what a page says of its links."""
        nodes, names = self._graph.nodes, {}
        for node, (url, link_text) in zip(ids.tolist(), link_texts.items(), strict=True):
            known = nodes["name"][node]
            if not known.any() or self._is_more_telling(link_text.text, known[0]):
                address = unquote(url.partition("//")[2])
                names[node] = link_text.text or address.rstrip("/").rpartition("/")[2]
                known[:] = self._name(_slots(names[node])), self._name(_slots(address)[::-1])
        if self._meaning:
            self._meaning.read(names)
        around = [_slots(link_text.around) for link_text in link_texts.values()]
        lengths = np.array([len(said) for said in around], np.intp)
        links, at = np.repeat(np.arange(len(ids)), lengths), np.concatenate([ids[:0], *around])
        named = maxima(links, self._profile.strength(at), len(ids))
        alike = sums(links, self._likeness(at), len(ids)) / (lengths + 5)
        nodes["context"][ids] = np.maximum(nodes["context"][ids], np.column_stack([named, alike]))

    def chances(self, ids: Slots) -> Floats:
        return chance(self.features(ids) @ self._weights)

    def note(self, node: int) -> None:
        """A page has arrived: remember what was known of it beforehand."""
        if self._graph.nodes["votes"][node, 0]:
            self._lessons.append((node, self.features(np.array([node]))[0]))

    def refit(self) -> None:
        if not self._lessons:
            return
        ids, features = map(np.array, zip(*self._lessons, strict=True))
        outcomes = self._graph.relevance(ids)
        self._weights = fit(features, outcomes, self._start, FIRMNESS)
        self._harvest = float(outcomes.mean())
        surprises = np.repeat(outcomes - self._harvest, NAME_WIDTH)
        for part in range(2):
            at = self._graph.nodes["name"][ids, part].ravel()
            tries = np.bincount(at, minlength=SLOTS)
            self._fortunes[part] = sums(at, surprises, SLOTS) / (tries + 1)
        self._fortunes[:, 0] = 0
        if self._meaning:
            self._meaning.refit(ids, outcomes)

    def features(self, ids: Slots) -> Floats:
        """A row for each link, in the order of `START`."""
        nodes, searching = self._graph.nodes[ids], 1 - self._profile.trust
        parents, relevant, others, siblings, share = nodes["votes"].T
        name, address = nodes["name"][:, 0], nodes["name"][:, 1]
        length = np.maximum(1, np.count_nonzero(name, axis=1))
        strength, alike = self._profile.strength(name), self._likeness(name)
        named = np.maximum(strength, self._profile.strength(address) / 2).max(axis=1)
        topical, familiar = self._meaning.compare(ids) if self._meaning else np.zeros((2, len(ids)))
        popularity = np.log(np.maximum(1, parents))
        columns = [
            np.ones(len(ids)),
            np.full(len(ids), self._harvest),
            popularity,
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
            self._fortunes[0, name].sum(axis=1) / np.sqrt(length),
            self._fortunes[1, address].sum(axis=1),
            topical,
            topical * searching,
            familiar,
        ]
        return np.column_stack(columns)

    def _likeness(self, at: Slots) -> Floats:
        scaled = 10 * self._profile.trust * self._profile.centroid[at]
        return np.where(at, np.clip(scaled, -1, 2), 0)

    def _name(self, at: Slots) -> list[int]:
        """So many words: any keywords, then the first of the others."""
        if len(at) > NAME_WIDTH:
            at = at[np.argsort(-self._profile.keywords[at], kind="stable")[:NAME_WIDTH]]
        return [*at.tolist(), *[0] * (NAME_WIDTH - len(at))]

    def _is_more_telling(self, text: str, name: Slots) -> bool:
        keywords = self._profile.keywords
        return bool(keywords[self._name(_slots(text))].sum() > keywords[name].sum())


@lru_cache(maxsize=4096)
def _slots(text: str) -> Slots:
    return slots(possible_words(text))
