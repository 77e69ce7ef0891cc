"""Correcting a topic crawl: its threshold, and marks on its pages."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import Connection

from crawler.engine.causes import TOPIC_MARKS
from crawler.engine.url import Entry, State
from crawler.errors import UserError
from crawler.output.terminal import counted
from crawler.store import crawls, topics, urls
from crawler.store.topics import TopicMark
from crawler.tools.done import Done
from crawler.tools.review import effects
from fingerprints.storing.store import load_document


def mark(connection: Connection, crawl: int, url: str, is_on: bool) -> Done:
    """Mark a page as on a crawl's topic or off it. That crawl and later ones learn from it."""
    topics.require(found := crawls.by_id(connection, crawl))
    if (entry := urls.find(connection, crawl, url)) is None or entry.document is None:
        raise UserError(f"crawl {crawl} has no page at {url}")
    old = topics.marks_of(connection, url, topic := found.topic or "")
    is_obeyed = entry.cause is TOPIC_MARKS[is_on] or not _is_rated(entry)
    if old and old[-1].is_on == is_on and is_obeyed:
        return Done(f"{url} is marked as {old[-1].in_words} already.")
    new = TopicMark.of(url, is_on, topic, load_document(connection, entry.document))
    return _replace(connection, url, old, [new], [crawl])


def unmark(connection: Connection, url: str, topic: str) -> Done:
    """Remove the mark that a URL was given for just this topic."""
    if not (old := [one for one in topics.marks_of(connection, url) if one.topic == topic]):
        raise UserError(f"{url} has no mark for the topic “{topic}”")
    return _replace(connection, url, old, [])


def set_threshold(connection: Connection, crawl: int, least: float) -> Done:
    if (old := topics.require(crawls.by_id(connection, crawl))) == least:
        return Done(f"The threshold is {least:g} already.")
    more, fewer = topics.set_threshold(connection, crawl, least)
    change = f"The export gains {counted(more, 'page')}, and loses {fewer:,}."
    undo = partial(set_threshold, crawl=crawl, least=old)
    return Done(f"The threshold is now {least:g}. {change}", undo)


def _replace(
    connection: Connection,
    url: str,
    old: Sequence[TopicMark],
    new: Sequence[TopicMark],
    apply_in: Collection[int] = (),
    take_back_in: Collection[int] = (),
) -> Done:
    """Exchange marks of a URL. Each crawl that went by a mark goes by the one that now holds."""
    entries, applied, taken = effects.by_crawl(connection, url), [], []
    topics.exchange(connection, old, new)
    for id_, entry in entries.items():
        was_marked = entry.cause in TOPIC_MARKS.values()
        if not (was_marked or (id_ in apply_in and _is_rated(entry))):
            continue
        crawl = crawls.by_id(connection, id_)
        holding = () if id_ in take_back_in else topics.marks_of(connection, url, crawl.topic or "")
        if holding:
            topics.judge_by_mark(connection, id_, url, holding[-1].is_on)
            applied += [] if was_marked else [id_]
        elif was_marked:
            topics.judge_by_relevance(connection, crawl, url)
            taken.append(id_)
    text = f"Marked {url} as {new[-1].in_words}." if new else f"{url} is no longer marked as "
    text += "" if new else f"{old[-1].in_words}."
    undo = partial(_replace, url=url, old=new, new=old, apply_in=taken, take_back_in=applied)
    return Done(text + effects.since(connection, url, entries), undo)


def _is_rated(entry: Entry) -> bool:
    """Whether a page's state follows from its relevance, or from a mark in its place."""
    return entry.state in (State.KEPT, State.OFF_TOPIC) or entry.may_be_off_topic
