"""Where two texts differ, token by token, and whether that is no more than slips of the pen."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein

from fingerprints.blocks import Block, Kind
from fingerprints.words import UNSPACED

LONGEST_EDIT = 3
"""Tokens in a row that may differ. More are a phrase, which says something."""

SHORTEST_PASSAGE = 100
"""Characters that a block needs before one of its words can be a slip."""

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # inside words
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{_MARKS}]|(?<=\d)[.,:](?=\d))+|\S")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--", "\xad\u200b")
_UNSPACED = re.compile(f"[{UNSPACED}]+")
_DIGIT = re.compile(r"[\d²³¹⁰-₉]")


class Edit(NamedTuple):
    """Tokens that one side has in place of the other's."""

    here: list[str]
    there: list[str]
    before: list[str]
    after: list[str]
    blocks: list[Block]
    """Those that the tokens are in."""


def tokens(text: str) -> list[str]:
    """Words, numbers and signs.

    >>> tokens("It’s 1,204.50 € at 9:15; 東京")
    ['It', "'", 's', '1,204.50', '€', 'at', '9:15', ';', '東', '京']
    """
    return _TOKEN.findall(unicodedata.normalize("NFC", text).translate(_QUOTES))


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def changes(
    a: Sequence[Hashable], b: Sequence[Hashable], expected: int = 0
) -> Iterator[tuple[int, int, int, int]]:
    """Each stretch `a[i:j]` that stands in place of a different `b[k:m]`, as `i, j, k, m`."""
    i = k = 0
    for match in Levenshtein.editops(a, b, score_hint=expected).as_matching_blocks():
        if (i, k) != (match.a, match.b):
            yield i, match.a, k, match.b
        i, k = match.a + match.size, match.b + match.size


def edits(here: Sequence[Block], there: Sequence[Block], limit: int) -> list[Edit] | None:
    """How two runs of blocks differ, however they are broken into lines.

    None if more than `limit` tokens would have to change, or more than half of them.
    """
    (a, in_a), (b, in_b) = _owned(here), _owned(there)
    limit = min(limit, len(a) // 2, len(b) // 2)
    if Levenshtein.distance(a, b, score_cutoff=limit) > limit:
        return None
    return [
        Edit(a[i:j], b[k:m], a[max(0, i - 3) : i], a[j : j + 3], in_a[i:j] + in_b[k:m])
        for i, j, k, m in changes(a, b, limit)
    ]


def meaning(edit: Edit, named: frozenset[str]) -> str | None:
    """Why an edit can be no slip. `named` are the words that tell the two URLs apart."""
    here, there, changed = "".join(edit.here), "".join(edit.there), edit.here + edit.there
    if any(block.kind in (Kind.CODE, Kind.DATA) for block in edit.blocks):
        return "other code"
    if has_digit(here + there) or (here.isnumeric() and there.isnumeric()):
        return "other numbers"
    if any(len(block.text) < SHORTEST_PASSAGE for block in edit.blocks):
        return "a line of its own"
    if here.casefold() == there.casefold():
        return None
    if max(len(edit.here), len(edit.there)) > LONGEST_EDIT:
        return "a phrase of its own"
    if any(unicodedata.category(token[0])[0] == "S" for token in changed):
        return "other signs"
    starts_sentence = not edit.before or edit.before[-1] in ".!?"
    is_capital = any(token[0].isupper() for token in changed)
    if (is_capital and not (starts_sentence and is_typo(edit))) or not named.isdisjoint(
        map(str.casefold, changed)
    ):
        return "other names"
    return None


def is_typo(edit: Edit) -> bool:
    """Whether an edit looks like a slip by itself. Any other word may be a "not" or a colour."""
    here, there = ("".join(filter(str.isalnum, "".join(side))).casefold() for side in edit[:2])
    if here == there or (_UNSPACED.fullmatch(here + there) and len(here) == len(there) == 2):
        return True
    if not (here and there):
        return (edit.here or edit.there) in (edit.before[-1:], edit.after[:1])  # a doubled word
    is_swap = sorted(here) == sorted(there) and len(here) > 2
    return OSA.distance(here, there) == 1 and (is_swap or min(len(here), len(there)) > 4)


def _owned(blocks: Sequence[Block]) -> tuple[list[str], list[Block]]:
    found: list[str] = []
    owners: list[Block] = []
    for block in blocks:
        found += (own := tokens(block.text))
        owners += [block] * len(own)
    return found, owners
