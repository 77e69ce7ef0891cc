"""Describe a page's lines and elements in numbers, for the network that chooses its main text.

No feature reads a word of the text, so none depends on its language. A change here needs a new
fit: see `benchmarks/main_text_fit.py`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from lxml.etree import _Element

from fingerprints.blocks import PROSE_LENGTH, Block, Kind
from fingerprints.reading.layout import Layout
from fingerprints.reading.roles import words_in

NAMES, PAGE_NAMES = 8, 16
"""How many words of its markup describe an element, and how many the page."""
SAMPLE = 24
"""The characters at the start of a line whose sorts are counted."""

_TYPE = re.compile(r'"@type": \[?"(\w+)"')
_ARTICLE = re.compile(r"(og:)?article|@\w*(Article|BlogPosting)")
_SOLID = np.isin(list(Kind), [Kind.PARAGRAPH, Kind.ROW, Kind.CODE])
_KINDS = np.eye(len(Kind), dtype=np.float32)[:, : Kind.DATA]


def _table(*sorts: Iterable[int]) -> Any:
    """Return a row for each character up to U+FFFF, with a 1 for each sort that it is of."""
    table = np.zeros((0x10000, len(sorts)), np.uint8)
    for column, codes in enumerate(sorts):
        table[np.fromiter(codes, int), column] = 1
    return table


def _codes(*signs: str) -> list[Iterable[int]]:
    return [map(ord, sort) for sort in signs]


# A row is read as one number, so that one sum counts all four sorts.
_STARTS = _table(range(0x2E80, 0xD7B0), *_codes("0123456789", "$€£¥₹₽₩₺₴₪฿円", "©®|@·•»›→"))
_ENDS = _table(*_codes('.!。！।۔"”“»', "?？؟", ":：", "…]›→>"))


class Features(NamedTuple):
    """Arrays with a row for each line, or for each element in the order of `Layout.spans`."""

    lines: Any
    weights: Any
    """A line's size, as a multiple of the page's mean."""
    elements: Any
    names: Any
    page_names: Any
    starts: Any
    ends: Any
    opening: Any
    """The elements in the order of their starts."""
    opened: Any
    closed: Any
    """For a line, how many elements have begun up to it, and how many have ended."""


class Declared(NamedTuple):
    """What a page says about itself."""

    types: list[str]
    """The words by which its metadata and the classes of its body tell its type."""
    description: str

    @property
    def is_article(self) -> bool:
        return any(map(_ARTICLE.match, self.types))


class Vocabulary:
    """Numbers the words of markup. Unknown ones are left out."""

    def __init__(self, known: Iterable[str]) -> None:
        self._numbers = {word: n for n, word in enumerate(known, 1)}
        self.of_element = lru_cache(maxsize=8192)(self._of_element)

    def number(self, word: str) -> int | None:
        return self._numbers.get(word)

    def row(self, words: Iterable[str], width: int) -> bytes:
        """Return the numbers of the first known words, filled up with zeros."""
        found = islice(filter(None, map(self.number, dict.fromkeys(words))), width)
        return b"".join([n.to_bytes(4, "little") for n in found]).ljust(4 * width, b"\0")

    def _of_element(self, words: str) -> bytes:
        return self.row(words.split(), NAMES)


def declared(root: _Element, data: Sequence[Block]) -> Declared:
    """Read a page's head and its structured data."""
    types, description = [], ""
    for meta in root.iterfind("head/meta"):
        name = meta.get("property") or meta.get("name")
        if name == "og:type":
            types.append(f"og:{meta.get('content', '').lower()}")
        elif name == "article:published_time":
            types.append(name)
        elif name in ("description", "og:description"):
            description += " ".join(meta.get("content", "").split())
    types += ["description"] * bool(description)
    types += [f"@{name}" for block in data for name in _TYPE.findall(block.text)]
    classes = "" if (body := root.find("body")) is None else body.get("class", "")
    return Declared(types + [f"body:{word}" for word in words_in(classes)], description)


def features(page: Layout, said: Declared, known: Vocabulary) -> Features:
    """Describe a page that has lines, and whose frame is marked."""
    starts, ends, places = (
        np.fromiter(map(attrgetter(name), page.spans), np.intp)
        for name in ("start", "end", "place")
    )
    names = b"".join(map(known.of_element, map(itemgetter(1), page.markups)))
    lines, amounts = _of_lines(page, said.description)
    sizes = amounts[0] + 10
    opening, numbers = starts.argsort(kind="stable"), np.arange(len(lines))
    return Features(
        lines,
        (sizes * (len(sizes) / sizes.sum())).astype(np.float32)[:, None],
        _of_elements(amounts, starts, ends, places),
        np.frombuffer(names, "<i4").reshape(-1, NAMES),
        np.frombuffer(known.row(said.types, PAGE_NAMES), "<i4")[None],
        starts,
        ends,
        opening,
        starts[opening].searchsorted(numbers, "right"),
        ends.searchsorted(numbers, "right"),
    )


def _of_lines(page: Layout, description: str) -> tuple[Any, Any]:
    """Return the lines' features, and the amounts to add up for each element."""
    texts, count = page.texts, len(page.texts)
    kinds, zones = (np.frombuffer(bytes(one), np.uint8) for one in (page.kinds, page.zones))
    lengths, links = (np.fromiter(one, float, count) for one in (page.lengths, page.links))
    is_text, is_framed = lengths > 0, zones > 0
    sample = np.array(texts, f"U{SAMPLE}").view(np.uint32).reshape(count, SAMPLE)
    sorts = _STARTS.view(np.uint32).take(sample, mode="clip").sum(1, dtype=np.uint32)
    sorts = sorts.view(np.uint8).reshape(count, -1).T * is_text
    wide, digits = sorts[:2] / np.minimum(lengths + 1, SAMPLE)
    last = np.frombuffer("".join([text[-1] for text in texts]).encode("utf-32-le"), "<u4")
    endings = _ENDS.take(last, 0, mode="clip").T
    sizes = lengths * (1 + 1.5 * wide)  # A Chinese character says as much as a few letters.
    linked = np.minimum(links / np.maximum(lengths, 1), 1)
    is_solid = (sizes >= PROSE_LENGTH) | _SOLID.take(kinds)
    prose = sizes * (1 - linked) * (is_solid & (linked < 0.5))
    own = prose * ~is_framed

    headline = page.headline if page.headline is not None else int(kinds.argmin())
    distance, progress = np.arange(-headline, count - headline), own.cumsum()
    since = progress - progress[headline]
    is_quoted, told = np.zeros(count, bool), f"{page.title} {description}"
    for n in np.flatnonzero(sizes >= SAMPLE / 2).tolist() if description else ():
        is_quoted[n] = texts[n][:SAMPLE] in told
    copies = _alike(np.fromiter(map(hash, texts), np.int64, count))[0]
    peers, at_place = _alike(np.fromiter(page.places, np.int64, count), sizes)
    has_href = np.frombuffer(bytes(map(bool, page.hrefs)), np.uint8)
    columns = _stacked(
        np.log1p([sizes, copies, peers, abs(distance), abs(since), at_place / peers]) / 4,
        _KINDS.take(kinds, 0).T,
        endings,
        sorts[2:] > 0,
        [digits, linked, np.sign(distance), progress / (progress[-1] + 1)],
        [at_place / (sizes.sum() + 1), np.full(count, page.headline is not None)],
        [linked > 0, has_href, prose > 0, is_framed, is_quoted],
    )
    clutter = (sizes - prose) * (1 + linked) * ~is_framed
    amounts = [sizes, prose, own, sizes * linked, sizes * (copies > 1), clutter, distance == 0]
    amounts += [kinds <= Kind.HEADING.value, ~is_text, sorts[2] > 0, is_quoted, endings[0]]
    return columns, np.array(amounts)


def _of_elements(amounts: Any, starts: Any, ends: Any, places: Any) -> Any:
    before = np.zeros((len(amounts), amounts.shape[1] + 1))
    amounts.cumsum(1, out=before[:, 1:])
    sums = before.take(ends, 1) - before.take(starts, 1)
    size, own, clutter, whole = sums[0], sums[2], sums[5], sums[:3, -1:] + 1
    peers, at_place = _alike(places, size)
    # The element with the most prose for the least clutter is often an article's body.
    worth = np.maximum(own - 0.4 * clutter, 0)
    best = worth.argmax()
    early, late = starts - starts[best], ends - ends[best]
    return _stacked(
        np.log1p(sums) / 4,
        np.log1p([ends - starts, peers - 1]) / 4,
        sums[:3] / whole,
        sums[1:5] / (size + 1),
        [at_place / whole[0], worth / (worth[best] + 1), places == places[best]],
        [(early == 0) & (late == 0), (early >= 0) & (late <= 0), starts >= ends[best]],
    )


def _alike(keys: Any, *amounts: Any) -> list[Any]:
    """For each key, return how often it occurs, and each amount's sum over those occurrences."""
    groups = np.sort(keys).searchsorted(keys)
    return [np.bincount(groups, amount).take(groups) for amount in (None, *amounts)]


def _stacked(*columns: Any) -> Any:
    """Make one array of groups of columns."""
    return np.concatenate(columns, dtype=np.float32).T
