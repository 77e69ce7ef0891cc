"""Text as keyphrases of one to three words, in any language. Topics and searches share them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fingerprints import Document
from fingerprints.sketches import Bag
from fingerprints.words import UNSPACED, Hashes, shingles, words

MAX_WIDTH = 3
"""Words of a phrase. Longer phrases seldom recur, and make every vector larger."""
LEAD = 40
"""Words at the start of a page, which tend to say what it is about."""
STEM_LENGTH = 5
"""Letters that stand for a word. Fewer join more of its forms, and more words that differ."""

_ACCENTS = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=\D{3})(?:[aeiouyаеиоуыьюяαεηιουω]*[sσ]?)$")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_FALSE_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


def stem(word: str) -> str:
    """Return a word's first letters, without accents and a final vowel or s.

    >>> [stem(word) for word in ("birds", "medical", "medicine", "птицы", "vögel", "1234567")]
    ['bird', 'medic', 'medic', 'птиц', 'vogel', '1234567']
    """
    if not word.isalpha() and any(map(str.isdigit, word)):
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    return _ENDING.sub("", word[:STEM_LENGTH], count=1)


def stems(said: Sequence[bytes]) -> Hashes:
    """Return the hash of each word's stem."""
    return np.fromiter(map(_stem_hash, said), np.uint64, len(said))


@lru_cache(maxsize=100_000)
def _stem_hash(word: bytes) -> int:
    return xxh3_64_intdigest(stem(word.decode()).encode())


def phrases(terms: Hashes) -> Hashes:
    """Return a hash for each run of one to three terms, ordered by length and then position."""
    widths = range(1, min(MAX_WIDTH, len(terms)) + 1)
    return np.concatenate([terms[:0], *(shingles(terms, width) for width in widths)])


def possible_words(text: str) -> Hashes:
    """Return the hashes of a text's stems, and of letter pairs in scripts without spaces."""
    terms = stems(words(text))
    return np.concatenate([terms, shingles(terms, 2)]) if _UNSPACED.search(text) else terms


class Vector(NamedTuple):
    """A page's words with their counts, and the longer phrases that recur or are in its lead."""

    hashes: Hashes
    counts: NDArray[np.int64]
    leading: NDArray[np.bool_]
    length: int

    @classmethod
    def of(cls, document: Document, most_words: int | None = None) -> Self:
        text = stems(words(document.text)[:most_words])
        title = phrases(stems(words(document.title)[:LEAD]))
        bag = Bag.of(np.concatenate([title, phrases(text)]))
        leading = _among(bag.features, np.concatenate([title, phrases(text[:LEAD])]))
        # Where words are not spaced, any pair of letters may be one.
        pairs = shingles(text, 2) if _UNSPACED.search(document.text) else text[:0]
        kept = (bag.weights > 1) | leading | _among(bag.features, np.concatenate([text, pairs]))
        return cls(bag.features[kept], bag.weights[kept], leading[kept], len(text))

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.asarray(1 + np.log(self.counts) + self.leading)


def _among(features: Hashes, some: Hashes) -> NDArray[np.bool_]:
    """Return a mask of the sorted `features` that are in `some`, a subset of them."""
    found = np.zeros(len(features), bool)
    found[features.searchsorted(some)] = True
    return found


def keywords(text: str) -> dict[int, str]:
    """Return a query's words by their hashes; in scripts without spaces, its letter pairs.

    >>> list(keywords("Rare birds, 渡り鳥 鷹").values())
    ['rare', 'birds', '渡り', 'り鳥', '鷹']
    """
    found = {}
    for chunk in re.split(r"[\s,;、，]+", text):
        for is_unspaced, group in groupby(
            words(chunk), lambda w: bool(_UNSPACED.match(w.decode()))
        ):
            run = list(group)
            width = min(2, len(run)) if is_unspaced else 1
            for start, key in enumerate(shingles(stems(run), width).tolist()):
                found[key] = spelled(run[start : start + width])
    return found


def spelled(said: Sequence[bytes]) -> str:
    """Join words into text, without spaces in the scripts that have none."""
    return _FALSE_SPACE.sub("", b" ".join(said).decode())


def substance(word: bytes) -> float:
    """Guess from its length how informative a word is, from 0 to 1. Short words are common."""
    return min(1, len(word) / 6) ** 2
