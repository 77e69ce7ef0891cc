"""The frontier: the URLs of a worker's sites. `Frontier.apply` alone changes their states."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from crawler.engine.causes import MAY_BE_PAGES, OF_ONE_LINK, Cause
from crawler.engine.frontier import acting
from crawler.engine.frontier.links import extended, targets
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.site import Site
from crawler.engine.policy import Policy
from crawler.engine.url import (
    ACCESSORIES,
    ALIASES,
    PENDING,
    TRANSITIONS,
    UNLINKED,
    Decision,
    Entry,
    Kind,
    Links,
    News,
    State,
)
from dust.url import site_of

MAX_SENT = 50_000
"""URLs of other workers' sites that are remembered, to spare the store their repetition."""

_OPEN = (State.WAITING, State.TRAPPED)


class Frontier:
    def __init__(self, scope: Scope, policy: Policy, links_of: Callable[[Entry], Links]) -> None:
        self.scope, self.policy, self._links_of = scope, policy, links_of
        self.sites: dict[str, Site] = {}
        self._acting = acting.ActingLinks(scope, self.sites)
        self.fetching: set[Entry] = set()
        self.changed: set[Entry] = set()
        """The entries that have changed since they were last stored."""
        self.precedence: Callable[[Entry], float] | None = None
        """Returns the priority that a repeated crawl gives a URL, or 0."""
        self.aliases: dict[str, set[str]] | None = (
            defaultdict(set) if "aliases" in policy.fields else None
        )
        """The aliases of each original, if items have that field."""
        self.tally: Counter[State] = Counter()
        self._followers: dict[Entry, list[Entry]] = {}
        self._sent: set[str] = set()

    @property
    def is_dry(self) -> bool:
        """Whether nothing is left to fetch for now."""
        sites = self.sites.values()
        return not (self.fetching or any(s.pending and not s.stop for s in sites))

    def take_up(self, site: Site, entries: Iterable[Entry]) -> None:
        self.sites[site.name] = site
        site.pace.delay = max(site.pace.delay, self.scope.written(site.name).delay or 0)
        for entry in sorted(entries, key=lambda entry: (entry.document or 0, len(entry.url))):
            # The last worker was waiting for a WALL to lift.
            if entry.state not in PENDING and entry.cause is not Cause.WALL:
                site.entries[entry.url] = entry
                self.tally[entry.state] += 1
                if self.aliases is not None and entry.original and entry.state in ALIASES:
                    self.aliases[entry.original].add(entry.url)
            elif entry.kind is not Kind.REQUEST:
                self.admit(site, entry)
        site.maybe_off_topic = {e for e in site.entries.values() if e.may_be_off_topic}
        pages = (entry for entry in site.entries.values() if entry.cluster is not None)
        site.pages = sorted(pages, key=lambda entry: not entry.is_original)

    def apply(self, entry: Entry, decision: Decision) -> None:
        """Put a URL into its next state. Raises ValueError if `TRANSITIONS` does not allow it."""
        site, state = self.sites[entry.site], decision.state
        if state not in TRANSITIONS[entry.state]:
            raise ValueError(f"{entry.url} is {entry.state}, and cannot become {state}")
        is_pending, was_pending = state in PENDING, entry.state in PENDING
        site.pending += is_pending - was_pending
        (site.requested.add if is_pending and entry.request else site.requested.discard)(entry)
        site.settled &= state is not State.WAITING
        if not entry.is_repeat:
            self.tally[entry.state] -= 1
            self.tally[state] += 1
            if not (is_pending and was_pending) or entry.state is State.NEW:
                self.changed.add(entry)
            if self.aliases is not None:
                self.aliases.get(entry.original or "", set()).discard(entry.url)
                if decision.original and state in ALIASES:
                    self.aliases[decision.original].add(entry.url)
        if entry.state is State.SKIPPED:
            entry.rules = None
        entry.state, entry.cause, entry.original, _ = decision
        entry.reason = decision.reason
        if entry.relevance is not None:
            held = site.maybe_off_topic
            (held.add if entry.may_be_off_topic else held.discard)(entry)
        if not is_pending:
            self.free_followers(entry)

    def begin_turn(self, entry: Entry) -> None:
        self.apply(entry, Decision(State.FETCHING, original=entry.original))
        self.fetching.add(entry)
        self.sites[entry.site].pace.fetching += 1

    def end_turn(self, entry: Entry) -> None:
        self.fetching.remove(entry)
        self.sites[entry.site].pace.fetching -= 1

    def unsent(self) -> Iterator[Entry]:
        """Yield the entries with a spider's request that was neither answered nor rewritten."""
        for site in self.sites.values():
            entries = {*site.entries.values(), *site.requested}
            served = {e.parent for e in entries if e.kind is Kind.FORM and e.document is not None}
            asked = (e for e in entries if e.request and e.kind not in (Kind.FORM, Kind.PROBE))
            yield from (entry for entry in asked if entry.url not in served)

    def add(
        self,
        url: str,
        name: str,
        parent: Entry | None = None,
        depth: int = 0,
        kind: Kind = Kind.LINK,
        priority: float = 0,
        late: bool = False,
        sign: Cause | None = None,
        is_guess: bool = False,
    ) -> Entry | None:
        """Take in a URL of the named site. Return its entry, if this worker has the site.

        `sign` is the evidence that this link to it acts. Of a route that no browser will show,
        the entry is that of its page.
        """
        site = self.sites.get(name)
        if (page := self.scope.reachable(url)) != url:
            if site and parent and kind is Kind.LINK and url not in site.entries:
                self.admit(site, Entry(url, name, kind, parent.url, depth))  # To be refused.
            url = page
        priority -= depth * self.policy.depth_priority
        if site and (entry := site.entries.get(url)):
            if kind is Kind.ASSET:
                if entry.state in (State.BARREN, State.TRAPPED):
                    self.hurry(entry, force=True)
                return entry
            if is_guess:
                return None
            if entry.is_guess:
                self._confirm(entry)
            is_unlinked = entry.kind in UNLINKED and kind is not Kind.GUESS
            if is_unlinked and (kind in ACCESSORIES or self.scope.has_site(name)):
                self._linked_after_all(entry, kind, parent, depth, sign)
            elif sign or entry.state is State.REFUSED:
                self._reconsider(entry, parent, sign)
            self._found_again(site, entry, parent, depth, priority)
            return entry
        if kind in ACCESSORIES and not self.scope.has_site(name):
            self.scope.visited.add(name)
        elif not self.scope.has_site(name) or 0 < self.scope.depth_of(name) < depth:
            return None
        if url in self._sent:
            return None
        entry = Entry(url, name, kind, parent.url if parent else None, depth, priority)
        entry.is_guess = is_guess or None
        entry.cause = sign  # It waits with the entry for the worker that admits it.
        if parent and parent.is_sitemap and kind is Kind.LINK:
            entry.sitemap = parent.url
        if parent and parent.site != name and parent.site in self.sites:
            self.sites[parent.site].leading_away.add(parent)
        if site:
            self.admit(site, entry, late)
            return entry
        self.changed.add(entry)
        if len(self._sent) == MAX_SENT:
            self._sent.clear()
        self._sent.add(url)
        return None

    def add_links(
        self, page: Entry, links: Links, late: bool, priorities: Mapping[str, float] = {}
    ) -> list[Entry]:
        signs, cleared = self._acting.read(page, links)
        for entry in filter(None, map(self.find, cleared)):
            if entry.cause is Cause.SESSION_TOKEN:
                self._queue_link(entry)
        depth, linked = page.depth + 1, targets(links, page.url)
        guessed = targets(Links(links.base, links.guesses), page.url) if links.guesses else {}
        if page.is_guess and not page.brings(News.CONTENT):  # No link would have led here.
            linked, guessed = {}, linked | guessed
        found = [
            self.add(
                url, name, page, depth, Kind.LINK, priorities.get(url, 0), late, signs.get(url)
            )
            for url, name in linked.items()
        ]
        for url, name in guessed.items():
            self.add(url, name, page, depth, late=True, is_guess=True)
        return list(filter(None, found))

    def admit(self, site: Site, entry: Entry, late: bool = False) -> None:
        """Queue an entry that is new to its site's worker."""
        site.entries[entry.url], entry.rules = entry, None
        self.tally[entry.state] += 1
        site.pending += entry.state in PENDING
        if self.precedence and entry.request is None:
            entry.priority = self.precedence(entry) or entry.priority
        is_late = late or extended(entry.url, site.entries) is not None
        self._queue_link(entry, entry.cause if entry.acts else None, is_late)

    def queue(self, entry: Entry, late: bool = False) -> None:
        self._wait(entry)
        if late:
            self.sites[entry.site].queue.push_late(entry)
        else:
            self.sites[entry.site].queue.push(entry)

    def hurry(self, entry: Entry, force: bool = False, first: bool = False) -> None:
        """Put an entry at the front of its queue. With `force`, no rule may skip it."""
        site = self.sites[entry.site]
        self._wait(entry)
        site.queue.push_urgent(entry, first)
        if force:
            site.forced.add(entry)

    def back_off(
        self, site: Site, now: float, trouble: str, asked: float | None = None, tries: int = 0
    ) -> None:
        """Pause a site that is busy, down or walled, and give it up when the time to wait is over.

        Answers to requests that were under way count once. A URL that fails again may just be
        broken, so that counts only against a site which has given no page.
        """
        pace, wait = site.pace, self.policy.wait
        if now >= pace.ready_at and not (tries and pace.backoffs and site.pages):
            if pace.has_waited(now, wait):
                waited = f"{site.name} was unavailable for over {wait:g} s (DUSTCRAWL_WAIT)"
                self.give_up(site, f"{waited}: {trouble}")
            pace.count_failure(now)
        pace.pause(now, wait, asked, tries)

    def give_up(self, site: Site, reason: str) -> None:
        """Leave a site's URLs for a resumed crawl."""
        site.stop = reason
        self.free_followers_of(site)

    def abandon_dead_hosts(self) -> None:
        """Fail the assets and sitemaps of dead hosts, which would keep a crawl from finishing."""
        failure = State.FAILED.because(Cause.ERROR, error="its host stayed unavailable")
        for site in map(self.sites.__getitem__, self.scope.visited & self.sites.keys()):
            if site.stop and site.pending and not self.scope.has_site(site.name):
                for entry in site.entries.values():
                    if entry.is_accessory and entry.state is State.WAITING:
                        self.apply(entry, failure)

    def wait_for(self, entry: Entry, leader: Entry) -> None:
        """Keep an entry out of the queue until another has been answered or skipped."""
        self._wait(entry)
        self._followers.setdefault(leader, []).append(entry)
        if leader.state not in PENDING:
            self.free_followers(leader)

    def free_followers(self, leader: Entry, force: bool = False) -> None:
        for entry in self._followers.pop(leader, ()):
            if entry.state is State.WAITING and entry.site in self.sites:
                self.hurry(entry, force)

    def free_followers_of(self, site: Site) -> None:
        """Queue the entries that wait for URLs of a site which is fetched no further."""
        for leader in [leader for leader in self._followers if leader.site == site.name]:
            self.free_followers(leader, force=True)

    def set_priority(self, entry: Entry, priority: float) -> None:
        if entry.state is State.WAITING and priority != entry.priority:
            entry.priority = priority
            self.changed.add(entry)
            self.queue(entry)

    def find(self, url: str | None) -> Entry | None:
        site = self.sites.get(site_of(url)) if url else None
        return site.entries.get(url or "") if site else None

    def lift(self, entry: Entry, depth: int) -> None:
        """Lower a URL's depth, and add the links that this brings within the depth limit."""
        if depth >= entry.depth or not self.scope.depth_of(entry.site):
            return
        entry.depth = depth
        self.changed.add(entry)
        if entry.document is not None:
            self.add_links(entry, self._links_of(entry), late=False)
        elif entry.state is State.SKIPPED:
            self.queue(entry, late=True)
        elif entry.state is State.REDIRECTED:
            for url, name in targets(Links("", (entry.original or "",)), entry.url).items():
                self.add(url, name, entry, depth)

    def _wait(self, entry: Entry) -> None:
        self.apply(
            entry, Decision(State.WAITING, None, entry.original if entry.is_repeat else None)
        )

    def _refusal(self, entry: Entry, sign: Cause | None) -> Decision | None:
        if entry.kind is not Kind.LINK:
            return self.scope.refusal(entry.url, True) if entry.kind is Kind.ASSET else None
        sign = acting.verdict(self.scope, entry.url, sign, is_listed=entry.sitemap is not None)
        acts = sign and not self.sites[entry.site].is_restored(entry.url)
        return self.scope.refusal(entry.url) or (Decision(State.REFUSED, sign) if acts else None)

    def _queue_link(self, entry: Entry, sign: Cause | None = None, late: bool = False) -> None:
        if refusal := self._refusal(entry, sign):
            self.apply(entry, refusal)
        else:
            self.queue(entry, late)

    def _reconsider(self, entry: Entry, parent: Entry | None, sign: Cause | None) -> None:
        """Refuse a URL that a further link shows to act, or queue one shown to be a page."""
        if sign is not None:
            is_open = entry.state is State.WAITING or entry.cause in OF_ONE_LINK
            is_ours = entry.kind is Kind.LINK and entry.request is None
            if is_open and is_ours and sign not in OF_ONE_LINK and self._refusal(entry, sign):
                self.apply(entry, Decision(State.REFUSED, sign))
        elif parent and parent.is_sitemap and entry.cause in (Cause.ACTING_ADDRESS, *OF_ONE_LINK):
            entry.sitemap = parent.url
            self._queue_link(entry)
        elif entry.cause in OF_ONE_LINK:
            self._queue_link(entry)

    def _confirm(self, entry: Entry) -> None:
        """Treat a guessed URL as an ordinary one, now that a page links to it."""
        entry.is_guess = None
        self.changed.add(entry)
        if entry.state is State.WAITING or entry.cause in (Cause.LIKE_GUESSES, Cause.WRONG_GUESS):
            self.queue(entry)
        elif entry.document is not None:
            self.add_links(entry, self._links_of(entry), late=entry.is_copy)

    def _linked_after_all(
        self, entry: Entry, kind: Kind, parent: Entry | None, depth: int, sign: Cause | None
    ) -> None:
        """Queue a URL as a page that was only tried for a sitemap, or fetched as an asset."""
        leads_on = entry.kind is Kind.ASSET and entry.state is State.REDIRECTED
        if entry.state in PENDING or leads_on or entry.cause in MAY_BE_PAGES:
            entry.kind, entry.parent, entry.depth = kind, parent.url if parent else None, depth
            if entry.state is not State.FETCHING:
                self._queue_link(entry, sign)

    def _found_again(
        self, site: Site, entry: Entry, parent: Entry | None, depth: int, priority: float
    ) -> None:
        if depth < entry.depth:
            self.lift(entry, depth)
        if priority > entry.priority and entry.request is None:
            self.set_priority(entry, priority)
        is_suspect = entry.state in _OPEN and site.leads_into_trap(entry.parent)
        if is_suspect and parent and not site.leads_into_trap(parent.url):
            entry.parent = parent.url
            self.queue(entry)
