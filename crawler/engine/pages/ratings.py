"""Which pages of a running crawl are on its topic. Those in doubt wait for what it learns later."""

from __future__ import annotations

from collections.abc import Iterator

from crawler.engine.causes import TOPIC_MARKS, Cause
from crawler.engine.events import Page
from crawler.engine.focus import Focus, Rating
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.storage import Store
from crawler.engine.url import Decision, Entry, State

SURE = 0.95
"""The relevance from which a page is output at once. Lower is sooner, and wrong more often."""
UNLIKELY = 0.2
"""Below this share of the threshold a page is not held. It can still be let in later."""
RECALLED = 1000
"""Stored pages that a resumed focus learns from. More make it wiser, and slower to start."""


class Ratings:
    def __init__(self, store: Store, frontier: Frontier, focus: Focus) -> None:
        self._store, self._frontier = store, frontier
        self._focus, self._least = focus, store.least_relevance()
        self._marks: dict[str, bool] = {}
        """Whether each page that the user has marked is on the topic."""
        self._is_reminded = self._is_concluded = False

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating:
        rating = self._focus.rate(entry, page, is_duplicate)
        entry.relevance, self._is_concluded = rating.relevance, False
        return rating

    def decide(self, entry: Entry) -> Decision:
        """Return what a page's relevance makes of it: kept, held or off topic."""
        if (is_on := self._marks.get(entry.url)) is not None:
            return Decision(State.KEPT if is_on else State.OFF_TOPIC, TOPIC_MARKS[is_on])
        relevance, least = entry.relevance or 0, self._least
        is_open = not self._is_concluded and self._focus.is_open(entry.url)
        is_unsure = 0 < UNLIKELY * least <= relevance < max(SURE, least)
        if is_open and is_unsure and entry.state is not State.KEPT:
            return Decision(State.HELD, Cause.MAY_BE_OFF_TOPIC)
        if relevance < least:
            return State.OFF_TOPIC.because(Cause.IRRELEVANT, least=least)
        return Decision(State.KEPT, Cause.VERDICT)

    def revised(self, is_last: bool = False) -> Iterator[Entry]:
        """Yield the pages that are not yet output, and whose relevance now decides otherwise."""
        if is_last and not self._is_concluded:
            self.remind()
        ratings = self._focus.revised(at_once=is_last and not self._is_concluded)
        self._is_concluded |= is_last
        entries = {entry: None for url in ratings if (entry := self._frontier.find(url))}
        for site in self._frontier.sites.values() if ratings or is_last else ():
            entries |= dict.fromkeys(site.maybe_off_topic)
        for entry in entries:
            if entry.state in (State.HELD, State.OFF_TOPIC) and entry.relevance is not None:
                if (relevance := ratings.get(entry.url, entry.relevance)) != entry.relevance:
                    entry.relevance = relevance
                    self._frontier.changed.add(entry)
                if self.decide(entry).state is not _standing_so_far(entry):
                    yield entry

    def heed(self) -> list[Entry]:
        """Take in the user's marks and threshold. Return the pages that may stand otherwise."""
        before, self._marks = self._marks, self._store.topic_marks()
        least, self._least = self._least, self._store.least_relevance()
        changed = {url for url, _ in self._marks.items() ^ before.items()}
        for url in sorted(changed):
            if url in self._marks:
                self._focus.learn(url, self._store.marked_page(url), self._marks[url])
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
        for entry in self._store.latest_pages(RECALLED):
            document, links = self._store.document(entry.document or 0), self._store.links(entry)
            page = Page(entry.url, document=document, links=links, size=entry.size or 0)
            self._focus.rate(entry, page, entry.state is State.DROPPED)


def _standing_so_far(entry: Entry) -> State:
    """Return the state that a page's relevance has given it. It may be held for other causes."""
    is_rated = entry.may_be_off_topic or entry.state is State.OFF_TOPIC
    return entry.state if is_rated else State.KEPT
