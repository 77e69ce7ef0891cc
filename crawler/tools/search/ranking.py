"""Pages in the order of their keyphrase cosine with a query (lnc.ltc, in SMART's notation)."""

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
    terms = stems(words(query))
    if not len(terms):
        raise UserError("give some words to search for")
    if len(terms) > MAX_QUERY_WORDS:
        advice = "`dustcrawl similar` looks for a whole text"
        raise UserError(f"a query has at most {MAX_QUERY_WORDS} words; {advice}")
    # A letter of an unspaced script would match every word that it is part of.
    return sorted({*keywords(query), *phrases(terms)[len(terms) :].tolist()})


def ranked(indexes: Sequence[SearchIndex], sought: Sequence[int]) -> Iterator[Candidate]:
    """The best first. A phrase's rarity is counted over all the stores, so scores compare."""
    found = [index.look_up(sought) for index in indexes]
    total = sum(len(pages) for pages, _ in found)
    holders = np.sum([[len(one.pages) for one in postings] for _, postings in found], axis=0)
    if not holders.any():
        return
    rarity = np.log((total + 1) / (holders + 0.5)) * (holders > 0)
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
