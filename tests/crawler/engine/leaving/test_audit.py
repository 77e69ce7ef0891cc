"""One audit for a site: what it finds, what it costs, and what it never leaves."""

import random
import re

import pytest

from bare_engine import AUDIT, Crawl, flat, numbered
from simulation import Simulation
from web import Reply, article, prose

SEEDS = range(2)


PICTURES = {"media": frozenset({"jpg", "zip"})}


def second_addresses(count, own):
    """Each page has a second address, which for those in `own` is a page too."""

    def page(url):
        n = int(re.search(r"\d+", url)[0])
        return (n, "?" in url and n in own), []

    return flat([f"/p/{n}{query}" for n in range(count) for query in ("", "?page=2")], page)


def test_a_rule_that_is_wrong_for_two_urls_in_a_hundred_seldom_loses_any():
    own = set(random.Random(0).sample(range(500), 10))
    whole = [len(Crawl(second_addresses(500, own), seed).contents) == 511 for seed in range(5)]
    assert sum(whole) >= 4


def test_a_group_is_checked_further_once_it_has_shown_an_exception():
    def checks(own):
        crawl = Crawl(second_addresses(300, own))
        return [url for url in crawl.fetched if "?" in url]

    usual = checks(())
    exception = int(re.search(r"/p/(\d+)", usual[10])[1])
    assert len(usual) < AUDIT and len(checks({exception})) > 200


def test_a_small_pool_is_fetched_whole():
    assert len(set(Crawl(second_addresses(100, ())).fetched)) == 201


def test_many_rules_and_families_share_one_sample():
    def page(url):
        return "/" if "go" in url else (url.partition("?")[0], [])

    names = "abcde"
    urls = [f"/{name}/{n}{q}" for name in names for n in range(100) for q in ("", f"?{name}={n}")]
    crawl = Crawl(flat(urls + [f"/go?{name}x={n}" for name in names for n in range(100)], page))
    assert len(crawl.contents) == 501 and 135 <= len(crawl.fetched) - 501 < AUDIT + 80


def test_checks_that_each_lead_to_further_aliases_come_to_an_end():
    def app(url):
        if url == "/":
            return "home", [f"/p/{n}" for n in range(50)]
        path = url.partition("?")[0]
        return path, [f"{path}?from={abs(hash((url, k))) % 10**9}" for k in range(4)]

    crawl = Crawl(app)
    assert len(crawl.contents) == 51 and len(crawl.fetched) < 51 + 2 * AUDIT


def stories(own, link=lambda n: "", head=lambda n: "", sitemap=None):
    """120 stories, each with a second address that repeats it unless its number is in `own`."""

    def app(target):
        if target == "/":
            return article("home", [f"/s/{n}" for n in range(120)])
        if target == "/map.xml":
            locs = "".join(f"<url><loc>http://a.test/de/{n}</loc></url>" for n in own)
            return Reply(f"<urlset>{locs}</urlset>", headers={"Content-Type": "text/xml"})
        if "no-such" in target:
            return None
        n = int(target.rpartition("/")[2])
        label = (n, "de" in target and n in own)
        more = f'<a href="/de/{n}">{link(n) or "More"}</a>'
        return f"<title>{n}</title>{head(n)}<p>{prose(label, 3)}</p><nav>{more}</nav>"

    return app


@pytest.mark.parametrize(
    ("marks", "sitemap"),
    [
        ({"link": lambda n: f"{3 * (n == 77)} comments"}, None),
        ({"head": lambda n: '<link rel=alternate hreflang=de href="/de/77">' * (n == 77)}, None),
        ({}, "http://a.test/map.xml"),
    ],
    ids=["link text", "hreflang", "sitemap"],
)
def test_what_the_site_marks_as_a_page_of_its_own_is_fetched(marks, sitemap):
    assert "/de/77" in Simulation(stories({77}, **marks), sitemap=sitemap, risk=0.1).output


def test_links_to_files_cost_no_more_than_the_allowance():
    urls = [
        f"/{folder}/{n}.{to}" for n in range(100) for folder, to in (("a", "jpg"), ("b", "zip"))
    ]
    app = flat([*urls, *(f"/p/{n}" for n in range(100))], numbered(r"/p/(\d+)"))
    crawl = Crawl(app, scope=PICTURES)
    assert len(crawl.contents) == 101 and len(crawl.fetched) <= 1.03 * 101 + 5


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("folder", ["wiki", "other"])
def test_pages_named_like_files_are_found_after_links_that_gave_none(seed, folder):
    pages = [f"/{folder}/new-{n}.jpg" for n in range(20)]
    site = {"/": ("home", [*(f"/wiki/{n}.jpg" for n in range(6)), "/a"]), "/a": ("a", ["/b"])}
    site |= {"/b": ("b", pages), **{url: (url, []) for url in pages}}
    assert len(Crawl(site.get, seed, PICTURES).contents) == 23


def test_a_folder_that_has_given_a_page_is_not_refused_for_its_dead_links():
    urls = [f"/wiki/{n}.jpg" for n in range(20)]
    app = flat(urls, lambda url: None if url[6] in "123" else (url, []))
    assert len(Crawl(app, scope={"media": frozenset({"jpg"})}, learns=False).contents) == 8


def test_the_summary_says_what_the_audit_has_shown(product, serve):
    def app(target):
        return article("home", [f"/go?to={n}" for n in range(200)]) if target == "/" else None

    site = serve(app)
    product.crawl(site.url, DUSTCRAWL_RISK=0.025)
    left = 200 - sum(target.startswith("/go") for target in site.fetched)
    said = f"Left {left} URLs unfetched; with 95% confidence, under 5% of all that were put"
    assert said in product.last.stderr and 130 < left <= 200 - 52
