"""Decides once for each page what its item leaves out. An unchanged page keeps that decision."""

from __future__ import annotations

from collections.abc import Iterator

from cachetools import LRUCache

from crawler.engine.frontier.site import Site
from crawler.engine.omission import NOTHING
from crawler.engine.pages.samples import Samples, template_of
from crawler.engine.pages.versions import Version, Versions
from crawler.engine.storage import Store, Stored
from crawler.engine.url import Entry
from dust.rules.ruleset import RuleSet
from fingerprints import Document
from fingerprints.document import HTML

CACHED = 3_000_000
"""Characters of the waiting pages that stay in memory. The others are read from the store again."""
LARGEST = 1_000_000
"""Characters. A longer text is output whole, and joins no sample. What it shares with others is a
trifle, and loading such pages together would hold up the crawl."""


class Omissions:
    def __init__(self, store: Store, versions: Versions, rules: RuleSet) -> None:
        self._store, self._versions, self._written = store, versions, rules.written
        self.samples: dict[str, Samples] = {}
        self._cached: LRUCache[int, Document] = LRUCache(CACHED, _size)

    def take_up(self, site: Site) -> None:
        self.samples[site.name] = Samples(site, self._document)

    def let_go(self, site: Site) -> None:
        del self.samples[site.name]

    def due(self, site: str) -> Iterator[Entry]:
        """Yield the pages whose items have waited for a sample that is now closed.

        The other pages that have waited only get their omission, since a user may yet ask for them.
        """
        for entry in self.samples[site].due():
            if entry.awaits_sample:
                yield entry
            else:
                self.load(entry, is_original=False)

    def load(self, entry: Entry, is_original: bool) -> Version:
        """Return a stored page. Until its items are released, its omission is decided anew."""
        id_ = entry.document or 0
        page, stored = self._document(id_), self._store.response(id_)
        if not entry.was_released:
            stored = self.decided(entry, Version(page, stored), is_original)
            self._store.set_omission(stored)
        return Version(page, stored)

    def decided(self, entry: Entry, version: Version, is_original: bool) -> Stored:
        """Return what is stored of a page, with its omission unless that has to wait."""
        (page, stored), samples = version, self.samples[entry.site]
        if page.media_type != HTML or len(page.text) > LARGEST or not stored.has_text(page):
            return stored._replace(omission=NOTHING)
        template = template_of(page)
        if is_original:
            samples.add(entry, stored.document, template)
        last = self._versions.last(entry)
        before = last.stored.omission if last and last.reading == version.reading else None
        if last and before and stored.version:
            return stored._replace(omission=before.carried(last.document, page))
        if samples.wait(entry, template):
            self._cached[stored.document] = page
            return stored
        omission = samples.omission(page, template)
        if self._written(entry.site).content:  # The user has chosen the text.
            omission = omission._replace(lines=())
        version = Version(page, stored._replace(omission=omission))
        if last and before and (omission.lines or before.lines) and _is_same_item(version, last):
            return version.stored._replace(version=last.number)
        return version.stored

    def _document(self, id: int) -> Document:
        return self._cached.get(id) or self._store.document(id)


def _is_same_item(version: Version, last: Version) -> bool:
    return version.shown.document.text == last.shown.document.text and not version.differs(last)


def _size(page: Document) -> int:
    return min(CACHED, len(page.text) + 100 * len(page.blocks) + 1000)
