"""The views say what is true, and forgive mistakes."""

import re
import threading

import pytest

from crawler.engine.url import Entry, State
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.tools.review.web import refresher, urlmap
from reviewing import OURS, button, figures, post, read
from simulation import ORIGIN, Simulation
from web import article, html, prose


@pytest.fixture
def crawled(product, client):
    """A client for a crawl with a rule, exact copies, and two pages that are half alike."""
    stories = [f"/story/{n}{query}" for n in range(25) for query in ("", "?via=a")]
    pages = {link: article(link.partition("?")[0]) for link in stories}
    pages |= {f"/like/{n}": html("Alike", f"<p>{prose(0, 12)}<p>{prose(n, 2)}") for n in (1, 2)}
    Simulation(pages | {"/": article("Home", [*pages, "/gone"])}, db=product.db, risk=0.2)
    return client()


def store(product, states, outcome=None):
    with opened(product.db, create=True) as connection:
        crawls.begin(connection, "site", [ORIGIN], 1, "only", False)
        entries = [Entry(ORIGIN + path, "a.test", state=state) for path, state in states.items()]
        urls.save(connection, 1, entries)
        crawls.set_outcome(connection, 1, outcome)


def test_the_note_of_an_action_outlasts_the_wait_for_the_first_snapshot(crawled, monkeypatch):
    may_read, take = threading.Event(), refresher.Snapshot
    monkeypatch.setattr(refresher, "Snapshot", lambda *args: may_read.wait() and take(*args))
    marked = {"url": "/like/1", "original": "/like/2"}
    done = crawled.post("/crawls/1/same", data=marked, headers=OURS)
    assert crawled.get(done.location).status_code == 202
    may_read.set()
    assert "Undo" in read(crawled, done.location).cssselect(".note[role=status]")[0].text_content()


def test_a_kept_page_is_shown_beside_the_one_most_like_it(crawled):
    texts = [read(crawled, f"/crawls/1/url?url=/like/{n}").text_content() for n in (1, 2)]
    assert any(prose(1, 1)[:30] in text and prose(2, 1)[:30] in text for text in texts)


def test_finished_never_stands_above_the_figures_of_the_running_crawl(product, client, monkeypatch):
    store(product, {"/": State.KEPT})
    client = client()
    assert figures(client)["Kept"] == "1"
    store(product, {"/a": State.KEPT}, "finished")
    may_read, take = threading.Event(), refresher.Snapshot
    with monkeypatch.context() as slow:
        slow.setattr(refresher, "Snapshot", lambda *args: may_read.wait() and take(*args))
        slow.setattr(refresher, "ACTION_WAIT", 0)
        text = read(client, "/crawls/1/").text_content()
        may_read.set()
    assert "being counted again" in text and "finished" not in text
    assert figures(client)["Kept"] == "2"
    assert "finished" in read(client, "/crawls/1/").text_content()


@pytest.mark.parametrize(("sample", "size"), [(5000, "1,050"), (300, "about 1,[01]00")])
def test_the_map_names_a_small_wasteful_folder_and_rounds_its_estimates(
    product, client, monkeypatch, sample, size
):
    monkeypatch.setattr(urlmap, "SAMPLE", sample)
    states = {f"/folder{n}/{k}": State.KEPT for n in range(21) for k in range(48)}
    states |= {f"/folder{n}/copy": State.DROPPED for n in range(4)}
    states |= {f"/print/{k}": State.DROPPED if k < 30 else State.KEPT for k in range(38)}
    store(product, states)
    page = read(client(), "/crawls/1/map")
    branch, *_, wasted = page.cssselect("tr")[1]
    assert (branch.text_content(), wasted.text) == ("/print", "30")
    assert re.fullmatch(f"{size} · 34 wasted", page.cssselect(".icicle .small")[0].text)


def test_trying_a_url_heeds_trackers_and_marks(crawled):
    def tried(path):
        answer = crawled.get("/crawls/1/rules", query_string={"url": path}).text
        return re.search(r'role="status">(.*?)</section>', answer, re.DOTALL)[1]

    post(crawled, "same", url="/like/1", original="/like/2")
    post(crawled, "restore", url="/story/3?via=a")
    assert f">{ORIGIN}/new?id=1</span>" in tried("/new?utm_source=x&id=1")
    assert f">{ORIGIN}/like/2</span>" in tried("/like/1")
    assert "whatever the rules say" in tried("/story/3?via=a")


def test_each_reason_that_a_filter_offers_finds_urls(crawled):
    for view in ("urls?state=dropped", "urls?state=skipped", "duplicates?state=skipped", "urls?"):
        reasons = read(crawled, f"/crawls/1/{view}").xpath("//select[@name='reason']/option/@value")
        assert reasons[1:], view
        for reason in reasons[1:]:
            assert read(crawled, f"/crawls/1/{view}&reason={reason}").cssselect(".copies .badge")
    assert any("via" in reason for reason in reasons)


def test_a_mistyped_value_is_told_above_its_form(crawled):
    for view, name, typed in [
        ("whatif?", "threshold", "90"),
        ("rules?", "url", "ftp://x"),
        ("rules?", "site", "a b"),
        ("urls?", "site", "a b"),
        ("map?", "site", "a b"),
        ("url?url=/like/1&", "with", "/lkie/2"),
    ]:
        page = read(crawled, f"/crawls/1/{view}{name}={typed}", 400)
        assert page.cssselect("[role=alert]")[0].text.endswith(".")
        assert typed in page.xpath("//input[@name=$name]/@value", name=name)

    form = button(crawled, "/crawls/1/marks", "These are the same")
    typed = dict(form.fields) | {"url": "/lkie/1", "original": "/like/2"}
    crawled.post(form.action, data=typed, headers=OURS)
    assert dict(button(crawled, "/crawls/1/marks", "These are the same").fields) == typed


def test_what_if_opens_at_a_threshold_that_changes_something(crawled):
    assert not read(crawled, "/crawls/1/whatif?threshold=0.9").cssselect(".copies li")
    assert read(crawled, "/crawls/1/whatif").cssselect(".copies li")


def test_a_message_leaves_a_url_as_it_is(crawled):
    assert post(crawled, "unmark", url="/gone")[0].endswith(f" {ORIGIN}/gone has no mark.")


def test_the_overview_has_one_figure_for_what_was_fetched(crawled):
    assert len(read(crawled, "/crawls/1/").xpath("//dt[.='Fetched'] | //th[.='Fetched']")) == 1
