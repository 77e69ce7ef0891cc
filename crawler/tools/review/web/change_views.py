"""Views of what has changed since an earlier crawl."""

from __future__ import annotations

from collections import Counter

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.store import changes, crawls
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import review, store
from crawler.tools.review.web.page_views import sections_of
from fingerprints.storing.store import load_document

routes = Blueprint("changes", __name__)


@routes.get("/changes")
def listing() -> str:
    kind, search = request.args.get("change"), request.args.get("search", "").strip()
    with store() as connection:
        before, found = _changes(connection)
        every = crawls.every(connection)
    shown = [c for c in found if kind in (None, "", c.kind) and search.lower() in c.url.lower()]
    return render_template(
        "changes.html",
        before=before,
        earlier=[c for c in every[::-1] if c.identity == g.crawl.identity and c.id < g.crawl.id],
        counts=dict.fromkeys(changes.Kind, 0) | Counter(change.kind for change in found),
        changes=paging.of_list(shown),
    )


@routes.get("/change")
def change() -> str:
    wanted = request.args.get("url"), request.args.get("from") or None
    with store() as connection:
        before, found = _changes(connection)
        if (one := next((c for c in found if (c.url, c.old_url) == wanted), None)) is None:
            raise UserError(f"{wanted[0]} is not among the changes of crawl {g.crawl.id}")
        documents = [load_document(connection, n) for n in (one.document, one.old_document) if n]
    sections = sections_of(documents)
    return render_template(
        "change.html", before=before, change=one, documents=documents, sections=sections
    )


def _changes(connection: Connection) -> tuple[crawls.Crawl | None, list[changes.Change]]:
    """Those of a crawl that has ended are kept for the next request."""
    before = crawls.before(connection, g.crawl, request.args.get("since") or None)
    key, known = (before and before.id, g.crawl.id, g.crawl.ended), review().changes
    if before is None:
        return None, []
    if (found := known.get(key) if g.crawl.ended else None) is None:
        found = changes.between(connection, before, g.crawl)
        known.clear()
        known[key] = found
    return before, found
