"""Find the contexts in which an action holds, with a decision tree on information gain.

After Koppula et al., "Learning URL Patterns for Webpage De-duplication" (2010). Each node asks
whether a key has one value; its other branch is the wildcard.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from dust.actions import Action
from dust.patterns import is_literal
from dust.rule import Context
from dust.url import Url
from dust.validation import Pair

MAX_DEPTH = 12
MAX_EXCEPTIONS = 2
"""A rule that needs more exceptions than this has probably not met all of them yet."""
MIN_BRANCH = 3
"""A question that fewer pairs answer with yes is about individuals, and predicts nothing."""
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
    """Contexts that cover agreeing pairs only, each no wider than its evidence."""
    if all(pair.agree for pair in pairs):
        if len(pairs) >= min_support:
            yield _context(action, pairs, ())
        return
    if sum(pair.agree for pair in pairs) < min_support:
        return
    cases = [_Case(pair, frozenset(_questions(pair.url))) for pair in pairs]
    against = [case for case in cases if not case.pair.agree]
    for route, leaf in _leaves(cases, (), min_support):
        common = _context(action, leaf, ())
        near = [case for case in against if common.covers(case.pair.url)]
        for step in sorted(route, key=lambda step: step[1]):
            shorter = tuple(other for other in route if other != step)
            if not any(all((q in case.answers) == yes for q, yes in shorter) for case in near):
                route = shorter
        exceptions = [question for question, yes in route if not yes]
        if len(exceptions) <= MAX_EXCEPTIONS and all(_is_a_kind(q, near) for q in exceptions):
            yield _context(action, leaf, route)


def _questions(url: Url) -> Iterator[_Question]:
    segments = url.segments
    yield _Question(None, "/*" * len(segments))
    for place, segment in enumerate(segments):
        if is_literal(segment):
            rest = "/**" if place + 1 < len(segments) else ""
            yield _Question(None, f"{'/*' * place}/{segment}{rest}")
    for name, value in url.params:
        if is_literal(name):
            yield _Question(name, "*")
            if is_literal(value or ""):
                yield _Question(name, value or "")
            if namespace := _NAMESPACE.match(value or ""):
                yield _Question(name, f"{namespace[0]}*")


def _leaves(
    cases: list[_Case], route: _Route, min_support: int
) -> Iterator[tuple[_Route, list[Pair]]]:
    agreeing = [case for case in cases if case.pair.agree]
    if len(agreeing) < min_support:
        return
    if len(agreeing) == len(cases):
        yield route, [case.pair for case in cases]
        return
    asked = Counter(chain.from_iterable(case.answers for case in cases))
    agreed = Counter(chain.from_iterable(case.answers for case in agreeing))

    def disorder(question: _Question) -> tuple[float, bool, bool, str]:
        yes, good = asked[question], agreed[question]
        left = _entropy(good, yes) + _entropy(len(agreeing) - good, len(cases) - yes)
        return (
            round(left, 9),
            good * len(cases) < yes * len(agreeing),
            "*" in question.pattern,
            str(question),
        )

    useful = [
        q for q, yes in asked.items() if yes < len(cases) and (yes >= MIN_BRANCH or not agreed[q])
    ]
    if useful and len(route) < MAX_DEPTH:
        question = min(useful, key=disorder)
        for answer in (True, False):
            branch = [case for case in cases if (question in case.answers) == answer]
            yield from _leaves(branch, (*route, (question, answer)), min_support)


def _entropy(agreeing: int, size: int) -> float:
    """In bits, over all the pairs."""
    return -sum(part * math.log2(part / size) for part in (agreeing, size - agreeing) if part)


def _is_a_kind(question: _Question, against: list[_Case]) -> bool:
    """Whether an exception stands for a kind of URL.

    Excepting counter-examples one by one would leave a rule that fails on the next of them.
    """
    excepted = [case.pair for case in against if question in case.answers]
    return len(excepted) >= MIN_BRANCH and len({pair.form for pair in excepted}) > 1


def _context(action: Action, pairs: Sequence[Pair], route: _Route) -> Context:
    """The route's conditions, narrowed to what the pairs have in common."""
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
        rows = [url.values(name) for url in urls]
        values = sorted({value for row in rows for value in row})
        few = FEW_VALUES if name in discarded else 1
        if all(rows) and len(values) <= few and all(map(is_literal, (name, *values))):
            when[name] = tuple(values)
    return Context(
        path=_common_path(urls),
        when=tuple(sorted(when.items())),
        unless=tuple(sorted(unless.items())),
        except_paths=tuple(q.pattern for q, yes in route if q.name is None and not yes),
    )


def _common_path(urls: Sequence[Url]) -> str | None:
    """The narrowest pattern of whole segments that all the paths match."""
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
