"""Choose the changes of priority to give to the frontier. Each is a write, so small ones wait."""

from __future__ import annotations

import numpy as np

from crawler.topic.forecast import Forecast
from crawler.topic.graph import Graph
from crawler.topic.vectors import Slots

NEXT = 100
"""The most promising URLs, whose order is kept exact. More cost more writes."""
TOLERANCE = 0.05
"""The priority of one of those is passed on when it has changed by this share."""
WIDE_TOLERANCE = 1.0
"""The same for all others: it must have doubled or halved."""
EXPLORATION = 50
"""Once in so many pages a random link goes first, so the model sees what it would pass over."""


class Priorities:
    def __init__(self, graph: Graph, forecast: Forecast) -> None:
        self._graph, self._forecast = graph, forecast
        self._least_of_next = 0.0
        self._random = np.random.default_rng(0)

    def changed(self, ids: Slots, pages: int) -> dict[str, float]:
        """Return the priorities of those nodes that have changed enough, after `pages` pages."""
        nodes = self._graph.nodes
        ids = ids[~nodes["fetched"][ids]]
        chances, before = self._forecast.chances(ids), nodes["priority"][ids]
        linked = chances * self._graph.is_linked(ids)
        if pages % EXPLORATION == 0 and linked.any():
            chances[self._random.choice(len(ids), p=linked / linked.sum())] = 1
        if len(ids) > 2 * NEXT:
            self._least_of_next = float(np.partition(chances, -NEXT)[-NEXT])
        is_far_behind = np.maximum(chances, before) < self._least_of_next
        tolerance = np.where(is_far_behind, WIDE_TOLERANCE, TOLERANCE)
        changed = np.abs(chances - before) > tolerance * np.minimum(chances, before) * (1 - before)
        nodes["priority"][ids[changed]] = chances[changed]
        urls = (self._graph.urls[node] for node in ids[changed].tolist())
        return dict(zip(urls, chances[changed].tolist(), strict=True))
