"""When an alias differs from its representative, either the rule is wrong or the page has changed.

An audit comes hours after the first fetches, so on a live site both happen. Fetching the
representative once more, as a probe, tells them apart.
"""

from __future__ import annotations

from crawler.frontier.entry import Entry, Kind, State


class Disputes:
    """Those about one site's representatives."""

    def __init__(self) -> None:
        self.probes: dict[str, Entry] = {}
        """By URL. A probe is no part of the store."""
        self.excused: set[Entry] = set()
        """Aliases whose difference is no evidence, or none yet."""
        self._waiting: dict[str, list[Entry]] = {}
        self._upheld: set[Entry] = set()

    def is_upheld(self, alias: Entry) -> bool:
        return alias in self._upheld

    def open(self, alias: Entry, representative: Entry) -> Entry | None:
        """Returns a probe to fetch, unless one is under way or the dispute is over."""
        url = representative.url
        if alias in self.excused:
            return None
        self.excused.add(alias)
        self._waiting.setdefault(url, []).append(alias)
        if url in self.probes:
            return None
        probe = Entry(url, representative.site, Kind.PROBE, state=State.WAITING)
        probe.document, probe.priority = representative.document, representative.priority
        return self.probes.setdefault(url, probe)

    def close(self, probe: Entry, has_changed: bool) -> list[Entry]:
        """Returns the aliases that now count against their rules."""
        del self.probes[probe.url]
        aliases = self._waiting.pop(probe.url)
        if has_changed:
            return []
        self.excused.difference_update(aliases)
        self._upheld.update(aliases)
        return aliases
