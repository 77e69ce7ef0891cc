"""Which pages of a running crawl are on its topic. Those in doubt wait for what it learns later."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from crawler.engine.entry import Entry, State
from crawler.engine.events import Page
from crawler.engine.frontier import Frontier
from crawler.engine.job import Focus, Rating
from crawler.store import crawls, responses, topics, urls
from fingerprints.storing.store import load_document

SURE = 0.95
"""The relevance from which a page is output at once. Lower is sooner, and wrong more often."""
UNLIKELY = 0.2
"""Below this share of the threshold a page is not held. It can still be let in later."""
RECALLED = 1000
"""Stored pages that a resumed focus learns from. More make it wiser, and slower to start."""


class Standing(NamedTuple):
    state: State
    """Kept, held or off topic."""
    reason: str | None = None


ON_TOPIC = Standing(State.KEPT)


class Ratings:
    def __init__(
        self, connection: Connection, crawl: crawls.Crawl, frontier: Frontier, focus: Focus
    ) -> None:
        self._connection, self._crawl, self._frontier = connection, crawl.id, frontier
        self._focus, self._least = focus, topics.require(crawl)
        self._marks: dict[str, topics.TopicMark] = {}
        self._is_reminded = self._is_concluded = False

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating:
        rating = self._focus.rate(entry, page, is_duplicate)
        entry.relevance, self._is_concluded = rating.relevance, False
        return rating

    def standing(self, entry: Entry) -> Standing:
        if mark := self._marks.get(entry.url):
            return Standing(
                State.KEPT if mark.is_on else State.OFF_TOPIC, topics.MARKED[mark.is_on]
            )
        relevance, least = entry.relevance or 0, self._least
        is_open = not self._is_concluded and self._focus.is_open(entry.url)
        is_unsure = 0 < UNLIKELY * least <= relevance < max(SURE, least)
        if is_open and is_unsure and entry.state is not State.KEPT:
            return Standing(State.HELD)
        return ON_TOPIC if relevance >= least else Standing(State.OFF_TOPIC, topics.below(least))

    def revised(self, is_last: bool = False) -> Iterator[Entry]:
        """The pages that are not yet output, and now stand otherwise."""
        if is_last and not self._is_concluded:
            self.remind()
        ratings = self._focus.revised(at_once=is_last and not self._is_concluded)
        self._is_concluded |= is_last
        entries = {entry: None for url in ratings if (entry := self._frontier.find(url))}
        for site in self._frontier.sites.values() if ratings or is_last else ():
            entries |= dict.fromkeys(site.doubtful)
        for entry in entries:
            if entry.state in (State.HELD, State.OFF_TOPIC) and entry.relevance is not None:
                if (relevance := ratings.get(entry.url, entry.relevance)) != entry.relevance:
                    entry.relevance = relevance
                    self._frontier.changed.add(entry)
                if self.standing(entry).state is not _standing_so_far(entry):
                    yield entry

    def heed(self) -> list[Entry]:
        """Take in the user's marks and threshold. Returns the pages that may stand otherwise."""
        connection, before, least = self._connection, self._marks, self._least
        self._marks = topics.marks_for(connection, self._focus.topic)
        self._least = topics.require(crawls.by_id(connection, self._crawl))
        changed = {url for url, _ in self._marks.items() ^ before.items()}
        for url in sorted(changed):
            if mark := self._marks.get(url):
                self._focus.learn(url, topics.marked_page(connection, mark), mark.is_on)
            else:
                self._focus.unlearn(url)
        if least != self._least:
            pages = (page for site in self._frontier.sites.values() for page in site.pages)
            low, high = sorted((least, self._least))
            changed |= {page.url for page in pages if low <= (page.relevance or 0) < high}
        return [entry for url in changed if (entry := self._frontier.find(url)) and entry.document]

    def remind(self) -> None:
        """Show a resumed crawl's focus the latest pages again."""
        if self._is_reminded:
            return
        self._is_reminded = True
        self.heed()
        for stored in responses.latest(self._connection, self._crawl, RECALLED):
            document = load_document(self._connection, stored.document)
            entry = urls.find(self._connection, self._crawl, document.url)
            if entry and entry.document == stored.document:
                page = Page(
                    document.url, document=document, links=stored.links, size=entry.size or 0
                )
                self._focus.rate(entry, page, entry.state is State.DROPPED)


def _standing_so_far(entry: Entry) -> State:
    """A page may also be held for other reasons than its relevance."""
    return entry.state if entry.is_doubtful or entry.state is State.OFF_TOPIC else State.KEPT
