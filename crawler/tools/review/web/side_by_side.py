"""Two pages, sentence by sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fingerprints import Document
from fingerprints.blocks import Kind, Zone

MAX_SENTENCES = 20_000
"""The sentences of a page that are compared: some five hundred printed pages."""
CONTEXT = 2
"""Matching sentences that are shown on either side of a difference."""
ALIKE = 0.5
"""Sentences that share this much are one sentence, changed. Others are each page's own."""

_END = re.compile(r"(?<=[^\d\W][^\d\W][.!?])\s+|(?<=[。！？])|\n")
_WORD = re.compile(r"\w+|\W")


class Row(NamedTuple):
    """A sentence of either page, or of both. The numbers are their places."""

    kind: str
    """same, moved, changed, own, or folded for a run of `size` matching sentences."""
    left: int | None
    right: int | None
    size: int = 1


class SideBySide:
    """The aligned sentences of two pages: of their main text, or of all that is around it."""

    def __init__(self, left: Document, right: Document, main: bool) -> None:
        self.left, self.right = _sentences(left, main), _sentences(right, main)
        self._places = {sentence: place for place, sentence in enumerate(self.right)}
        self._shared = self._places.keys() & self.left
        self.rows = list(self._align())
        self.differences = sum(row.kind != "same" for row in self.rows)

    def folded(self) -> list[Row]:
        rows: list[Row] = []
        for is_same, group in groupby(self.rows, lambda row: row.kind == "same"):
            run = list(group)
            if is_same and len(run) > 2 * CONTEXT + 1:
                run[CONTEXT:-CONTEXT] = [Row("folded", None, None, len(run) - 2 * CONTEXT)]
            rows += run
        return rows

    def links(self) -> list[Row]:
        """Return the runs of sentences that both pages have, in whatever order."""
        runs: list[Row] = []
        for kind, left, right, _ in self.rows:
            if kind == "moved" and left is not None:
                right = self._places[self.left[left]]
            if left is None or right is None:
                continue
            last = runs[-1] if runs else None
            if last and last[:3] == (kind, left - last.size, right - last.size):
                runs[-1] = last._replace(size=last.size + 1)
            else:
                runs.append(Row(kind, left, right))
        return runs

    def pieces(self, row: Row) -> list[list[tuple[str, bool]]]:
        """Return each side of a row in pieces, each with whether the other side lacks it."""
        sides = (self.left, row.left), (self.right, row.right)
        texts = ["" if place is None else sentences[place] for sentences, place in sides]
        if row.kind != "changed":
            return [[(text, row.kind == "own")] if text else [] for text in texts]
        a, b = map(_WORD.findall, texts)
        edits = Indel.opcodes(a, b)
        return [
            [("".join(a[e.src_start : e.src_end]), e.tag != "equal") for e in edits],
            [("".join(b[e.dest_start : e.dest_end]), e.tag != "equal") for e in edits],
        ]

    def _align(self) -> Iterator[Row]:
        i = k = 0
        for match in Indel.editops(self.left, self.right).as_matching_blocks():
            yield from self._between(range(i, match.a), range(k, match.b))
            yield from (Row("same", match.a + n, match.b + n) for n in range(match.size))
            i, k = match.a + match.size, match.b + match.size

    def _between(self, lefts: Sequence[int], rights: Sequence[int]) -> Iterator[Row]:
        yield from (Row("moved", i, None) for i in lefts if self.left[i] in self._shared)
        yield from (Row("moved", None, k) for k in rights if self.right[k] in self._shared)
        for i, k in zip_longest(
            (i for i in lefts if self.left[i] not in self._shared),
            (k for k in rights if self.right[k] not in self._shared),
        ):
            if i is None or k is None:
                yield Row("own", i, k)
            elif Indel.normalized_similarity(self.left[i], self.right[k]) >= ALIKE:
                yield Row("changed", i, k)
            else:
                yield from (Row("own", i, None), Row("own", None, k))


def _sentences(document: Document, main: bool) -> list[str]:
    texts = [] if main or not document.title else [f"Title: {document.title}"]
    for block in document.blocks:
        if (block.zone == Zone.MAIN) == main:
            texts += (
                [f"Picture: {block.text}"] if block.kind == Kind.PICTURE else _END.split(block.text)
            )
    return [" ".join(text.split()) for text in texts[:MAX_SENTENCES] if text.strip()]
