"""Actions from pages that are out of date, and marks in a store of several crawls."""

from urllib.parse import quote

import pytest

from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.url import State
from crawler.store import rules, topics, urls
from crawler.store.database import opened
from reviewing import button, post, press, read
from simulation import ORIGIN, Simulation
from web import article, html, prose

COPY = f"{ORIGIN}/notice?again"
TEXT = f"<p>{prose('notice', 12)}</p>"
with_a_rule = pytest.mark.parametrize("pages", [25], indirect=True)


@pytest.fixture
def pages(request):
    """A notice with a shorter view, and stories with aliases: too few for a rule, by default."""
    numbers = range(getattr(request, "param", 3))
    stories = [f"/story/{n}{query}" for n in numbers for query in ("", "?via=a")]
    return {link: article(link.partition("?")[0]) for link in stories} | {
        "/": article("Home", ["/notice", *stories]),
        "/notice": html("Notice", f"{TEXT}<p>Two readers have replied.</p>", ["/notice?again"]),
        "/notice?again": html("Notice", TEXT, ["/notice?again"]),
    }


@pytest.fixture
def crawl(product, pages):
    return lambda **options: Simulation(pages, db=product.db, risk=0.2, **options)


def states(product, url):
    with opened(product.db) as connection:
        return [entry.state for *_, entry in reversed(urls.history(connection, url))]


def rule_of(crawled):
    return next(e.rules for e in crawled.entries.values() if e.state is State.SKIPPED)


@with_a_rule
def test_a_rule_that_was_retired_meanwhile_is_neither_pinned_nor_revived(product, crawl, client):
    rule, client = rule_of(crawl()), client()
    offered = [button(client, f"/crawls/1/rules/{rule}", label) for label in ("Pin", "Disable")]
    with opened(product.db) as connection:
        (record,) = (one for one in rules.load(connection) if one.id == rule)
        rules.set_state(connection, record, RuleState.RETIRED)
    for form in offered:
        said, undo = press(client, form)
        assert said.startswith("Nothing was changed") and "retired" in said and undo is None
    assert "only a rule in force" in post(client, "pin", rule=rule)[0]
    assert "only a rule in force" in product.run("rules", "pin", rule, status=1).stderr
    post(client, "disable", rule=rule), post(client, "enable", rule=rule)
    assert "until a crawl has checked it" in post(client, "pin", rule=rule)[0]
    assert not list(product.folder.glob("rules/*.toml"))


def test_an_old_button_and_an_old_undo_leave_a_newer_mark_alone(product, crawl, client):
    crawl()
    client = client()
    _, undo = press(client, button(client, f"/crawls/1/url?url={quote(COPY)}", "Not a duplicate"))
    remove = button(client, "/crawls/1/marks", "Remove")
    post(client, "same", url=COPY, original="/story/1")
    for form in (remove, undo):
        assert press(client, form)[0].startswith("Nothing was changed. This page was out of date")
    assert "/story/1" in read(client, "/crawls/1/marks").text_content()


def test_removing_a_mark_and_undoing_that_reach_each_crawl_that_it_changed(
    product, pages, crawl, client
):
    crawl(), crawl()
    post(client := client(), "restore", 2, url=COPY)
    crawl()
    pages["/notice?again"] = html("Notice", f"{TEXT}<p>It has been withdrawn.</p>")
    crawl()
    assert states(product, COPY) == ["dropped", "kept", "kept", "kept"]
    said, undo = press(client, button(client, "/crawls/1/marks", "Remove"))
    assert states(product, COPY) == ["dropped", "dropped", "dropped", "kept"]
    assert "crawls 2 and 3 now leaves it out. It stays in crawl 4" in said
    press(client, undo)
    assert states(product, COPY) == ["dropped", "kept", "kept", "kept"]


def test_a_restored_page_does_not_take_the_place_of_its_original(product, pages, crawl, client):
    crawl()
    post(client(), "restore", url=COPY)
    text = html("Notice", TEXT, ["/notice"])
    pages |= {"/": article("Home", [COPY]), "/notice?again": text, "/notice": text}
    assert {"/notice?again", "/notice"} <= set(crawl().output)


def test_undoing_a_second_restore_leaves_the_first(product, crawl, client):
    crawl(), crawl()
    post(client := client(), "restore", 1, url=COPY)
    press(client, post(client, "restore", 2, url=COPY)[1])
    assert states(product, COPY) == ["kept", "dropped"]


def test_removing_a_mark_requeues_what_later_crawls_have_skipped_for_it(product, crawl, client):
    crawl()
    post(client := client(), "same", url="/story/1", original="/story/2")
    crawl()
    _, undo = press(client, button(client, "/crawls/1/marks", "Remove"))
    assert states(product, f"{ORIGIN}/story/1") == ["kept", "new"]
    press(client, undo)
    assert states(product, f"{ORIGIN}/story/1") == ["kept", "skipped"]
    assert "finished" in read(client, "/crawls/2/").cssselect(".lead")[0].text_content()


@with_a_rule
def test_undoing_enable_requeues_in_the_crawl_that_was_disabled(product, crawl, client):
    rule, _ = rule_of(crawl()), crawl()
    requeued = post(client := client(), "disable", 1, rule=rule)[0]
    assert press(client, post(client, "enable", 2, rule=rule)[1])[0] == requeued
    with opened(product.db) as connection:
        assert not urls.in_state(connection, 2, State.NEW)


@with_a_rule
def test_a_disabled_rule_keeps_its_checks_when_the_crawl_is_resumed(crawl, client):
    rule, client = rule_of(crawl()), client()

    def checks():
        return read(client, f"/crawls/1/rules/{rule}").cssselect(".figures .kept dd")[0].text

    before = checks()
    post(client, "disable", rule=rule)
    assert not crawl(resume=True).states["skipped"]
    assert checks() == before != "0"


def test_a_mark_belongs_to_its_topic(product, serve, client):
    site = serve({"/": article("home", ["/car"]), "/car": html("car", "<p>A car has wheels.")})
    for topic in ("birds", "trains", "birds"):
        product.crawl(site.url, "topic", topic=topic, DUSTCRAWL_EMBEDDINGS=0)
    client, car = client(), f"{site.url}car"

    def marked():
        with opened(product.db) as connection:
            found = sorted(mark.topic for mark in topics.marks_for(connection))
        return found, [n for n, state in enumerate(states(product, car), 1) if state == "kept"]

    for crawl in (1, 2, 3):
        post(client, "on-topic", crawl, url=car)
    _, undo = press(client, button(client, "/crawls/2/marks", "Remove", "birds"))
    assert marked() == (["trains"], [2])
    press(client, undo)
    assert marked() == (["birds", "trains"], [1, 2, 3])
    product.run("overrule", "unmark", car, "--crawl", 2)
    assert marked() == (["birds"], [1, 3])

    old = button(client, "/crawls/1/topic", "Set the threshold")
    post(client, "relevance", threshold="0.7")
    assert "the threshold is now 0.7" in press(client, old, threshold="0.2")[0]
