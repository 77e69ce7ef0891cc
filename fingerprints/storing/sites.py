"""What an index knows of each site: its evidence, and the documents that wait for more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial

from cachetools import LRUCache
from more_itertools import constrained_batches
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.template import Template
from fingerprints.judging.volatility import Volatility
from fingerprints.methods.default import Default
from fingerprints.sketches import SAMPLES
from fingerprints.storing import proofs, store
from fingerprints.storing.probing import Probing
from fingerprints.storing.store import Record
from fingerprints.storing.waiting import Wait
from fingerprints.verdict import Decision

TEMPLATES = 200
"""Sites whose template stays in memory. That of another is learned again from the store."""
TEMPLATE_PAGES, TEMPLATE_BYTES = 500, 2_000_000
"""The latest pages of a site that its template is learned from at first, and their stored size.
More would prove rarer lines to be the site's, and hold up the crawl while they are read."""


class Sites:
    def __init__(self, corpus: int, can_probe: bool, normal_form: Callable[[str], str]) -> None:
        self._corpus, self.can_probe, self._normal_form = corpus, can_probe, normal_form
        self.waits: defaultdict[str, Wait] = defaultdict(Wait)
        self._templates: LRUCache[str, Template] = LRUCache(TEMPLATES)
        self._probings: dict[str, Probing] = {}
        self._nothing = Probing(Volatility())

    def probing(self, connection: Connection, site: str) -> Probing:
        if site not in self._probings and self.can_probe:
            self._probings[site] = Probing(proofs.load_volatility(connection, site))
        return self._probings.get(site, self._nothing)

    def evidence(self, connection: Connection, site: str) -> Evidence:
        probing, learned = self.probing(connection, site), partial(self._template, connection, site)
        may_probe = probing.is_open if self.can_probe else Evidence.may_probe
        return Evidence(probing.volatility, learned, self._normal_form, may_probe)

    def observe(
        self, connection: Connection, id: int, stored: Document, fresh: Document | None
    ) -> bool:
        """Take in a probe. Returns whether it has proven more of the site volatile."""
        probing = self.probing(connection, stored.site)
        has_proven = probing.observe(id, stored, fresh)
        proofs.save_volatility(connection, stored.site, probing.volatility)
        self.waits[stored.site].is_urgent = True
        return has_proven

    def count(self, record: Record) -> None:
        """Take in a document that is new in the store."""
        if record.decision is Decision.HELD:
            self.waits[record.site].hold(record.id)
        if wait := self.waits.get(record.site):
            wait.pages += 1
        if probing := self._probings.get(record.site):
            probing.pages += 1
        template = self._templates.get(record.site)
        if template and record.document and record.decision is not Decision.DROPPED:
            template.learn(record.document)

    def take_back(self, site: str, ids: Collection[int]) -> None:
        for id_ in ids:
            self.waits[site].hold(id_)
            self.waits[site].is_urgent = True

    def due(self, sites: Collection[str] | None) -> set[str]:
        """The sites whose held documents should be judged again."""
        return {
            s for s, wait in self.waits.items() if wait.is_due and (sites is None or s in sites)
        }

    def has_template(self, site: str) -> bool:
        return site in self._templates

    def has_banner(self, document: Document) -> bool:
        template = self._templates.get(document.site)
        return template is not None and template.has_banner(document)

    def forget(self, site: str) -> None:
        """Free a site's memory. What is needed again comes from the store."""
        for table in (self._templates, self._probings, self.waits):
            table.pop(site, None)

    def _template(self, connection: Connection, site: str) -> Template:
        if site not in self._templates:
            self._templates[site] = template = Template()
            sizes = store.latest(connection, self._corpus, site, TEMPLATE_PAGES)
            ids = next(
                constrained_batches(sizes, TEMPLATE_BYTES, None, sizes.__getitem__, False), ()
            )
            documents = store.load_documents(connection, ids)
            sketches = store.load_sketches(connection, ids, Default().identity)
            for id_ in ids:
                template.learn(documents[id_], sketches.get(id_, b"")[:SAMPLES])
        return self._templates[site]
