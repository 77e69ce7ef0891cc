"""What a site's unlike pages have in common: lines, links, their own addresses, and words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from fingerprints.blocks import Block, Kind
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.edits import words_of
from fingerprints.sketches import agreement
from fingerprints.words import word_hashes

UNLIKE_PAGES = 3
"""Pages that must show a thing before it is the site's. Two often share what is content."""
ALIKE = 0.4
"""The similarity from which two pages count as one. Pages below it are *unlike*."""
MAX_FACTS = 30_000
"""Things remembered for one site. Beyond that, the half with the fewest pages is forgotten."""
SHORT_LINE = 200
"""The most characters of a line that may name its page or hold a counter."""
SAMPLED_PAGES, SAMPLED_WORDS = 100, 1000
"""The unlike pages whose words are counted, and the words of each."""
COMMONEST = 30
"""The site's commonest words, which can count as misspelled. More would include its subject's."""

Witnesses = tuple[bytes, ...]
"""The sketches of a few pages that show a fact and are unlike each other."""

_NUMBER = re.compile(r"\d[\d.,:]*")


def witnessed(known: Witnesses, sketch: bytes) -> Witnesses:
    """Return the witnesses with a page added, if it is unlike them and more are needed."""
    is_new = len(known) <= UNLIKE_PAGES and all(_are_unlike(sketch, other) for other in known)
    return (*known, sketch) if is_new else known


class Template:
    """Facts about a site's pages, each with the few unlike pages that have shown it."""

    def __init__(self) -> None:
        self._witnesses: dict[int, Witnesses] = {}
        self._address_labels: set[int] = set()
        self._sampled: list[bytes] = []
        self._uses: Counter[int] = Counter()
        self._pages_with: Counter[int] = Counter()

    def learn(self, document: Document, sketch: bytes = b"") -> None:
        """Record the facts of a page. Passing its stored `sketch` saves computing that."""
        address, sketch = address_of(document.url), sketch or document.sketch
        facts, named = set(), {}
        for line in document.lines:
            facts.add(_key(line))
            said = f"{line.text}\n{line.hrefs}"
            if any(core in said for core in address.cores) and address.masked(said) != said:
                facts.add(hash(("echo", line.place)))
            if line.kind is Kind.TITLE:
                facts.add(hash(("name", *words_of(line.text))))
            if line.hrefs and not line.is_text:
                facts.add(hash(("links", line.place)))
            if len(line.text) < SHORT_LINE:
                facts.add(hash(shape_of(line)))
                is_bare = not line.is_text or line.kind is Kind.LINE  # no heading or paragraph
                may_echo = is_bare and _may_have(line.text, address.words)
                if may_echo and (echoed := address.words.intersection(words_of(line.text))):
                    named[hash((line.place, address.words - echoed))] = line.place
        grown: dict[Witnesses, Witnesses] = {}
        for fact in (*facts, *named):
            if (known := self._witnesses.get(fact, ())) not in grown:
                grown[known] = witnessed(known, sketch)
            self._witnesses[fact] = grown[known]
        self._address_labels.update(place for fact, place in named.items() if self._is_usual(fact))
        if len(self._witnesses) > MAX_FACTS:
            by_pages = sorted(self._witnesses.items(), key=lambda item: len(item[1]))
            self._witnesses = dict(by_pages[MAX_FACTS // 2 :])
        self._count_words(document, sketch)

    def shows_address(self, place: int) -> bool:
        """Whether unlike pages show their whole address there."""
        return self._is_usual(hash(("echo", place)))

    def has_menu(self, place: int) -> bool:
        """Whether unlike pages have links there, beside their text."""
        return self._is_usual(hash(("links", place)))

    def labels_address(self, place: int) -> bool:
        """Whether unlike pages show there the very part in which their addresses differ."""
        return place in self._address_labels

    def has_like(self, line: Block) -> bool:
        """Whether unlike pages have this line, each with its own numbers."""
        return self._is_usual(hash(shape_of(line)))

    def others_with(self, line: Block, document: Document) -> int:
        """Count the pages, unlike this one and each other, that have the line at its place."""
        return sum(_are_unlike(document.sketch, one) for one in self._witnesses.get(_key(line), ()))

    def without_name(self, words: list[str]) -> list[str]:
        """Return the words less the longest run that is a page's main heading.

        One word is no name: a colour or a size may have a page too.
        """
        for length in range(len(words), 1, -1):
            for start in range(len(words) - length + 1):
                if hash(("name", *words[start : start + length])) in self._witnesses:
                    return words[:start] + words[start + length :]
        return words

    def is_misspelling(self, wrong: str, right: str) -> bool:
        """Whether one word is all but unknown on the site, and the other among its commonest."""
        rare, common = (int(word_hashes(word)[0]) for word in (wrong, right))
        pages = self._pages_with
        if pages[rare] >= UNLIKE_PAGES or 2 * pages[common] < len(self._sampled):
            return False
        is_common = any(word == common for word, _ in self._uses.most_common(COMMONEST))
        return is_common and pages[common] >= 2 * UNLIKE_PAGES

    def _is_usual(self, fact: int) -> bool:
        return len(self._witnesses.get(fact, ())) >= UNLIKE_PAGES

    def _count_words(self, document: Document, sketch: bytes) -> None:
        sampled = self._sampled
        if len(sampled) < SAMPLED_PAGES and all(_are_unlike(sketch, one) for one in sampled):
            sampled.append(sketch)
            self._uses.update(words := document.terms[:SAMPLED_WORDS].tolist())
            self._pages_with.update(set(words))


def shape_of(line: Block) -> tuple[int, str]:
    """Return a line's place, and its text with all numbers alike."""
    return line.place, _NUMBER.sub("0", line.text)


def _may_have(text: str, words: Collection[str]) -> bool:
    """Whether a text may have one of the words. It is far quicker than splitting the text."""
    return not text.isascii() or any(map(text.lower().__contains__, words))


def _key(line: Block) -> int:
    return hash((line.text or line.hrefs, line.place))


def _are_unlike(a: bytes, b: bytes) -> bool:
    return agreement(a, b) < ALIKE
