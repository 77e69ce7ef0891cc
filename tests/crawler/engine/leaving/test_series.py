"""Pagers, calendars and mazes are followed over a gap, and then cut off."""

import re

import pytest

from bare_engine import AUDIT, Crawl, flat
from crawler.engine.url import State
from dust.rules.ruleset import SiteRules
from web import article


def test_a_maze_ends():
    def app(url):
        real = {"/": ("home", ["/gone/", "/img/img/img/"]), "/img/img/img/": ("real", [])}
        return real.get(url, ("not found", ["products/", "about/", "www.example.org/"]))

    crawl = Crawl(app)
    assert len(crawl.contents) == 3 and len(crawl.fetched) < 200


def test_a_maze_below_every_page_ends():
    urls = [f"/p/{n}/" for n in range(80)]
    crawl = Crawl(flat(urls, lambda url: (url.split("/")[2], ["more/", "img/"])))
    assert len(crawl.contents) == 81 and len(crawl.fetched) < 400


def pager(filled):
    def app(url):
        if url.startswith("/post"):
            return url, []
        n = int(url.partition("=")[2] or 0)
        return "list", [*([f"/post/{n}"] if n in filled else []), f"/?p={n + 1}"]

    return app


def test_a_pager_is_followed_over_gaps_and_ends_when_it_stays_empty():
    crawl = Crawl(pager({*range(200), *range(300, 310)}))
    assert len(crawl.contents) == 211 and len(crawl.fetched) < 210 + 310 + 110
    [trapped] = [entry for entry in crawl.entries.values() if entry.state is State.TRAPPED]
    assert "had nothing new" in trapped.reason


@pytest.mark.parametrize(
    ("risk", "gap", "is_crossed"),
    [(0.01, 120, False), (0.005, 120, True), (0.1, 100, True), (0, 950, True), (0, 1050, False)],
)
def test_a_lower_risk_crosses_longer_gaps_and_none_makes_a_pager_endless(risk, gap, is_crossed):
    crawl = Crawl(pager({0, gap}), risk=risk, learns=False)
    assert (f"/post/{gap}" in crawl.contents) is is_crossed


def test_a_user_can_overrule_a_trap():
    def app(url):
        return None if url == "/?p=200" else pager({0, 190})(url)

    assert "/post/190" not in Crawl(app, learns=False).contents
    exempt = SiteRules(("a.example",), never_trap=("/?p=*",))
    assert "/post/190" in Crawl(app, rules=[exempt], learns=False).contents


def test_a_calendar_whose_months_differ_in_their_heading_ends():
    def app(url):
        month = int(url.rpartition("/")[2] or 24_000)
        return f"month {month}", [f"/month/{month - 1}", f"/month/{month + 1}"]

    assert len(Crawl(app, gist=lambda content: int(content[6:]) % 12).fetched) < 2 * 125


def test_the_days_of_empty_months_are_not_all_fetched():
    def app(url):
        if url.startswith("/day"):
            return url, []
        month = int(url.rpartition("/")[2] or 24_000)
        return f"/month/{month}", [f"/month/{month + 1}", *(f"/day/{month}/{d}" for d in range(28))]

    assert len(Crawl(app, gist=lambda content: hash(content[:4])).fetched) < 200 + AUDIT


def test_a_page_with_news_frees_what_its_run_has_trapped():
    def app(url):
        if url == "/news":
            return "news", []
        n = int(url.partition("=")[2] or 0)
        return "late" if n == 110 else "empty", [f"/?p={n + 1}", *["/news"] * (n == 100)]

    assert "late" in Crawl(app, learns=False).contents


def test_orders_of_sorting_are_sampled_and_make_no_series():
    def app(url):
        chosen = url.partition("=")[2].split(",")
        orders = ([one, *(c for c in chosen if c != one and c)][:3] for one in "abcdefgh")
        return "table", [f"/?sort={','.join(order)}" for order in orders]

    crawl = Crawl(app, learns=True)
    assert not crawl.states[State.TRAPPED] and len(crawl.fetched) < 2 * AUDIT


def rooms(count, booked):
    def app(url):
        if url == "/":
            return "home", [f"/cal?room={room}&day=0" for room in range(count)]
        room, day = map(int, re.findall(r"\d+", url))
        content = f"booked {day}" if (room, day) in booked else "free"
        return content, [f"/cal?room={room}&day={day + 1}"]

    return app


@pytest.mark.parametrize(("count", "gap"), [(4, 100), (5, 75), (50, 18)])
def test_series_that_look_alike_share_their_patience(count, gap):
    crawl = Crawl(rooms(count, {(0, 0), (0, gap + 1)}), learns=False)
    assert f"booked {gap + 1}" in crawl.contents and crawl.states[State.TRAPPED] == count
    assert len(crawl.fetched) < (count + 1) * (gap + 10)


def test_the_summary_names_the_last_address_of_a_series_that_was_cut_off(product, serve):
    def app(target):
        n = int(target.partition("=")[2] or 0)
        return None if "." in target else article(min(n, 3), [f"/?p={n + 1}"])

    site = serve(app)
    product.crawl(site.url)
    last = max(int(target[4:]) for target in site.fetched if target.startswith("/?p="))
    assert f"1 series that stayed empty, after:\n  {site.origin}/?p={last}\n" in product.last.stderr
    assert last > 103 and "MISSING" not in product.last.stderr
