"""A URL is output once, even if its answer is taken back. Only a loss is worse than a repeat."""

from collections import Counter
from itertools import count

import pytest

from crawler.engine.pages.fates import MAX_WITHHELD
from crawler.engine.url import State
from simulation import Simulation
from web import Reply, article, html, prose

MENU = ["/", "/about", "/help"]
STORIES = [f"/story/{n}" for n in range(40)]
PAGES = {path: article(path, MENU) for path in MENU + STORIES} | {"/": article("/", MENU + STORIES)}
NOTICES = {
    "short": html("Huolto", "<p>Palaamme pian.</p>", MENU),
    "wordy": html("Huolto", f"<p>{prose('huolto', 7)}</p>", MENU),
    "long, without the menu": article("Huolto", ["/"]),
}
LIKE_A_PAGE = article("Huolto", MENU)


def under_maintenance(notice, pages=PAGES, requests=range(20, 32)):
    numbers = count()
    return lambda target: notice if next(numbers) in requests else pages.get(target)


def at_first(answers, pages):
    """Each of the answers is given once, in place of its page."""
    return lambda target: answers.pop(target, None) or pages.get(target)


def repeats(crawl):
    return [target for target, times in Counter(crawl.output).items() if times > 1]


@pytest.mark.parametrize("duplicates", ["drop", "flag"])
@pytest.mark.parametrize("kind", NOTICES)
@pytest.mark.parametrize("seed", range(2))
def test_a_notice_is_not_output_before_the_page(kind, duplicates, seed):
    crawl = Simulation(under_maintenance(NOTICES[kind]), seed, wait=30, duplicates=duplicates)
    assert sorted(crawl.output) == sorted(PAGES)
    assert all(item["title"] == target for target, item in crawl.items.items())


@pytest.mark.parametrize("duplicates", ["drop", "flag"])
def test_only_the_first_copy_of_a_notice_that_looks_like_a_page_is_output(duplicates):
    crawl = Simulation(under_maintenance(LIKE_A_PAGE), wait=30, duplicates=duplicates)
    assert set(crawl.output) == PAGES.keys() and len(repeats(crawl)) <= 1


def test_a_repeated_notice_outwaits_any_number_of_short_pages():
    notes = {f"/note/{n}": html("Note", prose(n, 3), MENU) for n in range(MAX_WITHHELD + 10)}
    pages = PAGES | notes | {STORIES[-1]: article("notes", [*MENU, *notes])}
    unlucky = dict.fromkeys(STORIES[10:12], NOTICES["short"])
    assert sorted(Simulation(at_first(unlucky, pages), wait=30).output) == sorted(pages)


def test_a_page_that_is_taken_back_and_has_not_changed_is_not_output_again():
    """The site answers with one of its own pages for a while."""
    crawl = Simulation(under_maintenance(PAGES["/about"]), wait=30)
    assert crawl.fetched.count("/about") > 1 and crawl.entries["/about"].state is State.KEPT
    assert sorted(crawl.output) == sorted(PAGES)


def test_a_page_that_was_output_before_a_resume_is_not_output_again(tmp_path):
    db = f"sqlite:///{tmp_path}/db"
    first = Simulation(PAGES, db=db, stop=(10, "shutdown"))
    app = under_maintenance(PAGES["/about"], requests=range(5, 17))
    second = Simulation(app, db=db, resume=True, wait=30)
    assert "/about" in first.output and "/about" in second.fetched
    assert sorted(first.output + second.output) == sorted(PAGES)


def test_a_shell_is_output_once():
    shell = "<title>App</title><p>Käytämme evästeitä sivulla.</p><script src=/a.js></script>"
    pages = {path: html(path, prose(path, 1), MENU) for path in MENU + STORIES[:20]}
    pages |= {f"/app/{n}": shell for n in range(10)}
    pages["/"] = html("Start", prose("start", 1), pages)
    crawl = Simulation(pages, wait=30)
    assert sorted(crawl.output) == sorted(pages)


@pytest.mark.parametrize("comes_back", [True, False])
@pytest.mark.usefixtures("no_samples")
def test_an_incremental_crawl_replaces_a_notice_that_it_has_output(tmp_path, comes_back):
    options = {"db": f"sqlite:///{tmp_path}/db", "incremental": True, "wait": 0.5}
    Simulation(PAGES, **options)
    numbers, met = count(), []

    def app(target):
        if next(numbers) in (20, 23, 24, 25, 26, 27, 28, 29, 30, 31):
            met.append(target)
            return LIKE_A_PAGE
        return Reply("Oops", 500) if met[:1] == [target] and not comes_back else PAGES.get(target)

    assert Simulation(app, **options).output == [met[0], met[0]]


def test_a_withheld_page_is_output_although_it_fails_when_asked_again():
    copies = dict.fromkeys(STORIES[20:24], NOTICES["wordy"])
    pages = PAGES | dict.fromkeys(copies, Reply("Bad gateway", 502))
    assert Simulation(at_first(dict(copies), pages), wait=0.2).output.count(STORIES[20]) == 1


@pytest.mark.usefixtures("no_samples")
def test_ordinary_pages_do_not_wait():
    crawl = Simulation(PAGES, stop=(30, None))
    assert len(crawl.output) > 25 and not crawl.states[State.HELD]


def test_the_feed_has_each_page_once_and_no_notice(product, serve):
    site = serve(under_maintenance(NOTICES["wordy"]))
    pages = product.crawl(site.url, DUSTCRAWL_WAIT=30)
    assert sorted(page["title"] for page in pages) == sorted(PAGES)
