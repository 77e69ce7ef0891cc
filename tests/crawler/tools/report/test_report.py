import csv
import io

import lxml.html
from more_itertools import map_reduce

from product import FAST
from services import free_port
from web import Reply, article, html, plain, prose, redirect


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def told(product, site):
    """By finding and path, the paths of its further URLs."""
    rows = product.rows("report")
    assert [row["cost"] for row in rows] == sorted((row["cost"] for row in rows), reverse=True)

    def short(url):
        return url.removeprefix(site.origin)

    return map_reduce(
        rows,
        lambda r: r["finding"],
        lambda r: (short(r["url"]), sorted(map(short, r["urls"]))),
        dict,
    )


def test_links_redirects_and_sitemaps(product, database, serve):
    site = serve({})
    site.app |= {
        "/": article("home", ["/a", "/b", "/old", "/once", "/loop", "/staff", "/to-gone"]),
        "/a": article("a", ["/gone"]),
        "/b": article("b", ["gone#part"]),
        "/old": redirect("/older", 301),
        "/older": redirect("/b", 301),
        "/once": redirect("/a", 301),
        "/loop": redirect("/loop2", 301),
        "/loop2": redirect("/loop", 301),
        "/staff": Reply("", 403),
        "/to-gone": redirect("/gone", 301),
        "/sitemap.xml": plain("\n".join(site.origin + path for path in ("/a", "/once", "/lost"))),
    }
    product.crawl(site.url)
    assert told(product, site) == {
        "broken link": {"/gone": ["/a", "/b"], "/loop": ["/"], "/to-gone": ["/"]},
        "redirect chain": {"/old": ["/"]},
        "sitemap entry missing": {"/lost": ["/sitemap.xml"]},
        "sitemap entry is an alias": {"/once": ["/sitemap.xml"]},
    }


def test_what_pages_say(product, serve):
    pages = {
        "/false": article("false", head=canonical("/")),
        "/dead": article("dead", ["/nowhere"], canonical("/nowhere")),
        "/true": article("true", ["/true-copy"], canonical("/true")),
        "/bare": article("bare", ["/bare/print"]),
        **{f"/t{n}": html("One title", f"<p>{prose(n)}") for n in range(2)},
        **{
            f"/w?id={n}{ref}": article(f"w{n}", head=canonical(f"/w?id={n}"))
            for n in range(3)
            for ref in ("", "&ref=x")
        },
        **{
            f"/story/{n}/{slug}": article(n, head=canonical(f"/story/{n}/a"))
            for n in (8, 9)
            for slug in "abc"
        },
        **{f"/soft/{n}": html("Ei löydy", f"<p>{prose('missing', 12)}") for n in range(3)},
    }
    copies = {"/true-copy": pages["/true"], "/bare/print": pages["/bare"]}
    site = serve(pages | copies | {"/": article("home", pages)})
    product.crawl(site.url, CONCURRENT_REQUESTS=1)
    found = told(product, site)
    assert [*found.pop("soft 404").values()] == [["/soft/0", "/soft/1", "/soft/2"]]
    assert found == {
        "broken link": {"/nowhere": ["/dead"]},
        "false canonical": {"/false": ["/"], "/dead": ["/nowhere"]},
        "duplicates without a canonical": {"/bare": ["/bare/print"]},
        "repeated title": {"/t0": ["/t0", "/t1"]},
        "needless parameter": {"/w?id=0&ref=x": [f"/w?id={n}&ref=x" for n in range(3)]},
    }


def test_the_page_stands_alone_and_crawled_text_stays_text(product, serve):
    title = "=1+1 <img src=x>\u202e"
    pages = {f"/{n}": html(title, f"<p>{prose(n)}", ["/gone"]) for n in range(2)}
    product.crawl(serve(pages | {"/": article("home", pages)}).url)
    page = lxml.html.fromstring(product.run("report", "--format", "html").stdout)
    assert [h.text for h in page.iter("h2")] == ["broken link", "repeated title"]
    assert "<img src=x>\\u202e" in page.text_content() and not page.xpath("//img|//script|//link")
    rows = list(csv.DictReader(io.StringIO(product.run("report", "--format", "csv").stdout)))
    assert len(rows[0]["urls"].split()) == 2 and all(row["remedy"] for row in rows)
    assert "2 findings" in product.run("report").stderr


def test_a_sound_site_has_no_finding(product, serve):
    product.crawl(serve({"/": article("home", ["/a"]), "/a": article("a")}).url)
    assert not product.rows("report")
    assert "Nothing to mend" in product.run("report", "--format", "html").stdout
    assert product.run("report").stdout.startswith("Every link was checked: 2 links")


def test_what_was_not_checked_is_counted_first_and_is_no_broken_link(product, serve):
    pages = {"/busy": Reply("", 503), "/staff": Reply("", 403), "/bug": Reply("", 500)}
    pages["/a"] = article("a", head=canonical("/busy"))
    site = serve(pages | {"/": article("home", [*pages, "/private"])})
    product.crawl(site.url, exclude="/private", RETRY_TIMES=0)
    assert told(product, site) == {"broken link": {"/bug": ["/"]}}
    said = product.last.stderr.splitlines()[0]
    assert said.startswith("3 of 6 links were not checked: 2 on a server that was down")
    assert said in product.run("report", "--format", "html").stdout


def test_a_server_that_is_down_has_no_broken_links(product, serve):
    closed, failing = f"http://127.0.0.2:{free_port()}/", serve(lambda target: Reply("", 500))
    product.attempt("crawl", "site", **FAST, url=f"{closed} {failing.url}", RETRY_TIMES=0)
    assert not product.rows("report")
    assert product.last.stderr.startswith("2 of 2 links were not checked")
