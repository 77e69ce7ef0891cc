"""The URLs that a focused crawl knows, and what the pages that link to each say of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.topic.logistic import Floats
from crawler.topic.profile import Rated
from crawler.topic.vectors import Slots

NAME_WIDTH = 6
"""Words that are kept of a link's text, and again of its URL."""

_NODE = np.dtype(
    [
        ("name", np.int32, (2, NAME_WIDTH)),  # slots of the link's text and of the URL; 0 is none
        ("votes", np.float32, 5),  # sums over the pages that link here; see `Graph.vote`
        ("context", np.float32, 2),  # the best words around a link: as keywords, and by profile
        ("gap", np.int32),  # off-topic pages on the best way here
        ("priority", np.float32),  # as the frontier last heard it
        ("fetched", np.bool_),
    ]
)


class Parent(NamedTuple):
    page: Rated
    targets: Slots


class Graph:
    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self.urls: list[str] = []
        self.nodes: NDArray[Any] = np.zeros(1024, _NODE)
        self.parents: dict[int, Parent] = {}
        """The fetched pages, by their nodes."""
        self._relevance = np.zeros(len(self.nodes))

    def add(self, urls: Iterable[str], gap: int) -> Slots:
        """The nodes of URLs that can be reached across so many off-topic pages."""
        known, found = len(self.urls), []
        for url in urls:
            found.append(self.ids.setdefault(url, len(self.urls)))
            if found[-1] == len(self.urls):
                self.urls.append(url)
        if len(self.urls) > len(self.nodes):
            self.nodes = np.concatenate([self.nodes, np.zeros(len(self.urls), _NODE)])
            self._relevance = np.concatenate([self._relevance, np.zeros(len(self.urls))])
        self.nodes["gap"][known : len(self.urls)] = gap
        ids = np.array(found, np.intp)
        self.bridge(ids, gap)
        return ids

    def bridge(self, ids: Slots, gap: int) -> None:
        self.nodes["gap"][ids] = np.minimum(self.nodes["gap"][ids], gap)

    def arrive(self, node: int, parent: Parent) -> None:
        self.parents[node] = parent
        self.nodes["fetched"][node] = True
        self._relevance[node] = parent.page.relevance
        self.vote(parent)

    def vote(self, parent: Parent) -> None:
        """A page vouches for its links by its relevance, and by that of those already fetched."""
        targets, relevance = parent.targets, parent.page.relevance
        hits, tries = self._relevance[targets].sum(), self.nodes["fetched"][targets].sum()
        promise = (hits + relevance) / (tries + 2)
        share = 1 / max(1, len(targets))
        self.nodes["votes"][targets] += (1, relevance, 1 - relevance, promise, share)

    def recount(self) -> None:
        """Take the votes again, since relevances have been revised."""
        self._relevance[list(self.parents)] = [s.page.relevance for s in self.parents.values()]
        self.nodes["votes"] = 0
        for parent in self.parents.values():
            self.vote(parent)

    def relevance(self, ids: Slots) -> Floats:
        return self._relevance[ids]

    def waiting(self) -> Slots:
        return np.flatnonzero(~self.nodes["fetched"][: len(self.urls)])
