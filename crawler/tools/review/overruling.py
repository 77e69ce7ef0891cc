"""A user's marks on duplicates. Each function says what it did, and how to take that back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, update

from crawler.engine.causes import Cause
from crawler.engine.url import PENDING, UNFETCHED, Entry, State
from crawler.errors import UserError
from crawler.store import marks, urls
from crawler.store.marks import Mark
from crawler.store.schema import urls as url_table
from crawler.tools.done import RESUME, Action, Done
from crawler.tools.review import steering
from fingerprints.storing.store import load_verdict, redrop_document, restore_document
from fingerprints.verdict import Basis

STORED = (State.DROPPED, State.FLAGGED, State.HELD)
"""The states of a page that was fetched and can be restored from the store."""

_OVERRULED = ("state", "reason", "original", "similarity", "rules", "cluster")
"""The columns that a mark changes, and remembers with the cause."""


def restore(connection: Connection, crawl: int, url: str) -> Done:
    """Say that a URL is a page of its own: this crawl and all later ones fetch and keep it."""
    if (entry := urls.find(connection, crawl, url)) is None:
        raise UserError(f"crawl {crawl} never met {url}")
    if entry.state is State.OFF_TOPIC or entry.may_be_off_topic:
        return steering.mark(connection, crawl, url, is_on=True)
    old = marks.find(connection, url)
    is_left_out = entry.state in (*STORED, *UNFETCHED) or entry.acts
    if old and not (old.same_as or is_left_out):
        return Done(f"{url} is marked as no duplicate already.")
    before = dict(old.before or {}) if old else {}
    if is_left_out:
        before[str(crawl)] = {name: getattr(entry, name) for name in _OVERRULED}
        before[str(crawl)]["cause"] = entry.cause and entry.cause.name
    marks.save(connection, Mark(url, None, before))
    text = f"Marked {url} as no duplicate."
    if entry.state in STORED:
        verdict = restore_document(connection, entry.document or 0)
        kept = urls.columns_of(State.KEPT.because(Cause.VERDICT, verdict=verdict.reason))
        _rewrite(
            connection,
            crawl,
            entry,
            kept | {"original": None, "similarity": None, "cluster": entry.document},
        )
        text = f"Restored {url}. The export now includes it."
    elif is_left_out:
        urls.requeue(connection, crawl, urls.is_url(url))
        text = f"Requeued {url}. {RESUME}."
    return Done(text, _remarking(url, old if old and old.same_as else None))


def equate(connection: Connection, url: str, original: str) -> Done:
    """Say that a URL has the content of another: later crawls skip it, and learn from the pair."""
    hop: str | None = original
    while hop and hop != url:
        hop = mark.same_as if (mark := marks.find(connection, hop)) else None
    if hop:
        raise UserError(f"{url} would be its own original; name another URL, or unmark that one")
    if (old := marks.find(connection, url)) and old.same_as == original:
        return Done(f"{url} is marked as the same as {original} already.")
    if old:
        _take_back(connection, old)
    marks.save(connection, Mark(url, original))
    text = f"Marked {url} as the same as {original}. Later crawls skip it."
    text += "".join(
        f" No crawl has met {one}: check it." for one in unmet(connection, url, original)
    )
    return Done(text, _remarking(url, old))


def unmet(connection: Connection, *typed: str) -> list[str]:
    """Those of the URLs that no crawl has met."""
    return [url for url in typed if not urls.history(connection, url)]


def unmark(connection: Connection, url: str) -> Done:
    """Remove a mark, and undo what it has changed. A page that was fetched for it stays."""
    if (old := marks.find(connection, url)) is None:
        return steering.unmark(connection, url)
    stays = "" if _take_back(connection, old) else " Its page was fetched for the mark, and stays."
    marks.remove(connection, url)
    return Done(f"Removed the mark of {url}.{stays}", _remarking(url, old))


def _remarking(url: str, mark: Mark | None) -> Action:
    """The action that gives a URL this mark, or none."""
    if mark and mark.same_as:
        return {"action": "same", "url": url, "original": mark.same_as}
    return {"action": "restore" if mark else "unmark", "url": url}


def _take_back(connection: Connection, mark: Mark) -> bool:
    """Undo what a mark has changed in each crawl. Returns False if its URL was fetched for it."""
    is_whole = True
    for crawl, values in ((int(key), values) for key, values in (mark.before or {}).items()):
        if (entry := urls.find(connection, crawl, mark.url)) is None:
            continue
        was_unfetched = values["state"] in (*UNFETCHED, State.REFUSED)
        if values["state"] in STORED and values["original"] and _is_restored(connection, entry):
            redrop_document(
                connection,
                entry.document or 0,
                values["cluster"],
                values["reason"],
                values["similarity"],
            )
            state = State.DROPPED if values["state"] == State.HELD else values["state"]
            _rewrite(
                connection, crawl, entry, values | {"state": state, "cause": Cause.VERDICT.name}
            )
        elif was_unfetched and entry.state in PENDING:
            _rewrite(connection, crawl, entry, values)
            urls.close_again(connection, crawl)
        elif was_unfetched:
            is_whole = False
    return is_whole


def _is_restored(connection: Connection, entry: Entry) -> bool:
    is_kept = entry.state is State.KEPT and entry.document
    return bool(is_kept) and load_verdict(connection, entry.document or 0).basis is Basis.RESTORED


def _rewrite(connection: Connection, crawl: int, entry: Entry, values: Mapping[str, Any]) -> None:
    """Set columns of a URL's row. The URLs that redirect to it follow it into its cluster."""
    row = url_table.c
    ours = update(url_table).where(row.crawl == crawl)
    connection.execute(ours.where(urls.is_url(entry.url)).values(values))
    if values.get("cluster"):
        sources = ours.where(row.state == State.REDIRECTED, row.original == entry.url)
        connection.execute(sources.values(cluster=values["cluster"]))
