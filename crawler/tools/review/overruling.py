"""Marking URLs as duplicates or as none, and taking such marks back."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from sqlalchemy import Connection

from crawler.engine.causes import Cause
from crawler.engine.url import PENDING, UNFETCHED, Entry, State
from crawler.errors import UserError
from crawler.store import crawls, marks, urls
from crawler.store.marks import Mark
from crawler.tools.done import Done
from crawler.tools.review import effects, steering
from fingerprints import Document, compare
from fingerprints.storing.store import (
    load_document,
    load_verdict,
    redrop_document,
    restore_document,
)
from fingerprints.verdict import Basis

STORED = (State.DROPPED, State.FLAGGED, State.HELD)
"""The states of a page that was fetched and can be restored from the store."""

_OVERRULED = ("state", "reason", "original", "similarity", "rules", "cluster")
"""The columns that a mark changes, and remembers with the cause."""


def restore(connection: Connection, crawl: int, url: str) -> Done:
    """Mark a URL as a page of its own, which this crawl and all later ones fetch and keep."""
    if (entry := urls.find(connection, crawl, url)) is None:
        raise UserError(f"crawl {crawl} never met {url}")
    if entry.state is State.OFF_TOPIC or entry.may_be_off_topic:
        return steering.mark(connection, crawl, url, is_on=True)
    if (old := marks.find(connection, url)) is None or old.same_as:
        return _replace(connection, url, Mark(url, None), [crawl])
    if _is_left_out(entry):
        return _replace(connection, url, old, [crawl])
    return Done(f"{url} is marked as no duplicate already.")


def equate(connection: Connection, url: str, original: str) -> Done:
    """Mark a URL as an alias of another. Later crawls skip it, and learn from the pair."""
    hop: str | None = original
    while hop and hop != url:
        hop = mark.same_as if (mark := marks.find(connection, hop)) else None
    if hop:
        raise UserError(f"{url} would be its own original; name another URL, or unmark that one")
    if (old := marks.find(connection, url)) and old.same_as == original:
        return Done(f"{url} is marked as the same as {original} already.")
    text, undo = _replace(connection, url, Mark(url, original))
    doubts = (f" No crawl has met {one}: check it." for one in unmet(connection, url, original))
    return Done(text + "".join(doubts), undo)


def unmet(connection: Connection, *typed: str) -> list[str]:
    """Return those of the URLs that no crawl has met."""
    return [url for url in typed if not urls.history(connection, url)]


def unmark(connection: Connection, url: str) -> Done:
    """Remove a URL's mark as a duplicate or as none, and take back what it did in each crawl."""
    if marks.find(connection, url) is None:
        raise UserError(f"{url} has no mark")
    return _replace(connection, url, None)


def _replace(
    connection: Connection,
    url: str,
    new: Mark | None,
    apply_in: Collection[int] = (),
    take_back_in: Collection[int] = (),
) -> Done:
    """Give a URL a mark, or none. An old mark that says otherwise is taken back in all crawls."""
    old, entries = marks.find(connection, url), effects.by_crawl(connection, url)
    if not (old and new and old.same_as == new.same_as):
        take_back_in = entries
    taken = [c for c in take_back_in if old and _take_back(connection, old, c)]
    marks.remove(connection, url)
    if new:
        marks.add(connection, new)
    applied = [c for c in apply_in if new and _apply(connection, c, url)]
    text = f"Marked {url} as no duplicate." if new else f"Removed the mark of {url}."
    if new and new.same_as:
        text = f"Marked {url} as the same as {new.same_as}. Later crawls skip it."
    text += effects.since(connection, url, entries)
    spared = [c for c in take_back_in if c in entries and _is_spared(connection, entries[c])]
    if old and not old.same_as and (stays := [c for c in spared if c not in taken]):
        where = effects.crawls_named(stays)
        text += f" It stays in {where}, where nothing shows it to be a duplicate."
    return Done(text, partial(_replace, url=url, new=old, apply_in=taken, take_back_in=applied))


def _apply(connection: Connection, crawl: int, url: str) -> bool:
    """Bring a crawl in line with a URL's mark. Return whether that has changed anything."""
    mark, entry = marks.find(connection, url), urls.find(connection, crawl, url)
    if mark is None or entry is None:
        return False
    if mark.same_as:
        if was_requeued := entry.state is State.NEW and entry.original is not None:
            skipped = State.SKIPPED.because(Cause.MARKED_SAME)
            urls.rewrite(connection, crawl, url, urls.columns_of(skipped))
        return was_requeued
    if not _is_left_out(entry):
        return False
    values = {name: getattr(entry, name) for name in _OVERRULED}
    marks.remember(connection, mark, crawl, values | {"cause": entry.cause and entry.cause.name})
    if entry.state in STORED:
        verdict = restore_document(connection, entry.document or 0)
        kept = urls.columns_of(State.KEPT.because(Cause.VERDICT, verdict=verdict.reason))
        alone = {"original": None, "similarity": None, "cluster": entry.document}
        urls.rewrite(connection, crawl, url, kept | alone)
    else:
        urls.requeue(connection, crawl, urls.is_url(url))
    return True


def _take_back(connection: Connection, mark: Mark, crawl: int) -> bool:
    """Undo what a mark has done in a crawl. Return whether that has changed anything."""
    if (entry := urls.find(connection, crawl, mark.url)) is None:
        return False
    if mark.same_as:
        is_ours = entry.cause is Cause.MARKED_SAME
        return is_ours and urls.requeue(connection, crawl, urls.is_url(mark.url)) > 0
    values = (mark.before or {}).get(str(crawl))
    if values and values["state"] not in STORED and entry.state in PENDING:
        urls.rewrite(connection, crawl, mark.url, values)
        return True
    if not _is_spared(connection, entry):
        return False
    if not (values and values["state"] in STORED):
        values = _judged_again(connection, mark, crawl, entry)
    if not (values and values["original"]):
        return False
    verdict = values["cluster"], values["reason"], values["similarity"]
    redrop_document(connection, entry.document or 0, *verdict)
    state = State.DROPPED if values["state"] == State.HELD else values["state"]
    urls.rewrite(
        connection, crawl, mark.url, values | {"state": state, "cause": Cause.VERDICT.name}
    )
    return True


def _judged_again(
    connection: Connection, mark: Mark, crawl: int, entry: Entry
) -> dict[str, Any] | None:
    """Return the columns that drop a page which was kept unjudged, if it repeats its old original.

    It does if the two compare as copies, or if both read as they did when it was dropped.
    """
    if urls.has_copies(connection, crawl, entry):
        return None
    page = load_document(connection, entry.document or 0)
    state = State.FLAGGED if crawls.by_id(connection, crawl).flagging else State.DROPPED
    for earlier, was in (mark.before or {}).items():
        other = was["original"] and urls.find(connection, crawl, was["original"])
        if not (other and other.state is State.KEPT and other.is_original):
            continue
        found = compare(page, original := load_document(connection, other.document or 0))
        if found.duplicate or _is_as_dropped(connection, int(earlier), was, page, original):
            reason = found.reason if found.duplicate else was["reason"]
            values = {"state": state, "original": other.url, "cluster": other.document}
            return values | {"reason": reason, "similarity": found.similarity}
    return None


def _is_as_dropped(
    connection: Connection, crawl: int, was: Mapping[str, Any], page: Document, original: Document
) -> bool:
    """Whether a page and its original have the content with which a crawl once dropped it."""
    then = urls.find(connection, crawl, page.url)
    if not (then and then.document and was["state"] in (State.DROPPED, State.FLAGGED)):
        return False
    old = (load_document(connection, id_) for id_ in (then.document, was["cluster"]))
    return [(d.title, d.main) for d in old] == [(d.title, d.main) for d in (page, original)]


def _is_left_out(entry: Entry) -> bool:
    return entry.state in (*STORED, *UNFETCHED) or entry.acts


def _is_spared(connection: Connection, entry: Entry) -> bool:
    """Whether a page is kept at the user's word, and not by a verdict."""
    if entry.state is not State.KEPT or entry.document is None:
        return False
    return load_verdict(connection, entry.document).basis in (Basis.RESTORED, Basis.PROTECTED)
