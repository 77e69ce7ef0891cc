"""A topic crawl's pages by relevance, its threshold, and what a user has said of its pages."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, delete, or_, select, update

from crawler.engine.causes import TOPIC_MARKS, Cause
from crawler.engine.url import Decision, State
from crawler.errors import UserError
from crawler.store.crawls import Crawl
from crawler.store.database import key_of
from crawler.store.schema import crawls, topic_marks, urls
from crawler.store.urls import columns_of, has_cause, is_url
from fingerprints import Document
from fingerprints.phrases import keywords
from fingerprints.storing.schema import documents

KEPT_OF_A_MARK = 20_000
"""Characters of a marked page that stay with its mark, also when its crawl is pruned."""

_IS_ON = {cause.name: is_on for is_on, cause in TOPIC_MARKS.items()}
_url, _mark = urls.c, topic_marks.c
_IS_RATED = and_(
    _url.relevance.is_not(None),
    or_(_url.state.in_((State.KEPT, State.OFF_TOPIC)), has_cause(Cause.MAY_BE_OFF_TOPIC)),
)


class TopicMark(NamedTuple):
    url: str
    is_on: bool
    topic: str
    at: float
    title: str = ""
    text: str = ""
    """Of the page, which later crawls take for an example."""

    @classmethod
    def of(cls, url: str, is_on: bool, topic: str, page: Document) -> TopicMark:
        return cls(url, is_on, topic, time.time(), page.title, page.text[:KEPT_OF_A_MARK])

    @property
    def key(self) -> int:
        return key_of(f"{self.topic} {self.url}")

    @property
    def in_words(self) -> str:
        topic = self.topic[:100] + "…" * (len(self.topic) > 100)
        return f"{'on' if self.is_on else 'off'} the topic “{topic}”"


def require(crawl: Crawl) -> float:
    """Return the threshold of a crawl. Raises UserError if it has no topic."""
    if crawl.relevance is None:
        raise UserError(f"crawl {crawl.id} has no topic; see `dustcrawl crawls` and --crawl")
    return crawl.relevance


def begin(connection: Connection, crawl: Crawl, topic: str, least: float) -> Crawl:
    connection.execute(update(crawls).where(crawls.c.id == crawl.id).values(topic=topic))
    if least != crawl.relevance:
        set_threshold(connection, crawl.id, least)
    return crawl._replace(topic=topic, relevance=least)


def in_output(least: float, otherwise: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether a URL would be in the output with that threshold."""
    is_on = case(_IS_ON, value=_url.cause, else_=_url.relevance >= least)
    return case((_IS_RATED, is_on), else_=otherwise)


def set_threshold(connection: Connection, crawl: int, least: float) -> tuple[int, int]:
    """Set a crawl's threshold. Return how many pages it lets in, and how many it leaves out."""
    connection.execute(update(crawls).where(crawls.c.id == crawl).values(relevance=least))
    return _decide(connection, least, _url.crawl == crawl)


def _decide(connection: Connection, least: float, *where: ColumnElement[bool]) -> tuple[int, int]:
    """Bring the states of rated pages in line with a threshold. Marked pages stay as they are."""
    rated = update(urls).where(*where, _IS_RATED, ~has_cause(*TOPIC_MARKS.values()))
    verdict = select(documents.c.reason).where(documents.c.id == _url.document).scalar_subquery()
    is_on, is_off = _url.relevance >= least, _url.state == State.OFF_TOPIC
    let_in = rated.where(is_on, is_off).values(
        state=State.KEPT, cause=Cause.VERDICT.name, reason=verdict
    )
    out = rated.values(columns_of(State.OFF_TOPIC.because(Cause.IRRELEVANT, least=least)))
    connection.execute(out.where(~is_on, is_off))
    left_out = out.where(~is_on, _url.state == State.KEPT)
    return connection.execute(let_in).rowcount, connection.execute(left_out).rowcount


def ranked(crawl: int, is_kept: bool) -> Select[Any]:
    """Select the weakest kept pages, or the near misses, nearest to the threshold first."""
    query = select(_url.relevance, _url.state, _url.url, documents.c.title, _url.reason)
    query = query.add_columns(has_cause(*TOPIC_MARKS.values()).label("is_marked"))
    query = query.join_from(urls, documents, documents.c.id == _url.document)
    query = query.where(_url.crawl == crawl, _IS_RATED, documents.c.decision != State.DROPPED)
    if is_kept:
        return query.where(_url.state != State.OFF_TOPIC).order_by(_url.relevance, _url.url)
    return query.where(_url.state == State.OFF_TOPIC).order_by(_url.relevance.desc(), _url.url)


def judge_by_mark(connection: Connection, crawl: int, url: str, is_on: bool) -> None:
    page = update(urls).where(_url.crawl == crawl, is_url(url))
    state = State.KEPT if is_on else State.OFF_TOPIC
    connection.execute(page.values(columns_of(Decision(state, TOPIC_MARKS[is_on]))))


def judge_by_relevance(connection: Connection, crawl: Crawl, url: str) -> None:
    """Have a page go by its relevance again, after `judge_by_mark`."""
    page = _url.crawl == crawl.id, is_url(url)
    connection.execute(
        update(urls).where(*page).values(state=State.OFF_TOPIC, cause=Cause.IRRELEVANT.name)
    )
    _decide(connection, require(crawl), *page)


def marks_for(connection: Connection, topic: str | None = None) -> list[TopicMark]:
    """Return the marks that hold for a topic, or for any, oldest first and without their pages."""
    return _holding(connection, select(*_mark["url", "is_on", "topic", "at"]), topic)


def marks_of(connection: Connection, url: str, topic: str | None = None) -> list[TopicMark]:
    """Return the marks of a URL that hold for a topic, or for any. The last one decides."""
    return _holding(connection, select(*_mark[TopicMark._fields]).where(_mark.url == url), topic)


def exchange(connection: Connection, old: Sequence[TopicMark], new: Sequence[TopicMark]) -> None:
    connection.execute(delete(topic_marks).where(_mark.key.in_([m.key for m in (*old, *new)])))
    for mark in new:
        connection.execute(topic_marks.insert(), {"key": mark.key, **mark._asdict()})


def _holding(connection: Connection, query: Select[Any], topic: str | None) -> list[TopicMark]:
    found = (TopicMark(**row) for row in connection.execute(query.order_by(_mark.at)).mappings())
    return [mark for mark in found if topic is None or _is_akin(mark.topic, topic)]


def _is_akin(one: str, other: str) -> bool:
    """Whether one topic has all the words of the other, so that they share their marks.

    >>> _is_akin("Birds", "bird owls"), _is_akin("birds", "trains"), _is_akin("a b", "b c")
    (True, False, False)
    """
    fewer, more = sorted((keywords(one).keys(), keywords(other).keys()), key=len)
    return fewer <= more and (bool(fewer) or not more)
