"""A running crawl: each batch of events goes through the engine and into one transaction."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial

from sqlalchemy.exc import DBAPIError

from crawler.engine.engine import Engine
from crawler.engine.entry import PENDING, Entry, Kind, State
from crawler.engine.events import (
    UNJUDGED,
    Action,
    Answered,
    Event,
    Fate,
    Outcome,
    Page,
    Release,
    Requested,
    Turn,
)
from crawler.engine.job import Job, Policy
from crawler.engine.likeness import DOWN, MISSING
from crawler.engine.site import Site
from crawler.errors import UserError
from crawler.options import DEFAULT_RELEVANCE, Options
from crawler.store import crawls, recovery, sites, stale, topics, unconfirmed, urls
from crawler.store.database import connect, explained
from crawler.store.leases import POLL, Leases
from crawler.store.verdicts import Verdicts
from crawler.store.versions import Version, Versions
from dust.rules.ruleset import RuleSet
from dust.url import site_of
from fingerprints.storing.store import load_document

logger = logging.getLogger(__name__)

_SOON = 0.02
"""Seconds until the next look at a study that is under way."""
_LEFT = Fate(State.WAITING, False, "the store failed, and the next crawl would not know of it")


class Ledger:
    def __init__(
        self, spider: str, job: Job, options: Options, rules: RuleSet, policy: Policy
    ) -> None:
        if not job.seeds and (options.resume or options.incremental):
            setting = "DUSTCRAWL_RESUME" if options.resume else "DUSTCRAWL_INCREMENTAL"
            raise UserError(f"{setting} needs a SiteSpider, whose requests are kept in the store")
        self._job, self._policy, self._options, self._rules = job, policy, options, rules
        self.unjudged = _LEFT if options.incremental else UNJUDGED
        """The fate of a page that the store has failed to take."""
        with ExitStack() as resources:
            self.connection = connection = resources.enter_context(connect(options.db, create=True))
            with explained(connection.engine.url):
                self.crawl = self._begin(spider, options, rules)
                resources.enter_context(sites.joined(connection, self.crawl.id))
                self.crawl = crawls.set_output(
                    connection, self.crawl.id, options.fields, options.incremental
                )
                if job.focus:
                    least = self.crawl.relevance if options.relevance is None else options.relevance
                    least = DEFAULT_RELEVANCE if least is None else least
                    self.crawl = topics.begin(connection, self.crawl, job.focus.topic, least)
                self.is_continued = bool(crawls.tally(connection, self.crawl.id).keys() - PENDING)
                if options.resume and self.crawl.outcome != crawls.FINISHED:
                    urls.retry_failures(connection, self.crawl.id)
                self._open()
            resources.callback(lambda: self.engine.evidence.learner.close())
            self.resources = resources.pop_all()

    def _begin(self, spider: str, options: Options, rules: RuleSet) -> crawls.Crawl:
        """A new crawl, a resumed one, or one that is shared by name."""
        connection, seeds, name = self.connection, self._job.seeds, options.crawl
        identity = crawls.identity_of(spider + self._job.aim, seeds)
        if options.resume and not name:
            if crawl := crawls.last_unfinished(connection, identity):
                return crawl
            logger.warning("There is no unfinished crawl of these seeds, so a new one begins")
        flagging = "flag" in (options.duplicates, *(file.duplicates for file in rules.files))
        crawl = crawls.begin(connection, spider, seeds, identity, name, flagging)
        if crawl.outcome == crawls.FINISHED and seeds:
            logger.warning("The crawl %s has finished already; a new crawl needs a new name", name)
        return crawl

    def _open(self) -> None:
        options, rules = self._options, self._rules.copy()
        connection, crawl, job = self.connection, self.crawl, self._job
        self._earlier = earlier = crawls.before(connection, crawl) if job.seeds else None
        self._versions = versions = Versions(connection, earlier, options, rules)
        if options.incremental:
            versions.unconfirmed.update(unconfirmed.load(connection, crawl))
        seed = self._policy.seed or int(crawl.started * 1000)
        policy = replace(
            self._policy, seed=seed, wait=options.wait, incremental=options.incremental
        )
        before = lru_cache(1)(partial(urls.fetched_before, connection, crawl.id))
        self.engine = Engine(
            job,
            rules,
            policy,
            lambda e: self._verdicts.links_of(e),
            lambda e: load_document(connection, e.document or 0),
            crawl.id,
            before,
            versions if earlier and (options.incremental or not job.focus) else None,
        )
        self._verdicts = Verdicts(connection, crawl, self.engine, options, versions, job.focus)
        self._leases = Leases(connection, crawl.id, self.engine, job, self._verdicts.forget)
        if crawl.outcome != crawls.FINISHED:
            crawls.set_outcome(connection, crawl.id, None)
        self._leases.sow(versions.kept_before() if options.incremental and job.focus else ())
        self._leases.sow(Entry(url, site_of(url), Kind.SEED) for url in job.seeds)
        self._leases.balance(time.time())
        connection.commit()

    def decide(self, entries: Sequence[Entry]) -> Outcome:
        """Nothing is committed: a skip that a crash forgets is only decided again."""
        outcome = Outcome(dict.fromkeys(entries, Action.POSTPONE))
        try:
            ours = self.engine.turns.confirm(entries, time.time())
            outcome.replies |= {entry: self.engine.decide(entry) for entry in ours}
            return self._hand_out(outcome)
        except DBAPIError as error:
            return replace(self._recover(error), replies=dict.fromkeys(entries, Action.POSTPONE))

    def record(self, events: Sequence[Event], is_idle: bool) -> Outcome:
        """`is_idle` says that the spider has nothing left to request."""
        outcome = Outcome()
        try:
            return self._record(events, is_idle, outcome)
        except DBAPIError as error:
            return self._recover(error, outcome, events)

    def is_alone(self, feeds: Collection[str]) -> bool:
        """Whether no other worker has a share of the crawl's output."""
        is_shared = self.crawl.name and not set(self.crawl.feeds or ()) <= set(feeds)
        return not is_shared and sites.workers(self.connection, self.crawl.id) == 1

    def note_feeds(self, starts: dict[str, int]) -> None:
        known = crawls.feeds_of(self.connection, self.crawl.id)
        crawls.set_feeds(self.connection, self.crawl.id, known | starts)
        self.connection.commit()

    def _recover(
        self, error: DBAPIError, cut: Outcome | None = None, events: Sequence[Event] = ()
    ) -> Outcome:
        connection, crawl, old = self.connection, self.crawl.id, self.engine
        if not error.connection_invalidated:
            raise error
        recovery.reconnect(connection, self._options.wait)
        self.resources.enter_context(sites.joined(connection, crawl))
        outcome = recovery.what_holds(connection, crawl, cut or Outcome(), events)
        carried = list(recovery.unanswered(connection, crawl, old, events))
        old.evidence.learner.close()
        self._open()
        self._take_in(carried, time.time(), outcome)
        return outcome

    def _record(self, events: Sequence[Event], is_idle: bool, outcome: Outcome) -> Outcome:
        now, engine = time.time(), self.engine
        self._verdicts.judge(self._take_in(events, now, outcome), outcome)
        engine.walls.review(now)
        for name in self._job.scope.visited & engine.sites.keys():
            engine.frontier.abandon(engine.sites[name])
        self._verdicts.rejudge(outcome, engine.sites)
        self._save(now)
        if polled := self._leases.poll(now):
            self._verdicts.obey_marks(outcome)
            outcome.rules = sum(1 for _ in engine.book.in_use())
        self._leases.balance(now)
        engine.evidence.learn()
        is_dry = is_idle and engine.frontier.is_dry
        if is_dry or polled or self._leases.is_crowded:
            self._settle(outcome, now, is_dry)
        self._verdicts.add_aliases(outcome)
        self._hand_out(outcome)
        if polled or is_dry or outcome.released:
            self._save(now, everything=True)
        outcome.done = is_dry and not self._leases.has_work(given_up=False)
        self.connection.commit()
        outcome.tally, outcome.wake_in = engine.frontier.tally.copy(), self._wake_in(now, is_dry)
        return outcome

    def release_held(self) -> Outcome:
        """Decide on the pages that are still held, since the crawl is closing."""
        outcome = Outcome()
        self._verdicts.index.stop_probing()
        self._verdicts.rejudge(outcome, self.engine.sites, final=True)
        self._verdicts.rerate(outcome, is_last=True)
        for site in self.engine.sites.values():
            self._verdicts.release(outcome, site)
        self._save(time.time(), everything=True)
        if self._versions.unconfirmed:
            outcome.released += self._unconfirmed_stale_pages()
        self._verdicts.add_aliases(outcome)
        outcome.tally = self.engine.frontier.tally.copy()
        return outcome

    def end(self, reason: str) -> str:
        """Record how the crawl ended, and return that."""
        reason, is_last = self._ending(reason)
        if is_last:
            crawls.set_outcome(self.connection, self.crawl.id, reason)
            self._record_stale_pages(reason)
        self.connection.commit()
        return reason

    def _ending(self, reason: str) -> tuple[str, bool]:
        """Return the outcome if Scrapy stops for a reason, and whether no other worker goes on."""
        connection, crawl = self.connection, self.crawl.id
        has_work = self._leases.has_work(given_up=True)
        if (has_work and reason == crawls.FINISHED) or (
            not has_work and urls.lacks_much(connection, crawl)
        ):
            reason = crawls.UNAVAILABLE
        elif self._job.seeds and not has_work:
            reason = crawls.FINISHED
        return reason, not has_work or sites.workers(connection, crawl) == 1

    def _record_stale_pages(self, outcome: str) -> None:
        if self._earlier:
            stale.record(self.connection, self._earlier, self.crawl._replace(outcome=outcome))

    def _unconfirmed_stale_pages(self) -> Iterator[Release]:
        """Yield the last good version of each unconfirmed page that could not be fetched."""
        outcome, is_last = self._ending(crawls.SHUTDOWN)
        if not is_last:
            return
        self._record_stale_pages(outcome)
        flag = {"duplicate_of": None} if self.crawl.flagging else {}
        for url, id_ in stale.documents(self.connection, self.crawl).items():
            if url in self._versions.unconfirmed:
                document, stored = Version.load(self.connection, id_)
                fate = Fate(State.KEPT, True, fields={**(stored.fields or {}), **flag})
                yield Release(url, fate, stored.items_of(document, self._options.fields))
        self.connection.commit()

    def _take_in(
        self, events: Sequence[Event], now: float, outcome: Outcome
    ) -> list[tuple[Entry, Page]]:
        """Returns the pages, which are judged together."""
        pages = []
        for event in events:
            if isinstance(event, Requested):
                self.engine.requested(self._leases.site(site_of(event.url)), event)
            elif isinstance(event, Answered) and event.entry not in self.engine.frontier.fetching:
                outcome.replies[event.entry] = recovery.FETCHED_AGAIN
            elif isinstance(event, Answered):
                entry, answer = event.entry, self._versions.completed(*event, now)
                self.engine.answered(entry, answer, now)
                if entry.kind is Kind.PROBE:
                    self._verdicts.probed(entry, answer)
                elif isinstance(answer, Page):
                    pages.append((entry, answer))
                    if self._versions.is_challenge(entry, answer):
                        self.engine.walls.notices.mark(entry)
                elif entry.state is State.FAILED and entry.status not in MISSING:
                    self.engine.frontier.add_links(entry, self._versions.links(entry), late=False)
            else:
                self.engine.heed(event, now)
        return pages

    def _save(self, now: float, everything: bool = False) -> None:
        self._leases.save(now, everything)
        self.connection.commit()

    def _hand_out(self, outcome: Outcome) -> Outcome:
        turns, now = self.engine.turns, time.time()
        for entry in turns.take(now):
            watch = self.engine.sites[entry.site].watch
            with_cookies = watch.has_lifted or entry in watch.asked
            is_fresh = entry.kind is Kind.PROBE or entry.tries > 0 or entry in watch.requeued
            meets_wall = watch.wall not in (None, DOWN) and entry in watch.asked
            validators = self._versions.validators(entry)
            outcome.turns.append(Turn(entry, *validators, with_cookies, is_fresh, meets_wall))
        outcome.backlog, outcome.paused = turns.backlog(now), turns.paused(now)
        outcome.batch, outcome.is_ahead = turns.batch()
        return outcome

    def _settle(self, outcome: Outcome, now: float, is_dry: bool) -> None:
        """Finish the sites that have run dry: last verdicts, last studies, and so on.

        Until the spider is idle, it may yet ask for more of a site whose links it follows itself.
        """
        evidence, is_followed = self.engine.evidence, self._job.scope.is_fetched
        dry = [site for site in self.engine.sites.values() if not (site.pending or site.settled)]
        if dry := [site for site in dry if is_dry or is_followed(site.name)]:
            self._save(now)
            self._verdicts.rejudge(outcome, [site.name for site in dry], final=True)
            self._save(now)
            evidence.learn(rested=is_dry)
        for site in dry:
            if not (site.pending or evidence.learner.is_studying(site.name)):
                self._finish(outcome, site)
        if is_dry:
            self._verdicts.rerate(outcome, is_last=self.engine.frontier.is_dry)
            self._save(now, everything=True)
            self._leases.poll(now, at_once=True)
        self._leases.balance(now)

    def _finish(self, outcome: Outcome, site: Site) -> None:
        """Each step may queue URLs, and then the later ones wait."""
        engine, walls = self.engine, self.engine.walls
        for step in (
            walls.ask_late,
            engine.evidence.audit,
            engine.leaving.audit,
            walls.name_lasting,
            walls.notices.ask,
        ):
            if not site.pending:
                step(site)
        self._verdicts.withdraw(outcome)
        if not site.pending:
            self._verdicts.release(outcome, site)
        site.settled = not site.pending

    def _wake_in(self, now: float, is_dry: bool) -> float:
        if self.engine.evidence.learner.is_busy or self.engine.frontier.changed:
            return _SOON
        paces = (site.pace for site in self.engine.sites.values() if site.pending)
        return min(
            [POLL / 4 if is_dry else POLL, *(p.ready_at - now for p in paces if p.ready_at > now)]
        )
