"""Text as words and shingles, in any script, and their 64-bit hashes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Hashes = NDArray[np.uint64]

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
"""Thai, Lao, Burmese, Khmer, kana and Han. Each of their characters counts as a word."""

SHINGLE_WIDTH = 3
"""Wider shingles tell texts on one subject apart better, and suffer more from each changed word."""

_PIECE = 100_000
_ODD = np.uint64(0x9E3779B97F4A7C15)
# The runs are short, so that they can be cached.
_BEYOND_ASCII = re.compile(rb"([\xc2-\xf4][\x80-\xbf]+(?:[\xc2-\xf4][\x80-\xbf]+){0,15})")
_ASCII = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()


@lru_cache(maxsize=16_384)
def _spelled(run: bytes) -> bytes:
    """Return a run of non-ASCII characters in lower case, with spaces where words end."""
    return unicodedata.normalize("NFKC", run.decode()).translate(_SPELLING).encode()


class _Spelling(dict[int, str]):
    """A table for `str.translate` that fills itself as characters turn up."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Cf":  # soft hyphens and joiners stand inside words
            spelled = ""
        elif category[0] not in "LMN":
            spelled = " "
        elif re.match(f"[{UNSPACED}]", character):
            spelled = f" {character} "
        else:
            spelled = character.casefold()
        self[code] = spelled
        return spelled


_SPELLING = _Spelling()


def words(text: str) -> list[bytes]:
    """Return the words of a text in lower case, as UTF-8.

    >>> [word.decode() for word in words("Crème, BRÛLÉE: 東京 2!")]
    ['crème', 'brûlée', '東', '京', '2']
    """
    spaced = unicodedata.normalize("NFC", text).encode().translate(_ASCII)
    if spaced.isascii():
        return spaced.split()
    parts = _BEYOND_ASCII.split(spaced)
    parts[1::2] = map(_spelled, parts[1::2])
    return b"".join(parts).split()


def hashes(terms: Collection[bytes]) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, terms), np.uint64, len(terms))


def word_hashes(text: str) -> Hashes:
    """Return the hash of each word. A long text goes in pieces, so that other threads can run."""
    pieces, start = [], 0
    while (end := text.find("\n", start + _PIECE)) > 0:
        pieces.append(hashes(words(text[start:end])))
        start = end
    return np.concatenate([*pieces, hashes(words(text[start:]))])


def shingles(terms: Hashes, width: int = SHINGLE_WIDTH) -> Hashes:
    """Return a hash for each run of `width` terms, in order. A shorter text is one shingle."""
    width = min(width, len(terms))
    count = len(terms) - width + 1
    runs = terms[:count]
    for offset in range(1, width):
        runs = runs * _ODD + terms[offset : offset + count]
    return runs


def distinct(values: Hashes) -> Hashes:
    """Return the values sorted and without repeats, several times as fast as `numpy.unique`."""
    values = np.sort(values)
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return values[first]


def without(values: Hashes, unwanted: Hashes) -> Hashes:
    """Return a sorted set less some values, several times as fast as `numpy.setdiff1d`.

    >>> without(np.array([1, 3, 5], np.uint64), np.array([6, 3, 0], np.uint64)).tolist()
    [1, 5]
    """
    if not len(values):
        return values
    places, stays = values.searchsorted(unwanted), np.ones(len(values), bool)
    stays[places[values.take(places, mode="clip") == unwanted]] = False
    return values[stays]


def overlap(a: Hashes, b: Hashes) -> int:
    """Count the values that two sets share."""
    return len(np.intersect1d(a, b, assume_unique=True))


def jaccard(a: Hashes, b: Hashes) -> float:
    shared = overlap(a, b)
    return shared / max(1, len(a) + len(b) - shared)


def signed_hash(data: bytes, seed: int = 0) -> int:
    """Return a hash that fits an SQL BIGINT."""
    return xxh3_64_intdigest(data, seed) - 2**63
