"""The links that a skipped page would have had.

Its representative has the same text, but from the alias's address relative links lead elsewhere,
and a mirror that writes absolute links writes them with its own prefix.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import islice, takewhile

from crawler.engine.frontier.links import relative, targets
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.rules.classes import Classes, Match
from crawler.engine.leaving.rules.rulebook import RuleAudit
from crawler.engine.url import Entry, Links, State
from dust.url import split

WITNESSES = 5
"""Checks of a rule that are read to see whether its aliases link within their own prefix."""
HEIRS = 8
"""Aliases of one page that pass on its links although no fetched page links to them. More reach
further into many mirrors, but sessions and mazes would multiply each other's URLs."""


class Inheritance:
    def __init__(self, classes: Classes, links_of: Callable[[Entry], Links]) -> None:
        self._classes, self._links_of = classes, links_of
        self._heirs: Counter[str] = Counter()

    def links(self, site: Site, entry: Entry, match: Match, original: str) -> Links:
        _, other, rules = match
        assert other is not None
        if other.document is None or entry.url.partition("?")[0] == other.url.partition("?")[0]:
            return Links()
        if any(map(_only_redirects, rules)) or _is_below_twin(site, entry, original):
            return Links()
        if _is_below_skip(site, entry) and self._heirs[original] >= HEIRS:
            return Links()
        links = self._links_of(other).harmless
        urls = list(targets(relative(links), entry.url))
        if (prefixes := _prefixes(entry, other)) and rules and all(map(self._mirrors, rules)):
            own, theirs = prefixes
            below = (url for url in targets(links, other.url) if url.startswith(theirs))
            urls += [
                own + url.removeprefix(theirs)
                for url in below
                if not url.startswith(own) or theirs.startswith(own)
            ]
        return Links("", tuple(urls))

    def note_heir(self, site: Site, entry: Entry, original: str) -> None:
        self._heirs[original] += _is_below_skip(site, entry)

    def _mirrors(self, audit: RuleAudit) -> bool:
        """Whether a rule maps one folder to another whose pages do not link to the first."""
        if audit.mirrors is None and audit.checked:
            checks = islice((e for e in audit.checked if e.document is not None), WITNESSES)
            audit.mirrors = all(self._keeps_to_itself(entry, audit) for entry in checks)
        return bool(audit.mirrors)

    def _keeps_to_itself(self, entry: Entry, audit: RuleAudit) -> bool:
        other = self._classes.match(entry).representative
        if other is None or other.document is None:
            return True
        discarded = audit.record.rule.action.discarded
        if any(discarded(split(e.url)) for e in (entry, other)) or not (
            prefixes := _prefixes(entry, other)
        ):
            return False
        own, theirs = prefixes
        here, there = (targets(self._links_of(e), e.url).keys() for e in (entry, other))
        below = [url for url in there if url.startswith(theirs)]
        moved = sum(own + url.removeprefix(theirs) in here for url in below)
        return 2 * moved >= len(below)


def _prefixes(one: Entry, other: Entry) -> tuple[str, str] | None:
    """Return the folders in which two URLs differ, if they end in the same segments."""
    parts = [entry.url.partition("?")[0].split("/") for entry in (one, other)]
    shared = sum(takewhile(bool, map(str.__eq__, parts[0][:2:-1], parts[1][:2:-1])))
    if not shared:
        return None
    own, theirs = ("/".join(part[:-shared]) + "/" for part in parts)
    return own, theirs


def _only_redirects(audit: RuleAudit) -> bool:
    """Whether all checks of a rule have redirected, so that its aliases have no links."""
    return bool(audit.checked) and all(e.state is State.REDIRECTED for e in audit.checked)


def _is_below_skip(site: Site, entry: Entry) -> bool:
    above = site.entries.get(entry.parent or "")
    return above is not None and above.state is State.SKIPPED


def _is_below_twin(site: Site, entry: Entry, original: str) -> bool:
    """Whether an alias was reached through another alias of its page, as in a maze."""
    above, seen = site.entries.get(entry.parent or ""), {entry}
    while above and above.state in (State.SKIPPED, State.DROPPED) and above not in seen:
        if above.original == original:
            return True
        seen.add(above)
        above = site.entries.get(above.parent or "")
    return False
