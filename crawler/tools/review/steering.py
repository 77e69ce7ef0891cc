"""Correcting a topic crawl: its threshold, and marks on its pages."""

from __future__ import annotations

from sqlalchemy import Connection

from crawler.engine.causes import TOPIC_MARKS
from crawler.engine.url import State
from crawler.errors import UserError
from crawler.output.terminal import counted
from crawler.store import crawls, topics, urls
from crawler.tools.done import Action, Done
from fingerprints.storing.store import load_document


def mark(connection: Connection, crawl: int, url: str, is_on: bool) -> Done:
    """Say that a page is on the topic or off it: the crawl and later ones learn from that."""
    topics.require(found := crawls.by_id(connection, crawl))
    if (entry := urls.find(connection, crawl, url)) is None or entry.document is None:
        raise UserError(f"crawl {crawl} has no page at {url}")
    topic, marked = found.topic or "", TOPIC_MARKS[is_on].value
    old = topics.marks_for(connection, topic).get(url)
    is_rated = entry.state in (State.KEPT, State.OFF_TOPIC) or entry.may_be_off_topic
    if old and old.is_on == is_on and (entry.cause is TOPIC_MARKS[is_on] or not is_rated):
        return Done(f"{url} is {marked} already.")
    page = load_document(connection, entry.document)
    topics.mark(connection, topics.TopicMark(url, is_on, topic), page)
    text = f"{url} is {marked}."
    if is_rated:
        topics.judge_by_mark(connection, crawl, url, is_on)
        text += f" The export now {'includes it' if is_on else 'leaves it out'}."
    return Done(text, _remarking(old) if old else {"action": "unmark-topic", "url": url})


def unmark(connection: Connection, url: str) -> Done:
    if (old := topics.marks_for(connection, None).get(url)) is None:
        raise UserError(f"{url} has no mark")
    topics.unmark(connection, url, None)
    for crawl, _, entry in urls.history(connection, url):
        if entry.cause in TOPIC_MARKS.values():
            topics.judge_by_relevance(connection, crawls.by_id(connection, crawl), url)
    return Done(f"Removed the mark of {url}. It goes by its relevance again.", _remarking(old))


def set_threshold(connection: Connection, crawl: int, least: float) -> Done:
    if (old := topics.require(crawls.by_id(connection, crawl))) == least:
        return Done(f"The threshold is {least:g} already.")
    more, fewer = topics.set_threshold(connection, crawl, least)
    change = f"The export gains {counted(more, 'page')}, and loses {fewer:,}."
    undo = {"action": "relevance", "threshold": str(old)}
    return Done(f"The threshold is now {least:g}. {change}", undo)


def _remarking(old: topics.TopicMark) -> Action:
    """The action that gives its URL this mark again."""
    return {"action": "on-topic" if old.is_on else "off-topic", "url": old.url}
