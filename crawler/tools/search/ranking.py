"""Rank pages by the cosine of their phrases with a query's (lnc.ltc, in SMART's notation)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crawler.errors import UserError
from crawler.tools.search.index import SearchIndex
from fingerprints.phrases import keywords, phrases, stems
from fingerprints.words import words

MAX_QUERY_WORDS = 100
"""Each word costs up to three look-ups in every segment."""


class Candidate(NamedTuple):
    score: float
    store: int
    """Its place among the indexes that are searched."""
    document: int
    grains: int


def phrases_of(query: str) -> list[int]:
    """Return the hashes of a query's words and phrases."""
    terms = stems(words(query))
    if not len(terms):
        raise UserError("give some words to search for")
    if len(terms) > MAX_QUERY_WORDS:
        advice = "`dustcrawl similar` looks for a whole text"
        raise UserError(f"a query has at most {MAX_QUERY_WORDS} words; {advice}")
    # A letter of an unspaced script would match every word that it is part of.
    return sorted({*keywords(query), *phrases(terms)[len(terms) :].tolist()})


def ranked(indexes: Sequence[SearchIndex], sought: Sequence[int]) -> Iterator[Candidate]:
    """Yield the matching pages, best first. Rarity is counted over all stores together."""
    found = [index.look_up(sought) for index in indexes]
    total = sum(len(pages) for pages, _ in found)
    matches = np.sum([[len(one.pages) for one in postings] for _, postings in found], axis=0)
    if not matches.any():
        return
    rarity = np.log((total + 1) / (matches + 0.5)) * (matches > 0)
    rarity /= np.linalg.norm(rarity)
    scores, start = np.zeros(total), 0
    for pages, postings in found:
        for weight, one in zip(rarity, postings, strict=True):
            scores[start + one.pages] += weight * one.weights
        start += len(pages)
    every = np.concatenate([pages for pages, _ in found])
    stores = np.repeat(np.arange(len(found)), [len(pages) for pages, _ in found])
    matching = np.flatnonzero(scores)
    for n in matching[np.argsort(-scores[matching], kind="stable")]:
        yield Candidate(float(scores[n]), int(stores[n]), *every[n].tolist())
