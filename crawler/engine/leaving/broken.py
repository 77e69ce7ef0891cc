"""Which of the URLs that rules and groups leave are fetched, since their links may be broken."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from heapq import nsmallest

from more_itertools import map_reduce

from crawler.engine.causes import Cause
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.family import Family
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.statuses import MISSING
from crawler.engine.url import Entry, State

MOST_KNOWN = 100
"""Links of one group that are fetched since they were broken before. A wiki may have thousands."""
MOST_LIKELY = 50
"""The most URLs that a family of missing pages may have left, for all of them to be fetched.
A larger one has a common cause, which the audit's sample shows well enough."""

_BY_USER = (Cause.NAMED_BARREN, Cause.MARKED_SAME)


def may_be_broken(
    site: Site, groups: Groups, were_broken: Container[str], order: Callable[[Entry], int]
) -> Iterator[Entry]:
    """Yield left URLs that were broken when last fetched, or whose family is mostly missing."""
    known = (e for e in site.entries.values() if e.url in were_broken and e.cause not in _BY_USER)
    for entries in map_reduce(known, groups.assigned.get).values():
        yield from (entry for entry in nsmallest(MOST_KNOWN, entries, order) if entry.is_left)
    for group in groups:
        if isinstance(group, Family) and 0 < len(group.left) <= MOST_LIKELY:
            missing = sum(e.state is State.FAILED and e.status in MISSING for e in group.fetched)
            if 2 * missing > len(group.fetched):
                yield from sorted(group.left, key=order)
