"""A rule that several sites have, shown once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from more_itertools import map_reduce

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from dust.rules.wording import tidy

NAMED = 3
"""Sites that a sentence names before it counts the others."""


@dataclass(eq=False)
class SharedRule(RuleRecord):
    """One rule's records on several sites. Its `site` names them all, and its figures are sums."""

    members: Sequence[RuleRecord] = ()

    @cached_property
    def id(self) -> str:
        return shared_id(self)


def shared_id(record: RuleRecord) -> str:
    """Return the id that stands for a rule on all its sites."""
    return RuleRecord("", tidy(record.rule), record.source).id


def members_of(record: RuleRecord) -> Sequence[RuleRecord]:
    return record.members if isinstance(record, SharedRule) else [record]


def joined(records: Sequence[RuleRecord]) -> RuleRecord:
    """Return one record for those of one rule."""
    first, *others = records
    if not others:
        return first
    sites = " ".join(sorted({record.site for record in records}))
    shared = SharedRule(sites, first.rule, first.source, first.state, members=records)
    shared.support, shared.checks, shared.skipped = (
        sum(getattr(record, name) for record in records)
        for name in ("support", "checks", "skipped")
    )
    shared.examples = [urls for record in records for urls in record.examples[:1]]
    return shared


def merged(records: Iterable[RuleRecord]) -> list[RuleRecord]:
    """Join the records of each rule that is in force on several sites. Others stay apart."""

    def key(record: RuleRecord) -> object:
        is_active = record.state is RuleState.ACTIVE
        return (tidy(record.rule), record.source is Source.WRITTEN) if is_active else record

    return [joined(group) for group in map_reduce(records, key).values()]


def in_brief(sites: str) -> str:
    """
    >>> in_brief("a.test"), in_brief("a b c d e")
    ('a.test', 'a, b, c and 2 more')
    """
    names = sites.split()
    more = f" and {len(names) - NAMED:,} more" if names[NAMED:] else ""
    return ", ".join(names[:NAMED]) + more
