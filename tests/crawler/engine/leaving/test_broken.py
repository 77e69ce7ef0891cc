"""Links that are or were broken are fetched, at a bounded cost, and the report misses none."""

import pytest

from crawler.store.database import opened
from crawler.tools.report import report
from simulation import ORIGIN, Simulation
from web import Reply, article, redirect

RISK = 0.1
"""The audit then takes 14 checks, so that a small site has URLs left."""


def site(links, answer=lambda target: None):
    """A home page with 60 stories, a second address for each, and further links."""
    stories = [f"/p/{n}{query}" for n in range(60) for query in ("", "?via=a")]

    def app(target):
        if target in links:
            return answer(target)
        if target == "/":
            return article("home", dict.fromkeys([*stories, *links]))
        return article(target.partition("?")[0]) if target in stories else None

    return app


def broken(db, crawl):
    with opened(db) as connection:
        found = report.of_crawl(connection, crawl).findings
    found = (one for one in found if one.kind.label == "broken link")
    return {one.url.removeprefix(ORIGIN): one.detail for one in found}


@pytest.fixture
def db(tmp_path):
    return f"sqlite:///{tmp_path}/store.db"


def test_a_small_family_of_missing_pages_is_fetched_whole(db):
    gone = [f"/old/{n}" for n in range(45)]
    assert Simulation(site(gone), db=db, risk=RISK).states["skipped"]
    assert broken(db, 1).keys() == set(gone)


def test_what_was_broken_is_fetched_whatever_rule_or_group_would_leave_it(db):
    closed = [f"/go/{n}" for n in range(90)]
    answers = {f"/p/{n}?via=a": None for n in range(50, 60)} | dict.fromkeys(closed, Reply("", 403))
    answers |= {f"/go/{n}": redirect("/gone") for n in range(5)} | {"/go/5": Reply("", 500)}
    app = site(answers, answers.get)
    Simulation(app, db=db, risk=0)
    first = broken(db, 1)
    assert len(first) == 16

    answers["/go/0"] = redirect("/")
    del first["/go/0"]
    second = Simulation(app, seed=1, db=db, risk=RISK)
    assert second.states["skipped"] and second.states["barren"]
    assert broken(db, 2) == first


def test_a_wiki_with_many_missing_pages_costs_few_fetches_and_loses_no_finding(db):
    app = site([f"/wanted/{n}" for n in range(300)])
    first = Simulation(app, db=db, risk=RISK)
    assert sum("wanted" in target for target in first.fetched) < 40

    Simulation(app, db=db, risk=0)
    known = broken(db, 2).keys()
    later = Simulation(app, seed=1, db=db, risk=RISK)
    assert 100 <= sum("wanted" in target for target in later.fetched) < 140
    told = broken(db, 3)
    assert told.keys() == known and len(known) == 300
    for target, detail in told.items():
        assert ("not checked" in detail) == (target not in later.fetched)
