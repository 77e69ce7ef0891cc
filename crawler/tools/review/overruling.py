"""A user's last word on a page. Each function returns what it did, in a sentence."""

from __future__ import annotations

from sqlalchemy import Connection, update

from crawler.engine.entry import UNFETCHED, Entry, State
from crawler.errors import UserError
from crawler.store import marks, urls
from crawler.store.schema import urls as url_table
from dust.url import site_of
from fingerprints.storing.store import restore_document

STORED = (State.DROPPED, State.FLAGGED, State.HELD)
RESUME = "A running crawl does the fetching; otherwise crawl again with -s DUSTCRAWL_RESUME=1"


def restore(connection: Connection, crawl: int, url: str) -> str:
    """Say that a URL is no duplicate: this crawl and all later ones fetch and keep it."""
    entry = urls.find(connection, crawl, url)
    if entry is None:
        raise UserError(f"crawl {crawl} never met {url}")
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


def unmark(connection: Connection, url: str) -> str:
    if not marks.unmark(connection, url):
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
