"""Each page of a repeated crawl beside its last version. A change that may be noise is probed.

Only what changes again, on that very page, is noise. Nothing is taken over from other pages or
earlier crawls, since a figure that moves on one lot may have settled on the next.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.pages.versions import Version, Versions
from crawler.engine.probes import Probes, Purpose
from crawler.engine.storage import Store, Stored
from crawler.engine.url import Entry
from fingerprints import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.judge import MAX_QUESTIONS
from fingerprints.judging.spots import Spot, spots_between
from fingerprints.storing.probing import PROBE_SHARE, is_same_page, question

TRIES = 3
"""Probes that may find a place unchanged, beyond those that find noise, before it is left alone."""
FIRST_IN_VAIN = 8
"""A site's probes that may find no noise: so many, and PROBE_SHARE of its pages."""
FIRST_OF_FULL_CRAWL = 100
"""The same for all its probes, in a crawl that outputs every page whether it has changed or not."""


@dataclass
class _Doubt:
    questions: set[Hashable]
    noise: set[Spot] = field(default_factory=set)
    probes: int = 0


@dataclass
class _Site:
    waiting: dict[Entry, _Doubt] = field(default_factory=dict)
    asked: dict[Entry, _Doubt] = field(default_factory=dict)
    credit: Counter[Hashable] = field(default_factory=Counter)
    """By question, the probes that found noise there, less the others and those under way."""
    pages: int = 0
    probes: int = 0
    fruitful: int = 0


class Comparisons:
    def __init__(
        self, store: Store, versions: Versions, frontier: Frontier, probes: Probes
    ) -> None:
        self._store, self._versions = store, versions
        self._frontier, self._probes = frontier, probes
        self._sites: dict[str, _Site] = defaultdict(_Site)

    def compared(self, entry: Entry, version: Version) -> Stored:
        """Return what is stored of a page, with its version if that is the last crawl's."""
        if (last := self._versions.last(entry)) is None:
            return version.stored
        site = self._sites[entry.site]
        site.pages += 1
        if version.has_other_fields(last):
            return version.stored
        if not (found := version.differences(last)):
            return version.stored._replace(version=last.number)
        if len(found) < MAX_QUESTIONS and is_same_page(version.document, last.document):
            section = address_of(entry.url).section
            site.waiting[entry] = _Doubt({question(one, section) for one in found})
        return version.stored

    def may_be_noise(self, entry: Entry) -> bool:
        """Whether a probe may yet show that a page has not changed."""
        site = self._sites.get(entry.site)
        return site is not None and (entry in site.waiting or entry in site.asked)

    def ask(self) -> list[Entry]:
        """Have the changed pages probed that are worth it. Return those that are not."""
        settled = []
        for site in self._sites.values():
            for entry, doubt in list(site.waiting.items()):
                may_ask = entry.document is not None and self._frontier.sites[entry.site].is_served
                if may_ask and self._is_worth_a_probe(site, doubt):
                    self._probes.refetch(entry, Purpose.COMPARISON)
                    site.asked[entry] = site.waiting.pop(entry)
                    site.credit.subtract(doubt.questions)
                    site.probes, doubt.probes = site.probes + 1, doubt.probes + 1
                elif not site.asked:  # No answer will come that could make it worth one.
                    del site.waiting[entry]
                    settled.append(entry)
        return settled

    def probed(self, entry: Entry, fresh: Document | None) -> bool:
        """Take in a page's second version. Return whether that has settled a doubt."""
        site = self._sites[entry.site]
        doubt, last = site.asked.pop(entry, None), self._versions.last(entry)
        if not (doubt and last and entry.document and fresh):
            return doubt is not None
        version = Version.load(self._store, entry.document)
        if is_same_page(version.document, fresh):
            doubt.noise |= spots_between(version.document.lines, fresh.lines)
        section = address_of(entry.url).section
        left = {question(one, section) for one in version.differences(last, doubt.noise)}
        site.credit.update(2 * list(doubt.questions - left))
        if not left:
            site.fruitful += 1
            self._store.set_version(entry.document, last.number)
        elif doubt.probes == 1 and all(site.credit[one] > 0 for one in left):
            site.waiting[entry], doubt.questions = doubt, left  # A rotating box may repeat.
        return entry not in site.waiting

    def let_go(self, site: Site) -> None:
        self._sites.pop(site.name, None)

    def _is_worth_a_probe(self, site: _Site, doubt: _Doubt) -> bool:
        share = PROBE_SHARE * site.pages
        if not self._frontier.policy.incremental and site.probes >= FIRST_OF_FULL_CRAWL + share:
            return False
        least = min(site.credit[one] for one in doubt.questions)
        return least > 0 or (least > -TRIES and site.probes - site.fruitful < FIRST_IN_VAIN + share)
