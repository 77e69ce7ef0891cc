"""Pair up the pages that a rule would merge, and weigh them for and against it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from dust.rules.rule import Context, Rule
from dust.url import Url

SIGNIFICANCE = 0.001
"""How often all pairs of a context may agree by chance. It is low since many contexts are tried."""

_T = TypeVar("_T")

Pages = Mapping[Url, Hashable]
"""The content at each normal form. Equal values mean the same content."""


class Pair(NamedTuple):
    """Two pages to which a rule would give one normal form."""

    url: Url
    other: Url
    form: Url
    agree: bool


def pairs_of(rule: Rule, urls: Iterable[Url], pages: Pages) -> list[Pair]:
    """Pair each URL that a rule changes with the first page that has the same normal form."""
    classes: dict[Url, list[Url]] = {}
    for url in urls:
        form = rule.apply(url)
        if form is not url and form != url:
            classes.setdefault(form, []).append(url)
    pairs = []
    for form, members in classes.items():
        first = form if form in pages else members[0]
        content = pages[first]
        pairs += [Pair(url, first, form, pages[url] == content) for url in members if url != first]
    return pairs


def content_under(vetoes: Iterable[Rule], url: Url, content: Hashable) -> Hashable:
    """Return a page's content, or its URL if one of the disabled rules in `vetoes` changes it.

    The page then differs from all others, so that no variant of that rule is learned.
    """
    return url if any(rule.changes(url) for rule in vetoes) else content


def spread(pairs: Sequence[_T], most: int) -> list[_T]:
    """Return at most `most` of the pairs, evenly spaced."""
    count = min(most, len(pairs))
    return [pairs[place * len(pairs) // count] for place in range(count)]


def support_beyond_luck(context: Context, pairs: Sequence[Pair]) -> int:
    """Return how many agreeing pairs a context needs, if the action fails outside it.

    An action that holds for four pages in five holds by chance in many small contexts. So a context
    must beat the rate at which pairs agree outside it, overall and for any one normal form.
    """
    if all(pair.agree for pair in pairs):
        return 0
    outside = [pair for pair in pairs if not context.covers(pair.url)]
    failing = Counter(pair.form for pair in outside if not pair.agree)
    if not failing:
        return 0
    holding = Counter(pair.form for pair in outside if pair.agree)
    rates = [holding[form] / (holding[form] + count) for form, count in failing.items()]
    rate = max(holding.total() / len(outside), *rates)
    return math.ceil(math.log(SIGNIFICANCE) / math.log(rate)) if rate else 0
