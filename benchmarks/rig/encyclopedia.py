"""Wikipedia's link graph as a site, and crawls of it that download nothing.

Each line of the input is a Wikispeedia article: `name`, `paragraphs`, `links` and `categories`.
No page shows its category.
"""

from __future__ import annotations

import gzip
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from html import escape
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from scrapy.http import HtmlResponse

from crawler.engine.events import Page
from crawler.engine.focus import Rating
from crawler.engine.url import Entry
from crawler.options import DEFAULT_RELEVANCE, Options
from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.topic.admission import Limits
from crawler.topic.encoder import MAX_TOKENS, Encoder
from crawler.topic.focus import TopicFocus
from crawler.topic.link_texts import read_link_texts
from crawler.topic.profile import Profile

TOPICS: dict[str, dict[str, str]] = json.loads(
    (Path(__file__).parents[1] / "harvest.json").read_text()
)
"""The words that stand for each category, in two lists. Only `tuning` may set a weight."""
STARTS = ("Earth", "United_States", "Science", "Water", "Europe")
IN_FLIGHT = 2
ORIGIN = "http://encyclopedia.test"


def url_of(name: str) -> str:
    return f"{ORIGIN}/wiki/{quote(name)}"


class Task(NamedTuple):
    words: str
    start: str
    wanted: set[str]
    examples: Sequence[str] = ()

    @property
    def budget(self) -> int:
        return 2 * len(self.wanted)

    def by_examples(self) -> Task:
        """With three of its pages in place of the words."""
        return self._replace(
            words="", examples=sorted(self.wanted)[:: len(self.wanted) // 3 or 1][:3]
        )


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
            response = HtmlResponse(url, body=self.html(url).encode(), headers=html)
            self.visits[url] = read_page(
                received(response), url, how=Reading(observe=read_link_texts)
            )
        return self.visits[url]

    def title(self, url: str) -> str:
        return escape(self.articles[url]["name"].replace("_", " "))

    def html(self, url: str) -> str:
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


def tasks(site: Encyclopedia, topics: str, starts: Sequence[str]) -> list[Task]:
    """The topics of a list take the start pages in turn."""
    paired = zip(TOPICS[topics].items(), cycle(starts))
    return [Task(words, url_of(start), site.category(name)) for (name, words), start in paired]


def crawl(
    start: str, rate: Callable[[Entry], Rating], refusal=lambda entry, taken: None
) -> Iterator[tuple[str, float]]:
    """Each URL in the order of fetching, with its relevance on arrival."""
    entries, order = {start: Entry(start, "")}, count()
    flying, taken, heap = deque([start]), {start}, []
    while flying:
        entry = entries[flying.popleft()]
        rating = rate(entry)
        yield entry.url, rating.relevance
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


def new_focus(site: Encyclopedia, task: Task, encoder: Encoder | None) -> TopicFocus:
    focus = TopicFocus(Profile(task.words, "", encoder), Limits(DEFAULT_RELEVANCE, Options.tunnel))
    for url in task.examples:
        focus.learn(f"example {url}", site.visit(url).document, True)
    return focus


def focused(site: Encyclopedia, start: str, focus: TopicFocus) -> Iterator[tuple[str, float]]:
    return crawl(start, lambda e: focus.rate(e, site.visit(e.url), False), focus.refusal)


def remembering(encoder: Encoder | None) -> Encoder | None:
    """The crawls meet the same texts again and again."""
    if encoder:
        one = cache(lambda text, tokens, embed=encoder.embed: embed([text], tokens)[0])
        encoder.embed = lambda texts, tokens=MAX_TOKENS: np.array([one(t, tokens) for t in texts])
    return encoder
