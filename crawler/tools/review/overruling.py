"""A user's last word on a page. Each function returns what it did, in a sentence."""

from __future__ import annotations

import time

from sqlalchemy import Connection, update

from crawler.engine.entry import UNFETCHED, Entry, State
from crawler.errors import UserError
from crawler.output.terminal import counted
from crawler.store import crawls, marks, topics, urls
from crawler.store.schema import urls as url_table
from dust.url import site_of
from fingerprints.storing.store import load_document, restore_document

STORED = (State.DROPPED, State.FLAGGED, State.HELD)
RESUME = "A running crawl does the fetching; otherwise crawl again with -s DUSTCRAWL_RESUME=1"


def restore(connection: Connection, crawl: int, url: str) -> str:
    """Say that a URL is no duplicate: this crawl and all later ones fetch and keep it."""
    entry = urls.find(connection, crawl, url)
    if entry is None:
        raise UserError(f"crawl {crawl} never met {url}")
    if entry.state is State.OFF_TOPIC or entry.is_doubtful:
        return mark_topic(connection, crawl, url, is_on=True)
    marks.mark(connection, url, None)
    if entry.state in STORED:
        _keep(connection, crawl, entry)
        return f"Restored {url}. The export now includes it."
    if entry.state in UNFETCHED:
        urls.requeue(connection, crawl, urls.is_url(url))
        return f"Requeued {url}. {RESUME}."
    return f"Marked {url} as no duplicate."


def equate(connection: Connection, url: str, original: str) -> str:
    """Say that a URL has the content of another: later crawls skip it, and learn from the pair."""
    original = mark_of(connection, original) or original
    if original == url:
        raise UserError(f"{url} would be its own original; name another URL, or unmark that one")
    marks.mark(connection, url, original)
    marks.redirect(connection, url, original)
    return f"Marked {url} as the same as {original}. Later crawls skip it."


def mark_topic(connection: Connection, crawl: int, url: str, is_on: bool) -> str:
    """Say that a page is on the topic or off it: the crawl and later ones learn from that."""
    topics.require(found := crawls.by_id(connection, crawl))
    if (entry := urls.find(connection, crawl, url)) is None or entry.document is None:
        raise UserError(f"crawl {crawl} has no page at {url}")
    page = load_document(connection, entry.document)
    topics.mark(connection, topics.TopicMark(url, is_on, found.topic or ""), page)
    done = f"Marked {url} as {'on' if is_on else 'off'} the topic."
    if entry.state not in (State.KEPT, State.OFF_TOPIC) and not entry.is_doubtful:
        return done
    values = {
        "state": State.KEPT if is_on else State.OFF_TOPIC,
        "reason": topics.MARKED[is_on],
        "at": time.time(),
    }
    connection.execute(
        update(url_table).where(url_table.c.crawl == crawl, urls.is_url(url)).values(values)
    )
    return f"{done} The export now {'includes it' if is_on else 'leaves it out'}."


def set_relevance(connection: Connection, crawl: int, least: float) -> str:
    topics.require(crawls.by_id(connection, crawl))
    more, fewer = topics.set_threshold(connection, crawl, least)
    change = f"The export gains {counted(more, 'page')}, and loses {fewer:,}."
    return f"The threshold is now {least:g}. {change}"


def unmark(connection: Connection, url: str) -> str:
    if had_topic := topics.unmark(connection, url, None):
        for crawl, _, entry in urls.history(connection, url):
            if entry.reason in topics.MARKED.values():
                where = url_table.c.crawl == crawl, urls.is_url(url)
                connection.execute(
                    update(url_table).where(*where).values(state=State.OFF_TOPIC, reason="")
                )
                topics.decide(connection, topics.require(crawls.by_id(connection, crawl)), *where)
    if not (marks.unmark(connection, url) or had_topic):
        raise UserError(f"{url} has no mark")
    return f"Removed the mark of {url}. Later crawls judge it afresh."


def mark_of(connection: Connection, url: str) -> str | None:
    """What a URL is marked the same as: empty if it is no duplicate, None if it has no mark."""
    marked = marks.of_sites(connection, [site_of(url)])[site_of(url)]
    return marked[url] or "" if url in marked else None


def _keep(connection: Connection, crawl: int, entry: Entry) -> None:
    assert entry.document is not None
    verdict = restore_document(connection, entry.document)
    row = url_table.c
    join = update(url_table).where(row.crawl == crawl).values(cluster=entry.document)
    kept = {"state": State.KEPT, "reason": verdict.reason, "original": None, "similarity": None}
    connection.execute(join.where(urls.is_url(entry.url)).values(kept))
    connection.execute(join.where(row.state == State.REDIRECTED, row.original == entry.url))
