"""One process's run of a crawl: it opens the store, builds the engine, and ends the crawl."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from sqlalchemy.exc import DBAPIError

from crawler.changes import stale, unconfirmed
from crawler.engine.crawl import Crawl
from crawler.engine.events import POSTPONED, UNJUDGED, Clock, Event, Fate, Outcome, Release
from crawler.engine.job import Job
from crawler.engine.pages.versions import Version
from crawler.engine.policy import Policy
from crawler.engine.url import PENDING, Entry, State
from crawler.errors import UserError
from crawler.options import DEFAULT_RELEVANCE, Options
from crawler.runtime import recovery
from crawler.store import crawls, earlier, sites, topics, urls
from crawler.store.database import connect, explained
from crawler.store.sql import SqlStore
from dust.rules.ruleset import RuleSet

logger = logging.getLogger(__name__)

_LEFT = Fate(State.WAITING, False, "the store failed, and the next crawl would not know of it")


class Run:
    """A crawl's engine and store. `pace` is the part of the policy that Scrapy's settings give."""

    def __init__(
        self,
        spider: str,
        job: Job,
        options: Options,
        rules: RuleSet,
        pace: Policy,
        clock: Clock = time.time,
    ) -> None:
        if not job.seeds and (options.resume or options.incremental):
            setting = "DUSTCRAWL_RESUME" if options.resume else "DUSTCRAWL_INCREMENTAL"
            raise UserError(f"{setting} needs a SiteSpider, whose requests are kept in the store")
        self._job, self._options, self._rules = job, options, rules
        self._pace, self._clock = pace, clock
        self.unjudged = _LEFT if options.incremental else UNJUDGED
        """The fate of a page that the store has failed to take."""
        self.is_abandoned = False
        """Whether its output has not been read to the end."""
        with ExitStack() as resources:
            self.connection = connection = resources.enter_context(connect(options.db, create=True))
            with explained(connection.engine.url):
                id_ = self._begin(spider).id
                resources.enter_context(sites.joined(connection, id_))
                self.crawl = crawls.set_output(connection, id_, options.fields, options.incremental)
                if job.focus:
                    least = self.crawl.relevance if options.relevance is None else options.relevance
                    least = DEFAULT_RELEVANCE if least is None else least
                    self.crawl = topics.begin(connection, self.crawl, job.focus.topic, least)
                self.is_continued = bool(crawls.tally(connection, id_).keys() - PENDING)
                if options.resume and not self.crawl.has_finished:
                    urls.retry_failures(connection, id_)
                self._build_engine()
            resources.callback(lambda: self.engine.worker.learner.close())
            self.resources = resources.pop_all()

    def decide(self, entries: Sequence[Entry]) -> Outcome:
        try:
            return self.engine.decide(entries)
        except DBAPIError as error:
            return replace(
                self._recover(error, Outcome()), replies=dict.fromkeys(entries, POSTPONED)
            )

    def record(self, events: Sequence[Event], is_idle: bool) -> Outcome:
        outcome = Outcome()
        try:
            return self.engine.record(events, is_idle, outcome)
        except DBAPIError as error:
            return self._recover(error, outcome, events)

    def release_held(self) -> Outcome:
        return self.engine.release_held(self._unconfirmed_stale_pages())

    def unsent(self) -> Iterator[Entry]:
        """Yield the entries with a spider's unanswered request. The engine must be at rest."""
        return self.engine.worker.frontier.unsent()

    def is_alone(self, feeds: Collection[str]) -> bool:
        """Whether no other worker has a share of the crawl's output."""
        is_shared = self.crawl.name and not set(self.crawl.feeds or ()) <= set(feeds)
        return not is_shared and self._store.workers() == 1

    def note_feeds(self, starts: dict[str, int]) -> None:
        known = crawls.feeds_of(self.connection, self.crawl.id)
        crawls.set_feeds(self.connection, self.crawl.id, known | starts)
        self.connection.commit()

    def end(self, reason: str) -> crawls.Crawl:
        """Record how the crawl has ended. Return it, with the outcome of this worker."""
        reason, is_last = self._ending(reason)
        if is_last:
            crawls.set_outcome(self.connection, self.crawl.id, reason)
            self._record_stale_pages(reason)
        self.connection.commit()
        return crawls.by_id(self.connection, self.crawl.id)._replace(outcome=reason)

    def _begin(self, spider: str) -> crawls.Crawl:
        """Return a new crawl, a resumed one, or one that is shared by name."""
        connection, options, seeds = self.connection, self._options, self._job.seeds
        identity, name = crawls.identity_of(spider + self._job.aim, seeds), options.crawl
        if options.resume and not name:
            if crawl := crawls.last_unfinished(connection, identity):
                return crawl
            logger.warning("There is no unfinished crawl of these seeds, so a new one begins")
        flagging = "flag" in (options.duplicates, *(one.duplicates for one in self._rules.files))
        crawl = crawls.begin(connection, spider, seeds, identity, name, flagging)
        if crawl.has_finished and seeds:
            logger.warning("The crawl %s has finished already; a new crawl needs a new name", name)
        return crawl

    def _build_engine(self) -> None:
        connection, crawl, job, options = self.connection, self.crawl, self._job, self._options
        self._last = last = crawls.before(connection, crawl) if job.seeds else None
        self._store = SqlStore(connection, crawl, last, options.method)
        self.engine = Crawl(self._store, job, self._rules.copy(), self._policy(), self._clock)
        if options.incremental:
            self.engine.versions.unconfirmed.update(unconfirmed.load(connection, crawl))
        if not crawl.has_finished:
            crawls.set_outcome(connection, crawl.id, None)
        needs_known = options.incremental and job.focus
        self.engine.begin(earlier.kept(connection, last) if last and needs_known else ())

    def _policy(self) -> Policy:
        options = self._options
        return replace(
            self._pace,
            seed=self._pace.seed or int(self.crawl.started * 1000),
            risk=options.risk,
            learns=options.learn,
            incremental=options.incremental,
            keeps_urls=self._last is not None and (options.incremental or not self._job.focus),
            traps=options.traps,
            families=options.families,
            sitemaps=options.sitemaps,
            archives=bool(options.warc),
            wait=options.wait,
            threshold=options.threshold,
            duplicates=options.duplicates,
            flagging=self.crawl.flagging,
            fields=options.fields,
            reading=(options.nofollow, options.documents, *sorted(options.ignore_fields)),
        )

    def _recover(self, error: DBAPIError, cut: Outcome, events: Sequence[Event] = ()) -> Outcome:
        """Build the engine anew from the store, once a lost connection is back."""
        connection, crawl, old = self.connection, self.crawl.id, self.engine.worker
        if not error.connection_invalidated:
            raise error
        recovery.reconnect(connection, self._options.wait)
        self.resources.enter_context(sites.joined(connection, crawl))
        outcome = recovery.what_holds(connection, crawl, cut, events)
        carried = list(recovery.unanswered(connection, crawl, old, events))
        old.learner.close()
        self._build_engine()
        self.engine.take_in(carried, outcome)
        return outcome

    def _ending(self, reason: str) -> tuple[str, bool]:
        """Return the outcome if Scrapy stops for a reason, and whether no other worker goes on."""
        if has_work := self.engine.leases.has_work(given_up=True):
            reason = crawls.UNAVAILABLE if reason == crawls.FINISHED else reason
        elif urls.lacks_much(self.connection, self.crawl.id):
            reason = crawls.UNAVAILABLE
        elif self._job.seeds:
            reason = crawls.FINISHED
        reason = crawls.SHUTDOWN if self.is_abandoned else reason
        return reason, not has_work or self._store.workers() == 1

    def _record_stale_pages(self, outcome: str) -> None:
        if self._last:
            stale.record(self.connection, self._last, self.crawl._replace(outcome=outcome))

    def _unconfirmed_stale_pages(self) -> Iterator[Release]:
        """Yield the last good version of each unconfirmed page that could not be fetched."""
        owed = self.engine.versions.unconfirmed
        outcome, is_last = self._ending(crawls.SHUTDOWN) if owed else ("", False)
        if not is_last:
            return
        self._record_stale_pages(outcome)
        flag = {"duplicate_of": None} if self.crawl.flagging else {}
        for url, id_ in stale.documents(self.connection, self.crawl).items():
            if url in owed:
                document, stored = Version.load(self._store, id_)
                fate = Fate(State.KEPT, True, fields={**(stored.fields or {}), **flag})
                yield Release(url, fate, stored.items_of(document, self._options.fields))
        self.connection.commit()
