"""How much of a topic a crawl finds in Wikipedia's link graph, and what it keeps.

python -m benchmarks.harvest ARTICLES.jsonl.gz [--embeddings MODEL]

A crawl gets twice as many fetches as its category has reachable articles. The spider's own focus
does the steering. The peer, crawl4ai's keyword scorer, takes part if it is installed.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np

from benchmarks.rig.encyclopedia import (
    STARTS,
    TOPICS,
    Encyclopedia,
    Task,
    crawl,
    focused,
    new_focus,
    remembering,
    tasks,
)
from crawler.engine.focus import Rating
from crawler.engine.pages.ratings import SURE
from crawler.options import DEFAULT_RELEVANCE
from crawler.topic.encoder import Encoder, encoder_for

MARKS = (0.25, 0.5, 1)

Result = dict[str, bool]
"""Each URL in the order of fetching, and whether its page is kept."""


def best_first(site: Encyclopedia, task: Task, score: Callable[[str], float]) -> Result:
    """All that is fetched is kept."""
    pages = crawl(task.start, lambda e: Rating(1, {}, {u: score(u) for u in site.links[e.url]}))
    return {url: True for url, _ in islice(pages, task.budget)}


def ours(site: Encyclopedia, task: Task, encoder: Encoder | None) -> Result:
    """As in a crawl, a page that is once sure stays kept, and the others are decided at the end."""
    focus, kept = new_focus(site, task, encoder), {}
    for url, relevance in islice(focused(site, task.start, focus), task.budget):
        kept[url] = relevance >= SURE
        kept |= {url: True for url, revised in focus.revised().items() if revised >= SURE}
    last = focus.revised(at_once=True)
    return {url: is_sure or last.get(url, 0) >= DEFAULT_RELEVANCE for url, is_sure in kept.items()}


def figures(result: Result, task: Task) -> list[float]:
    """The share found at each mark of the budget; precision, recall and F1 of the kept pages."""
    hit, kept = np.array([(url in task.wanted, keep) for url, keep in result.items()]).T
    size, right = len(task.wanted), (hit & kept).sum()
    curve = [hit[: round(mark * task.budget)].sum() / size for mark in MARKS]
    return [*curve, right / (kept.sum() or np.nan), right / size, 2 * right / (kept.sum() + size)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles")
    parser.add_argument("--embeddings", metavar="MODEL", default="english")
    args = parser.parse_args()
    site, encoder = Encyclopedia(args.articles), remembering(encoder_for(args.embeddings))
    strategies = {"breadth first": partial(best_first, site, score=lambda url: 0)}
    with suppress(ImportError):
        from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer as Scorer

        strategies["crawl4ai"] = lambda t: best_first(site, t, Scorer(t.words.split()).score)
    strategies |= {
        "words alone": partial(ours, site, encoder=None),
        "topic": partial(ours, site, encoder=encoder),
        "three examples": lambda task: ours(site, task.by_examples(), encoder),
    }
    for topics in TOPICS:
        columns = (*(f"{mark:.0%}" for mark in MARKS), "precision", "recall", "F1")
        print(f"\n{topics:15}", *(f"{column:>9}" for column in columns))
        for name, strategy in strategies.items():
            work = tasks(site, topics, STARTS)
            means = np.nanmean([figures(strategy(task), task) for task in work], axis=0)
            print(f"{name:15}", *(f"{figure:9.1%}" for figure in means), flush=True)


if __name__ == "__main__":
    main()
