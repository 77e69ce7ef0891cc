"""What the pages already seen say for and against an action."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from dust.rules.rule import Context, Rule
from dust.url import Url

LUCK = 0.001
"""How often a context may look pure by chance alone. It is low since many contexts are tried."""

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
    """Pair each of the URLs with the first page of the class that the rule puts it in."""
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
    """What a disabled rule would merge counts as different, so that no variant of it is learned."""
    return url if any(rule.changes(url) for rule in vetoes) else content


def spread(pairs: Sequence[_T], most: int) -> list[_T]:
    """So many of the pairs, from all over the list."""
    count = min(most, len(pairs))
    return [pairs[place * len(pairs) // count] for place in range(count)]


def support_beyond_luck(context: Context, pairs: Sequence[Pair]) -> int:
    """How many agreeing pairs a context needs, where the action fails outside it.

    An action that holds for four pages in five is pure in many a small context. So a context must
    beat the rate at which pairs agree outside it, and within any class that has several contents.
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
    return math.ceil(math.log(LUCK) / math.log(rate)) if rate else 0
