"""Count the actions that a crawl's duplicates propose, and choose which to study."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable

from dust.learning.candidates import from_alignment, from_pair
from dust.rules.actions import Action
from dust.url import Url

SAMPLE = 10
"""URLs of a cluster that are aligned. A larger cluster costs no more than this."""
NEAREST = 3
"""Aligned URLs that are also compared pair by pair, which finds tokens that move."""
MAX_SEGMENTS = 20
"""A deeper URL proposes nothing. It comes from a maze, and aligning it takes quadratic time."""
RETRY_FACTOR = 1.4
"""An action that failed is studied again when it has been proposed so many times as often."""
MEMORY = 20_000
"""Counts that are kept. Beyond that, the lower half is forgotten."""


def candidates(url: Url, sample: list[Url]) -> list[Action]:
    """Return actions that would merge a URL with the most similar of its cluster, or with all."""
    nearest = sorted(sample, key=lambda other: _distance(url, other))
    actions = [action for other in nearest[:NEAREST] for action in from_pair(url, other)]
    if len(sample) > 1:
        actions += from_alignment([url, *nearest])
    return list(dict.fromkeys(actions))


class Proposals:
    """The actions proposed for one site. It is true while any are due for a study."""

    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()
        self._studied_at: dict[Hashable, int] = {}
        self._due: dict[Action, None] = {}

    def note(self, url: Url, cluster: list[Url], target: Url | None = None) -> None:
        """Count the actions that would have merged a URL with its cluster.

        A rule should lead to the `target` of a redirect, since that is the URL that answers.
        """
        if len(url.segments) > MAX_SEGMENTS:
            return
        family = tuple(name for name, _ in url.params)
        sample = cluster[: SAMPLE // 2] + cluster[SAMPLE // 2 :][-SAMPLE // 2 :]
        directed = (
            from_pair(url, target, directed=True) if target and _completes(target, url) else []
        )
        for action in directed or candidates(url, sample):
            self._counts[action] += 1
            self._counts[action, family] += 1
            count = self._counts[action, family]
            is_due = count >= RETRY_FACTOR * self._studied_at.get((action, family), 0)
            if self._counts[action] > 1 and is_due:
                self._studied_at[action, family] = count
                self._due[action] = None
        if len(self._counts) > MEMORY:
            self._counts = Counter(dict(self._counts.most_common(MEMORY // 2)))
            self._studied_at.clear()

    def insist(self, action: Action) -> None:
        """Make an action due and reset its back-off, since one of its rules has changed."""
        self._due[action] = None
        for key in [key for key in self._studied_at if isinstance(key, tuple) and key[0] == action]:
            del self._studied_at[key], self._counts[key]

    def __bool__(self) -> bool:
        return bool(self._due)

    def take_due(self) -> list[Action]:
        due, self._due = list(self._due), {}
        return due


def _completes(target: Url, url: Url) -> bool:
    """Return whether `target` only adds a slash, an index file or an extension to `url`."""
    added = target.path.removeprefix(url.path)
    return target.params == url.params and bool(re.fullmatch(r"/|/?[a-z]*\.\w+", added))


def _distance(one: Url, other: Url) -> int:
    parts = [{url.origin, *enumerate(url.segments), *url.params} for url in (one, other)]
    return len(parts[0] ^ parts[1])
