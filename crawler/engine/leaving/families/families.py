"""One site's families: which a URL belongs to, and how they split as their fetches come in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from crawler.engine.leaving.families.combinations import Combinations, Combiner
from crawler.engine.leaving.families.credit import Credit, is_evidence
from crawler.engine.leaving.families.family import (
    BARREN_FETCHES,
    Family,
    FamilyRecord,
    facets_of,
    telling_facet,
)
from crawler.engine.url import Entry, Links, State
from dust.shapes import shape_of
from dust.url import split
from fingerprints import Document

REVIEW_GROWTH = 1.2
"""A family is reviewed when its barren fetches have grown by this factor."""
LATEST = 2000
"""The fetches of a family that a review looks at, which bounds its time."""


class Families:
    def __init__(self, entries: Mapping[str, Entry], links_of: Callable[[Entry], Links]) -> None:
        self._entries = entries
        self._shapes: dict[str, Family] = {}
        self.assigned: dict[Entry, Family] = {}
        self.combiner, self.credit = Combiner(entries, links_of), Credit(self.assigned)
        self.improved: set[Family] = set()
        """Those with a find that their waiting and barren URLs have yet to profit from."""

    def __iter__(self) -> Iterator[Family]:
        for family in (*self._shapes.values(), *self.combiner.sets.values()):
            yield from family.with_parts()

    def barren(self) -> Iterator[FamilyRecord]:
        return (FamilyRecord(family.shape, family.facets) for family in self if family.left)

    def recall(self, records: Iterable[FamilyRecord]) -> None:
        for shape, facets in records:
            family: Family
            if "://" in shape:
                family = self.combiner.named(shape)
                family.is_endless = True
            else:
                family = self._shapes.setdefault(shape, Family(shape))
            for facet in facets:
                family = family.part(facet)
            family.was_barren = True

    def of(self, entry: Entry) -> Family:
        assigned = self.assigned
        if entry not in assigned:
            shape = shape_of(split(entry.url))
            assigned[entry] = self._shapes.get(shape) or self._shapes.setdefault(
                shape, Family(shape)
            )
            if endless := self.combiner.place(entry):
                self._unite(endless)
            elif (combinations := self.combiner.of.get(entry)) and combinations.is_endless:
                assigned[entry] = combinations
        if assigned[entry].parts:
            self._move(entry, assigned[entry].part_for(entry))
        return assigned[entry]

    def rank(self, entry: Entry) -> float:
        """Return a URL's rank; lower goes first. Simple combinations list the most new items."""
        family = self.of(entry)
        rank = family.rank
        if rank:
            family.put_off.append(entry)
            family.worst = max(family.worst, rank)
        return rank + (1 - 1 / (entry.depth + 2) if isinstance(family, Combinations) else 0)

    def read(self, entry: Entry, document: Document) -> None:
        """Take in the text of a page that has just arrived."""
        own, parent = self.combiner.of.get(entry), self._entries.get(entry.parent or "")
        if combinations := own or (parent and self.combiner.of.get(parent)):
            combinations.answered += own is not None
            is_new = combinations.lines.are_new(document, is_member=own is not None)
            (self.credit.rearranged.discard if is_new else self.credit.rearranged.add)(entry)

    def note(self, entry: Entry) -> None:
        """Count a URL for its family, when it has been answered or judged anew."""
        family = self.of(entry)
        if not is_evidence(entry):
            self.forget(entry)
            return
        if entry not in family.fetched and entry.is_copy:
            self.credit.repeats[entry.cluster] += 1
        family.fetched[entry] = None
        self._weigh(entry)
        if len(family.fetched) - len(family.finds) >= REVIEW_GROWTH * family.reviewed + 2:
            self.review(family)

    def forget(self, entry: Entry) -> None:
        family = self.of(entry)
        family.fetched.pop(entry, None)
        family.finds.pop(entry, None)

    def review(self, family: Family) -> None:
        """Withdraw the credit that no longer holds, and split off the parts that bring nothing."""
        credit = self.credit
        for find in list(islice(reversed(family.finds), LATEST)):
            if not credit.is_find(find):
                family.finds.pop(find, None)
        family.reviewed = len(family.fetched) - len(family.finds)
        latest = list(islice(reversed(family.finds), LATEST))
        usual = max(latest, key=lambda entry: credit.repeats[entry.cluster], default=None)
        repeats = credit.repeats[usual.cluster] if usual and usual.document else 0
        family.usual = usual if repeats >= max(BARREN_FETCHES, len(family.fetched) / 2) else None
        if family.found and not isinstance(family, Combinations):
            self._split(family)

    def _split(self, family: Family) -> None:
        rows = {entry: set(facets_of(entry)) for entry in islice(reversed(family.fetched), LATEST)}
        facet = telling_facet(rows, [entry for entry in rows if entry in family.finds])
        if facet is None or facet in family.parts:
            return
        kin_yield, part = min(family.kin_yield, family.rate), family.part(facet)
        for entry in (*family.fetched, *family.left):
            self.of(entry)
        for side in (family, part):
            side.chosen_on, side.kin_yield = len(side.fetched), kin_yield
        self.improved.add(family)
        self.review(part)
        self.review(family)

    def _weigh(self, entry: Entry) -> None:
        """Credit a find, and the pages on the way to it that had nothing new themselves."""
        family = self.of(entry)
        if not self.credit.is_find(entry):
            family.finds.pop(entry, None)
            return
        while entry not in family.finds:
            family.fetched[entry] = None
            family.finds[entry] = len(family.fetched)
            self.improved.add(family)
            way = self._entries.get(entry.parent or "")
            if entry.is_direct or way is None or self.credit.is_new_content(way):
                return
            self.credit.note_way(way, entry)
            entry, family = way, self.of(way)
            if not self.credit.is_find(way):
                return

    def _unite(self, combinations: Combinations) -> None:
        combinations.is_endless = True
        for entry in combinations.members:
            self._move(entry, combinations)
        self.improved.add(combinations)
        self.review(combinations)

    def _move(self, entry: Entry, family: Family) -> None:
        old, self.assigned[entry] = self.assigned.get(entry), family
        if old is None or old is family:
            return
        if entry in old.fetched:
            family.fetched[entry] = old.fetched.pop(entry)
        if old.finds.pop(entry, None) is not None:
            family.finds[entry] = len(family.fetched)
        if entry.state is State.BARREN:
            old.left.discard(entry)
            family.left.add(entry)
            self.improved.add(family)
