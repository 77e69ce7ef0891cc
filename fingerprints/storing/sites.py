"""What an index knows of each site: its evidence, and the documents that wait for more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from cachetools import LRUCache
from more_itertools import constrained_batches
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.judge import NOISE
from fingerprints.judging.template import Template
from fingerprints.methods.default import Default
from fingerprints.sketches import SAMPLES
from fingerprints.storing import store
from fingerprints.storing.probing import Probing
from fingerprints.storing.store import Record
from fingerprints.storing.waiting import Wait
from fingerprints.verdict import Decision

TEMPLATES = 200
"""Sites whose template stays in memory. That of another is learned again from the store."""
TEMPLATE_PAGES, TEMPLATE_BYTES = 500, 2_000_000
"""The latest pages of a site that its template is learned from at first, and their stored size.
More would prove rarer lines to be the site's, and hold up the crawl while they are read."""


class Relations(Protocol):
    """What the caller knows about an index's sites and URLs. The defaults know nothing."""

    def threshold(self, site: str) -> float | None:
        """Return a site's plain threshold, or None for the method's own judgement."""
        return None

    def normal_form(self, url: str) -> str:
        return url

    def may_spend(self, site: str) -> bool:
        """Whether a site can afford a probe that may find nothing."""
        return True

    def referrers(self, url: str) -> Sequence[str]:
        """Return the page on which a URL was found, and then its original if that is a copy."""
        return ()

    def awaits(self, document: Document) -> bool:
        """Whether a copy that is to be preferred may yet come."""
        return False


@dataclass
class Unrelated(Relations):
    """The relations of documents that come from no crawl: only a threshold."""

    least: float | None = None

    def threshold(self, site: str) -> float | None:
        return self.least


@dataclass
class _Site:
    evidence: Evidence
    probing: Probing
    drops: defaultdict[Hashable, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The ids of dropped documents, by each ground of theirs that could be refuted."""


class Sites:
    """Each site's evidence, kept in memory. A later crawl gathers its own."""

    def __init__(self, connection: Connection, corpus: int, relations: Relations) -> None:
        self._connection, self._corpus, self._relations = connection, corpus, relations
        self.waits: defaultdict[str, Wait] = defaultdict(Wait)
        self._templates: LRUCache[str, Template] = LRUCache(TEMPLATES)
        self._sites: dict[str, _Site] = {}

    def probing(self, site: str) -> Probing:
        return self._site(site).probing

    def evidence(self, site: str) -> Evidence:
        return self._site(site).evidence

    def observe(self, id: int, stored: Document, fresh: Document | None) -> bool:
        """Record a probe, and return whether it has proven more of the site to be noise."""
        evidence, probing = self.evidence(stored.site), self.probing(stored.site)
        probing.observe(id, stored, fresh)
        if probing.awaited:
            return False
        before = evidence.volatility.proven
        evidence.volatility.conclude(evidence.template)
        after = evidence.volatility.proven
        if before - after:
            evidence.refuted.add(NOISE)
        self.take_back(stored.site)
        self.waits[stored.site].is_urgent = True
        return bool({spot for spot, _ in after - before})

    def count(self, record: Record) -> None:
        """Count a newly stored document, and add it to its site's template."""
        if record.decision is Decision.HELD:
            self.waits[record.site].hold(record.id)
        if wait := self.waits.get(record.site):
            wait.pages += 1
        self.probing(record.site).pages += 1
        template = self._templates.get(record.site)
        if template and record.document and record.decision is not Decision.DROPPED:
            template.learn(record.document)

    def note_drop(self, record: Record) -> None:
        """Remember what a drop rests on, so that it can be taken back."""
        for ground in record.comparison.grounds if record.comparison else ():
            self._site(record.site).drops[ground].append(record.id)

    def take_back(self, name: str) -> None:
        """Hold the documents again whose drops rest on what has been refuted."""
        site = self._site(name)
        ids = {id_ for ground in site.evidence.refuted for id_ in site.drops.pop(ground, ())}
        site.evidence.refuted.clear()
        for id_ in store.hold_again(self._connection, ids) if ids else ():
            self.waits[name].hold(id_)
            self.waits[name].is_urgent = True

    def due(self, sites: Collection[str] | None) -> set[str]:
        """Return the sites whose held documents should be judged again."""
        due = {site for site, wait in self.waits.items() if wait.is_due}
        return due if sites is None else {site for site in due if site in sites}

    def forget(self, site: str) -> None:
        """Free a site's memory. What is needed again is learned again."""
        for table in (self._templates, self._sites, self.waits):
            table.pop(site, None)

    def forget_blank(self, sites: Iterable[str]) -> None:
        """Free the memory of the sites that have no evidence. Only for an index without probes."""
        for name in sites:
            if not (self.evidence(name).families or self.evidence(name).relinked):
                del self._sites[name]

    def _site(self, name: str) -> _Site:
        if name not in self._sites:
            relations = self._relations
            evidence = Evidence(normal_form=relations.normal_form, referrers=relations.referrers)
            evidence.template = partial(self._template, name)
            probing = Probing(evidence.volatility, partial(relations.may_spend, name))
            self._sites[name] = _Site(evidence, probing)
        return self._sites[name]

    def _template(self, site: str) -> Template:
        if site not in self._templates:
            self._templates[site] = template = Template()
            sizes = store.latest(self._connection, self._corpus, site, TEMPLATE_PAGES)
            ids = next(
                constrained_batches(sizes, TEMPLATE_BYTES, None, sizes.__getitem__, False), ()
            )
            documents = store.load_documents(self._connection, ids)
            sketches = store.load_sketches(self._connection, ids, Default().identity)
            for id_ in ids:
                template.learn(documents[id_], sketches.get(id_, b"")[:SAMPLES])
        return self._templates[site]
