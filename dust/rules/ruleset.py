"""All the rules of all sites, and the normal form that they give a URL."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from dust.rules.actions import Keep
from dust.rules.patterns import is_literal, text_pattern, url_matches
from dust.rules.profile import Login, Pairs
from dust.rules.rule import Rule
from dust.url import Url, cleanliness, resolve, site_named, split

CACHED_TRACES = 10_000
"""URLs whose normal form is remembered, since an audit asks for each many times."""
MAX_STEPS = 32
"""Rules that still change a URL after so many steps are taken to loop, and it stays as it was."""
MAX_GROWTH = 8192
"""The same holds for rules that have made a URL longer by so many characters."""


@dataclass(frozen=True)
class SiteRules:
    """What a rule file says. None leaves a choice to a less specific file, or to the crawl."""

    hosts: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    never_merge: tuple[str, ...] = ()
    never_trap: tuple[str, ...] = ()
    learn: bool | None = None
    content: str | None = None
    remove: str | None = None
    threshold: float | None = None
    duplicates: str | None = None
    file: Path | None = None
    barren: tuple[str, ...] = ()
    never_barren: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    delay: float | None = None
    concurrency: int | None = None
    depth: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    headers: Pairs = field(default=(), repr=False)
    cookies: Pairs = field(default=(), repr=False)
    render: bool | None = None
    wait_for: str | None = None
    press: str | None = None
    login: Login | None = field(default=None, repr=False)

    def protects(self, url: str) -> bool:
        """Return whether `never_merge` lists a URL."""
        return any(url_matches(pattern, url) for pattern in self.never_merge)


class Step(NamedTuple):
    """A rule that changed a URL, and the site whose rule it is."""

    site: str
    rule: Rule


class RuleSet:
    """Written and learned rules by site. Applying them is deterministic and idempotent.

    >>> from dust.rules.actions import Drop
    >>> rules = RuleSet(learned={"example.org": [Rule(Drop(("sid",)))]})
    >>> rules.normal_form("https://www.example.org/a?id=1&sid=9#top")
    'https://www.example.org/a?id=1'
    """

    def __init__(
        self, written: Iterable[SiteRules] = (), learned: Mapping[str, Sequence[Rule]] | None = None
    ) -> None:
        self.files = tuple(written)
        self._exact: dict[str, list[SiteRules]] = {}
        self._wild: list[tuple[str, SiteRules]] = []
        for file in self.files:
            for host in file.hosts:
                if is_literal(host):
                    self._exact.setdefault(site_named(host), []).append(file)
                else:
                    self._wild.append((host, file))
        self._wild.sort(key=lambda pair: -len(pair[0]))
        self._written: dict[str, SiteRules] = {}
        self._learned = {site: tuple(rules) for site, rules in (learned or {}).items()}
        self._traces: dict[Url, tuple[Url, list[Step]]] = {}

    def written(self, site: str) -> SiteRules:
        """Return the files for a site merged into one, the most specific first."""
        if site not in self._written:
            hosts = (site, f"www.{site}")
            wild = [f for p, f in self._wild if any(map(text_pattern(p).matches, hosts))]
            self._written[site] = _merged([*self._exact.get(site, ()), *wild])
        return self._written[site]

    def learned(self, site: str) -> tuple[Rule, ...]:
        return self._learned.get(site, ())

    def set_learned(self, site: str, rules: Iterable[Rule]) -> None:
        self._learned[site], self._traces = tuple(rules), {}

    def copy(self) -> RuleSet:
        twin = copy(self)
        twin._learned, twin._traces = dict(self._learned), {}
        return twin

    def normal_form(self, url: str) -> str:
        """Return the key that a URL shares with its aliases. Other text is returned as it is."""
        resolved = resolve(url)
        return str(self.trace(split(resolved))[0]) if resolved else url

    def trace(self, url: Url, without: Container[Rule] = ()) -> tuple[Url, list[Step]]:
        """Return a URL's normal form and the rules that led to it, leaving out some rules."""
        if without:
            return self._trace(url, without)
        if (found := self._traces.get(url)) is None:
            if len(self._traces) == CACHED_TRACES:
                self._traces.clear()
            found = self._traces[url] = self._trace(url, ())
        return found

    def _trace(self, url: Url, without: Container[Rule]) -> tuple[Url, list[Step]]:
        visited, steps = [url], []
        while found := self._step(visited[-1], without):
            steps.append(found[1])
            if found[0] in visited:
                return self._best_of_cycle(visited, steps, visited.index(found[0]))
            if len(steps) == MAX_STEPS or len(str(found[0])) > len(str(url)) + MAX_GROWTH:
                return url, []
            visited.append(found[0])
        return visited[-1], steps

    def _step(self, url: Url, without: Container[Rule]) -> tuple[Url, Step] | None:
        """Return the URL after the first rule that changes it, and that rule."""
        site = url.site
        written = self.written(site)
        learned = () if written.learn is False else self._learned.get(site, ())
        for place, rule in enumerate(written.rules + learned):
            changed = rule.apply(url)
            if changed is url or changed == url or (without and rule in without):
                continue
            if self._protected(url):
                return None
            if (text := resolve(str(changed))) is None:
                continue
            changed = split(text)
            overruled = place >= len(written.rules) and _loses_kept(url, changed, written)
            if changed != url and not overruled and not self._protected(changed):
                return changed, Step(site, rule)
        return None

    def _protected(self, url: Url) -> bool:
        written = self.written(url.site)
        return bool(written.never_merge) and written.protects(str(url))

    def _best_of_cycle(
        self, visited: list[Url], steps: list[Step], start: int
    ) -> tuple[Url, list[Step]]:
        """Choose among URLs that rules turn into each other: one that no written rule changes."""

        def rank(place: int) -> tuple[bool, object]:
            site, rule = steps[place]
            return rule in self.written(site).rules, cleanliness(visited[place])

        best = min(range(start, len(visited)), key=rank)
        return visited[best], steps[:best]


def _loses_kept(url: Url, changed: Url, written: SiteRules) -> bool:
    """Return whether a change touches a parameter that a written rule says to keep."""
    return any(
        rule.action.keeps(param[0]) and param not in changed.params
        for rule in written.rules
        if isinstance(rule.action, Keep) and rule.context.covers(url)
        for param in url.params
    )


_NO_FILE = SiteRules()


def _merged(files: list[SiteRules]) -> SiteRules:
    if len(files) < 2:
        return files[0] if files else _NO_FILE
    merged: dict[str, Any] = {}
    for key in fields(SiteRules):
        values = [getattr(file, key.name) for file in files]
        if key.default == ():
            merged[key.name] = tuple(dict.fromkeys(item for value in values for item in value))
        else:
            merged[key.name] = next((value for value in values if value is not None), None)
    return SiteRules(**merged)
