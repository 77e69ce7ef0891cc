"""Links named like pictures or archives. Wikis and code browsers serve pages under such names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from crawler.engine.causes import Cause
from crawler.engine.frontier.site import Site
from crawler.engine.url import Decision, Entry, State

TRIES = 3
"""Links of one extension and folder that are tried before the rest are taken to be no pages."""


class Media:
    def __init__(self, extensions: frozenset[str]) -> None:
        self._extensions = extensions
        self._answers: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
        """By site, how many links of each pattern have given a page, and how many none."""

    def note(self, entry: Entry, is_page: bool) -> None:
        if pattern := self._pattern(entry.url):
            self._answers[entry.site][pattern, is_page] += 1

    def refusal(self, entry: Entry) -> Decision | None:
        answers = self._answers.get(entry.site)
        pattern = self._pattern(entry.url) if answers else None
        if answers and pattern and answers[pattern, False] >= TRIES and not answers[pattern, True]:
            return State.REFUSED.because(Cause.FILE_TYPE, pattern=pattern)
        return None

    def let_go(self, site: Site) -> None:
        self._answers.pop(site.name, None)

    def _pattern(self, url: str) -> str | None:
        folder, _, name = url.partition("?")[0].rpartition("/")
        _, dot, extension = name.lower().rpartition(".")
        if not dot or extension not in self._extensions:
            return None
        top = re.sub(r"\d+", "*", "/".join(["", *folder.split("/")[3:5]]))
        return f"{top}/**.{extension}"
