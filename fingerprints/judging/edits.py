"""Whether two wordings of a passage differ in more than stray words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein

from fingerprints.blocks import Block, Kind
from fingerprints.words import UNSPACED, words

LONGEST_EDIT = 3
"""Words in a row that may differ. More are a phrase, which says something."""

SHORTEST_PASSAGE = 100
"""Characters that a block needs before one of its words can be stray."""

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\S")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--", "\xad\u200b")
_NEGATION = re.compile("no|not|never|cannot|without|t|nicht|keine?|ne|pas|non|não|не|нет")


class Edit(NamedTuple):
    """Tokens that one side has in place of the other's, and the blocks that they are in."""

    here: list[str]
    there: list[str]
    blocks: list[Block]


def edits(here: Sequence[Block], there: Sequence[Block], limit: int) -> list[Edit] | None:
    """How two runs of blocks differ, however they are broken into lines.

    None if more than `limit` tokens would have to change, or more than half of them.
    """
    (a, in_a), (b, in_b) = _tokens(here), _tokens(there)
    limit = min(limit, len(a) // 2, len(b) // 2)
    if Levenshtein.distance(a, b, score_cutoff=limit) > limit:
        return None
    return [Edit(a[i:j], b[k:m], in_a[i:j] + in_b[k:m]) for i, j, k, m in changes(a, b, limit)]


def changes(a: Sequence[str], b: Sequence[str], expected: int) -> Iterator[tuple[int, ...]]:
    """Each stretch `a[i:j]` that stands in place of a different `b[k:m]`, as `i, j, k, m`."""
    i = k = 0
    for j, m, size in (
        (match.a, match.b, match.size)
        for match in Levenshtein.editops(a, b, score_hint=expected).as_matching_blocks()
    ):
        if (i, k) != (j, m):
            yield i, j, k, m
        i, k = j + size, m + size


def _tokens(blocks: Sequence[Block]) -> tuple[list[str], list[Block]]:
    tokens: list[str] = []
    owners: list[Block] = []
    for block in blocks:
        found = _TOKEN.findall(unicodedata.normalize("NFKC", block.text).translate(_QUOTES))
        tokens += found
        owners += [block] * len(found)
    return tokens, owners


def meaning(edit: Edit, named: frozenset[bytes]) -> str | None:
    """Why an edit matters, or None if it is stray. `named` are the words that tell URLs apart."""
    here, there = "".join(edit.here), "".join(edit.there)
    if any(block.kind == Kind.CODE for block in edit.blocks):
        return "other code"
    if any(character.isdigit() for character in here + there):
        return "other numbers"
    if any(len(block.text) < SHORTEST_PASSAGE for block in edit.blocks):
        return "a line of its own"
    tokens = edit.here + edit.there
    if here.casefold() == there.casefold():
        return None
    if len(max(edit.here, edit.there, key=len)) > LONGEST_EDIT:
        return "a phrase of its own"
    if any(_NEGATION.fullmatch(token.casefold()) for token in tokens):
        return "a negation"
    if not named.isdisjoint(words(" ".join(tokens))):
        return "other names"
    is_typo = OSA.distance(here, there) == 1 and min(len(here), len(there)) > 3
    if here[:1].isupper() and there[:1].isupper() and not is_typo:
        return "other names"
    return None
