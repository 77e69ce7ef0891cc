"""When an alias differs from its representative, either the rule is wrong or the page has changed.

An audit comes hours after the first fetches, so on a live site both happen. Fetching the
representative once more, as a probe, tells them apart.
"""

from __future__ import annotations

from crawler.engine.entry import Entry
from crawler.engine.frontier import Frontier


class Disputes:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self.excused: set[Entry] = set()
        """Aliases whose difference is no evidence, or none yet."""
        self._waiting: dict[str, list[Entry]] = {}
        self._upheld: set[Entry] = set()

    def open(self, alias: Entry, page: Entry) -> bool:
        """Have the representative probed. Returns False if that has shown it unchanged."""
        if alias not in self._upheld and alias not in self.excused:
            self.excused.add(alias)
            self._frontier.probe(page)
            self._waiting.setdefault(page.url, []).append(alias)
        return alias not in self._upheld

    def close(self, probe: Entry, has_changed: bool) -> list[Entry]:
        """Returns the aliases that now count against their rules."""
        aliases = self._waiting.pop(probe.url, [])
        if has_changed:
            return []
        self.excused.difference_update(aliases)
        self._upheld.update(aliases)
        return aliases
