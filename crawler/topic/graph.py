"""The link graph of a topic crawl, with what the pages that link to each URL tell about it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.topic.vectors import Slots, sums

NAME_WIDTH = 6
"""Words that are kept of a link's text, and again of its URL."""
UNREACHED = 2**30
"""The gap of a URL to which no way is known yet."""

_NODE = np.dtype(
    [
        ("name", np.int32, (2, NAME_WIDTH)),  # slots of the link's text and of the URL; 0 is none
        ("votes", np.float32, 5),  # sums over the pages that link here; see `Graph._vote`
        ("context", np.float32, 2),  # scores of the words around a link: keywords, centroid
        ("gap", np.int32),  # the fewest off-topic pages in a row that lead here
        ("priority", np.float32),  # as last given to the frontier
        ("relevance", np.float64),  # zero until it is fetched
        ("embedding", np.int32),  # its row in `NameEmbeddings`; 0 if its name is not embedded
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

    def add(self, urls: Iterable[str], gap: int) -> Slots:
        """Return the nodes of URLs that lie behind `gap` off-topic pages, adding new ones."""
        known, found = len(self.urls), []
        for url in urls:
            found.append(self.ids.setdefault(url, len(self.urls)))
            if found[-1] == len(self.urls):
                self.urls.append(url)
        if len(self.urls) > len(self.nodes):
            self.nodes = np.concatenate([self.nodes, np.zeros(len(self.urls), _NODE)])
        self.nodes["gap"][known : len(self.urls)] = gap
        ids = np.array(found, np.intp)
        self.reach(ids, gap)
        return ids

    def reach(self, ids: Slots, gap: int) -> None:
        """Note that these nodes can be reached across `gap` off-topic pages."""
        self.nodes["gap"][ids] = np.minimum(self.nodes["gap"][ids], gap)

    def add_page(self, node: int, targets: Slots, relevance: float) -> None:
        """Note that a page was fetched, and that it links to the targets."""
        self.links[node] = targets
        self.nodes["fetched"][node] = True
        self.nodes["relevance"][node] = relevance
        self._vote(np.array([node]), np.array([len(targets)]), targets)

    def recount(self) -> None:
        """Compute all votes anew, after relevances have been revised."""
        sources, lengths = list(self.links), [*map(len, self.links.values())]
        self.nodes["votes"] = 0
        targets = np.concatenate([np.zeros(0, np.intp), *self.links.values()])
        self._vote(np.array(sources, np.intp), np.array(lengths, np.intp), targets)

    def _vote(self, sources: Slots, lengths: Slots, targets: Slots) -> None:
        """Add five numbers, the votes, from each page to each of its links.

        They are 1, its relevance, the rest of that to 1, the mean relevance of its fetched links,
        and the link's share of its links. `targets` has the pages' links end to end.
        """
        rows = np.repeat(np.arange(len(sources)), lengths)
        relevance = self.nodes["relevance"][sources]
        hits = sums(rows, self.nodes["relevance"][targets], len(sources))
        tries = sums(rows, self.nodes["fetched"][targets], len(sources))
        promise, share = (hits + relevance) / (tries + 2), 1 / np.maximum(1, lengths)
        votes = np.column_stack([np.ones_like(share), relevance, 1 - relevance, promise, share])
        np.add.at(self.nodes["votes"], targets, votes[rows].astype(np.float32))

    def is_linked(self, ids: Slots | int) -> NDArray[np.bool_]:
        """Return, for each node, whether a fetched page links to it."""
        return np.asarray(self.nodes["votes"][ids, 0] > 0)

    def waiting(self) -> Slots:
        return np.flatnonzero(~self.nodes["fetched"][: len(self.urls)])
