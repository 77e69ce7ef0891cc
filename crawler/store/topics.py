"""A topic crawl's pages by relevance, its threshold, and what a user has said of its pages."""

from __future__ import annotations

import time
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

    @property
    def key(self) -> int:
        return key_of(f"{self.topic} {self.url}")


def require(crawl: Crawl) -> float:
    """Return the threshold of a crawl. Raises UserError if it has no topic."""
    if crawl.relevance is None:
        raise UserError(f"crawl {crawl.id} has no topic; see `scrapy crawls` and --crawl")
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
    """Undo `judge_by_mark`."""
    page = _url.crawl == crawl.id, is_url(url)
    connection.execute(
        update(urls).where(*page).values(state=State.OFF_TOPIC, cause=Cause.IRRELEVANT.name)
    )
    _decide(connection, require(crawl), *page)


def marks_for(connection: Connection, topic: str | None) -> dict[str, TopicMark]:
    """Return by URL the marks that hold for a topic. None gives those of all topics."""
    return {mark.url: mark for mark in _marks(connection, topic)}


def marked_page(connection: Connection, topic: str | None, url: str) -> Document:
    mark = _marks(connection, topic, _mark.url == url)[-1]
    query = select(_mark.title, _mark.text).where(_mark.key == mark.key)
    title, text = connection.execute(query).one()
    return Document.from_text(text, url=mark.url, title=title)


def mark(connection: Connection, new: TopicMark, page: Document) -> None:
    unmark(connection, new.url, new.topic)
    row = {"key": new.key, "at": time.time(), "title": page.title}
    connection.execute(
        topic_marks.insert(), row | new._asdict() | {"text": page.text[:KEPT_OF_A_MARK]}
    )


def unmark(connection: Connection, url: str, topic: str | None) -> None:
    for mark in _marks(connection, topic, _mark.url == url):
        connection.execute(delete(topic_marks).where(_mark.key == mark.key))


def _marks(
    connection: Connection, topic: str | None, *where: ColumnElement[bool]
) -> list[TopicMark]:
    """Return the marks that hold for a topic, the oldest first."""
    query = select(_mark.url, _mark.is_on, _mark.topic).where(*where).order_by(_mark.at)
    found = map(TopicMark._make, connection.execute(query))
    return [mark for mark in found if topic is None or _is_akin(mark.topic, topic)]


def _is_akin(one: str, other: str) -> bool:
    """Whether one topic has all the words of the other, so that they share their marks.

    >>> _is_akin("Birds", "bird owls"), _is_akin("birds", "trains"), _is_akin("a b", "b c")
    (True, False, False)
    """
    fewer, more = sorted((keywords(one).keys(), keywords(other).keys()), key=len)
    return fewer <= more and (bool(fewer) or not more)
