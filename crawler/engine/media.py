"""Links named like pictures or archives. Wikis and code browsers serve pages under such names."""

from __future__ import annotations

import re
from collections import Counter

TRIES = 3
"""Links of one extension and folder that are tried before the rest are taken to be no pages."""


class Media:
    def __init__(self, extensions: frozenset[str]) -> None:
        self._extensions = extensions
        self._misses: Counter[str] = Counter()
        self._with_pages: set[str] = set()

    def note(self, url: str, is_page: bool) -> None:
        if (family := self._family(url)) and is_page:
            self._with_pages.add(family)
        elif family:
            self._misses[family] += 1

    def refusal(self, url: str) -> str | None:
        family = self._family(url) if self._misses else None
        if family and self._misses[family] >= TRIES and family not in self._with_pages:
            return f"no page, like other links to {family}"
        return None

    def _family(self, url: str) -> str | None:
        folder, _, name = url.partition("?")[0].rpartition("/")
        _, dot, extension = name.lower().rpartition(".")
        if not dot or extension not in self._extensions:
            return None
        top = re.sub(r"\d+", "*", "/".join(["", *folder.split("/")[3:5]]))
        return f"{top}/**.{extension}"
