"""What the engine needs of a store. Nothing that it writes holds until `commit`."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crawler.engine.fields import usual_item
from crawler.engine.frontier.revisits import Fetched, Last
from crawler.engine.leaving.groups.family import FamilyRecord
from crawler.engine.leaving.kin import Ledger
from crawler.engine.leaving.rules.record import RuleRecord
from crawler.engine.omission import NOTHING, Omission, Revision, revised, revisions_of
from crawler.engine.url import Entry, Links

if TYPE_CHECKING:
    from fingerprints import Document
    from fingerprints.storing.index import Index
    from fingerprints.storing.sites import Relations


class Stored(NamedTuple):
    """What is kept of a response beside its document."""

    document: int
    links: Links
    etag: str | None
    modified: str | None
    fields: Mapping[str, Any] | None
    items: str | None = None
    details: Mapping[str, Any] = {}
    fetched: float | None = None
    version: int | None = None
    omission: Omission | None = None
    """None until it is decided."""

    def items_of(self, document: Document, wanted: Collection[str]) -> list[dict[str, Any]]:
        if self.items is None:
            items = [usual_item(document, self.details, self.fetched, wanted)]
        else:
            items = json.loads(self.items)
        revisions = self.revisions(document, wanted)
        return [item | revised(item, revisions) for item in items]

    def revisions(self, document: Document, wanted: Collection[str]) -> list[Revision]:
        return revisions_of(document, self.details, self.omission or NOTHING, wanted)

    def has_text(self, document: Document) -> bool:
        """Whether an item has the page's usual text or Markdown."""
        if self.items is None:
            return True
        usual = filter(None, (document.text, self.details.get("markdown")))
        return any(json.dumps(text) in self.items for text in usual)


class Lease(NamedTuple):
    """A worker's right to a site, with what the next worker has to know."""

    row: int
    site: str
    settled: bool
    delay: float
    ready_at: float
    stop: str | None = None
    """Why it was given up."""


class Store(Ledger, Protocol):
    """One crawl's view of the store."""

    def commit(self) -> None: ...

    # Sites, and the workers that share them
    def workers(self) -> int: ...
    def sites(self, with_work: bool) -> Sequence[str]: ...
    def progress(self) -> tuple[int, int]: ...
    def lease(self, site: str) -> Lease: ...
    def claim(self, is_free: Callable[[str], bool], most: int) -> list[Lease]: ...
    def save_leases(self, leases: Iterable[Lease]) -> None: ...
    def let_go(self, lease: Lease) -> None: ...

    # URLs
    def entries(self, site: str) -> list[Entry]: ...
    def starts(self, site: str) -> list[Entry]: ...
    def new_entries(self, sites: Collection[str]) -> list[Entry]: ...
    def save_entries(self, entries: Collection[Entry]) -> None: ...
    def count_probe(self) -> None: ...

    # Pages
    def index(self, relations: Relations) -> Index: ...
    def document(self, id: int) -> Document: ...
    def response(self, id: int) -> Stored: ...
    def links(self, page: Entry) -> Links: ...
    def latest_pages(self, most: int) -> Iterable[Entry]: ...
    def save_responses(self, stored: Iterable[Stored]) -> None: ...
    def set_version(self, id: int, version: int) -> None: ...
    def set_omission(self, stored: Stored) -> None: ...

    # What earlier crawls have found
    def last_crawl(self, site: str) -> Mapping[str, Last]: ...
    def fetched_before(self, site: str) -> Fetched: ...
    def rules(self, site: str) -> list[RuleRecord]: ...
    def save_rules(self, records: list[RuleRecord]) -> None: ...
    def barren(self, site: str) -> list[FamilyRecord]: ...
    def save_barren(self, site: str, records: Iterable[FamilyRecord]) -> None: ...

    # What the user has said
    def marks(self, sites: Collection[str]) -> dict[str, dict[str, str | None]]: ...
    def disabled_rules(self) -> set[str]: ...
    def topic_marks(self) -> dict[str, bool]: ...
    def marked_page(self, url: str) -> Document: ...
    def least_relevance(self) -> float: ...
