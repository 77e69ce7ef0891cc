"""Choose how many of a crawl's skipped URLs are fetched as a check, and which."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from dust.learning.tokens import shape
from dust.shapes import Facet, facets
from dust.url import Url

DEFAULT_RISK = 0.01
"""The default of DUSTCRAWL_RISK. Halving it takes about twice the checks."""
_POOL_PER_ROOT = 3
"""Checks per square root of the number of skipped URLs, at the default risk."""
_PER_ROOT_OF_STRESSED, _PER_ROOT_OF_KIND = 1.3, 0.3
"""The same for each kind of URL within a rule or group, since a kind may be an exception."""
_LEAST_RISK_OF_RUN = 0.001
"""The least risk for `gap_followed`. Lower crosses longer gaps, but goes further into calendars."""
MAX_KINDS = 16
"""A key with more values than this holds identifiers, which are grouped by their shape."""


def share_ruled_out(risk: float) -> float:
    """Return the share of new pages among skipped URLs that an audit rules out (95% confidence)."""
    return min(2 * risk, 0.95)


def checks_needed(size: int, risk: float) -> int:
    """Return the random checks for an audit of `size` URLs. If that is more, all are fetched.

    If k of the URLs are new, c checks miss them all with a probability below (1 - c / size)^k.

    >>> [checks_needed(size, 0.01) for size in (10, 500, 2000, 1_000_000)]
    [100, 130, 145, 3000]
    """
    if not (risk and size):
        return size
    by_share = size * (1 - math.pow(0.05, 1 / (share_ruled_out(risk) * size)))
    by_root = _POOL_PER_ROOT * math.sqrt(size) * DEFAULT_RISK / risk
    return math.ceil(max(1 / risk, by_share, by_root))


def gap_followed(risk: float) -> int:
    """Return how many empty pages in a row end a series, which is never fewer than by default.

    >>> [gap_followed(risk) for risk in (0.1, 0.01, 0.005, 0)]
    [100, 100, 200, 1000]
    """
    return round(1 / min(max(risk, _LEAST_RISK_OF_RUN), DEFAULT_RISK))


def error_bound(checks: int) -> float:
    """Return the share of wrong skips that so many passed checks rule out with 95% confidence.

    >>> round(error_bound(59), 3)
    0.05
    """
    return 1 - math.pow(0.05, 1 / checks) if checks else 1.0


def sample(
    urls: Iterable[Url], stressed: Iterable[Iterable[Facet]], checks: int, risk: float
) -> set[int]:
    """Return the indexes of the URLs to check: the first `checks`, and the first of each kind.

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
    # Where parameter names are generated, as in `?1699…`, one that a single URL has is no kind.
    lone = [key for key, values in keys.items() if key[0] and sum(map(len, values.values())) == 1]
    if len(lone) > 4 * MAX_KINDS:
        for _, name in lone:
            del keys[True, name]
            keys.pop((False, f"?{name}"), None)
    for (is_stressed, key), values in keys.items():
        kinds = _kinds(values, always=key == "names")
        per_root = (
            _PER_ROOT_OF_STRESSED
            if is_stressed and 1 < len(kinds) == len(values) <= MAX_KINDS / 2
            else _PER_ROOT_OF_KIND
        )
        for places in kinds:
            by_root = per_root * math.sqrt(len(places)) * DEFAULT_RISK
            chosen.update(places[: max(2, round(by_root / risk))] if risk else places)
    return chosen


def _kinds(values: dict[str, list[int]], always: bool) -> list[list[int]]:
    """Return the indexes for each value or, where values are identifiers, for each shape."""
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
