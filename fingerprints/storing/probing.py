"""Which pages of a site to fetch again, to see whether look-alikes differ by noise."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from cachetools import LRUCache

from fingerprints.blocks import Block, Kind
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.differences import Aspect, Difference
from fingerprints.judging.edits import has_digit
from fingerprints.judging.spots import masked
from fingerprints.judging.template import shape_of
from fingerprints.judging.volatility import Volatility

STEADY_AFTER = 2
"""Probes that must find a place unchanged, beyond those that do not, before it is content."""
FIRST_PROBES, PROBE_SHARE, MAX_PROBES = 20, 0.02, 200
"""A site gets at most so many probes and this share of its pages, up to a limit."""
FIRST_IDLE, IDLE_SHARE = 6, 0.01
"""Probes in a row that may find no change: so many, and this share of the site's pages."""
DROPS_UNTIL_CHECK = 4
"""Copies dropped for noise in favour of one page, from which one of them is checked."""
LEAST_UNCHANGED = 0.25
"""The share of a page's words that its second version must have. With fewer it is another page."""
CLOCK_WORDS = 12
"""Words that a page may have changed since it was stored, and still stand for a later copy."""


class Probing:
    """Chooses one site's probes, a pair of pages at a time, since each answers for many."""

    def __init__(self, volatility: Volatility, may_spend: Callable[[], bool]) -> None:
        self.volatility, self._may_spend = volatility, may_spend
        self.pages = 0
        self.awaited: dict[int, str] = {}
        """The id and the URL of each page to probe. The first is under way."""
        self.latest: LRUCache[int, Document] = LRUCache(16)
        """By the id of a stored page, its second version if that differs a little."""
        self._asked: dict[Block, Hashable] = {}
        """The lines in which the awaited pages differ, each with its `question`."""
        self._steady: Counter[Hashable] = Counter()
        """By `question`, the probes that found no change, less those that found one."""
        self._probes: Counter[str] = Counter()
        self._drops: Counter[int] = Counter()
        self._idle = 0

    def is_open(self, found: Sequence[Difference], *pages: Document) -> bool:
        """Whether probes of a pair might show what is noise, between the two or on the site."""
        if not (self.awaited or self._has_probes(pages[0])):
            return False
        section = address_of(pages[0].url).section
        is_asked = all(self._is_unanswered(one, section) for one in found)
        if not (is_asked or self.volatility.is_unsettled_on(pages[0])):
            return False
        return any(page.url in self.awaited.values() or self._may_probe(page) for page in pages)

    def has_doubts_on(self, page: Document) -> bool:
        """Whether probes may yet show that a page has noise, which would hide its copy."""
        return bool(self.awaited or not self._is_spent) and self.volatility.is_unsettled_on(page)

    def choose(self, found: Sequence[Difference], pages: Sequence[Document]) -> list[bool]:
        """Return which of an original and its look-alike to probe, and note what they are asked."""
        section = address_of(pages[1].url).section
        self._asked = {line: question(one, section) for one in found for line in one.lines}
        chosen = [self._may_probe(page) for page in pages]
        chosen[0] |= chosen[1] and any(map(_is_in_numbers, found))  # for a slow clock
        return chosen if self._has_probes(pages[1]) else []

    def count_drop(self, original: int) -> bool:
        """Count a drop for noise, and return whether a probe should now check such drops."""
        self._drops[original] += 1
        total = self._drops.total()
        has_doubled = total > 2 * DROPS_UNTIL_CHECK and total.bit_count() == 1
        is_due = self._drops[original] == DROPS_UNTIL_CHECK or has_doubled
        return is_due and not (self._is_spent or self._is_idle)

    def ask(self, id: int, url: str) -> None:
        """Queue a page for a probe."""
        self.awaited[id] = url
        self._probes[url] += 1

    def observe(self, id: int, stored: Document, fresh: Document | None) -> None:
        """Record a page's second version, or None if its URL gave no page."""
        is_awaited = self.awaited.pop(id, None) is not None
        if not (is_awaited and fresh and is_same_page(stored, fresh)):
            return
        shared, longer = _shared_words(stored, fresh)
        if fresh.lines != stored.lines and longer - shared <= CLOCK_WORDS:
            self.latest[id] = fresh
        self.volatility.observe(stored, fresh)
        before, after = (
            set(masked(one.lines, self.volatility.on(stored))) for one in (stored, fresh)
        )
        section, moved = address_of(stored.url).section, {line.place for line in before ^ after}
        answers: dict[Hashable, bool] = {
            (b.place, section): b.place not in moved for b in before | after
        }
        answers |= {key: line in after for line, key in self._asked.items() if line in before}
        self._steady.update({key: 1 if is_steady else -1 for key, is_steady in answers.items()})
        self._idle = 0 if moved else self._idle + 1

    @property
    def _is_spent(self) -> bool:
        return self._probes.total() >= min(MAX_PROBES, FIRST_PROBES + PROBE_SHARE * self.pages)

    @property
    def _is_idle(self) -> bool:
        return self._idle >= FIRST_IDLE + IDLE_SHARE * self.pages or not self._may_spend()

    def _has_probes(self, page: Document) -> bool:
        """Whether a probe is within budget. FIRST_IDLE does not limit a page with open spots."""
        return not self._is_spent and (not self._is_idle or self.volatility.is_unsettled_on(page))

    def _is_unanswered(self, difference: Difference, section: str) -> bool:
        is_heading = any(line.kind is Kind.TITLE for line in difference.lines)
        is_steady = self._steady[question(difference, section)] >= STEADY_AFTER
        return not is_steady and (_is_in_numbers(difference) or not is_heading)

    def _may_probe(self, page: Document) -> bool:
        """Whether probing a page could tell more. Two with the same stable content are enough."""
        if times := self._probes[page.url]:
            return times == 1 and page.url in self.volatility.stood_still
        return self.volatility.probed_like(page) < 2


def question(difference: Difference, section: str) -> Hashable:
    """Return a key that is equal for the differences which one probe settles together.

    Any probe shows what changes at a place from fetch to fetch. A slow clock shows only on a page
    that was fetched a while ago, so each line that differs in numbers is asked about by itself.
    """
    line = difference.line
    return shape_of(line) if _is_in_numbers(difference) else (line.place, section)


def is_same_page(stored: Document, fresh: Document) -> bool:
    """Whether a second fetch gave a version of the page, and no other page or notice."""
    shared, longer = _shared_words(stored, fresh)
    return shared >= LEAST_UNCHANGED * longer and _headline(stored) == _headline(fresh)


def _shared_words(a: Document, b: Document) -> tuple[int, int]:
    """Count the words that two documents share, and the words of the longer one."""
    shared = Counter(a.terms.tolist()) & Counter(b.terms.tolist())
    return shared.total(), max(len(a.terms), len(b.terms))


def _headline(document: Document) -> set[bytes]:
    return {word for word in document.headline if not has_digit(word.decode())}


def _is_in_numbers(difference: Difference) -> bool:
    shapes = [shape_of(line) for line in difference.lines]
    return difference.aspect is Aspect.WORDS and len(shapes) == 2 and shapes[0] == shapes[1]
