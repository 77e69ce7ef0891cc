"""One site's groups: which one each URL is in, and which fetches were finds.

A find brings something new, or is the only known way to a page that does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from crawler.engine.leaving.groups.combinations import Combinations, Combiner
from crawler.engine.leaving.groups.extras import Extras
from crawler.engine.leaving.groups.family import Family, FamilyRecord, facets_of, telling_facet
from crawler.engine.leaving.groups.group import Group
from crawler.engine.leaving.groups.series import Series, Trails, is_next
from crawler.engine.leaving.novelty import Novelty
from crawler.engine.statuses import PAUSING
from crawler.engine.url import PAGES, Entry, Kind, Links, News, State
from dust.shapes import shape_of
from dust.url import split
from fingerprints import Document
from fingerprints.blocks import Block

REVIEW_GROWTH = 1.25
"""A group is reviewed when its barren fetches have grown by this factor."""
LATEST = 1000
"""The fetches that a review looks at, which bounds its time."""


class Groups:
    def __init__(
        self,
        entries: Mapping[str, Entry],
        links_of: Callable[[Entry], Links],
        extensions: frozenset[str],
        gap: int,
    ) -> None:
        self._entries = entries
        self._families: dict[str, Family] = {}
        self.extras, self.trails = Extras("", extensions=extensions), Trails(entries, gap)
        self.combiner, self.novelty = Combiner(entries, links_of), Novelty()
        self.assigned: dict[Entry, Group] = {}
        self.improved: set[Group] = set()
        """The groups with a new find, whose left and put-off URLs are still to be queued again."""
        self.leading_away: set[Entry] = set()
        """Pages that were the first to link to a URL of another site, whose fate we may not see."""
        self._led_to: dict[Entry, set[Entry]] = defaultdict(set)

    def __iter__(self) -> Iterator[Family | Combinations]:
        """Yield the groups whose left URLs are part of the pool."""
        for family in self._families.values():
            yield from family.with_parts()
        yield from self.combiner.sets.values()

    def barren(self) -> Iterator[FamilyRecord]:
        for group in (group for group in self if group.left):
            yield FamilyRecord(group.shape, group.facets if isinstance(group, Family) else ())

    def recall(self, records: Iterable[FamilyRecord]) -> None:
        """Take in the groups that the last crawl has left."""
        for shape, facets in records:
            if "://" in shape:
                combinations = self.combiner.named(shape)
                combinations.is_endless = combinations.was_barren = True
                continue
            family = self._family(shape)
            for facet in facets:
                family = family.part(facet)
            family.was_barren = True

    def of(self, entry: Entry) -> Group:
        """Return a URL's group. It may change until the URL has been counted for one."""
        group = self.assigned.get(entry)
        if group is None and (endless := self.combiner.place(entry)):
            self._unite(endless)
        if group is None or (isinstance(group, Series | Extras) and entry not in group.fetched):
            self._move(entry, self._first_group(entry))
        if isinstance(group := self.assigned[entry], Family) and group.parts:
            self._move(entry, group.part_for(entry))
        return self.assigned[entry]

    def rank(self, entry: Entry) -> float:
        """Return a URL's rank; lower goes first. Simple combinations list the most new items."""
        group = self.of(entry)
        if rank := group.rank:
            group.put_off.append(entry)
            group.worst = max(group.worst, rank)
        return rank + (1 - 1 / (entry.depth + 2) if isinstance(group, Combinations) else 0)

    def read(self, entry: Entry, document: Document, lines: Sequence[Block]) -> None:
        """Take in the lines of a page that has just arrived, and note what it brings."""
        combinations = self.combiner.of.get(entry)
        is_list = combinations.read(document) if combinations else None
        news = self.novelty.read(document, lines, is_list)
        entry.news = News.NONE if self.trails.is_empty(entry) else news

    def note(self, entry: Entry) -> None:
        """Count a URL for its group, when it has been answered or judged anew."""
        if entry.document is not None and self.extras.note_page(entry):
            self.improved.add(self.extras)
        group = self.of(entry)
        if not _is_evidence(entry):
            self.forget(entry)
            return
        group.fetched[entry] = None
        self._weigh(entry)
        if len(group.fetched) - len(group.finds) >= REVIEW_GROWTH * group.reviewed + 2:
            self._review(group)

    def forget(self, entry: Entry) -> None:
        group = self.of(entry)
        group.fetched.pop(entry, None)
        group.finds.pop(entry, None)

    def _first_group(self, entry: Entry) -> Group:
        if entry.kind is Kind.LINK and entry.request is None and self.extras.has(entry):
            return self.extras
        combinations = self.combiner.of.get(entry)
        endless = combinations if combinations and combinations.is_endless else None
        series = self.trails.of(entry) if endless is None or is_next(entry) else None
        below = " below a series" * self.trails.is_suspect(entry.parent)
        below += " as a guess" * bool(entry.is_guess)
        return series or endless or self._family(shape_of(split(entry.url)) + below)

    def _family(self, shape: str) -> Family:
        return self._families.get(shape) or self._families.setdefault(shape, Family(shape))

    def _is_find(self, entry: Entry, least: News) -> bool:
        return self._has_own(entry, least) or any(
            not below.is_direct
            and below in self.assigned[below].finds
            and (self._has_own(below, least) or below in self._led_to)
            for below in self._led_to.get(entry, ())
        )

    def _has_own(self, entry: Entry, least: News) -> bool:
        """Whether a URL has brought news, a spider's data, or a link to another site."""
        return entry in self.leading_away or entry.state is State.READ or entry.brings(least)

    def _weigh(self, entry: Entry) -> None:
        """Credit a find, and the pages on the way to it that had nothing new themselves."""
        group = self.of(entry)
        if not self._is_find(entry, group.least_news):
            group.finds.pop(entry, None)
            return
        while entry not in group.finds and self._is_find(entry, group.least_news):
            group.fetched[entry] = None
            group.finds[entry] = len(group.fetched)
            self.improved.add(group)
            if entry.is_direct or (way := self._entries.get(entry.parent or "")) is None:
                return
            self._led_to[way].add(entry)
            entry, group = way, self.of(way)

    def _review(self, group: Group) -> None:
        """Withdraw the credit that no longer holds, and split off the parts that bring nothing."""
        for find in list(islice(reversed(group.finds), LATEST)):
            if not self._is_find(find, group.least_news):
                del group.finds[find]
        group.reviewed = len(group.fetched) - len(group.finds)
        if group.finds and isinstance(group, Family):
            self._split(group)

    def _split(self, family: Family) -> None:
        rows = {entry: set(facets_of(entry)) for entry in islice(reversed(family.fetched), LATEST)}
        facet = telling_facet(rows, [entry for entry in rows if entry in family.finds])
        if facet is None or facet in family.parts:
            return
        whole_yield, part = min(family.whole_yield, family.rate), family.part(facet)
        for entry in (*family.fetched, *family.left):
            self.of(entry)
        for side in (part, family):
            side.chosen_on, side.whole_yield = len(side.fetched), whole_yield
            side.renumber()
            self.improved.add(side)
            self._review(side)

    def _unite(self, combinations: Combinations) -> None:
        combinations.is_endless = True
        for entry in combinations.members:
            if isinstance(self.assigned.get(entry), Family):
                self._move(entry, combinations)
        self.improved.add(combinations)
        self._review(combinations)

    def _move(self, entry: Entry, group: Group) -> None:
        old, self.assigned[entry] = self.assigned.get(entry), group
        if old is None or old is group:
            return
        if entry in old.fetched:
            group.fetched[entry] = old.fetched.pop(entry)
        if old.finds.pop(entry, None) is not None:
            group.finds[entry] = len(group.fetched)
        if entry in old.left:
            old.left.remove(entry)
            group.left.add(entry)
            self.improved.add(group)


def _is_evidence(entry: Entry) -> bool:
    """Whether a URL has shown what it brings. An outage or a wall says nothing about that."""
    if entry.state in (State.FAILED, State.REFUSED):
        return entry.status not in (None, 408, *PAUSING)
    return entry.state in (*PAGES, State.REDIRECTED, State.READ)
