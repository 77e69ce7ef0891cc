"""Whole crawls without Scrapy's engine or a socket: the real ledger, store and reading."""

import random
from collections import Counter
from math import inf

from scrapy.http import HtmlResponse

from crawler.engine.entry import State
from crawler.engine.events import Answered, Page, Robots
from crawler.engine.job import Job, Policy
from crawler.engine.scope import Scope
from crawler.options import Options
from crawler.reading.page import PLAIN
from crawler.reading.reader import read_answer
from crawler.reading.responses import received
from crawler.store import changes, crawls, responses
from crawler.store.ledger import Ledger
from dust.rules.ruleset import RuleSet
from web import Reply

ORIGIN = "http://a.test"


class Simulation:
    """`app` is as for `web.Site`. Answers arrive in a seeded random order.

    `stop` is a number of fetches, and the reason for which the crawl then ends. None kills it.
    """

    def __init__(
        self, app, seed=0, db="sqlite://", start="/", rules=(), sitemap=None, stop=None, **options
    ):
        limit, reason = stop or (inf, "finished")
        self.fetched, self.unchanged, self.output = [], [], []
        self.turns = {}
        self._selector = RuleSet(rules).written("a.test").content
        self._app, pick = app.get if isinstance(app, dict) else app, random.Random(seed)
        job = Job([ORIGIN + start], Scope(frozenset({"a.test"})))
        chosen = Options(db, **{"wait": 0} | options)
        policy = Policy(
            concurrency=4,
            seed=seed + 1,
            risk=chosen.risk,
            families=chosen.families,
            learns=chosen.learn,
            sitemaps=bool(sitemap),
        )
        ledger = Ledger("site", job, chosen, RuleSet(rules), policy)
        self._shells = ledger.engine.walls.shells
        with ledger.resources:
            under_way, events = (
                [],
                [Robots(ORIGIN + start, "", sitemaps=[sitemap] if sitemap else [])],
            )
            while True:
                outcome = ledger.record(events, is_idle=not under_way)
                self._feed(outcome)
                if outcome.done or len(self.fetched) >= limit:
                    break
                while turns := outcome.turns:
                    outcome = ledger.decide([turn.entry for turn in turns])
                    under_way += [turn for turn in turns if outcome.replies[turn.entry].sends]
                pick.shuffle(under_way)
                events = [self._answer(under_way.pop()) for _ in under_way[:2]]
            if reason:
                self._feed(ledger.release_held())
                ledger.end(reason)
            self._read_store(ledger.connection, crawls.by_id(ledger.connection, ledger.crawl.id))
        entries = ledger.engine.sites["a.test"].entries
        self.entries = {url.removeprefix(ORIGIN): entry for url, entry in entries.items()}
        self.output = [url.removeprefix(ORIGIN) for url in self.output]
        self.states = Counter(entry.state for entry in entries.values())
        self.probes = len(self.fetched) - len(set(self.fetched))
        self.reasons = {e.reason for e in entries.values() if e.state is State.DROPPED}

    def _feed(self, outcome):
        self.output += [e.url for e, fate in outcome.replies.items() if fate.is_output]
        self.output += [one.url for one in outcome.released if one.fate.is_output]

    def _read_store(self, connection, crawl):
        before, self.is_finished = crawls.before(connection, crawl), crawl.outcome == "finished"
        found = (
            changes.between(connection, before, crawl) if crawls.earlier(connection, crawl) else ()
        )
        self.changes = {" ".join(filter(None, c[:3])).replace(ORIGIN, "") for c in found}
        items = responses.output(connection, crawl, (), print)
        self.items = {item["url"].removeprefix(ORIGIN): item for item in items}

    def _answer(self, turn):
        entry = turn.entry
        self.fetched.append(target := entry.url.removeprefix(ORIGIN))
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
        return Answered(entry, self._shells.corrected(entry, answer) if is_page else answer)
