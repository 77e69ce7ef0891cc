"""Putting aside the URLs of a group that brings nothing, and taking them up again after a find."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from zlib import crc32

from crawler.engine.causes import Cause
from crawler.engine.events import Page
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import each_target
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.combinations import Combinations
from crawler.engine.leaving.groups.extras import TRIES, Extras
from crawler.engine.leaving.groups.family import Family, FamilyRecord
from crawler.engine.leaving.groups.group import Group
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.leaving.groups.series import Series, is_next
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.leaving.rules.rulebook import Rulebook
from crawler.engine.url import Decision, Entry, Kind, Links, News, State
from dust.audit import gap_followed
from dust.rules.patterns import url_matches
from dust.url import split, without_route

logger = logging.getLogger(__name__)

MAX_ROLES = 4
"""Links to a URL whose roles are remembered. More cost memory for each URL."""
_UNFETCHED = (State.WAITING, State.BARREN, State.SKIPPED)
_LEFT = (Cause.PUT_ASIDE, Cause.BARREN_FAMILY, Cause.FILE_TYPE, Cause.LIKE_GUESSES)


class Aside:
    def __init__(
        self,
        frontier: Frontier,
        book: Rulebook,
        links_of: Callable[[Entry], Links],
        sent: Collection[Entry],
    ) -> None:
        self._sent = sent
        self._frontier, self._book, self._links_of = frontier, book, links_of
        self._policy, self._written = frontier.policy, book.rules.written
        self.groups: dict[str, Groups] = {}
        """The groups of each site."""

    def open(self, name: str, entries: Mapping[str, Entry]) -> Groups:
        extensions = frozenset() if self._policy.archives else self._frontier.scope.media
        groups = Groups(entries, self._links_of, extensions, gap_followed(self._policy.risk))
        return self.groups.setdefault(name, groups)

    def let_go(self, site: Site) -> None:
        del self.groups[site.name]

    def take_up(self, site: Site, barren_before: Iterable[FamilyRecord]) -> None:
        """Count a site's stored URLs. The lines of its stored pages are not read again."""
        groups = self.groups[site.name]
        groups.recall(barren_before)
        for page in (page for page in site.pages if page.document is not None):
            groups.extras.note_page(page)
        for entry in sorted(site.entries.values(), key=lambda entry: entry.depth):
            if entry.cause in _LEFT:
                groups.of(entry).left.add(entry)
            elif entry.status is not None and entry.kind is not Kind.ASSET:
                groups.note(entry)
        groups.improved.update(groups)
        if site.was_settled:
            groups.improved.clear()
        self._reopen(site)

    def note(self, entry: Entry) -> None:
        if entry.kind is not Kind.ASSET and (site := self._frontier.sites.get(entry.site)):
            (groups := self.groups[site.name]).note(entry)
            site.extra += entry in groups.extras.fetched
            self._reopen(site)

    def followed(self, entry: Entry, page: Page, found: list[Entry]) -> None:
        """Note how a page links to the URLs that were found on it."""
        groups = self.groups[entry.site]
        if entry.brings(News.CONTENT):
            for other in found:
                other.is_direct = True
        if unfetched := [e for e in found if e.state in _UNFETCHED and e.site == entry.site]:
            _give_roles(unfetched, page)
        for other in unfetched if entry in groups.combiner.of else ():
            groups.of(other)
        self.note(entry)

    def named(self, site: Site, entry: Entry) -> Decision | None:
        """Leave a URL that a rule file calls barren."""
        patterns = self._written(site.name).barren
        named = next((one for one in patterns if url_matches(one, entry.url)), None)
        if named and not self._is_spared(site, entry):
            return State.BARREN.because(Cause.NAMED_BARREN, pattern=named)
        return None

    def before_rules(self, site: Site, entry: Entry) -> Decision | None:
        """Put aside a URL of a series, a filter or a file type before any rule sees it."""
        is_family = isinstance(self.groups[site.name].of(entry), Family)
        return None if is_family else self.decide(site, entry)

    def decide(self, site: Site, entry: Entry) -> Decision | None:
        """Put a URL aside, if its group has long brought nothing."""
        groups = self.groups[site.name]
        is_spent = (group := groups.of(entry)).is_barren
        if isinstance(group, Extras):  # Those under way count, as dozens may be.
            is_spent |= sum(groups.assigned.get(one) is group for one in self._sent) >= TRIES
        if not (is_spent and self._is_on(site, group)) or self.is_exempt(site, entry):
            return None
        # Neither a pager's next page nor a redirect's target is a random member of its family.
        parent = site.entries.get(entry.parent or "")
        is_target = parent is not None and parent.state is State.REDIRECTED
        if isinstance(group, Family) and (is_target or (is_next(entry) and not entry.is_direct)):
            return None
        return group.put_aside(entry)

    def put_aside(self, site: Site, entry: Entry, decision: Decision) -> None:
        self.groups[site.name].of(entry).left.add(entry)
        if decision.state is State.TRAPPED:
            logger.info("Trapped %s: %s", entry.url, decision.reason)

    def is_exempt(self, site: Site, entry: Entry) -> bool:
        """Whether the user or the site has named a URL as one to fetch."""
        if not isinstance(self.groups[site.name].of(entry), Series):
            return entry.is_declared or self._is_spared(site, entry)
        is_named = any(url_matches(one, entry.url) for one in self._written(site.name).never_trap)
        return is_named or entry.is_declared or entry.kind is Kind.SEED or entry.url in site.marks

    def requeue(self, group: Group, entries: Iterable[Entry]) -> None:
        for entry in entries:
            was_left = entry in group.left and entry.status is None
            group.left.discard(entry)
            if entry.state is State.WAITING or (was_left and entry.is_left):
                self._frontier.queue(entry, late=True)

    def _reopen(self, site: Site) -> None:
        improved = self.groups[site.name].improved
        while improved:
            group = improved.pop()
            if group.left and (isinstance(group, Extras) or not group.is_barren):
                self.requeue(group, list(group.left))
            if group.worst > group.rank + bool(group.rank):
                waiting, group.put_off, group.worst = dict.fromkeys(group.put_off), [], 0
                self.requeue(group, (e for e in waiting if e.state is State.WAITING))

    def _is_on(self, site: Site, group: Group) -> bool:
        policy = self._policy
        if isinstance(group, Series | Extras):
            return policy.traps or isinstance(group, Extras)
        learns = policy.families and policy.learns and self._written(site.name).learn is not False
        return learns and policy.risk > 0 and (policy.traps or not isinstance(group, Combinations))

    def _is_spared(self, site: Site, entry: Entry) -> bool:
        """Whether the user has named a URL, in a seed, a mark, a pattern or a disabled rule."""
        written = self._written(site.name)
        exempt = (*written.never_barren, *written.never_trap, *written.never_merge)
        disabled = self._book.of_site(entry.site, RuleState.DISABLED)
        return (
            entry.kind is Kind.SEED
            or entry.url in site.marks
            or any(url_matches(one, entry.url) for one in exempt)
            or any(use.record.rule.changes(split(entry.url)) for use in disabled)
        )


def _give_roles(entries: list[Entry], page: Page) -> None:
    """Note the role of each entry's link: the place of its line and its text, in 16 bits each."""
    pairs = zip(page.links.hrefs, each_target(page.links, page.url), strict=True)
    hrefs = {to[0]: href for href, to in pairs if to}
    hrefs = {without_route(url): href for url, href in hrefs.items() if "#" in url} | hrefs
    places = {href: b.place & 0x7FFF for b in page.document.blocks if b.hrefs for href in b.links}
    for entry in entries:
        roles, href = entry.roles or (), hrefs.get(entry.url, "")
        if len(roles) < MAX_ROLES and (place := places.get(href.partition("#")[0])) is not None:
            text = crc32(page.labels.get(href, "").encode(errors="replace"))
            if all(role >> 16 != place for role in roles):
                entry.roles = (*roles, place << 16 | text & 0xFFFF)
