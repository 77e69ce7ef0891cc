"""Sample a site's URLs so that aliases and URLs that merely resemble them stay together."""

from __future__ import annotations

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from dust.url import Url, split

MIN_COPIES, MAX_COPIES = 40, 1500
"""Duplicates that a site's sample is built around. More would find rarer rules, more slowly."""
ALL_COPIES = 30_000
"""Duplicates in the samples of all sites, shared by size within those limits."""
MAX_PER_CLUSTER = 60
"""Duplicates that are taken from one cluster, so that a huge cluster costs no more."""
CHOICE = 20
"""The duplicates of a sample are chosen among so many times as many random ones."""

_AnyUrl = TypeVar("_AnyUrl", str, Url)


def clusters_of(pages: Mapping[_AnyUrl, Hashable]) -> dict[Hashable, list[_AnyUrl]]:
    """Return the sorted URLs of each content that has several."""
    sizes = Counter(pages.values())
    clusters: dict[Hashable, list[_AnyUrl]] = defaultdict(list)
    for url in sorted((url for url, digest in pages.items() if sizes[digest] > 1), key=str):
        clusters[pages[url]].append(url)
    return dict(clusters)


def interleaved(urls: Iterable[Url], pick: random.Random) -> list[Url]:
    """Shuffle URLs and take one of each shape in turn, so that rare shapes come early."""
    families: dict[Hashable, list[Url]] = defaultdict(list)
    shuffled = list(urls)
    pick.shuffle(shuffled)
    for url in shuffled:
        families[url.origin, url.path.count("/"), *[name for name, _ in url.params]].append(url)
    turns = [(turn, url) for family in families.values() for turn, url in enumerate(family)]
    return [url for _, url in sorted(turns, key=lambda pair: pair[0])]


def sample_of_site(
    urls: list[str], pages: Mapping[str, Hashable], clusters: Mapping[Hashable, list[str]]
) -> list[str]:
    """Return duplicates of each shape, with some of their aliases and their sorted neighbours."""
    pick, ordered = random.Random(0), sorted(urls)
    left = min(MAX_COPIES, max(MIN_COPIES, ALL_COPIES * len(urls) // len(pages)))
    copies = [url for url in ordered if pages[url] in clusters]
    texts = {split(url): url for url in pick.sample(copies, min(CHOICE * left, len(copies)))}
    taken: Counter[Hashable] = Counter()
    sample: list[str] = []
    for url in map(texts.__getitem__, interleaved(texts, pick)):
        taken[pages[url]] += 1
        if left and taken[pages[url]] <= MAX_PER_CLUSTER:
            cluster = clusters[pages[url]]
            sample += [*_around(url, cluster), pick.choice(cluster), *_around(url, ordered)]
            left -= 1
    return list(dict.fromkeys(sample))


def _around(url: str, ordered: list[str]) -> list[str]:
    place = bisect_left(ordered, url)
    return ordered[max(0, place - 2) : place + 3]
