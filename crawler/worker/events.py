"""Each event from Scrapy's side becomes a change to the frontier."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from crawler.frontier.aliases.record import Source
from crawler.frontier.entry import Entry, Kind, State
from crawler.frontier.frontier import Frontier
from crawler.frontier.links import target
from crawler.frontier.pace import MAX_PAUSE
from crawler.frontier.site import Site
from crawler.messages import (
    UNJUDGED,
    Answer,
    Busy,
    Event,
    Fate,
    Idle,
    NoPage,
    Offer,
    Reaction,
    Redirect,
    Release,
    Retry,
    Robots,
    Unchanged,
    Visit,
)
from crawler.worker.pages import Pages
from crawler.worker.versions import Versions
from dust.rules.hints import clean_param_rules
from dust.url import site_of

_PROBED = Fate(State.READ, False, "fetched again to see whether it had changed")


class Events:
    def __init__(
        self,
        frontier: Frontier,
        pages: Pages,
        versions: Versions | None,
        site: Callable[[str], Site],
    ) -> None:
        self._frontier, self._pages, self._versions, self._site = frontier, pages, versions, site
        self.spider_is_idle = False

    def take_in(self, events: Sequence[Event], reaction: Reaction, now: float) -> None:
        """Pages are judged together, after all other events."""
        visits: list[tuple[Entry, Visit]] = []
        fates = reaction.fates
        places: dict[Entry, int] = {}
        for event in events:
            self.spider_is_idle = isinstance(event, Idle)
            match event:
                case Answer() if probe := self._probe(event.url):
                    self._frontier.answered(probe, now)
                    is_new = isinstance(event, Visit) and self._pages.differs(probe, event)
                    self._frontier.probed(probe, is_new or event.status in (404, 410))
                    if isinstance(event, Visit):
                        fates.append(_PROBED)
                case Answer():
                    entry = self._answered(event, now)
                    if isinstance(event, Visit):
                        fates.append(UNJUDGED)
                        if entry:
                            places[entry] = len(fates) - 1
                    if entry and (visit := self._conclude(entry, event)):
                        visits.append((entry, visit))
                case Robots() if site := self._frontier.sites.get(site_of(event.url)):
                    self._obey(site, event)
                case Busy() if site := self._frontier.sites.get(site_of(event.url)):
                    site.pace.back_off(now, event.retry_after, event.tries)
                    if site.pace.given_up:
                        self._frontier.intake.free_followers_of(site)
                case Offer():
                    reaction.admitted.append(self._admit(event))
                case Idle():
                    for entry in list(self._frontier.fetching):
                        self._frontier.answered(entry, now)
                        self._frontier.ended(entry, State.FAILED, "its answer never came")
        judged = self._pages.judge(visits) if visits else []
        for (entry, visit), fate in zip(visits, judged, strict=True):
            if entry in places:
                fates[places[entry]] = fate
            elif fate.is_output:  # It was unchanged, so no item is waiting.
                reaction.released.append(Release(entry.url, fate, visit.document))

    def _probe(self, url: str) -> Entry | None:
        site = self._frontier.sites.get(site_of(url))
        return site.disputes.probes.get(url) if site else None

    def _answered(self, answer: Answer, now: float) -> Entry | None:
        """The entry that was waiting for this answer, if any was."""
        if isinstance(answer, Visit) and not self._frontier.policy.follows_links:
            # Beneath a shared scheduler, another process may have admitted the request.
            self._admit(Offer(answer.url, None, insists=True))
        entry = self._frontier.intake.find(answer.url, site_of(answer.url))
        if entry is None or entry not in self._frontier.fetching:
            return None
        self._frontier.answered(entry, now)
        entry.status = answer.status
        if answer.status not in (None, 429, 503):
            self._frontier.sites[entry.site].pace.recover(now)
        return entry

    def _conclude(self, entry: Entry, answer: Answer) -> Visit | None:
        """Record an answer that is no page, or return the page."""
        match answer:
            case Visit():
                return answer
            case Unchanged():
                if visit := self._versions and self._versions.revisit(answer):
                    return visit
                self._frontier.ended(entry, State.FAILED, "HTTP 304 without cause")
            case Redirect():
                self._frontier.redirected(entry, answer.target, answer.sets_cookie)
            case Retry():
                self._frontier.retry(entry)
            case NoPage():
                self._frontier.ended(entry, answer.state, answer.reason)
                self._add_listed(answer.pages, Kind.LINK, entry)
                self._add_listed(answer.sitemaps, Kind.SITEMAP, entry)
        return None

    def _obey(self, site: Site, robots: Robots) -> None:
        site.pace.delay = max(site.pace.delay, min(robots.delay, MAX_PAUSE))
        self._frontier.aliases.hint(site, clean_param_rules(robots.text), Source.CLEAN_PARAM)
        self._add_listed(robots.sitemaps, Kind.SITEMAP, Entry(robots.url, site.name))

    def _add_listed(self, hrefs: Sequence[str], kind: Kind, source: Entry) -> None:
        for link in filter(None, (target(href, source.url) for href in hrefs)):
            self._frontier.intake.add(*link, source, 1 if kind is Kind.LINK else 0, kind)

    def _admit(self, offer: Offer) -> bool:
        intake, site = self._frontier.intake, self._site(site_of(offer.url))
        parent = Entry(offer.parent, site.name) if offer.parent else None
        entry = intake.add(offer.url, site.name, parent)
        assert entry is not None, "this crawl has no limits"
        if entry.state is State.FETCHING or entry.document is not None:
            return offer.insists or entry.kind is not Kind.FORM
        if offer.insists or entry.state not in (State.WAITING, State.SKIPPED):
            self._frontier.aliases.unskip(entry)
        return entry.state is State.WAITING and self._frontier.start(entry)
