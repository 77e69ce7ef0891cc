"""Weights for `crawler/topic/weights.py` that fit what crawls with the present ones came across.

python -m benchmarks.harvest_fit ARTICLES.jsonl.gz
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from benchmarks.rig.encyclopedia import (
    STARTS,
    Encyclopedia,
    Task,
    focused,
    new_focus,
    remembering,
    tasks,
)
from crawler.topic.encoder import Encoder, encoder_for
from crawler.topic.focus import TopicFocus
from crawler.topic.logistic import fit
from crawler.topic.profile import Profile, Sampled
from crawler.topic.weights import CUES, EVIDENCE, LINKS, Weights

AGAINST = ("constant", "harvest", "parents", "other parents")
"""The others may not: that a keyword in a link is a bad sign would hold for this site alone."""

Lesson = tuple[np.ndarray, float]
"""Features, with a row for each wording, and the outcome."""


def refit(site: Encyclopedia, encoder: Encoder | None, starts: Sequence[str]) -> None:
    lots, links, scenes = np.random.default_rng(0), [], []
    work = tasks(site, "tuning", starts)
    for task in [*work, *(task.by_examples() for task in work[::2])]:
        focus = new_focus(site, task, encoder)
        for step, _ in enumerate(islice(focused(site, task.start, focus), task.budget)):
            if not step % (1 + len(task.wanted) // 20):  # so that large topics have no more say
                links += link_lessons(site, task, focus, lots)
        scenes += [(task, focus.profile, pages, n) for pages, n in scenes_of(task, focus.profile)]
    column = int(bool(encoder))
    adjust(LINKS, column, links, inertia=0.4)
    for weights in (CUES, EVIDENCE):
        lessons = []
        for task, profile, pages, count in scenes:
            batch, evidence = profile.study(pages)
            features = profile.cues(batch) if weights is CUES else evidence
            rated = [n for n, page in enumerate(pages) if page.label is None]
            chosen = lots.choice(rated, count) if rated else ()
            lessons += [(features[n], pages[n].url in task.wanted) for n in chosen]
        adjust(weights, column, lessons)


def scenes_of(task: Task, profile: Profile) -> Iterator[tuple[list[Sampled], int]]:
    """A crawl, its start, a site without the topic and one of nothing else, with their weights."""
    pages = list(profile.sample.values())
    yield pages, 200
    yield pages[: len(pages) // 5 + 5], 30
    yield [page for page in pages if page.label or page.url not in task.wanted], 15
    if own := [page for page in pages if page.label or page.url in task.wanted]:
        yield own, 15


def link_lessons(site: Encyclopedia, task: Task, focus: TopicFocus, lots) -> list[Lesson]:
    ids, graph = focus.graph.waiting(), focus.graph
    ranked = ids[np.argsort(-graph.nodes["priority"][ids])]
    ids = np.concatenate([ranked[:6], lots.choice(ranked[:40], 8), lots.choice(ranked[:300], 8)])
    rows = zip(ids, focus.forecast.features(ids), strict=True)
    return [(row[None], worth(site, graph.urls[node], task.wanted, focus)) for node, row in rows]


def worth(site: Encyclopedia, url: str, wanted: set[str], focus: TopicFocus) -> float:
    """A page is worth fetching for itself, and for the wanted pages that it would reveal."""
    revealed = sum(link in wanted and link not in focus.graph.ids for link in site.links[url])
    lead = (1 - np.exp(-revealed / 2)) * (1 - 0.6 * focus.profile.trust)
    return min(1, 0.9 * (url in wanted) + 0.5 * lead)


def adjust(weights: Weights, column: int, lessons: Sequence[Lesson], inertia: float = 0) -> None:
    """Each page is judged under its best wording, which in turn depends on the weights."""
    fitted, outcomes = weights.values[:, column], np.array([o for _, o in lessons], float)
    may_count_against = [name.startswith(AGAINST) for name in weights.names]
    for _ in range(2):
        features = np.array([rows[np.argmax(rows @ fitted)] for rows, _ in lessons])
        is_used = np.ones(len(weights.names), bool)
        while True:
            fitted = fit(
                features * is_used, outcomes, 0, len(lessons) / (2000 if inertia else 20_000)
            )
            if (signed := np.where(may_count_against, 0, fitted)).min() >= 0:
                break
            is_used[signed.argmin()] = False
    weights.values[:, column] = (
        inertia * weights.values[:, column] + (1 - inertia) * fitted
    ).round(2)


def main() -> None:
    site = Encyclopedia(sys.argv[1])
    for encoder in (None, remembering(encoder_for("english"))):
        refit(site, encoder, STARTS[1:] + STARTS[:1])
    for weights in (CUES, EVIDENCE, LINKS):
        print(dict(zip(weights.names, map(tuple, weights.values.tolist()), strict=True)))


if __name__ == "__main__":
    main()
