"""A worker has only so many sites in memory, and the others wait in the store."""

from crawler.engine.events import Answered, Page
from crawler.engine.frontier.scope import Scope
from crawler.engine.job import Job
from crawler.engine.policy import Policy
from crawler.engine.url import Links, State
from crawler.options import Options
from crawler.runtime.run import Run
from crawler.store import crawls
from dust.rules.ruleset import RuleSet
from fingerprints import Document
from simulation import clock
from web import article


def answer(entry):
    document = Document.from_html(article(entry.url), url=entry.url)
    return Answered(entry, Page(entry.url, 200, document=document, links=Links("", ("/a", "/b"))))


def test_settled_sites_make_room_for_those_that_wait(monkeypatch):
    monkeypatch.setattr("crawler.engine.leases.MAX_SITES", 2)
    job = Job([f"http://s{n}.test/" for n in range(20)], Scope(hosts=("*",)))
    run = Run("site", job, Options("sqlite://", sitemaps=False), RuleSet(), Policy(), clock)
    with run.resources:
        events, most = [], 0
        while not (outcome := run.record(events, is_idle=not events)).done:
            entries, events = [turn.entry for turn in outcome.turns], []
            while entries:
                events += map(answer, entries)
                entries = [turn.entry for turn in run.decide(entries).turns]
            most, clock.now = max(most, len(run.engine.worker.sites)), clock.now + 0.5
        assert most <= 8 and crawls.tally(run.connection, 1) == {State.KEPT: 60}
