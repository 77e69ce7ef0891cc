"""How many of the URLs that a rule, a family or a trap leaves out to fetch after all, and which."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from dust.learning.tokens import shape
from dust.shapes import Facet, facets
from dust.url import Url

DEFAULT_RISK = 0.01
"""Half as much takes about twice the checks."""
_PER_ROOT = 1.3
"""Checks per square root of the skipped URLs, at the default risk: large rules can lose more."""
_PER_ROOT_OF_KIND = 0.3
"""The same for each kind of URL within a rule, which may be an exception to it."""
_WORST_LOSS = 0.4
"""1 / e, rounded up: with c checks among very many URLs, at worst this / c of them is lost."""
_LEAST_RISK_OF_RUN = 0.001
"""Lower would carry a crawl over longer gaps in a pager, and further into every calendar."""
MAX_KINDS = 16
"""A key with more values than this names individuals, and they are told apart by shape only."""


def checks_needed(size: int, risk: float, classes: int = 0, pooled: int = 0) -> int:
    """Checks after which a rule is expected to lose at most `risk` of its `size` URLs.

    A rule that is wrong for k of them passes c random checks with a probability of at most
    (1 - c / size)^k, and then loses k. That product is below -1 / (e ln(1 - c / size)) for every k.
    Related rules, which have `pooled` further URLs, tend to fail together and so share the checks.

    >>> [checks_needed(size, 0.01) for size in (5, 100, 10_000)]
    [5, 31, 37]
    """
    if not size or not risk:
        return size
    by_root = _PER_ROOT * math.sqrt(size) * DEFAULT_RISK / risk
    alone = -size * math.expm1(-1 / (math.e * risk * size))
    shared = max(min(alone, by_root), alone * size / (size + pooled))
    return min(size, math.ceil(max(shared, min(by_root, classes / 4 * DEFAULT_RISK / risk))))


def run_needed(risk: float, multiple: float = 1) -> int:
    """The same for URLs that never run out, and that each become known only from the one before.

    Those cannot be drawn at random, and so a risk above the default does not shorten the run. One
    of zero cannot be met.

    >>> [run_needed(risk) for risk in (0.1, 0.01, 0.005, 0)], run_needed(0.01, 3.5)
    ([40, 40, 80, 400], 12)
    """
    risk = min(max(risk, _LEAST_RISK_OF_RUN), DEFAULT_RISK)
    return math.ceil(round(_WORST_LOSS / (risk * multiple), 6))


def error_bound(checks: int) -> float:
    """The share of wrong skips that so many passed checks rule out with 95% confidence.

    >>> round(error_bound(59), 3)
    0.05
    """
    return 1 - math.pow(0.05, 1 / checks) if checks else 1.0


def sample(
    urls: Iterable[Url], stressed: Iterable[Iterable[Facet]], checks: int, risk: float
) -> set[int]:
    """The places of the URLs to check: the first ones, and the first ones of each kind.

    The URLs come in random order. A kind is a value of a key, such as a folder or a parameter. Each
    URL's `stressed` facets get the most checks: what a rule discards, or the role of its link.
    """
    keys: dict[tuple[bool, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    chosen = set()
    for place, (url, more) in enumerate(zip(urls, stressed, strict=True)):
        if place < checks:
            chosen.add(place)
        for key, value in facets(url):
            keys[False, key][value].append(place)
        for key, value in more:
            keys[True, key][value].append(place)
    # Where names are minted, as in `?1699…`, a name that only one URL has is no kind of URL.
    lone = [key for key, values in keys.items() if key[0] and sum(map(len, values.values())) == 1]
    if len(lone) > 4 * MAX_KINDS:
        for _, name in lone:
            del keys[True, name]
            keys.pop((False, f"?{name}"), None)
    for (is_stressed, key), values in keys.items():
        kinds = _kinds(values, always=key == "names")
        per_root = (
            _PER_ROOT
            if is_stressed and 1 < len(kinds) == len(values) <= MAX_KINDS / 2
            else _PER_ROOT_OF_KIND
        )
        for places in kinds:
            wanted = per_root * math.sqrt(len(places)) * DEFAULT_RISK / (risk or DEFAULT_RISK)
            chosen.update(places[: max(2, min(checks // 2, round(wanted)))])
    return chosen


def _kinds(values: dict[str, list[int]], always: bool) -> list[list[int]]:
    """The places of each value or, where values are mere identifiers, of each shape of value."""
    size = sum(map(len, values.values()))
    most = MAX_KINDS // 4 if all(value.isdigit() for value in values) else MAX_KINDS
    if len(values) <= (4 * MAX_KINDS if always else min(most, size / 3)):
        return list(values.values())
    shapes: dict[str, list[int]] = defaultdict(list)
    for value, places in values.items():
        # A value that is common among rare ones is a kind of its own.
        shapes[
            value if len(places) * MAX_KINDS / 2 > size > 2 * MAX_KINDS else f"*{shape(value)}"
        ] += places
    return [sorted(places) for places in shapes.values()]
