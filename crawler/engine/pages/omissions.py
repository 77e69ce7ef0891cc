"""Decides once for each page what its item leaves out. An unchanged page keeps that decision."""

from __future__ import annotations

from cachetools import LRUCache

from crawler.engine.frontier.site import Site
from crawler.engine.omission import NOTHING
from crawler.engine.pages.samples import Samples, template_of
from crawler.engine.pages.versions import Version, Versions
from crawler.engine.storage import Store, Stored
from crawler.engine.url import Entry
from dust.rules.ruleset import RuleSet
from fingerprints import Document, Verdict
from fingerprints.document import HTML
from fingerprints.verdict import Decision

CACHED = 3_000_000
"""Characters of the waiting pages that stay in memory. The others are read from the store again."""


class Omissions:
    def __init__(self, store: Store, versions: Versions, rules: RuleSet) -> None:
        self._store, self._versions, self._written = store, versions, rules.written
        self.samples: dict[str, Samples] = {}
        self._cached: LRUCache[int, Document] = LRUCache(CACHED, _size)

    def take_up(self, site: Site) -> None:
        self.samples[site.name] = Samples(site, self.document)

    def let_go(self, site: Site) -> None:
        del self.samples[site.name]

    def document(self, id: int) -> Document:
        return self._cached.get(id) or self._store.document(id)

    def decided(self, entry: Entry, verdict: Verdict, version: Version) -> Stored:
        """Return what is stored of a page, with its omission unless that has to wait."""
        (page, stored), samples = version, self.samples[entry.site]
        if page.media_type != HTML or not stored.has_text(page):
            return stored._replace(omission=NOTHING)
        template = template_of(page)
        if verdict.decision is Decision.KEPT:
            samples.add(entry, verdict.id, template)
        last = self._versions.last(entry)
        before = last.stored.omission if last and last.reading == version.reading else None
        if last and before and stored.version:
            return stored._replace(omission=before.carried(last.document, page))
        if samples.wait(entry, template):
            self._cached[verdict.id] = page
            return stored
        omission = samples.omission(page, template)
        if self._written(entry.site).content:  # The user has chosen the text.
            omission = omission._replace(lines=())
        version = Version(page, stored._replace(omission=omission))
        if last and before and (omission.lines or before.lines) and _is_same_item(version, last):
            return version.stored._replace(version=last.number)
        return version.stored


def _is_same_item(version: Version, last: Version) -> bool:
    return version.shown.document.text == last.shown.document.text and not version.differs(last)


def _size(page: Document) -> int:
    return min(CACHED, len(page.text) + 100 * len(page.blocks) + 1000)
