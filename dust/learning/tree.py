"""Find the contexts in which an action holds, with a decision tree on information gain.

After Koppula et al., "Learning URL Patterns for Webpage De-duplication" (2010). Each node asks
whether a key has one value; its other branch is the wildcard.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from dust.learning.validation import Pair, spread
from dust.rules.actions import Action
from dust.rules.patterns import is_literal
from dust.rules.rule import Context
from dust.url import Param, Url

MAX_DEPTH = 12
"""Questions in a row. More would find narrower contexts, which are more often pure by luck."""
MAX_PAIRS = 1000
"""Pairs of each outcome that a tree is built from. More find rarer contexts, more slowly."""
MAX_EXCEPTIONS = 2
"""A rule that needs more exceptions is rejected, since it probably has unseen ones too."""
MIN_BRANCH = 3
"""Pairs that must answer a question with yes. With fewer it is about single URLs."""
FEW_VALUES = 3
"""A discarded parameter seen with no more values than this is discarded only with those."""

_NAMESPACE = re.compile(r"[A-Za-z]+(?::|/|%3A|%2F)")


class _Question(NamedTuple):
    """Whether a parameter's value matches a pattern or, without a name, whether the path does."""

    name: str | None
    pattern: str


class _Case(NamedTuple):
    pair: Pair
    answers: frozenset[_Question]


_Route = tuple[tuple[_Question, bool], ...]


def pure_contexts(action: Action, pairs: Sequence[Pair], min_support: int) -> Iterator[Context]:
    """Yield contexts that cover only agreeing pairs, each no wider than those pairs show.

    Among very many pairs the tree sees a sample, so the caller tries each context on them all.
    """
    agreeing = [pair for pair in pairs if pair.agree]
    if len(agreeing) < min_support:
        return
    if len(agreeing) == len(pairs):
        yield _context(action, pairs, ())
        return
    sampled = spread(agreeing, MAX_PAIRS) + spread([p for p in pairs if not p.agree], MAX_PAIRS)
    cases = [_Case(pair, _questions(pair.url)) for pair in sampled]
    against = [case for case in cases if not case.pair.agree]
    for route, leaf in _leaves(cases, (), min_support):
        common = _context(action, leaf, ())
        near = [case for case in against if common.covers(case.pair.url)]
        for step in sorted(route, key=lambda step: step[1]):
            shorter = tuple(other for other in route if other != step)
            if not any(all((q in case.answers) == yes for q, yes in shorter) for case in near):
                route = shorter
        exceptions = [question for question, yes in route if not yes]
        if len(exceptions) <= MAX_EXCEPTIONS and all(_is_general(q, near) for q in exceptions):
            yield _context(action, leaf, route)


def _questions(url: Url) -> frozenset[_Question]:
    """Return the questions that a URL answers with yes."""
    return _about_path(url.path).union(*map(_about_param, url.params))


@lru_cache(maxsize=4096)
def _about_path(path: str) -> frozenset[_Question]:
    segments = path[1:].split("/")
    patterns = ["/*" * len(segments)] + [
        f"{'/*' * place}/{segment}{'/**' if place + 1 < len(segments) else ''}"
        for place, segment in enumerate(segments[:MAX_DEPTH])
        if is_literal(segment)
    ]
    return frozenset(_Question(None, pattern) for pattern in patterns)


@lru_cache(maxsize=16384)
def _about_param(param: Param) -> tuple[_Question, ...]:
    name, value = param[0], param[1] or ""
    patterns = ["*", value] if is_literal(value) else ["*"]
    if namespace := _NAMESPACE.match(value):
        patterns.append(f"{namespace[0]}*")
    return tuple(_Question(name, pattern) for pattern in patterns if is_literal(name))


def _leaves(
    cases: list[_Case], route: _Route, min_support: int
) -> Iterator[tuple[_Route, list[Pair]]]:
    """Build the tree, and yield the answers that lead to each leaf where all pairs agree."""
    agreeing = [case for case in cases if case.pair.agree]
    if len(agreeing) < min_support:
        return
    if len(agreeing) == len(cases):
        yield route, [case.pair for case in cases]
        return
    asked = Counter(chain.from_iterable(case.answers for case in cases))
    agreed = Counter(chain.from_iterable(case.answers for case in agreeing))

    useful = [
        q for q, yes in asked.items() if yes < len(cases) and (yes >= MIN_BRANCH or q not in agreed)
    ]

    @cache
    def remaining_entropy(yes: int, good: int) -> tuple[float, bool]:
        left = _entropy(good, yes) + _entropy(len(agreeing) - good, len(cases) - yes)
        return round(left, 9), good * len(cases) < yes * len(agreeing)

    def rank(q: _Question) -> tuple[object, ...]:
        return remaining_entropy(asked[q], agreed.get(q, 0)), "*" in q.pattern, q.name is None, q

    if useful and len(route) < MAX_DEPTH:
        question = min(useful, key=rank)
        for answer in (True, False):
            branch = [case for case in cases if (question in case.answers) == answer]
            yield from _leaves(branch, (*route, (question, answer)), min_support)


def _entropy(agreeing: int, size: int) -> float:
    """Return the entropy in bits, summed over all the pairs."""
    return -sum(part * math.log2(part / size) for part in (agreeing, size - agreeing) if part)


def _is_general(question: _Question, against: list[_Case]) -> bool:
    """Return whether an exception covers several counter-examples, of more than one normal form.

    Excepting counter-examples one by one would leave a rule that fails on the next of them.
    """
    excepted = [case.pair for case in against if question in case.answers]
    return len(excepted) >= MIN_BRANCH and len({pair.form for pair in excepted}) > 1


def _context(action: Action, pairs: Sequence[Pair], route: _Route) -> Context:
    """Return the conditions of a route through the tree, narrowed to what the pairs share."""
    changed = (url for p in pairs for url in (p.url, p.other) if url != p.form)
    urls = list(dict.fromkeys(changed))
    when: dict[str, tuple[str, ...]] = {}
    unless: dict[str, tuple[str, ...]] = {}
    for (name, pattern), yes in route:
        if name is not None and yes and when.get(name, ("*",)) == ("*",):
            when[name] = (pattern,)
        elif name is not None and not yes:
            unless[name] = (*unless.get(name, ()), pattern)
    discarded = {name for name, _ in action.discarded(urls[0])}
    for name, _ in urls[0].params:
        values = _few_values(name, urls, FEW_VALUES if name in discarded else 1)
        if values and all(map(is_literal, (name, *values))):
            when[name] = values
    return Context(
        path=_common_path(urls),
        when=tuple(sorted(when.items())),
        unless=tuple(sorted(unless.items())),
        except_paths=tuple(q.pattern for q, yes in route if q.name is None and not yes),
    )


def _few_values(name: str, urls: Sequence[Url], most: int) -> tuple[str, ...]:
    """Return a parameter's values, if every URL has it and there are at most `most`."""
    values: set[str] = set()
    for url in urls:
        values.update(found := url.values(name))
        if not found or len(values) > most:
            return ()
    return tuple(sorted(values))


def _common_path(urls: Sequence[Url]) -> str | None:
    """Return the narrowest pattern of whole segments that all the paths match."""
    rows = [path[1:].split("/") for path in {url.path for url in urls}]
    cells = [
        column[0] if len(set(column)) == 1 and is_literal(column[0]) else "*"
        for column in zip(*rows, strict=False)
    ]
    if all(len(row) == len(cells) for row in rows):
        return "/" + "/".join(cells)
    cells.pop()
    while cells and cells[-1] == "*":
        cells.pop()
    return "/".join(["", *cells, "**"]) if cells else None
