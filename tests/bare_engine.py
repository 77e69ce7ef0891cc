"""Crawls of the engine alone, on sites whose pages say which content they are."""

import random
import re
from collections import Counter
from types import SimpleNamespace
from unittest.mock import patch

from crawler.engine.causes import Cause
from crawler.engine.events import NoPage, Page, Redirect
from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.revisits import Fetched
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.turns import Turns
from crawler.engine.gates import Gates
from crawler.engine.job import Job
from crawler.engine.leaving.rules import learning
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.policy import Policy
from crawler.engine.storage import Lease
from crawler.engine.url import Kind, Links, State
from crawler.engine.worker import Worker
from dust.rules.ruleset import RuleSet
from fingerprints import Document

HOME = "http://a.example"
AUDIT = 149
"""The most checks of an audit, short of a large pool."""


class Crawl:
    """`app` maps a URL, less HOME, to (content, links), to a URL to redirect to, or to None."""

    def __init__(self, app, seed=0, scope=(), rules=(), marks=None, gist=hash, **policy):
        with patch.object(learning, "STUDY_WAIT", 60):
            self._run(app, seed, scope, rules, marks, gist, policy)

    def _run(self, app, seed, scope, rules, marks, gist, policy):
        self.fetched, self.contents, links, seen = [], {}, {}, {}
        store = SimpleNamespace(
            program=lambda site, places: None,
            links=lambda entry: links[entry.url],
            marks=lambda names: dict.fromkeys(names, marks or {}),
            fetched_before=lambda site: Fetched(),
            **dict.fromkeys(("document", "rules", "barren", "last_crawl"), lambda _: {}),
        )
        job = Job(scope=Scope(hosts=("*",), **dict(scope)))
        chosen = Policy(seed=seed, **{"concurrency": 4} | policy)
        self.engine = engine = Worker(store, job, RuleSet(rules), chosen, clock=lambda: 0)
        gates, turns = Gates(engine, None), Turns(engine.frontier)
        for name in ("a.example", "b.example"):
            engine.take_up(Lease(0, name, False, 0, 0), Pace(), ())
        sites = list(engine.sites.values())
        engine.frontier.add(f"{HOME}/", "a.example", kind=Kind.SEED)
        pick, under_way = random.Random(seed), []
        while True:
            engine.evidence.learn(rested=True)
            while taken := turns.take(0):
                for entry in taken:
                    engine.decided(entry, gates.decide(entry))
                under_way += [entry for entry in taken if entry in engine.sent]
            if not under_way:
                for site in sites:
                    engine.audit.run(site)
                if not any(site.pending for site in sites):
                    break
                continue
            entry = under_way.pop(pick.randrange(len(under_way)))
            self.fetched.append(url := entry.url)
            assert len(self.fetched) < 5000, "endless"
            page = app(url.removeprefix(HOME))
            if page is None:
                engine.answered(entry, NoPage.failed(url, 404, "HTTP 404"))
                continue
            if isinstance(page, str):
                engine.answered(entry, Redirect(url, 302, target=HOME + page))
                continue
            document = Document.from_text(str(page[0]), url=url)
            answer = Page(url, 200, document=document, links=Links("", tuple(page[1])))
            engine.answered(entry, answer)
            if entry.kind is Kind.PROBE:
                if has_changed := page[0] != seen[url]:
                    engine.probes.refund(entry)
                engine.evidence.probed(entry, has_changed)
                continue
            entry.document, entry.gist = len(self.fetched), gist(page[0])
            first = self.contents.setdefault(page[0], entry)
            seen[url], links[url] = page[0], answer.links
            state, original = (State.KEPT, None) if first is entry else (State.DROPPED, first.url)
            engine.aside.groups[entry.site].read(entry, document, document.lines)
            engine.judged(entry, state.because(Cause.VERDICT, original, verdict=""), first.document)
            engine.follow(entry, answer)
        engine.learner.close()
        self.entries = {url: e for site in sites for url, e in site.entries.items()}
        self.states = Counter(entry.state for entry in self.entries.values())

    def rules(self, state=RuleState.ACTIVE):
        audits = self.engine.book.of_site("a.example", state)
        return [one.record for one in audits if one.record.source == "learned"]


def flat(urls, page):
    return lambda url: ("home", urls) if url == "/" else page(url)


def numbered(pattern):
    def page(url):
        match = re.fullmatch(pattern, url)
        return match and (int(next(filter(None, match.groups()))), [])

    return page
