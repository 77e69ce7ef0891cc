"""How much of a topic a crawl finds in Wikipedia's link graph, beside two plain strategies.

python -m benchmarks.harvest ARTICLES.jsonl.gz [--embeddings MODEL] [--fit]

Each line of the input is a Wikispeedia article: `name`, `paragraphs`, `links` and `categories`.
A crawl gets twice as many fetches as its category has reachable articles; no page shows its
category. The spider's own focus does the steering, but nothing is downloaded.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from html import escape
from itertools import count, cycle, islice, product
from pathlib import Path
from urllib.parse import quote

import numpy as np
from scrapy.http import HtmlResponse

from crawler.engine.entry import Entry
from crawler.engine.events import Page
from crawler.engine.job import Rating
from crawler.options import Options
from crawler.reading.page import Reading, read_page
from crawler.topic import forecast, profile
from crawler.topic.focus import Limits, TopicFocus
from crawler.topic.link_texts import read_link_texts
from crawler.topic.logistic import fit
from crawler.topic.meaning import Embed, Meaning, load_model
from crawler.topic.phrases import Vector, keywords
from crawler.topic.vectors import Table

TOPICS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_suffix(".json").read_text())
"""The words that stand for each category, in two lists. Only `tuning` may set a weight."""
STARTS = ("Earth", "United_States", "Science", "Water", "Europe")
IN_FLIGHT = 4
MARKS = (0.25, 0.5, 0.75, 1)
ORIGIN = "http://encyclopedia.test"


def url_of(name: str) -> str:
    return f"{ORIGIN}/wiki/{quote(name)}"


class Encyclopedia:
    def __init__(self, path: str) -> None:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            self.articles = {url_of(one["name"]): one for one in map(json.loads, lines)}
        self.links = {
            url: [link for link in map(url_of, article["links"]) if link in self.articles]
            for url, article in self.articles.items()
        }
        self.reachable, waiting = set(), [url_of(STARTS[0])]
        while waiting:
            if (url := waiting.pop()) not in self.reachable:
                self.reachable.add(url)
                waiting += self.links[url]
        self.visits: dict[str, Page] = {}

    def category(self, name: str) -> set[str]:
        named = ((url, self.articles[url]["categories"]) for url in self.reachable)
        return {url for url, paths in named if name in (path.split(".")[-1] for path in paths)}

    def visit(self, url: str) -> Page:
        if url not in self.visits:
            html = {"Content-Type": "text/html; charset=utf-8"}
            response = HtmlResponse(url, body=self._html(url).encode(), headers=html)
            self.visits[url] = read_page(response, url, how=Reading(observe=read_link_texts))
        return self.visits[url]

    def title(self, url: str) -> str:
        return escape(self.articles[url]["name"].replace("_", " "))

    def _html(self, url: str) -> str:
        """A link stands where the text first names its target, or else in a closing list."""
        unplaced = {self.title(link).lower(): link for link in self.links[url]}

        def place(match: re.Match[str]) -> str:
            link = unplaced.pop(match[0].lower(), None)
            return f'<a href="{link}">{match[0]}</a>' if link else match[0]

        body = "".join(f"<p>{escape(text)}</p>" for text in self.articles[url]["paragraphs"])
        names = "|".join(map(re.escape, sorted(unplaced, key=len, reverse=True)))
        body = re.sub(rf"(?i)(?<![<\w&/])(?:{names})\b", place, body)
        rest = "".join(f'<li><a href="{u}">{self.title(u)}</a></li>' for u in unplaced.values())
        title = self.title(url)
        return f"<title>{title}</title><main><h1>{title}</h1>{body}<ul>{rest}</ul></main>"


Strategy = Callable[[Entry], Rating]
Task = tuple[str, str, set[str]]
"""Words, start page and wanted URLs."""


def crawl(
    start: str, rate: Strategy, refusal=lambda entry, taken: None
) -> Iterator[tuple[str, bool]]:
    """Each URL in the order of fetching, and whether its page is kept."""
    entries, order = {start: Entry(start, "")}, count()
    flying, taken, heap = deque([start]), {start}, []
    while flying:
        entry = entries[flying.popleft()]
        rating = rate(entry)
        yield entry.url, rating.on_topic
        changes = {url: entries[url].priority for url in rating.reopened} | dict(rating.priorities)
        for url, priority in changes.items():
            entries.setdefault(url, Entry(url, "", parent=entry.url)).priority = priority
            heappush(heap, (-priority, next(order), url))
        while heap and len(flying) < IN_FLIGHT:
            priority, _, url = heappop(heap)
            is_due = url not in taken and -priority == entries[url].priority
            if is_due and not refusal(entries[url], len(taken)):
                taken.add(url)
                flying.append(url)


def by_keywords(site: Encyclopedia, words: str) -> Strategy:
    """Links whose text has more of the words go first. Without words, this is breadth first."""
    wanted = keywords(words).keys()
    score = cache(lambda url: len(wanted & keywords(site.title(url)).keys()))
    return lambda entry: Rating(True, "", {}, {url: score(url) for url in site.links[entry.url]})


def new_focus(words: str, embed: Embed | None) -> TopicFocus:
    limits, meaning = Limits(Options.relevance, Options.tunnel), embed and Meaning(embed, words)
    return TopicFocus(profile.Profile(words), limits, meaning)


def focused(site: Encyclopedia, start: str, focus: TopicFocus) -> Iterator[tuple[str, bool]]:
    return crawl(start, lambda e: focus.rate(e, site.visit(e.url), False), focus.refusal)


def tasks(site: Encyclopedia, topics: str, starts: Sequence[str]) -> Iterator[Task]:
    """The topics of a list take the start pages in turn."""
    for (name, words), start in zip(TOPICS[topics].items(), cycle(starts)):
        yield words, url_of(start), site.category(name)


def measure(pages: Iterator[tuple[str, bool]], wanted: set[str]) -> list[float]:
    """The share found at each mark of the budget, and the precision and recall of keeping."""
    budget = 2 * len(wanted)
    hit, kept = np.array([(url in wanted, keep) for url, keep in islice(pages, budget)]).T
    curve = [hit[: round(mark * budget)].sum() / len(wanted) for mark in MARKS]
    return [*curve, *((hit & kept).sum() / (part.sum() or np.nan) for part in (kept, hit))]


def compare(site: Encyclopedia, embed: Embed | None) -> None:
    strategies = {
        "breadth first": lambda words, start: crawl(start, by_keywords(site, "")),
        "keywords first": lambda words, start: crawl(start, by_keywords(site, words)),
        "topic": lambda words, start: focused(site, start, new_focus(words, None)),
    }
    if embed:
        strategies["embeddings"] = lambda words, start: focused(
            site, start, new_focus(words, embed)
        )
    columns = (*(f"{mark:.0%}" for mark in MARKS), "precision", "recall")
    for topics, starts in product(TOPICS, (STARTS, STARTS[:1])):
        print(f"\n{topics}, from {', '.join(starts)}")
        print(f"{'':15}", *(f"{column:>9}" for column in columns))
        for name, strategy in strategies.items():
            work = tasks(site, topics, starts)
            rows = [measure(strategy(words, start), wanted) for words, start, wanted in work]
            figures = np.nanmean(rows, axis=0)
            print(f"{name:15}", *(f"{figure:9.0%}" for figure in figures), flush=True)


def refit(site: Encyclopedia, embed: Embed | None) -> dict[str, np.ndarray]:
    """Weights that fit what crawls with the present weights came across."""
    links, cues, evidence, lots = [], [], [], np.random.default_rng(0)
    for words, start, wanted in tasks(site, "tuning", STARTS[1:] + STARTS[:1]):
        focus = new_focus(words, embed)
        for step, _ in enumerate(islice(focused(site, start, focus), 2 * len(wanted))):
            ids, graph, topic = focus.graph.waiting(), focus.graph, focus.profile
            if step % (1 + len(wanted) // 20):  # so that large topics have no more say
                continue
            ranked = ids[np.argsort(-graph.nodes["priority"][ids])]
            ids = np.concatenate([ranked[:4], lots.choice(ranked[:150], 12)])
            for node, row in zip(ids, focus.forecast.features(ids), strict=True):
                links.append((row, worth(site, graph.urls[node], wanted, focus)))
            for other in (graph.urls[node] for node in ids[:6]):
                table = Table([Vector.of(site.visit(other).document)])
                cues.append((topic.cues(table)[0], other in wanted))
                odds = topic.cues(table) @ profile.CUE_WEIGHTS
                evidence.append((topic.evidence(odds, topic.likeness(table))[0], other in wanted))
    fitted = {}
    for name, lessons in {"links": links, "cues": cues, "evidence": evidence}.items():
        features, outcomes = (np.array(column, float) for column in zip(*lessons, strict=True))
        fitted[name] = fit(features, outcomes, np.zeros(features.shape[1]), len(lessons) / 1500)
    return fitted


def worth(site: Encyclopedia, url: str, wanted: set[str], focus: TopicFocus) -> float:
    """A page is worth fetching for itself, and for the wanted pages that it would reveal."""
    revealed = sum(link in wanted and link not in focus.graph.ids for link in site.links[url])
    lead = (1 - np.exp(-revealed / 2)) * (1 - 0.6 * focus.profile.trust)
    return min(1, 0.8 * (url in wanted) + lead)


def remembering(embed: Embed) -> Embed:
    one = cache(lambda text: embed([text])[0])
    return lambda texts: np.array([one(text) for text in texts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles")
    parser.add_argument("--embeddings", metavar="MODEL")
    parser.add_argument("--fit", action="store_true", help="print fitted weights instead")
    args = parser.parse_args()
    site = Encyclopedia(args.articles)
    embed = args.embeddings and remembering(load_model(args.embeddings))
    if args.fit:
        fitted = refit(site, embed)
        print(dict(zip(forecast.START, fitted.pop("links").round(2).tolist(), strict=True)), fitted)
    else:
        compare(site, embed)


if __name__ == "__main__":
    main()
