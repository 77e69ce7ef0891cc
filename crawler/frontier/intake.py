"""The sites that a worker has, and how URLs enter them and change their state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from crawler.frontier.entry import PENDING, Entry, Kind, Links, State
from crawler.frontier.links import targets
from crawler.frontier.scope import Scope
from crawler.frontier.site import Site
from dust.url import site_of

MAX_SENT = 50_000
"""URLs of other workers' sites that are remembered, to spare the store their repetition."""


class Intake:
    def __init__(
        self,
        scope: Scope,
        links_of: Callable[[Entry], Links],
        lot: Callable[[Entry], int],
        depth_priority: float = 0,
    ) -> None:
        self.scope = scope
        self.links_of = links_of
        self.sites: dict[str, Site] = {}
        self.changed: set[Entry] = set()
        """Entries that the store has yet to hear of."""
        self.tally: Counter[State] = Counter()
        self._lot = lot
        self._depth_priority = depth_priority
        self._followers: dict[Entry, list[Entry]] = {}
        self._sent: set[str] = set()

    def add(
        self,
        url: str,
        name: str,
        parent: Entry | None = None,
        depth: int = 0,
        kind: Kind = Kind.LINK,
        priority: float = 0,
        late: bool = False,
    ) -> Entry | None:
        """Take in a URL of the named site. Returns its entry, if this worker has the site."""
        site = self.sites.get(name)
        priority -= depth * self._depth_priority
        if site and (entry := site.entries.get(url)):
            self._found_again(site, entry, parent, depth, priority)
            return entry
        if 0 < self.scope.max_depth < depth or url in self._sent or not self.scope.has_site(name):
            return None
        entry = Entry(url, name, kind, parent.url if parent else None, depth, priority)
        self.changed.add(entry)
        if site:
            self.admit(site, entry, late)
            return entry
        if len(self._sent) == MAX_SENT:
            self._sent.clear()
        self._sent.add(url)
        return None

    def add_links(
        self, page: Entry, links: Links, late: bool, priorities: Mapping[str, float] | None = None
    ) -> None:
        depth = page.depth + 1
        for url, name in targets(links, page.url).items():
            priority = priorities.get(url, 0) if priorities else 0
            self.add(url, name, page, depth, priority=priority, late=late)

    def admit(self, site: Site, entry: Entry, late: bool = False) -> None:
        """Queue an entry that is new to its site's worker."""
        site.entries[entry.url] = entry
        self.tally[entry.state] += 1
        site.pending += 1
        refusal = self.scope.refusal(entry.url) if entry.kind is Kind.LINK else None
        if refusal:
            self.set_state(entry, State.REFUSED, refusal)
        else:
            self.queue(entry, late or extended(entry.url, site.entries) is not None)

    def queue(self, entry: Entry, late: bool = False) -> None:
        self.set_state(entry, State.WAITING)
        if late:
            self.sites[entry.site].queue.push_late(entry, self._lot(entry))
        else:
            self.sites[entry.site].queue.push(entry)

    def hurry(self, entry: Entry, force: bool = False) -> None:
        """Have an entry taken next; if forced, whatever the rules say."""
        site = self.sites[entry.site]
        self.set_state(entry, State.WAITING)
        site.queue.push_urgent(entry)
        if force:
            site.forced.add(entry)

    def follow(self, entry: Entry, leader: Entry) -> None:
        """Let an entry wait until another has come to an end."""
        self._followers.setdefault(leader, []).append(entry)

    def free_followers(self, leader: Entry, force: bool = False) -> None:
        for entry in self._followers.pop(leader, ()):
            if entry.state is State.WAITING and entry.site in self.sites:
                self.hurry(entry, force)

    def free_followers_of(self, site: Site) -> None:
        """A site is fetched no further, so what waits for its URLs must go by itself."""
        for leader in [leader for leader in self._followers if leader.site == site.name]:
            self.free_followers(leader, force=True)

    def set_state(
        self, entry: Entry, state: State, reason: str | None = None, original: str | None = None
    ) -> None:
        site = self.sites[entry.site]
        self.tally[entry.state] -= 1
        self.tally[state] += 1
        site.pending += (state in PENDING) - (entry.state in PENDING)
        if state is State.WAITING:
            site.settled = False
        if state is not State.FETCHING and (state, entry.state) != (State.WAITING, State.WAITING):
            self.changed.add(entry)
        if entry.state is State.SKIPPED:
            entry.rules = None
        entry.state, entry.reason, entry.original = state, reason, original
        if state not in PENDING:
            self.free_followers(entry)

    def set_priority(self, entry: Entry, priority: float) -> None:
        if entry.state is State.WAITING and priority != entry.priority:
            entry.priority = priority
            self.changed.add(entry)
            self.queue(entry)

    def find(self, url: str, name: str) -> Entry | None:
        site = self.sites.get(name)
        return site.entries.get(url) if site else None

    def original_of(self, entry: Entry) -> Entry | None:
        return self.find(entry.original, site_of(entry.original)) if entry.original else None

    def lift(self, entry: Entry, depth: int) -> None:
        """A shorter way to a URL was found, which may bring its links within the depth limit."""
        if depth >= entry.depth or not self.scope.max_depth:
            return
        entry.depth = depth
        self.changed.add(entry)
        if entry.document is not None:
            self.add_links(entry, self.links_of(entry), late=False)
        elif entry.state is State.SKIPPED:
            self.queue(entry, late=True)
        elif entry.state is State.REDIRECTED:
            for url, name in targets(Links("", (entry.original or "",)), entry.url).items():
                self.add(url, name, entry, depth)

    def _found_again(
        self, site: Site, entry: Entry, parent: Entry | None, depth: int, priority: float
    ) -> None:
        if depth < entry.depth:
            self.lift(entry, depth)
        if priority > entry.priority:
            self.set_priority(entry, priority)
        is_open = entry.state in (State.WAITING, State.TRAPPED)
        is_suspect = site.traps.is_suspect
        if is_open and parent and is_suspect(entry.parent) and not is_suspect(parent.url):
            entry.parent = parent.url
            self.queue(entry)


def extended(url: str, known: Mapping[str, Entry]) -> Entry | None:
    """A known URL to which this one only adds parameters, as most aliases do."""
    address, _, query = url.partition("?")
    if not query:
        return None
    params = query.split("&")
    fewer = [params[:n] + params[n + 1 :] for n in range(min(len(params), 8))]
    shorter = (f"{address}?{'&'.join(rest)}" for rest in (*fewer, params[:-1][:1]) if rest)
    return next(filter(None, map(known.get, (*shorter, address))), None)
