"""Views of pages: the clusters, one URL beside its original, the marks, and the what-if."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from flask import Blueprint, g, render_template, request
from sqlalchemy import Connection, select

from crawler.engine.url import Entry, State
from crawler.errors import UserError
from crawler.store import marks, rules, topics, urls
from crawler.store.schema import rules as rule_table
from crawler.tools.review import story, whatif
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import asked, snapshot, store
from crawler.tools.review.web.figures import BINS
from crawler.tools.review.web.side_by_side import Row, SideBySide
from crawler.tools.review.web.site_views import asked_selection
from crawler.tools.review.web.snapshot import COPIES
from crawler.tools.typed import typed_threshold, typed_url
from fingerprints import Document
from fingerprints.methods import METHODS
from fingerprints.storing.schema import documents as document_table
from fingerprints.storing.store import buckets, load_document

SHOWN = 3
"""Copies of each cluster in the list of clusters, and other crawls on a URL's page."""
SENTENCES = 150
"""Rows that one view shows of two pages side by side."""

routes = Blueprint("pages", __name__)


@routes.get("/duplicates")
def duplicates() -> str:
    wanted = asked_selection()
    with store() as connection:
        taken = snapshot()
        clusters = paging.page(
            partial(taken.clusters, wanted), size=15, rows=lambda: taken.copies(None, wanted, -1, 0)
        )
        originals = [cluster["original"] for cluster in clusters.items]
        titles = {url: _title(connection, url) for url in originals}
    copies = {url: list(taken.copies(url, wanted, SHOWN + 1, 0)) for url in originals}
    return render_template(
        "duplicates.html",
        wanted=wanted,
        states=[state for state in COPIES if taken.figures.states[state]],
        clusters=clusters,
        titles=titles,
        copies=copies,
    )


@routes.get("/cluster")
def cluster() -> str:
    original, wanted = request.args.get("original", ""), asked_selection()
    with store() as connection:
        copies = paging.page(partial(snapshot().copies, original, wanted))
        title = _title(connection, original)
    return render_template(
        "cluster.html", original=original, title=title, copies=copies, wanted=wanted
    )


@routes.get("/url")
def url() -> str:
    with store() as connection:
        entry = _entry(connection, request.args.get("url", ""))
        address, chosen = entry.url, asked("with", partial(_entry, connection))
        other = chosen or _counterpart(connection, entry)
        ids = [one.document for one in (entry, other) if one and one.document is not None]
        documents = [load_document(connection, id) for id in ids]
        used = rules.load(connection, rule_table.c.id.in_((entry.rules or "").split()))
        mark = marks.find(connection, address)
        said = topics.marks_of(connection, address, g.crawl.topic) if g.crawl.topic else []
        history = urls.history(connection, address)
    others = [(crawl, one) for crawl, _, one in history if crawl != g.crawl.id]
    sections = sections_of(documents) if entry.document is not None else []
    return render_template(
        "url.html",
        entry=entry,
        fate=story.fate_in_words(entry),
        other=other,
        is_chosen=chosen is not None,
        documents=documents if sections else [],
        sections=sections,
        rules=used,
        mark=mark,
        topic_mark=said[-1] if said else None,
        others=[(crawl, story.fate_in_words(one)) for crawl, one in others[:SHOWN]],
    )


@routes.get("/whatif")
def what_if() -> str:
    with store() as connection:
        threshold = asked("threshold", typed_threshold) or whatif.suggested(connection, g.crawl.id)
        similarities = snapshot().figures.similarities
        sides = {
            side: (whatif.count(connection, query), paging.of_query(connection, query, side))
            for side, query in whatif.changes(g.crawl.id, threshold)._asdict().items()
        }
    bins = [(similarities[place, False], similarities[place, True]) for place in range(BINS)]
    return render_template("whatif.html", threshold=threshold, sides=sides, bins=bins)


@routes.get("/marks")
def marked() -> str:
    with store() as connection:
        found, said = marks.every(connection), topics.marks_for(connection)[::-1]
    return render_template(
        "marks.html",
        marks=paging.of_list(found, row=lambda mark: {"url": mark.url, "same_as": mark.same_as}),
        said=paging.of_list(
            said, key="topics", row=lambda m: {"url": m.url, "is_on": m.is_on, "topic": m.topic}
        ),
    )


def sections_of(documents: Sequence[Document]) -> list[tuple[SideBySide, paging.Page[Row]]]:
    """Return the main text and the rest of one document, or of two side by side."""
    sections = []
    for key, is_main in (("text", True), ("frame", False)):
        pair = SideBySide(documents[0], documents[-1], is_main)
        rows = pair.rows if "all" in request.args or len(documents) == 1 else pair.folded()
        sections.append((pair, paging.of_list(rows, SENTENCES, key, partial(_sentences, pair))))
    return sections


def _sentences(pair: SideBySide, row: Row) -> dict[str, str]:
    sides = ((), ()) if row.kind == "folded" else pair.pieces(row)
    here, there = ("".join(text for text, _ in side) for side in sides)
    return {"kind": row.kind, "here": here, "there": there}


def _title(connection: Connection, url: str) -> str:
    entry = urls.find(connection, g.crawl.id, url)
    query = select(document_table.c.title).where(document_table.c.id == (entry and entry.document))
    return connection.scalar(query) or ""


def _entry(connection: Connection, typed: str) -> Entry:
    url = typed_url(connection, typed, g.crawl.id)
    if (entry := urls.find(connection, g.crawl.id, url)) is None:
        raise UserError(f"crawl {g.crawl.id} never met {url}")
    return entry


def _counterpart(connection: Connection, entry: Entry) -> Entry | None:
    """Return a URL's original, or the page that is most like it."""
    url = entry.original
    if entry.state is State.KEPT and entry.document and entry.similarity is not None:
        method = METHODS["default"]
        keys, sketch, *_ = method.fingerprint(load_document(connection, entry.document))
        found = buckets(connection, g.crawl.id, method.identity, keys).values()
        alike = [page for bucket in found for page in bucket if page.id != entry.document]
        nearest = max(alike, key=lambda page: method.similarity(sketch, page.sketch), default=None)
        url = nearest.url if nearest else None
    return urls.find(connection, g.crawl.id, url) if url else None
