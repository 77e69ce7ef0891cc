"""What the last crawl of the same seeds has at a URL, and whether that has changed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from crawler.engine.events import Answer, NoPage, Page, Retry, Unchanged
from crawler.engine.fields import LARGE
from crawler.engine.frontier.revisits import Revisits
from crawler.engine.omission import NOTHING
from crawler.engine.policy import Policy
from crawler.engine.storage import Store, Stored
from crawler.engine.url import Entry, Links
from crawler.engine.walls.likeness import SHORT, is_stand_in
from dust.rules.ruleset import RuleSet
from fingerprints import Document
from fingerprints.judging.differences import Aspect, Difference
from fingerprints.judging.spots import Spot
from fingerprints.judging.versions import changes

READER = 2
"""Raise it when a release makes something else of the same response: pages are then read anew."""
_COMPARED = ("description", "language", "author", "canonical", "noindex")
"""Not `published` and `modified`, which some sites set to the time of the request."""


class Version(NamedTuple):
    document: Document
    stored: Stored

    @classmethod
    def load(cls, store: Store, id: int) -> Version:
        return cls(store.document(id), store.response(id))

    @property
    def number(self) -> int:
        """The id of the first document of those in which the page has stayed the same."""
        return self.stored.version or self.stored.document

    @property
    def reading(self) -> list[object]:
        """The release's READER and the settings that it was read with. Old stores lack them."""
        return list(self.stored.details.get("reading", ()))

    @property
    def shown(self) -> Version:
        """The page as its item shows it."""
        return self._replace(document=(self.stored.omission or NOTHING).shown(self.document))

    def differs(self, before: Version) -> bool:
        """Whether the page has changed, other than in what its items leave out."""
        is_alike = self.reading == before.reading
        new, old = (self.shown, before.shown) if is_alike else (self, before)
        return new.has_other_fields(old) or bool(new.differences(old))

    def has_other_fields(self, before: Version) -> bool:
        """Whether the spider's items differ, or a field other than the text.

        Of versions that were read with other settings, the whole items are compared.
        """
        ours, theirs = self.stored.details, before.stored.details
        names: tuple[str, ...] = _COMPARED if self.document.url == before.document.url else ()
        if self.has_other_settings(before):
            new, old = self.document, before.document
            if (new.title, new.text) != (old.title, old.text):
                return True
            names += LARGE
        return self.document.fields != before.document.fields or any(
            ours[name] != theirs[name] for name in names if name in ours and name in theirs
        )

    def has_other_settings(self, before: Version) -> bool:
        return bool(self.reading and before.reading) and self.reading[1:] != before.reading[1:]

    def differences(self, before: Version, noise: Collection[Spot] = ()) -> list[Difference]:
        """Return the differences in as much of the page as the item holds.

        It is none that a release takes other lines for the main text, or breaks them elsewhere.
        """
        if self.has_other_settings(before):
            return []
        has_all = "html" in self.stored.details or "links" in self.stored.details
        found = changes(self.document, before.document, noise, has_all)
        if self.reading and not before.reading:  # Format 0002 has no icons, and 0001 no links.
            unknown = (Aspect.ICONS,) if before.stored.details else (Aspect.ICONS, Aspect.LINK)
            return [one for one in found if one.aspect not in unknown]
        return found


class Versions:
    def __init__(self, store: Store, revisits: Revisits, policy: Policy, rules: RuleSet) -> None:
        self._store, self._last = store, revisits.last
        self._policy, self._written = policy, rules.written
        self._fields = {"digest", *(name for name in LARGE if name in policy.fields)}
        self.unconfirmed: set[str] = set()
        """URLs for which the user may have another page than the last crawl has."""
        self._outdated: set[str] = set()
        """URLs whose stored page a 304 has contradicted."""

    def validators(self, entry: Entry) -> tuple[str | None, str | None]:
        stored = None if entry.is_repeat else self._reusable(entry)
        return (stored.etag, stored.modified) if stored else (None, None)

    def links(self, entry: Entry) -> Links:
        id_ = self._document(entry)
        return self._store.response(id_).links if id_ else Links()

    def completed(self, entry: Entry, answer: Answer, now: float) -> Answer:
        """Return the stored page for a 304, and note in any other page how it was read."""
        if isinstance(answer, Unchanged):
            return self._revisit(entry, answer, now)
        if isinstance(answer, Page):
            return replace(answer, details={**answer.details, "reading": self._reading(entry)})
        return answer

    def last(self, entry: Entry) -> Version | None:
        """Return the page that the user has had for a URL from the last crawl."""
        last = self._last(entry)
        id_ = last.document if last and last.is_output else None
        return Version.load(self._store, id_) if id_ else None

    def is_owed(self, entry: Entry) -> bool:
        """Whether a page has to be output even if it is unchanged."""
        return entry.url in self.unconfirmed and not entry.is_notice

    def is_read_alike(self, entry: Entry, stored: Stored) -> bool:
        """Whether a stored page of a URL was read as it would be now."""
        return stored.details.get("reading") == self._reading(entry)

    def is_challenge(self, entry: Entry, page: Page) -> bool:
        """Whether a page is a bot challenge, to judge by what the last crawl has for its URL."""
        last = self.last(entry) if page.is_scripted and len(page.document.text) < SHORT else None
        return last is not None and is_stand_in(page, last.document)

    def _revisit(self, entry: Entry, answer: Unchanged, now: float) -> Answer:
        """Return the stored page for a 304, to be judged anew, or a retry if its headers differ."""
        if (stored := self._reusable(entry)) is None:
            return NoPage.failed(answer.url, answer.status, "HTTP 304 without cause")
        if _has_other_headers(answer, stored):
            self._outdated.add(entry.url)
            return Retry(answer.url, answer.status)
        return Page(
            answer.url,
            answer.status,
            document=self._store.document(stored.document),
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
        """Return the id of a URL's document in the last crawl, if this one is incremental."""
        last = self._last(entry) if self._policy.incremental else None
        return last.document if last else None

    def _reusable(self, entry: Entry) -> Stored | None:
        """Return the stored page, if reading the same body again would give nothing else."""
        if (
            self._policy.archives
            or entry.url in self._outdated
            or not (id_ := self._document(entry))
        ):
            return None
        stored = self._store.response(id_)
        is_alike = self.is_read_alike(entry, stored)
        return stored if is_alike and self._fields <= stored.details.keys() else None

    def _reading(self, entry: Entry) -> list[object]:
        """Return all that decides what is made of a response, beside the response itself."""
        written = self._written(entry.site)
        return [READER, written.content, *self._policy.reading, *filter(None, [written.remove])]


def _has_other_headers(answer: Unchanged, stored: Stored) -> bool:
    """Whether a 304 changes a page's headers. It cannot say that one is gone (RFC 9111, 3.2).

    So it has to repeat an `X-Robots-Tag` that may be what keeps the page out of an index.
    """
    before = stored.details["headers"]
    if stored.details["noindex"] and "X-Robots-Tag" in before.keys() - answer.headers.keys():
        return True
    return bool(before != before | answer.headers)
