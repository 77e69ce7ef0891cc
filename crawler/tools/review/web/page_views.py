"""Views of pages: the clusters, one URL beside its original, the marks, and the what-if."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection, select

from crawler.engine.entry import Entry, State
from crawler.errors import UserError
from crawler.store import rules, urls
from crawler.store.schema import marks
from crawler.store.schema import rules as rule_table
from crawler.tools.review import overruling, story, whatif
from crawler.tools.review.typed import typed_url
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import snapshot, store
from crawler.tools.review.web.side_by_side import Row, SideBySide
from crawler.tools.review.web.site_views import asked_site
from crawler.tools.review.web.snapshot import BINS, COPIES, Selection
from fingerprints import Document
from fingerprints.methods import METHODS
from fingerprints.storing.schema import documents as document_table
from fingerprints.storing.store import buckets, load_document

SHOWN = 3
"""Copies of each cluster in the list of clusters."""
SENTENCES = 150
"""Rows on one page of a pair."""

routes = Blueprint("pages", __name__)


@routes.get("/duplicates")
def duplicates() -> str:
    wanted = _selection()
    with store() as connection:
        taken = snapshot()
        clusters = paging.page(partial(taken.clusters, wanted), size=15)
        originals = [cluster["original"] for cluster in clusters.items]
        titles = {url: _title(connection, url) for url in originals}
    copies = {url: taken.copies(url, wanted, SHOWN, 0) for url in originals}
    return render_template(
        "duplicates.html",
        wanted=wanted,
        states=[state for state in COPIES if taken.total.states[state]],
        clusters=clusters,
        titles=titles,
        copies=copies,
    )


@routes.get("/cluster")
def cluster() -> str:
    original = request.args.get("original", "")
    with store() as connection:
        copies = paging.page(partial(snapshot().copies, original, _selection()))
        title = _title(connection, original)
    return render_template("cluster.html", original=original, title=title, copies=copies)


@routes.get("/url")
def url() -> str:
    with store() as connection:
        address = typed_url(connection, request.args.get("url", ""))
        if (entry := urls.find(connection, g.crawl.id, address)) is None:
            raise UserError(f"crawl {g.crawl.id} never met {address}")
        other = _counterpart(connection, entry)
        ids = [one.document for one in (entry, other) if one and one.document is not None]
        documents = [load_document(connection, id) for id in ids]
        used = rules.load(connection, rule_table.c.id.in_((entry.rules or "").split()))
        mark = overruling.mark_of(connection, address)
    sections = sections_of(documents) if entry.document is not None else []
    return render_template(
        "url.html",
        entry=entry,
        fate=story.fate_in_words(entry),
        other=other,
        documents=documents if sections else [],
        sections=sections,
        rules=used,
        mark=mark,
    )


@routes.get("/whatif")
def what_if() -> str:
    threshold = whatif.read_threshold(request.args.get("threshold", "0.9"))
    with store() as connection:
        similarities = snapshot().similarities
        sides = {
            side: (whatif.count(connection, query), paging.of_query(connection, query, side))
            for side, query in whatif.changes(g.crawl.id, threshold)._asdict().items()
        }
    bins = [(similarities[place, False], similarities[place, True]) for place in range(BINS)]
    return render_template("whatif.html", threshold=threshold, sides=sides, bins=bins)


@routes.get("/marks")
def marked() -> str:
    with store() as connection:
        page = paging.of_query(connection, select(marks).order_by(marks.c.url))
    return render_template("marks.html", marks=page)


def sections_of(documents: Sequence[Document]) -> list[tuple[SideBySide, paging.Page[Row]]]:
    """The main text and the rest of one document, or of two side by side."""
    sections = []
    for key, is_main in (("text", True), ("frame", False)):
        pair = SideBySide(documents[0], documents[-1], is_main)
        rows = pair.rows if "all" in request.args or len(documents) == 1 else pair.folded()
        sections.append((pair, paging.of_list(rows, SENTENCES, key)))
    return sections


def _selection() -> Selection:
    typed = Selection(*(request.args.get(name, "").strip() for name in Selection._fields))
    return typed._replace(site=asked_site())


def _title(connection: Connection, url: str) -> str:
    entry = urls.find(connection, g.crawl.id, url)
    query = select(document_table.c.title).where(document_table.c.id == (entry and entry.document))
    return connection.scalar(query) or ""


def _counterpart(connection: Connection, entry: Entry) -> Entry | None:
    """What to show beside a URL: the one asked for, its original, or its nearest look-alike."""
    if asked := request.args.get("with", "").strip():
        if other := urls.find(connection, g.crawl.id, typed_url(connection, asked)):
            return other
        raise UserError(f"crawl {g.crawl.id} never met {asked}")
    url = entry.original
    if entry.state is State.KEPT and entry.document and entry.similarity is not None:
        method = METHODS["default"]
        keys, sketch, *_ = method.fingerprint(load_document(connection, entry.document))
        found = buckets(connection, g.crawl.id, method.identity, keys).values()
        alike = [page for bucket in found for page in bucket if page.id != entry.document]
        nearest = max(alike, key=lambda page: method.similarity(sketch, page.sketch), default=None)
        url = nearest.url if nearest else None
    return urls.find(connection, g.crawl.id, url) if url else None
