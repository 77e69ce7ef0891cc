"""Text as tokens, and the stretches in which two sequences differ."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence

from rapidfuzz.distance import Indel, Levenshtein

from fingerprints.words import UNSPACED

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # inside words
TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{_MARKS}]|(?<=\d)[.,:](?=\d))+|\S")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--", "\xad\u200b")
_LARGEST_TABLE = 10**9  # bits that matching shifted elements may take
_DIGIT = re.compile(r"[\d²³¹⁰-₉]")


def normalized(text: str) -> str:
    """Return a text with one spelling of accents, quotes and dashes."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_QUOTES)


def tokens(text: str) -> list[str]:
    """Return a text's words, numbers and signs.

    >>> tokens("It’s 1,204.50 € at 9:15; 東京")
    ['It', "'", 's', '1,204.50', '€', 'at', '9:15', ';', '東', '京']
    """
    return TOKEN.findall(normalized(text))


def words_of(text: str) -> list[str]:
    """Return a text's words and numbers in lower case."""
    return [token.casefold() for token in tokens(text.replace("_", " ")) if token[0].isalnum()]


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def differing_ranges(
    a: Sequence[Hashable], b: Sequence[Hashable], in_place: bool = True
) -> Iterator[tuple[int, int, int, int]]:
    """Yield each stretch `a[i:j]` that stands in place of a different `b[k:m]`, as `i, j, k, m`.

    Unless `in_place`, as many elements as possible are matched, however far they have shifted.
    """
    i = k = 0
    in_place |= len(a) * len(b) > _LARGEST_TABLE
    edits = Levenshtein.editops(a, b, score_hint=0) if in_place else Indel.editops(a, b)
    for match in edits.as_matching_blocks():
        if (i, k) != (match.a, match.b):
            yield i, match.a, k, match.b
        i, k = match.a + match.size, match.b + match.size
