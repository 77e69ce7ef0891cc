"""Views of what has changed since an earlier crawl."""

from __future__ import annotations

from collections import Counter
from functools import partial

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection

from crawler.changes.listing import Change, Kind, between
from crawler.errors import UserError
from crawler.output.addresses import searchable
from crawler.store import crawls
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import asked, review, store
from crawler.tools.review.web.page_views import sections_of
from fingerprints.storing.store import load_document

routes = Blueprint("changes", __name__)


@routes.get("/changes")
def listing() -> str:
    kind, wanted = request.args.get("change"), searchable(request.args.get("search", "").strip())
    with store() as connection:
        before, found = _changes(connection)
        every = crawls.every(connection)
    shown = [
        c for c in found if kind in (None, "", c.kind) and wanted in searchable(c.url, c.old_url)
    ]
    return render_template(
        "changes.html",
        before=before,
        earlier=[c for c in every[::-1] if c.identity == g.crawl.identity and c.id < g.crawl.id],
        counts=dict.fromkeys(Kind, 0) | Counter(change.kind for change in found),
        changes=paging.of_list(
            shown, row=lambda c: {"change": c.kind, "url": c.url, "old_url": c.old_url}
        ),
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


def _changes(connection: Connection) -> tuple[crawls.Crawl | None, list[Change]]:
    earlier = partial(crawls.before, connection, g.crawl)
    if (before := asked("since", earlier) or earlier()) is None:
        return None, []
    return before, review().remembered(
        (before.id, before.ended), partial(between, connection, before, g.crawl)
    )
