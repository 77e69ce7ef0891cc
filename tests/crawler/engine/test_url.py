"""A URL's state has one owner, and its sentence is for people only."""

import re

import pytest

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.queue import Queue
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.site import Site
from crawler.engine.policy import Policy
from crawler.engine.url import TRANSITIONS, Decision, Entry, State
from crawler.store.database import opened
from crawler.store.schema import urls
from fingerprints.storing.schema import documents
from product import ROOT, titles
from web import article


def test_a_transition_that_the_table_lacks_is_refused():
    frontier = Frontier(Scope(frozenset({"a.test"})), Policy(), None)
    frontier.take_up(Site("a.test", Pace(), Queue(None, None), {}, None, set(), {}, False), ())
    entry = frontier.add("http://a.test/", "a.test")
    with pytest.raises(ValueError, match="is waiting, and cannot become kept"):
        frontier.apply(entry, Decision(State.KEPT))
    assert entry.state is State.WAITING and +frontier.tally == {State.WAITING: 1}


def test_every_state_can_be_reached_and_can_be_fetched_again():
    assert set().union(*TRANSITIONS.values()) == set(State) - {State.NEW}
    assert all(State.WAITING in TRANSITIONS[state] for state in State)


def test_a_decision_fills_in_its_sentence_and_leaves_braces_in_a_url_alone():
    decision = State.WALLED.because(Cause.SAME_DETOUR, "http://a.test/{x}", others=1200)
    assert decision.reason == "like 1,200 other URLs, it leads to http://a.test/{x}"


def test_forgetting_an_answer_keeps_how_the_url_was_found_and_what_was_output():
    entry = Entry("u", "s", parent="p", output=3, status=200, document=3, cluster=1, rules="r")
    entry.forget_answer()
    assert (entry.parent, entry.output) == ("p", 3)
    assert entry.status is entry.document is entry.cluster is entry.rules is None


def test_only_the_frontier_sets_a_state():
    setter = re.compile(r"\b(entry|page|other|known)\.state(, [\w.]+)* = ")
    found = [path.name for path in ROOT.glob("crawler/**/*.py") if setter.search(path.read_text())]
    assert sorted(found) == ["frontier.py", "urls.py"]  # The second reads it from a row.


def test_other_sentences_change_no_export_and_no_summary(product, serve):
    pages = {"/": article("home", ["/a", "/b", "/copy"]), "/a": article("a"), "/b": article("b")}
    site = serve(pages := pages | {"/copy": pages["/a"]})
    product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1)
    pages["/b"] = article("new b")
    product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1, DUSTCRAWL_CRAWL="second")
    with opened(product.db) as connection:
        for table in (urls, documents):
            connection.execute(table.update().values(reason="reworded"))
        connection.commit()
    assert titles(product.export()) == ["a", "home", "new b"]
    product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1, DUSTCRAWL_CRAWL="second")
    assert "2 unchanged" in product.last.stderr
