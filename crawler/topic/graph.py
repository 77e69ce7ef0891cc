"""The URLs that a focused crawl knows, and what the pages that link to each say of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.topic.logistic import Floats
from crawler.topic.vectors import Slots, sums

NAME_WIDTH = 6
"""Words that are kept of a link's text, and again of its URL."""
UNREACHED = 2**30
"""The gap of a URL to which no way is known yet."""

_NODE = np.dtype(
    [
        ("name", np.int32, (2, NAME_WIDTH)),  # slots of the link's text and of the URL; 0 is none
        ("votes", np.float32, 5),  # sums over the pages that link here; see `Graph._vote`
        ("context", np.float32, 2),  # the best words around a link: as keywords, and by profile
        ("gap", np.int32),  # off-topic pages on the best way here
        ("priority", np.float32),  # as the frontier last heard it
        ("fetched", np.bool_),
        ("listed", np.bool_),  # by a sitemap
    ]
)


class Graph:
    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self.urls: list[str] = []
        self.nodes: NDArray[Any] = np.zeros(1024, _NODE)
        self.links: dict[int, Slots] = {}
        """By the node of each fetched page, the nodes that it links to."""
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
        self.reach(ids, gap)
        return ids

    def reach(self, ids: Slots, gap: int) -> None:
        """A way across so many off-topic pages leads to these nodes."""
        self.nodes["gap"][ids] = np.minimum(self.nodes["gap"][ids], gap)

    def arrive(self, node: int, targets: Slots, relevance: float) -> None:
        """A page was fetched, and links to the targets."""
        self.links[node] = targets
        self.nodes["fetched"][node] = True
        self._relevance[node] = relevance
        self._vote(np.array([node]), np.array([len(targets)]), targets)

    def revise(self, relevances: Mapping[int, float]) -> None:
        self._relevance[list(relevances)] = list(relevances.values())

    def recount(self) -> None:
        """Take the votes again, since relevances have been revised."""
        sources, lengths = list(self.links), [*map(len, self.links.values())]
        self.nodes["votes"] = 0
        targets = np.concatenate([np.zeros(0, np.intp), *self.links.values()])
        self._vote(np.array(sources, np.intp), np.array(lengths, np.intp), targets)

    def _vote(self, sources: Slots, lengths: Slots, targets: Slots) -> None:
        """Each page adds five votes to each of its links.

        They are 1, its relevance, the rest of that to 1, the mean relevance of its fetched links,
        and the link's share of its links. `targets` has the pages' links end to end.
        """
        rows, relevance = np.repeat(np.arange(len(sources)), lengths), self._relevance[sources]
        hits = sums(rows, self._relevance[targets], len(sources))
        tries = sums(rows, self.nodes["fetched"][targets], len(sources))
        promise, share = (hits + relevance) / (tries + 2), 1 / np.maximum(1, lengths)
        votes = np.column_stack([np.ones_like(share), relevance, 1 - relevance, promise, share])
        np.add.at(self.nodes["votes"], targets, votes[rows].astype(np.float32))

    def is_linked(self, ids: Slots | int) -> NDArray[np.bool_]:
        """Whether a fetched page links to each."""
        return np.asarray(self.nodes["votes"][ids, 0] > 0)

    def relevance(self, ids: Slots) -> Floats:
        return self._relevance[ids]

    def waiting(self) -> Slots:
        return np.flatnonzero(~self.nodes["fetched"][: len(self.urls)])
