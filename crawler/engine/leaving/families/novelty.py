"""What is new in a URL. Where a family yields rarely, that is the usual sign of a find."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from dust.shapes import choices

LOOKED_AT = 50
"""URLs with one value among which a like one is sought. More would only spare some checks."""

Novelty = tuple[str, ...]
NEW_MIX: Novelty = ("*",)


class Known:
    """The values of URLs that have been fetched."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._with: dict[str, list[frozenset[str]]] = defaultdict(list)
        for url in urls:
            values = frozenset(value for _, value in choices(url))
            for value in values:
                self._with[value].append(values)

    def novelty(self, url: str, common: frozenset[str]) -> Novelty:
        """Return the parameters whose value is not known, with "" for the path.

        It is `NEW_MIX` if the values are known, but not together. `common` ones do not count.
        """
        own = [(name, value) for name, value in choices(url) if value not in common]
        if unknown := {name for name, value in own if value not in self._with}:
            return tuple(sorted(unknown))
        values = {value for _, value in own}
        if not values:
            return ()
        rarest = min((self._with[value] for value in values), key=len)
        return () if any(values <= other for other in rarest[:LOOKED_AT]) else NEW_MIX
