"""A rule, with where it came from and how it has fared."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from xxhash import xxh3_64_hexdigest

from dust.rules.hints import ORDER
from dust.rules.notation import to_table
from dust.rules.rule import Rule
from dust.rules.wording import tidy


class Source(StrEnum):
    WRITTEN = "written"
    LEARNED = "learned"
    LOG = "log"
    KIN = "like sites"
    CLEAN_PARAM = "Clean-param"
    NO_VARY_SEARCH = "No-Vary-Search"
    BUILT_IN = "built-in"


class RuleState(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    """A counter-example has refuted it."""
    DISABLED = "disabled"
    """The user has turned it off."""
    OFF = "off"
    """Only in lists: it is active, but learned rules are turned off for its site."""


@dataclass(eq=False)
class RuleRecord:
    site: str
    rule: Rule
    source: Source
    state: RuleState = RuleState.ACTIVE
    place: float = 0
    """The time at which it was made. Rules apply in this order."""
    support: int = 0
    """Pairs of pages that agreed when the rule was learned."""
    checks: int = 0
    """URLs that it covers which were fetched all the same, and agreed."""
    skipped: int = 0
    examples: Sequence[Sequence[str]] = ()
    counter_example: Sequence[str] | None = None
    crawl: int | None = None
    is_unproven: bool = False
    """Whether it skips nothing as yet, being from an earlier release or revived by the user."""

    @property
    def only_reorders(self) -> bool:
        """Whether Scrapy merges its aliases anyway, so that to check them is extra work."""
        return self.rule in ORDER

    @cached_property
    def in_words(self) -> str:
        return tidy(self.rule).describe()

    @property
    def comment(self) -> str:
        """The comment above it in a rule file."""
        return f"{self.id}: {self.source}, support {self.support}, checks {self.checks}"

    @cached_property
    def id(self) -> str:
        """A hash of the site and the rule, which is the same in every store."""
        return xxh3_64_hexdigest(json.dumps([self.site, to_table(self.rule)]).encode())[:10]


def cited(records: Iterable[RuleRecord]) -> str:
    """Return the ids and words of rules, as the reason for which they skip a URL."""
    return "; ".join(f"rule {record.id}: {record.in_words}" for record in records)
