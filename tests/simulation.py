"""Whole crawls without Scrapy's engine or a socket: our own engine, store and reading."""

import random
from collections import Counter
from math import inf
from unittest.mock import patch

from scrapy.http import HtmlResponse
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from crawler.changes import listing
from crawler.engine.events import Answered, Page, Robots
from crawler.engine.frontier.scope import Scope
from crawler.engine.job import Job
from crawler.engine.policy import Policy
from crawler.engine.url import State
from crawler.engine.walls.likeness import of_document
from crawler.engine.walls.shells import corrected
from crawler.options import Options
from crawler.responses.page import PLAIN
from crawler.responses.reader import read_answer
from crawler.responses.responses import received
from crawler.runtime.run import Run
from crawler.store import crawls, database, responses
from dust.rules.ruleset import RuleSet
from fingerprints import Document
from web import Reply

ORIGIN = "http://a.test"
LATENCY = 0.01


class Clock:
    """It moves only while a simulated crawl waits for answers, or pauses."""

    now = 1e9

    def __call__(self):
        return self.now


clock = Clock()
_DIALECTS, _COMPILED = {}, LRUCache(1000)


def _engine(url, **options):
    """Return an engine that shares compiled SQL with the others: much of a small crawl's time."""
    engine = create_engine(url, execution_options={"compiled_cache": _COMPILED}, **options)
    engine.dialect = _DIALECTS.setdefault(url.drivername, engine.dialect)
    return engine


class Simulation:
    """`app` is as for `web.Site`. Answers arrive in a seeded random order.

    `stop` is a number of fetches, and the reason for which the crawl then ends. None kills it.
    `robots` is a page that robots.txt gave. `fed` says after how many fetches a page was output.
    """

    def __init__(
        self,
        app,
        seed=0,
        db="sqlite://",
        start="/",
        rules=(),
        sitemap=None,
        stop=None,
        robots=None,
        host="a.test",
        **options,
    ):
        limit, reason = stop or (inf, "finished")
        self.fetched, self.unchanged, self.output = [], [], []
        self.turns, self.fed = {}, {}
        self._origin = origin = f"http://{host}"
        self._selector = RuleSet(rules).written(host).content
        self._app, pick = app.get if isinstance(app, dict) else app, random.Random(seed)
        job = Job([origin + start], Scope(frozenset({host})))
        chosen = Options(db, sitemaps=bool(sitemap), **{"wait": 0} | options)
        policy = Policy(concurrency=4, seed=seed + 1)
        with patch.object(database, "create_engine", _engine):
            run = Run("site", job, chosen, RuleSet(rules), policy, clock)
        with run.resources:
            likeness = robots and of_document(Document.from_html(robots))
            sitemaps = [sitemap] if sitemap else []
            under_way, events = [], [Robots(origin + start, "", 0, sitemaps, likeness)]
            while True:
                outcome = run.record(events, is_idle=not under_way)
                self._feed(outcome)
                if outcome.done or len(self.fetched) >= limit:
                    break
                pause = outcome.wake_in
                while turns := outcome.turns:
                    outcome = run.decide([turn.entry for turn in turns])
                    under_way += [
                        turn
                        for turn in turns
                        if outcome.replies[turn.entry].state is State.FETCHING
                    ]
                clock.now += LATENCY if under_way else pause
                pick.shuffle(under_way)
                events = [self._answer(under_way.pop()) for _ in under_way[:2]]
            if reason:
                self._feed(run.release_held())
                run.end(reason)
            self._read_store(run.connection, crawls.by_id(run.connection, run.crawl.id))
        entries = run.engine.worker.sites[host].entries
        self.entries = {url.removeprefix(origin): entry for url, entry in entries.items()}
        self.output = [url.removeprefix(origin) for url in self.output]
        self.states = Counter(entry.state for entry in entries.values())
        self.probes = len(self.fetched) - len(set(self.fetched))
        self.reasons = {e.reason for e in entries.values() if e.state is State.DROPPED}

    def _feed(self, outcome):
        urls = [e.url for e, fate in outcome.replies.items() if fate.is_output]
        urls += [one.url for one in outcome.released if one.fate.is_output]
        self.output += urls
        self.fed |= {url.removeprefix(self._origin): len(self.fetched) for url in urls}

    def _read_store(self, connection, crawl):
        before, self.is_finished = crawls.before(connection, crawl), crawl.outcome == "finished"
        found = (
            listing.between(connection, before, crawl) if crawls.earlier(connection, crawl) else ()
        )
        self.change_reasons = {change.reason for change in found}
        self.changes = {" ".join(filter(None, c[:3])).replace(self._origin, "") for c in found}
        items = responses.output(connection, crawl, (), print)
        self.items = {item["url"].removeprefix(self._origin): item for item in items}

    def _answer(self, turn):
        entry = turn.entry
        self.fetched.append(target := entry.url.removeprefix(self._origin))
        self.turns[target] = turn
        assert len(self.fetched) < 10_000, "endless"
        if not isinstance(reply := self._app(target), Reply):
            reply = Reply("Not found", 404) if reply is None else Reply(reply)
        headers = {"Content-Type": "text/html; charset=utf-8", **reply.headers}
        if turn.etag and turn.etag == headers.get("ETag"):
            reply = Reply("", 304)
            self.unchanged.append(target)
        response = received(HtmlResponse(entry.url, reply.status, headers, reply.body.encode()))
        answer = read_answer(response, entry, True, self._selector, PLAIN)
        is_page = isinstance(answer, Page)
        return Answered(entry, corrected(answer, turn.shells) if is_page else answer)
