"""Find stored pages that share passages with a text, through an index of sampled word runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, select

from crawler.engine.url import State
from crawler.errors import UserError
from crawler.store import urls
from crawler.store.schema import anchored, anchors
from crawler.tools.typed import typed_url
from fingerprints import Decision, Document, InputError, read
from fingerprints import anchors as anchoring
from fingerprints.storing.schema import documents
from fingerprints.storing.statements import insert
from fingerprints.storing.store import load_document, load_documents

COMMON = 200
"""Pages that are read for one anchor. A passage that more have is boilerplate, and counts least."""
SPARE = 3
"""Candidates that are compared in full, for each result that is wanted."""
MAX_HOPS = 5
"""Redirects and skips that are followed from a URL to its page. They may form a loop."""
_BATCH = 200
"""Pages that are indexed in one transaction. More are faster, and hold up a running crawl."""

_WITH_ANCHOR = (
    select(anchors.c.document)
    .where(anchors.c.crawl == bindparam("crawl"), anchors.c.anchor == bindparam("anchor"))
    .limit(COMMON)
)


class Overlap(NamedTuple):
    page: Document
    shared: anchoring.Shared


def sought(connection: Connection, crawl: int, typed: str) -> Document:
    """Return the document in a file, or the stored page of a URL. Nothing is fetched."""
    if "://" in typed:
        return _stored(connection, crawl, typed_url(connection, typed))
    if Path(typed).is_dir():
        raise UserError(f"{typed} is a folder; name one file")
    try:
        found = iter(read(typed))
        document, another = next(found, None), next(found, None)
    except InputError as error:
        raise UserError(str(error)) from None
    if document is None or another:
        raise UserError(f"{typed} must hold exactly one document")
    if document.unreadable:
        raise UserError(f"{typed}: {document.unreadable}")
    return document


def unindexed(connection: Connection, crawl: int) -> list[int]:
    """Return the ids of the kept and held documents that are not indexed yet."""
    row = documents.c
    done = select(anchored).where(anchored.c.crawl == crawl, anchored.c.document == row.id)
    wanted = row.decision.in_([Decision.KEPT.value, Decision.HELD.value])
    return sorted(
        connection.scalars(select(row.id).where(row.corpus == crawl, wanted, ~done.exists()))
    )


def index(connection: Connection, crawl: int, ids: list[int]) -> None:
    """Index documents, committing often so that a running crawl is not held up."""
    for batch in chunked(ids, _BATCH):
        pages = load_documents(connection, batch)
        pairs = sorted((a, id) for id, page in pages.items() for a in anchoring.anchors(page.terms))
        for table, rows in (
            (anchors, [{"crawl": crawl, "anchor": anchor, "document": id} for anchor, id in pairs]),
            (anchored, [{"crawl": crawl, "document": id} for id in sorted(pages)]),
        ):
            if rows:
                statement = insert(connection.dialect.name, table).on_conflict_do_nothing()
                connection.execute(statement, rows)
        connection.commit()


def search(connection: Connection, crawl: int, document: Document, most: int) -> list[Overlap]:
    """Return the pages that have the most of a document's text, apart from the document itself."""
    text = anchoring.Text(document.text)
    if len(text.terms) < anchoring.PASSAGE:
        raise UserError(f"{document.url} has fewer than {anchoring.PASSAGE} words to look for")
    overlaps = []
    for id in _candidates(connection, crawl, anchoring.anchors(text.terms), SPARE * most + 1):
        page = load_document(connection, id)
        shared = text.shared_with(page.terms)
        if page.url != document.url and round(shared.share * len(text.terms)) >= anchoring.PASSAGE:
            overlaps.append(Overlap(page, shared))
    return sorted(overlaps, key=lambda overlap: (-overlap.shared.share, overlap.page.url))[:most]


def _candidates(connection: Connection, crawl: int, wanted: Iterable[int], most: int) -> list[int]:
    votes: Counter[int] = Counter()
    for anchor in wanted:
        matches = connection.scalars(_WITH_ANCHOR, {"crawl": crawl, "anchor": anchor}).all()
        votes.update(dict.fromkeys(matches, 1 if len(matches) == COMMON else COMMON))
    return [id for id, _ in votes.most_common(most)]


def _stored(connection: Connection, crawl: int, url: str) -> Document:
    entry = urls.find(connection, crawl, url)
    for _ in range(MAX_HOPS):
        if entry and entry.state in (State.SKIPPED, State.REDIRECTED):
            entry = urls.find(connection, crawl, entry.original or "")
    if entry is None or entry.document is None:
        raise UserError(f"crawl {crawl} has no page for {url}; save it, and name the file")
    return load_document(connection, entry.document)
