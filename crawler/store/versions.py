"""What the last crawl of the same seeds has at a URL, and whether that has changed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.engine.entry import OUTPUT, PENDING, Entry, Kind, Links, State
from crawler.engine.events import Answer, NoPage, Page, Retry, Unchanged
from crawler.engine.likeness import SHORT, is_stand_in
from crawler.engine.revisits import KEPT, Last
from crawler.fields import LARGE
from crawler.options import Options
from crawler.store import crawls, responses
from crawler.store.crawls import Crawl
from crawler.store.schema import responses as response_table
from crawler.store.schema import stale_pages, urls
from dust.rules.ruleset import RuleSet
from fingerprints import Document
from fingerprints.judging.differences import Difference
from fingerprints.judging.spots import Spot
from fingerprints.judging.versions import changes
from fingerprints.storing.store import load_document

READER = 1
"""Raise it when a release makes something else of the same response: pages are then read anew."""
_COMPARED = ("description", "language", "canonical", "noindex")
"""Not `published`, which some sites set to the time of the request."""
_ALIASES = (State.DROPPED, State.SKIPPED)


class Version(NamedTuple):
    document: Document
    stored: responses.Stored

    @classmethod
    def load(cls, connection: Connection, id: int) -> Version:
        return cls(load_document(connection, id), responses.load(connection, id))

    @property
    def number(self) -> int:
        """The id of the first document of those in which the page has stayed the same."""
        return self.stored.version or self.stored.document

    def has_other_fields(self, before: Version) -> bool:
        """Whether the spider's items differ, the choice of the main text, or another field."""
        ours, theirs = self.stored.details, before.stored.details
        is_read_otherwise = ours.get("reading") != theirs.get("reading")
        if is_read_otherwise and self.document.text != before.document.text:
            return True
        is_comparable = ours and theirs and self.document.url == before.document.url
        return self.document.fields != before.document.fields or any(
            ours.get(name) != theirs.get(name) for name in (_COMPARED if is_comparable else ())
        )

    def differences(self, before: Version, noise: Collection[Spot] = ()) -> list[Difference]:
        """Return the differences in as much of the page as the item holds."""
        has_all = "html" in self.stored.details or "links" in self.stored.details
        return changes(self.document, before.document, noise, has_all)


class Versions:
    def __init__(
        self, connection: Connection, earlier: Crawl | None, options: Options, rules: RuleSet
    ) -> None:
        self._connection, self._earlier = connection, earlier and earlier.id
        self._older = crawls.back_to_whole(connection, earlier) if earlier else []
        self._options, self._written = options, rules.written
        self._fields = {"digest", *(name for name in LARGE if name in options.fields)}
        self.unconfirmed: set[str] = set()
        """URLs for which the user may have another page than the last crawl has."""
        self._outdated: set[str] = set()
        """URLs whose stored page a 304 has contradicted."""
        self._sites: dict[str, dict[str, Last]] = {}

    def of_site(self, name: str) -> Mapping[str, Last]:
        if self._earlier is None:
            return {}
        if name not in self._sites:
            self._sites[name] = dict(self._load(name))
        return self._sites[name]

    def forget(self, site: str) -> None:
        self._sites.pop(site, None)

    def kept_before(self) -> Iterator[Entry]:
        """The last crawl's pages, for a crawl that would not find them all again by their links."""
        url = urls.c
        query = select(url.url, url.site, url.kind, url.parent, url.depth)
        query = query.where(
            url.crawl == self._earlier, url.state == State.KEPT, url.kind != Kind.REQUEST
        )
        for row in self._connection.execute(query).all():
            yield Entry(row.url, row.site, Kind(row.kind), row.parent, row.depth, priority=KEPT)

    def validators(self, entry: Entry) -> tuple[str | None, str | None]:
        stored = None if entry.is_repeat else self._reusable(entry)
        return (stored.etag, stored.modified) if stored else (None, None)

    def links(self, entry: Entry) -> Links:
        id_ = self._document(entry)
        return responses.load(self._connection, id_).links if id_ else Links()

    def completed(self, entry: Entry, answer: Answer, now: float) -> Answer:
        """Return the stored page for a 304, and note in any other page how it was read."""
        if isinstance(answer, Unchanged):
            return self._revisit(entry, answer, now)
        if isinstance(answer, Page):
            return replace(answer, details={**answer.details, "reading": self._reading(entry)})
        return answer

    def last(self, entry: Entry) -> Version | None:
        """The page that the user has had for a URL from the last crawl."""
        last = self.of_site(entry.site).get(entry.url)
        id_ = last.document if last and last.is_output else None
        return Version.load(self._connection, id_) if id_ else None

    def is_owed(self, entry: Entry) -> bool:
        """Whether a page has to be output even if it is unchanged."""
        return entry.url in self.unconfirmed and not entry.is_notice

    def is_challenge(self, entry: Entry, page: Page) -> bool:
        """Whether a page is a bot challenge, to judge by what the last crawl has for its URL."""
        last = self.last(entry) if page.is_scripted and len(page.document.text) < SHORT else None
        return last is not None and is_stand_in(page, last.document)

    def _revisit(self, entry: Entry, answer: Unchanged, now: float) -> Answer:
        """The stored page is judged anew like any other. If its headers differ, it is fetched."""
        if (stored := self._reusable(entry)) is None:
            return NoPage(answer.url, answer.status, reason="HTTP 304 without cause")
        if _has_other_headers(answer, stored):
            self._outdated.add(entry.url)
            return Retry(answer.url, answer.status)
        return Page(
            answer.url,
            answer.status,
            document=load_document(self._connection, stored.document),
            links=stored.links,
            canonical=stored.details["canonical"],
            etag=answer.etag or stored.etag,
            modified=answer.modified or stored.modified,
            items=stored.items,
            details=stored.details,
            fetched=now,
            is_stored=True,
        )

    def _document(self, entry: Entry) -> int | None:
        """Only an incremental crawl makes use of it."""
        last = self.of_site(entry.site).get(entry.url) if self._options.incremental else None
        return last.document if last else None

    def _reusable(self, entry: Entry) -> responses.Stored | None:
        """Return the stored page, if reading the same body again would give nothing else."""
        if self._options.warc or entry.url in self._outdated or not (id_ := self._document(entry)):
            return None
        stored = responses.load(self._connection, id_)
        is_alike = stored.details.get("reading") == self._reading(entry)
        return stored if is_alike and self._fields <= stored.details.keys() else None

    def _reading(self, entry: Entry) -> list[object]:
        """Return all that decides what is made of a response, beside the response itself."""
        options, selector = self._options, self._written(entry.site).content
        return [
            READER,
            selector,
            options.nofollow,
            options.documents,
            *sorted(options.ignore_fields),
        ]

    def _load(self, site: str) -> Iterator[tuple[str, Last]]:
        url, stale, response = urls.c, stale_pages.c, response_table.c
        for crawl in reversed(self._older):  # They know the aliases that the last did not reach.
            aliases = select(url.url, url.original).where(url.crawl == crawl.id, url.site == site)
            for address, original in self._connection.execute(
                aliases.where(url.state.in_(_ALIASES))
            ):
                yield address, Last(False, None, original, None, None)
        query = select(
            url.url, url.state, url.document, url.original, url.lastmod, response.fetched
        )
        query = query.outerjoin_from(urls, response_table, response.document == url.document)
        rows = self._connection.execute(
            query.where(url.crawl == self._earlier, url.site == site, url.state.not_in(PENDING))
        )
        for address, state, document, original, lastmod, fetched in rows.all():
            original = original if state in _ALIASES else None
            document = None if state == State.WALLED else document
            yield (
                address,
                Last(
                    state in OUTPUT, document, original, lastmod, fetched, state == State.REDIRECTED
                ),
            )
        kept_on = select(stale.url, stale.document).where(
            stale.crawl == self._earlier, stale.site == site
        )
        for address, document in self._connection.execute(kept_on).all():
            yield address, Last(True, document, None, None, None)


def _has_other_headers(answer: Unchanged, stored: responses.Stored) -> bool:
    """A 304 replaces the headers that it has (RFC 9111, 3.2), and cannot say that one is gone.

    So it has to repeat an `X-Robots-Tag` that may be what keeps the page out of an index.
    """
    before = stored.details["headers"]
    if stored.details["noindex"] and "X-Robots-Tag" in before.keys() - answer.headers.keys():
        return True
    return bool(before != before | answer.headers)
