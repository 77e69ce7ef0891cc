import random
import re
import time
from itertools import count
from pathlib import Path

import pytest

from crawler.changes.listing import OTHER_RELEASE
from crawler.engine.fields import ALWAYS
from crawler.store.crawls import UNAVAILABLE
from dust.rules.files import parse_rules
from dust.rules.ruleset import SiteRules
from simulation import ORIGIN, Simulation
from web import Reply, article, html, prose, redirect

NOTICE = html("Nicht da", f"<p>{prose('missing', 1)}</p>")
both_ways = pytest.mark.parametrize("incremental", [False, True], ids=["full", "incremental"])


@pytest.fixture
def crawl(tmp_path):
    seeds = count()
    return lambda app, **options: Simulation(app, next(seeds), f"{tmp_path}/store.db", **options)


def linked(pages):
    return pages | {"/": article("home", pages)}


def stories(number):
    return {f"/p/{n}": article(n) for n in range(number)}


@both_ways
@pytest.mark.parametrize(
    ("now", "told", "is_stale"),
    [
        ({"/p/1": None}, {"removed /p/1"}, False),
        ({"/p/1": Reply("", 410)}, {"removed /p/1"}, False),
        ({"/p/1": redirect("/", 301)}, {"removed /p/1"}, False),
        ({"/p/1": redirect("http://b.test/", 301)}, {"removed /p/1"}, False),
        ({"/p/1": redirect("/q", 301), "/q": article("anew")}, {"moved /q /p/1"}, False),
        ({"/p/1": redirect("/q"), "/q": article(1)}, {"moved /q /p/1"}, False),
        ({"/p/1": redirect("/in"), "/in": article("sign in")}, {"added /in"}, True),
        ({"/p/1": article(1).replace("</p>", " 7</p>", 1)}, {"changed /p/1"}, False),
        ({"/p/1": article(1, head="<meta name=robots content=noindex>")}, {"changed /p/1"}, False),
        ({"/p/1": article(1) + f"<footer>{prose('built today')}</footer>"}, set(), False),
        ({"/p/1": Reply("", 500)}, set(), True),
        ({"/p/1": Reply("", 403)}, set(), True),
        ({"/p/1": ""}, set(), True),
    ],
    ids=lambda value: str(value)[:50],
)
def test_what_became_of_a_page(crawl, incremental, now, told, is_stale):
    pages = linked(stories(6))
    before = crawl(pages)
    after = crawl(pages | now, incremental=incremental)
    assert after.changes == told
    assert (after.items.get("/p/1") == before.items["/p/1"]) == is_stale or not told
    assert ("/p/1" in after.items) != any(one.startswith(("removed", "moved")) for one in told)
    fed = {one.split()[1] for one in told if not one.startswith("removed")}
    assert not incremental or set(after.output) == fed


@both_ways
def test_an_unlinked_page_is_removed_and_may_come_back(crawl, incremental):
    pages = stories(4) | {"/hub": article("hub", ["/deep"])}
    crawl(site := linked(pages) | {"/deep": article("deep")})
    unlinked = site | {"/": article("home", [*stories(3), "/new"]), "/new": pages["/p/3"]}
    told = {"removed /hub", "removed /deep", "moved /new /p/3"}
    assert crawl(unlinked, incremental=incremental).changes == told
    assert {"/hub", "/deep"} <= set(crawl(site, incremental=incremental).output)


@both_ways
def test_what_lies_behind_a_failure_stays_for_as_long_as_that(crawl, incremental):
    site = linked(stories(3) | {"/hub": article("hub", ["/a"])})
    site |= {"/a": article("a", ["/b"]), "/b": article("b")}
    whole = set(crawl(site).items)
    for _ in range(2):
        bad_day = crawl(site | {"/hub": Reply("", 500)}, incremental=incremental)
        assert not bad_day.changes and set(bad_day.items) == whole
    mended = crawl(site | {"/a": article("a")}, incremental=incremental)
    assert mended.changes == {"removed /b"} and not (incremental and mended.output)


@both_ways
@pytest.mark.parametrize("shut", [1, 8])
def test_a_notice_is_marked_and_replaces_no_page(crawl, incremental, shut):
    pages = linked(stories(16))
    before = crawl(pages)
    left = {path: page for path, page in pages.items() if path not in stories(shut)}
    after = crawl(lambda path: left.get(path, NOTICE), incremental=incremental)
    assert not after.changes and not (incremental and after.output)
    assert after.items["/p/0"] == before.items["/p/0"] and after.items.keys() == pages.keys()


CHALLENGES = {
    "accepted": Reply(article("wait"), 202),
    "header": Reply(article("wait"), 200, {"cf-mitigated": "challenge"}),
    "missing": Reply("", 404, {"X-Amzn-Waf-Action": "captcha"}),
    "moved": Reply("", 301, {"Location": "/", "x-vercel-mitigated": "challenge"}),
    "shell": "<title>Hetki</title><div id=app></div><script src=/check.js></script>",
    "script": f"<title>Hetki</title><p>{prose('wait', 2)}</p><script src=/check.js></script>",
}


@pytest.mark.parametrize(
    ("kind", "incremental"),
    [(kind, True) for kind in CHALLENGES]
    + [(kind, False) for kind in ("accepted", "shell", "script")],
)
def test_a_bot_challenge_replaces_no_page(crawl, incremental, kind):
    pages = linked(stories(8) | {"/p/1": article(1, ["/deep"])}) | {"/deep": article("deep")}
    before = crawl(pages)
    for _ in range(2):
        night = crawl(
            pages | dict.fromkeys(["/p/1", "/p/5"], CHALLENGES[kind]), incremental=incremental
        )
        assert not night.changes and not (incremental and night.output)
        assert all(night.items[path]["text"] == item["text"] for path, item in before.items.items())
    assert not crawl(pages, incremental=True).output


def test_only_what_a_made_up_url_gives_too_is_a_soft_404(crawl):
    pages = stories(8) | {"/p/short": html("Error 404", "<p>A short note on a status.</p>")}
    pages["/"] = article("home", [*pages, "/p/gone"])
    items = crawl(lambda path: pages.get(path, NOTICE)).items
    assert [path for path, item in items.items() if item["soft_404"]] == ["/p/gone"]


@both_ways
@pytest.mark.parametrize("size", [2, 60])
def test_a_counter_is_no_change_but_a_figure_beside_it_is(crawl, incremental, size):
    def app(path):
        if path == "/":
            return article("home", stories(size))
        main = f"<p>{prose(path, 9)}</p><p>{prices.get(path, 5)} euro, {next(views)} views</p>"
        return html(path, main)

    views, prices = count(100, 3), {}
    crawl(app)
    prices["/p/1"] = 6
    after = crawl(app, incremental=incremental)
    assert after.changes == {"changed /p/1"} and after.probes <= size + 1
    assert not incremental or after.output == ["/p/1"]


def test_a_live_bid_on_one_lot_hides_no_bid_on_another(crawl):
    def app(path):
        if path == "/":
            return article("home", stories(20))
        bid = next(live) if path == "/p/0" else bids.get(path, 5)
        return html(path, f"<p>{prose(path, 9)}</p><p>Highest bid: {bid}</p>")

    live, bids = count(100), {}
    crawl(app, incremental=True)
    for night in (6, 7):
        bids = {f"/p/{n}": night for n in range(1, 20)}
        assert set(crawl(app, incremental=True).output) >= bids.keys()


@both_ways
def test_a_reversed_list_is_a_change(crawl, incremental):
    def ranked(names):
        return linked({"/top": html("Top", f"<p>{prose(1)}</p><ul><li>{'<li>'.join(names)}</ul>")})

    crawl(ranked(["Ada", "Ken", "Grace"]))
    assert crawl(ranked(["Grace", "Ken", "Ada"]), incremental=incremental).changes == {
        "changed /top"
    }


@both_ways
def test_which_alias_is_kept_is_no_change(crawl, incremental):
    pages = {
        f"/{side}/{random.Random(n).random()}{side}": article(n) for n in range(9) for side in "ab"
    }
    crawl(linked(pages))
    for order in (dict(reversed(pages.items())), pages):
        again = crawl(linked(order), incremental=incremental)
        assert not again.changes and not (incremental and again.output)


def tagged(pages, **headers):
    """The pages with an ETag, so that the simulation answers 304 for them."""
    return {path: Reply(page, 200, {"ETag": "1", **headers}) for path, page in pages.items()}


def test_an_unchanged_page_keeps_its_author_and_dates(crawl):
    head = "<meta name=author content=Ada><meta name=last-modified content=2024-03>"
    crawl(pages := tagged(linked(stories(3) | {"/p/1": article(1, head=head)})))
    night = crawl(pages, incremental=True)
    assert "/p/1" in night.unchanged
    assert [night.items["/p/1"][name] for name in ("author", "modified")] == ["Ada", "2024-03"]


@pytest.mark.parametrize(
    ("header", "value", "field", "expected"),
    [
        ("X-Robots-Tag", "noindex", "noindex", True),
        ("Content-Language", "fi", "language", "fi"),
        ("Link", "</p/2>; rel=canonical", "canonical", f"{ORIGIN}/p/2"),
    ],
)
def test_the_headers_of_a_304_take_effect(crawl, header, value, field, expected):
    pages = tagged(linked(stories(3)))
    crawl(pages)
    pages["/p/1"].headers[header] = value
    night = crawl(pages, incremental=True)
    assert night.changes == {"changed /p/1"} and night.output == ["/p/1"]
    assert night.items["/p/1"][field] == expected and night.items["/p/1"].keys() == set(ALWAYS)
    night = crawl(pages, incremental=True)
    assert not night.output and sorted(night.fetched) == sorted(night.unchanged) == sorted(pages)


def test_a_304_keeps_the_headers_that_it_omits_but_for_noindex(crawl):
    pages = tagged(linked(stories(2)), **{"Content-Language": "fi"})
    pages["/p/1"].headers["X-Robots-Tag"] = "noindex"
    crawl(pages)
    del pages["/p/0"].headers["Content-Language"], pages["/p/1"].headers["X-Robots-Tag"]
    pages["/"].headers["Last-Modified"] = date = "Sun, 02 Feb 2020 00:00:00 GMT"
    night = crawl(pages, incremental=True)
    assert night.output == ["/p/1"] and not night.items["/p/1"]["noindex"]
    assert night.items["/p/0"]["language"] == "fi"
    assert crawl(pages, incremental=True).turns["/"].modified == date


def test_a_page_that_was_read_in_another_way_is_fetched_again(crawl, monkeypatch):
    pages = tagged(linked(stories(2)))
    crawl(pages)
    narrow = {"rules": [SiteRules(("a.test",), content="p")], "incremental": True}
    night = crawl(pages, **narrow)
    assert sorted(night.output) == sorted(pages) and not night.unchanged
    assert len(crawl(pages, **narrow).unchanged) == len(pages)
    monkeypatch.setattr("crawler.engine.pages.versions.READER", 0)
    night = crawl(pages, **narrow)
    assert not night.unchanged and not night.output


def test_another_release_changes_a_page_only_if_it_finds_other_words(crawl, monkeypatch):
    """The site's edits stand for what another release would make of the same pages."""
    pages = linked(stories(4)) | {"/p/1": article(1) + f"<footer>{prose('note')}</footer>"}
    crawl(pages)
    monkeypatch.setattr("crawler.engine.pages.versions.READER", 0)
    pages["/p/0"] = article(0).replace(". ", ".</p><p>", 1)
    pages["/p/1"] = article(1).replace("</main>", f"<p>{prose('note')}</p></main>")
    pages["/p/2"] = article(2).replace("</p>", " x^2</p>", 1)
    night = crawl(pages, incremental=True)
    assert night.output == ["/p/2"] and night.changes == {"changed /p/2"}
    assert night.change_reasons == {OTHER_RELEASE}


class Mapped:
    """A site whose sitemap dates its pages."""

    def __init__(self, size):
        self.pages = stories(size)
        self.days = dict.fromkeys(self.pages, "2020-02-02")

    def __call__(self, path):
        if path == "/map.xml":
            listed = (
                f"<url><loc>{p}</loc><lastmod>{d}</lastmod></url>" for p, d in self.days.items()
            )
            return f"<urlset>{''.join(listed)}</urlset>"
        return article("home") if path == "/" else self.pages.get(path)


NIGHTLY = {"sitemap": f"{ORIGIN}/map.xml", "incremental": True}


def test_a_lastmod_only_sets_the_order(crawl):
    crawl(site := Mapped(60), **NIGHTLY)
    site.pages["/p/50"], site.days["/p/50"] = article("edited"), "2020-03-03"
    site.pages["/new"], site.days["/new"] = article("new"), "2020-03-03"
    site.pages |= {"/p/7": article("edited in silence"), "/p/8": None}
    night = crawl(site, **NIGHTLY)
    assert night.changes == {"changed /p/50", "added /new", "changed /p/7", "removed /p/8"}
    assert {"/p/50", "/new"} <= set(night.fetched[:8]) and set(night.fetched) >= site.pages.keys()


LIMIT = "closespider_pagecount"


def follow(index, night):
    for row in night.changes:
        if row.startswith(("removed", "moved")):
            index.pop(row.split()[-1], None)
    index |= {path: night.items[path]["title"] for path in night.output}


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_follows_feed_and_changes_equals_the_export(crawl, seed):
    """Some nights are limited, and others are killed or fail, and are applied or not."""
    pick, labels = random.Random(seed), count()
    pages = {f"/{next(labels)}": next(labels) for _ in range(15)}
    index, yesterday = {}, pages
    for _ in range(8):
        links = {
            path: [p for p in pages if random.Random(path + p).random() < 0.2] for path in pages
        }
        site = {path: article(label, links[path]) for path, label in pages.items()}
        site |= {path: Reply("", 500) for path in pick.sample(list(pages), 2)}
        site["/"] = article("home", list(pages)[:5])
        reason = pick.choice([None, None, "shutdown", LIMIT, LIMIT, "finished", "finished"])
        stop = None if reason == "finished" else (pick.randrange(2, 14), reason)
        night = crawl(site, incremental=True, stop=stop)
        assert len(night.output) == len(set(night.output))
        if reason in (LIMIT, "finished") or night.is_finished:
            follow(index, night)
            assert index == {path: item["title"] for path, item in night.items.items()}
        elif pick.random() < 0.6:
            follow(index, night)
        if pick.random() < 0.4:
            pages = yesterday
            continue
        yesterday, pages = pages, dict(pages)
        a, b, c, d = pick.sample(list(pages), 4)
        moved, copy = (f"/{next(labels)}" for _ in "ab")
        pages |= {a: next(labels), moved: pages.pop(b), copy: pages[c]}
        pages[d] = pages[pick.choice(list(pages))]


@pytest.mark.parametrize("reason", [None, "shutdown", UNAVAILABLE])
@pytest.mark.usefixtures("no_samples")
def test_what_a_failed_night_has_reported_is_reported_once_more(crawl, reason):
    crawl(site := linked(pages := stories(4)), incremental=True)
    edited = pages | {"/p/0": article("x"), "/p/1": article("y"), "/p/2": None}
    edited["/new"] = article("new", ["/unreached"])
    bad = crawl(linked(edited), incremental=True, stop=(6, reason))
    assert bad.changes == {"changed /p/0", "changed /p/1", "removed /p/2", "added /new"}
    night = crawl(site | {"/p/1": Reply("", 500)}, incremental=True)
    assert sorted(night.output) == ["/p/0", "/p/1", "/p/2"] and "removed /new" in night.changes
    assert crawl(site, incremental=True).output == (["/p/1"] if reason else [])


def aliased(path):
    """A tree of pages, each of which has three addresses."""
    if not (match := re.fullmatch(r"/|/(?:copy|p)/(\d+)(\?from=\d+)?", path)):
        return None
    n = int(match[1] or 0)
    below = [m for m in (2 * n + 1, 2 * n + 2) if m < 14]
    links = [link for m in below for link in (f"/copy/{m}", f"/p/{m}?from={n}", f"/p/{m}")]
    return article(n, random.Random(n).sample(links, len(links)))


@both_ways
@pytest.mark.parametrize("limits", [(9, 0), (5, 16, 0), (0, 7, 0), (0, 20, 4, 0)], ids=str)
def test_a_page_limit_makes_no_changes(crawl, incremental, limits):
    fed = []
    for limit in limits:
        night = crawl(aliased, incremental=incremental, stop=limit and (limit, LIMIT))
        assert not night.changes
        fed += night.output
    assert len(night.items) == 14 and (not incremental or sorted(fed) == sorted(night.items))


def test_a_normal_form_that_nothing_links_to_is_not_removed(crawl):
    def app(path):
        links = [f"/p/{n}?from=home" for n in range(3)]
        return article("home", links) if path == "/" else article(path.partition("?")[0])

    rules = [parse_rules('[[rule]]\ndrop = ["from"]', Path("a.test.toml"))]
    assert "/p/1" in crawl(app, rules=rules).items
    assert not crawl(app, learn=False).changes


def test_a_page_that_was_linked_since_a_limited_crawl_is_added(crawl):
    crawl(linked(pages := stories(9)), stop=(3, LIMIT))
    pages |= {"/new": article("new", ["/newer"])}
    assert crawl(linked(pages) | {"/newer": article("newer")}).changes == {
        "added /new",
        "added /newer",
    }


def test_an_original_that_only_its_alias_leads_to_keeps_its_url(crawl):
    pages = {"/a": article("a"), "/copy": article("a"), "/hub": article("hub", ["/copy"])}
    assert "/a" in crawl(pages | {"/": article("home", ["/a", "/hub"])}).output
    after = crawl(pages | {"/": article("home", ["/hub"])}, incremental=True)
    assert (after.changes, after.output) == (set(), [])


def test_a_page_whose_title_says_404_is_a_soft_404_if_a_made_up_url_gives_it(crawl):
    missing = html("Error 404", f"<p>{prose('missing', 9)[:900]}</p>", ["/", "/p/0", "/p/1"])
    pages = linked(stories(8) | {"/p/gone": missing})
    items = crawl(lambda target: pages.get(target, missing)).items
    assert [target for target, item in items.items() if item["soft_404"]] == ["/p/gone"]


def test_the_probes_of_a_full_crawl_are_limited(crawl):
    visits = count()

    def app(target):
        if target == "/":
            return article("home", stories(120))
        return article(target).replace("</main>", f"<p>Visitor {next(visits)}</p></main>")

    crawl(app)
    assert 100 <= crawl(app).probes <= 110


def test_an_original_that_waits_for_a_slow_sitemap_keeps_its_url(product, serve):
    pages = linked({"/a": article("a"), "/copy": article("a")})

    def app(target):
        if target == "/sitemap.xml":
            site.lock.release()  # The others are answered meanwhile.
            time.sleep(1)
            site.lock.acquire()
        return pages.get(target)

    site = serve(app)
    product.crawl(site.url)
    assert product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1) == product.rows("changes") == []
