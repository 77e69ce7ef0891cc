"""What a site's unlike pages have in common: lines, navigation, echoes of the address, banners."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable

from fingerprints.blocks import Block, Kind
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of, words_of
from fingerprints.sketches import agreement

UNLIKE_PAGES = 3
"""Pages that must show a thing before it is the site's. Two often share what is content."""
ALIKE = 0.4
"""The resemblance from which pages are one family, which counts once."""
MAX_FACTS = 30_000
"""Things remembered for one site. Beyond that, the older half of the unconfirmed is forgotten."""
MAX_CLAIMS = 40
"""Pairs of pages that are remembered for one kind of difference."""
LONGEST_SIGNPOST = 200
"""Characters of a line that says where the page is."""

_NO_PLAIN_TEXT = frozenset({Kind.TITLE, Kind.LABEL})


class Template:
    def __init__(self) -> None:
        self.pages = 0
        self.banners: dict[int, frozenset[str]] = {}
        """By place, the constant words of each that has been proven."""
        self._witnesses: dict[int, tuple[bytes, ...]] = {}
        self._signposts: set[int] = set()
        self._claims: dict[Hashable, deque[tuple[bytes, Counter[str]]]]
        self._claims = defaultdict(lambda: deque(maxlen=MAX_CLAIMS))

    def learn(self, document: Document, sketch: bytes = b"") -> None:
        """`sketch` is the document's, where the store has it at hand."""
        self.pages += 1
        address, facts, named = address_of(document.url), set(), {}
        sketch, mentions = sketch or document.sketch, _any_of(address.words)
        lines, title = document.lines, Kind.TITLE
        for core in address.cores:
            for line in [one for one in lines if core in one.text or core in (one.hrefs or "")]:
                if address.masked(said := f"{line.text}\n{line.hrefs}") != said:
                    facts.add(hash(("echo", line.place)))
        for line in [one for one in lines if one.zone or one.kind in _NO_PLAIN_TEXT]:
            if line.kind is title:
                facts.add(hash(("name", address.section, *words_of(line.text))))
            if line.is_text:
                continue
            facts.add(_key(line))
            if line.hrefs:
                facts.add(hash(("links", line.place)))
            may_echo = len(line.text) < LONGEST_SIGNPOST and mentions(line.text)
            if may_echo and (echoed := address.words.intersection(words_of(line.text))):
                named[hash((line.place, address.words - echoed))] = line.place
        verdicts: dict[bytes, bool] = {}
        for fact in (*facts, *named):
            known = self._witnesses.get(fact, ())
            if len(known) <= UNLIKE_PAGES:
                for other in known:
                    if other not in verdicts:
                        verdicts[other] = _are_unlike(sketch, other)
                if all(map(verdicts.get, known)):
                    self._witnesses[fact] = known = (*known, sketch)
            if fact in named and len(known) >= UNLIKE_PAGES:
                self._signposts.add(named[fact])
        if len(self._witnesses) > MAX_FACTS:
            by_worth = sorted(self._witnesses.items(), key=lambda item: len(item[1]))
            self._witnesses = dict(by_worth[MAX_FACTS // 2 :])

    def echoes(self, place: int) -> bool:
        """Whether unlike pages show their whole address there."""
        return len(self._witnesses.get(hash(("echo", place)), ())) >= UNLIKE_PAGES

    def navigates(self, place: int) -> bool:
        """Whether unlike pages have links there, beside their text."""
        return len(self._witnesses.get(hash(("links", place)), ())) >= UNLIKE_PAGES

    def is_signpost(self, place: int) -> bool:
        """Whether unlike pages show there the very part in which their addresses differ."""
        return place in self._signposts

    def without_name(self, words: list[str], section: str) -> list[str]:
        """The words, less the longest run that is the main heading of a page of this section.

        One word is no name: a colour or a size may have a page too.
        """
        for length in range(len(words), 1, -1):
            for start in range(len(words) - length + 1):
                if hash(("name", section, *words[start : start + length])) in self._witnesses:
                    return words[:start] + words[start + length :]
        return words

    def others_with(self, line: Block, document: Document) -> int:
        """How many pages, unlike this one and each other, have the same line at its place."""
        return sum(_are_unlike(document.sketch, one) for one in self._witnesses.get(_key(line), ()))

    def claim(
        self, kind: Hashable, document: Document, words: Iterable[str] = ()
    ) -> Counter[str] | None:
        """Note that two otherwise equal pages differ so, in these words.

        Once enough unlike pairs have done the same, returns the words that they have in common.
        Many pairs must have those: where each adds some paragraph, a few may add the same one.
        """
        claims, own = self._claims[kind], (document.sketch, Counter(words))
        if not any(said == own[1] and not _are_unlike(own[0], sketch) for sketch, said in claims):
            claims.append(own)
        witnesses, common = [own[0]], own[1]
        for sketch, said in sorted(claims, key=lambda claim: -(claim[1] & own[1]).total()):
            if all(_are_unlike(sketch, other) for other in witnesses):
                witnesses.append(sketch)
                common = common & said
                if len(witnesses) == UNLIKE_PAGES:
                    return _agreed(common, [said for _, said in claims])
        return None

    def has_banner(self, document: Document) -> bool:
        lines = (
            (line for line in document.main if line.place in self.banners) if self.banners else ()
        )
        return any(self.banners[line.place].issubset(words_of(line.text)) for line in lines)


def _agreed(common: Counter[str], claims: list[Counter[str]]) -> Counter[str] | None:
    """A few pairs may share more than the constant words, such as a name."""
    counts = Counter(word for said in claims for word in said & common)
    usual = Counter({word: n for word, n in common.items() if 2 * counts[word] > len(claims)})
    for words in (common, usual):
        agreeing = sum(words <= said for said in claims)
        if 2 * agreeing > len(claims) or 3 * agreeing > MAX_CLAIMS:
            return words
    return None


def _any_of(words: Collection[str]) -> Callable[[str], bool]:
    """Whether a text may have one of the words. It is far quicker than cutting the text up."""
    return lambda text: not text.isascii() or any(map(text.lower().__contains__, words))


def _key(line: Block) -> int:
    return hash((line.place, line.text or line.hrefs))


def _are_unlike(a: bytes, b: bytes) -> bool:
    return agreement(a, b) < ALIKE
