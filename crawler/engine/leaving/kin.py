"""Sites that run the same software share their rules, and the cost of their audits.

Two sites are kin if their first pages have one structure. They share only what they both have: a
rule with the same action, or a family of the same shape.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from crawler.engine.frontier.site import Site
from dust.rules.notation import to_table
from dust.rules.rule import Rule
from fingerprints import Document
from fingerprints.words import signed_hash

WITNESSES = 2
"""Other sites that must have a rule or family before a site takes over their evidence on it."""
LEAST_PLACES, MOST_PLACES = 3, 64
"""Places in a page's tree that identify its software. Fewer confuse programs; more are slower."""


class Report(NamedTuple):
    """How one rule or family has fared on one site."""

    key: int
    rule: Rule | None
    size: int
    """The number of its URLs in the site's pool."""
    is_refuted: bool = False
    is_audited: bool = False
    is_shared: bool = False
    """Whether its audit rests on other sites too."""


class Share(NamedTuple):
    """What other sites say of a rule or family."""

    size: int
    refutations: int


class Ledger(Protocol):
    """The part of the store that sites share."""

    def program(self, site: str, places: Collection[int]) -> int:
        """Return the software whose pages have such a structure."""

    def reports(self, program: int, but: str) -> Sequence[Report]:
        """Return the latest reports of other sites, which are audited or part of this crawl."""

    def save_reports(self, site: str, program: int, reports: Sequence[Report]) -> None: ...


class Kin:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._programs: dict[str, int | None] = {}
        self._sent: dict[str, Sequence[Report]] = {}

    def let_go(self, site: Site) -> None:
        self._programs.pop(site.name, None)
        self._sent.pop(site.name, None)

    def has_met(self, site: Site) -> bool:
        return site.name in self._programs

    def meet(self, site: Site, first_page: Document) -> list[Rule]:
        """Find a site's kin. Return the rules that have passed their audits there."""
        places = sorted({block.place for block in first_page.blocks})[:MOST_PLACES]
        is_telling = len(places) >= LEAST_PLACES
        self._programs[site.name] = self._ledger.program(site.name, places) if is_telling else None
        reports = self._reports(site)
        passed = Counter(one.rule for one in reports if one.is_audited and not one.is_refuted)
        refuted = Counter(one.key for one in reports if one.is_refuted)
        return [r for r, n in passed.items() if r and n >= WITNESSES + refuted[key_of(r)]]

    def shares(self, site: Site, own: Iterable[Report]) -> Mapping[int, Share]:
        """Return the like sites' evidence by key, or none if this site has refuted any of it."""
        by_key: dict[int, list[Report]] = defaultdict(list)
        for report in self._reports(site):
            by_key[report.key].append(report)
        shares = {}
        for key, reports in by_key.items():
            sizes = [one.size for one in reports if not one.is_refuted]
            if len(sizes) >= WITNESSES + (refutations := len(reports) - len(sizes)):
                shares[key] = Share(sum(sizes), refutations)
        return {} if any(one.is_refuted and one.key in shares for one in own) else shares

    def report(self, site: Site, reports: Sequence[Report]) -> list[str]:
        """Store a site's reports. Return the like sites that rely on what it has now refuted."""
        before, self._sent[site.name] = self._sent.get(site.name, []), reports
        if (program := self._programs.get(site.name)) is None or reports == before:
            return []
        self._ledger.save_reports(site.name, program, reports)
        refuted = {r.key for r in reports if r.is_refuted} - {r.key for r in before if r.is_refuted}
        return [
            name
            for name, theirs in (self._sent.items() if refuted else ())
            if self._programs.get(name) == program
            and any(one.is_shared and one.key in refuted for one in theirs)
        ]

    def _reports(self, site: Site) -> Sequence[Report]:
        program = self._programs.get(site.name)
        return () if program is None else self._ledger.reports(program, site.name)


def key_of(kind: Rule | str) -> int:
    """Return what a rule's action, or a family's shape, is known by on all sites."""
    named = kind if isinstance(kind, str) else to_table(Rule(kind.action))
    return signed_hash(json.dumps(named).encode())
