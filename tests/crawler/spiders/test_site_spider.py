import csv
import gzip
import re

import pytest

from product import FAST, titles
from web import Reply, article, html, plain, redirect


def test_a_site_is_crawled_whole_and_each_url_as_it_was_written(product, serve):
    spellings = [
        "/p/AbC",
        "/p/abc",
        "/a%26b",
        "/a&b",
        "/q?a=1&a=2",
        "/q?a=2&a=1",
        "/q?Topic",
        "/d/",
        *("/q", "/q?", "/q;", "/q;?"),
    ]
    bad = ["http://[bad", "javascript:void(0)", "mailto:a@example.org", "file:///etc/hostname"]
    head = f'<!-- <base href="/wrong/"> {"x" * 5000} --><base href="/right/">'
    pages = {target: article(target) for target in spellings}
    pages |= {
        "/": article(
            "home", [*spellings, *bad, "/based", "/latin", "/%7Eme", "/~me#top", "/frames"]
        ),
        "/based": article("based", ["a"], head),
        "/right/a": article("right"),
        "/%7Eme": article("me"),
        "/~me": article("me"),
        "/latin": Reply(
            html("Crème", "<p>brûlée</p>", ["/é?é"]).encode("cp1252"),
            headers={"Content-Type": "text/html; charset=iso-8859-1"},
        ),
        "/%C3%A9?%E9": article("accent"),
        "/frames": article("frames", head='<meta http-equiv="refresh" content="5; url=/next">'),
        "/next": article("next"),
    }
    site = serve(pages)
    kept = product.crawl(site.url)
    others = ["home", "based", "right", "me", "Crème", "accent", "frames", "next"]
    assert titles(kept) == sorted(spellings + others)
    [made_up] = set(site.fetched) - pages.keys()  # The short page might be a notice.
    assert site.fetched.count("/latin") == 2 and "no-such-page" in made_up
    assert len(site.fetched) <= len(kept) + 3
    assert all(list(page)[:3] == ["url", "title", "text"] for page in kept)
    assert {asked.headers["User-Agent"].split("/")[0] for asked in site.log} == {"dustcrawl"}


def test_no_page_is_lost_to_a_redirect(product, serve):
    def app(target):
        has_cookie = "seen=1" in site.log[-1].headers.get("Cookie", "")
        if target == "/gate":
            return article("gate") if has_cookie else redirect("/gate", **{"Set-Cookie": "seen=1"})
        if chain := re.fullmatch(r"/chain/(\d+)", target):
            return redirect(f"/chain/{int(chain[1]) + 1}")
        return {
            "/": article("home", ["/gate", "/old", "/new", "/ping", "/chain/0", "/away", "/ftp"]),
            "/old": redirect("/new", 301),
            "/new": article("new"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/away": redirect(elsewhere.url),
            "/ftp": redirect("ftp://127.0.0.1/x"),
        }.get(target)

    elsewhere = serve({"/": article("elsewhere")}, "127.0.0.2")
    site = serve(app)
    assert titles(product.crawl(site.url)) == ["gate", "home", "new"]
    assert site.fetched.count("/new") == 1 and not elsewhere.log
    assert sum(target.startswith("/chain") for target in site.fetched) == 21
    assert [row["reason"] for row in product.rows("duplicates", "--state", "failed")] == [
        "redirects in a loop"
    ]


def test_pages_that_a_shared_gate_turned_away_are_asked_again(product, serve):
    def app(target):
        if target == "/gate":
            return redirect("/", **{"Set-Cookie": "ok=1"})
        is_open = target in ("/", "/robots.txt") or "ok=1" in site.log[-1].headers.get("Cookie", "")
        return article(target, [f"/{n}" for n in range(12)]) if is_open else redirect("/gate")

    site = serve(app)
    assert len(product.crawl(site.url)) == 13


def test_seeds_patterns_hosts_and_sitemaps(product, serve):
    def sitemap(tag, *paths):
        entries = "".join(f"<{tag}><loc>{one.origin}{path}</loc></{tag}>" for path in paths)
        root = "sitemapindex" if tag == "sitemap" else "urlset"
        return f'<?xml version="1.0"?><{root}>{entries}</{root}>'.encode()

    one, two, three = (serve({}, f"127.0.0.{n}") for n in (1, 2, 3))
    xml = {"Content-Type": "application/xml"}
    one.app = {
        "/": article("one", ["/docs/a", "/docs/a?print=1", "/blog/b", f"{three.origin}/docs/c"]),
        "/robots.txt": plain(f"User-agent: *\nDisallow: /docs/secret\nSitemap: {one.origin}/i.xml"),
        "/i.xml": Reply(sitemap("sitemap", "/m.xml.gz", "/broken.xml"), headers=xml),
        "/m.xml.gz": Reply(
            gzip.compress(sitemap("url", "/docs/hidden", "/docs/secret")), headers=xml
        ),
        "/broken.xml": Reply(b"\x1f\x8b\x08 not gzip", headers=xml),
        **{path: article(path) for path in ("/docs/a", "/blog/b", "/docs/hidden", "/docs/secret")},
    }
    two.app, three.app = {"/": article("two")}, {"/docs/c": article("three")}
    seeds = product.write("seeds.txt", f"My sites\r\n\r\n{one.url}\r\n# old\r\n{two.url}\r\n")
    kept = product.crawl(seeds=seeds, hosts="127.0.0.3", include="/docs/**", exclude="/**?print=*")
    assert titles(kept) == ["/docs/a", "/docs/hidden", "one", "three", "two"]
    assert not {"/docs/secret", "/blog/b", "/docs/a?print=1"} & set(one.fetched)
    assert "forbidden by robots.txt" in product.run("why", f"{one.origin}/docs/secret").stdout


def test_depth_and_page_limits(product, serve):
    site = serve(lambda target: article(target, [f"{target.rstrip('/')}/{n}" for n in (0, 1)]))
    assert len(product.crawl(site.url, DEPTH_LIMIT=2)) == 7
    assert 5 <= len(product.crawl(site.url, CLOSESPIDER_PAGECOUNT=10)) <= 14
    assert "stopped at its limit of fetches" in product.last.stderr


def test_nofollow_is_obeyed_only_when_asked(product, serve):
    home = html("home", '<a rel="nofollow" href="/a">a</a> <a href="/b">b</a>')
    closed = article("b", ["/c"], '<meta name="robots" content="noindex, nofollow">')
    site = serve({"/": home, "/a": article("a"), "/b": closed, "/c": article("c")})
    assert titles(product.crawl(site.url)) == ["a", "b", "c", "home"]
    assert titles(product.crawl(site.url, DUSTCRAWL_NOFOLLOW=1)) == ["b", "home"]


def test_pictures_are_given_up_on_but_pages_with_their_names_are_not(product, serve):
    def app(target):
        if target.startswith("/img/"):
            return Reply(b"\x89PNG" + bytes(5000), headers={"Content-Type": "image/png"})
        return article(
            target, [f"/{folder}/{n}.png" for folder in ("img", "wiki") for n in range(30)]
        )

    site = serve(app)
    assert len(product.crawl(site.url)) == 31
    assert sum(target.startswith("/img/") for target in site.fetched) <= 10


def test_a_password_goes_to_its_origin_and_nowhere_else(product, serve):
    other = serve({"/": article("other")})
    site = serve({"/": article("home", [other.url, "/a"]), "/a": article("a")})
    kept = product.crawl(site.url.replace("//", "//me:s3cret@"), LOG_LEVEL="DEBUG")
    assert {asked.headers.get("Authorization") for asked in site.log} == {"Basic bWU6czNjcmV0"}
    assert {asked.headers.get("Authorization") for asked in other.log} == {None}
    stored = b"".join(path.read_bytes() for path in product.folder.glob("dustcrawl.db*"))
    assert len(kept) == 3 and "s3cret" not in f"{kept}{product.last.stderr}{stored}"


def test_no_csv_cell_is_a_formula(product, serve):
    site = serve({"/": article("=1+1")})
    product.run("crawl", "site", "-O", "pages.csv", url=site.url, **FAST)
    [row] = csv.DictReader((product.folder / "pages.csv").open(newline=""))
    assert row["title"] == "'=1+1" and row["text"].startswith("'=1+1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a URL, -a seeds=FILE"),
        ({"seeds": "none.txt"}, "cannot read the seeds in none.txt"),
        ({"urls": "x"}, "site has no argument urls"),
        ({"url": "http://127.0.0.1/", "DUSTCRAWL_RISC": 1}, "did you mean DUSTCRAWL_RISK?"),
        ({"url": "http://127.0.0.1/", "DUSTCRAWL_RULES": "bad"}, "a.example.toml: rule 1: dorp"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_the_last_output_alone(product, options, message):
    product.write("bad/a.example.toml", "[[rule]]\ndorp = ['x']")
    output = product.write("pages.jsonl", "precious")
    done = product.run("crawl", "site", "-O", output, status=1, **options)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert output.read_text() == "precious"


@pytest.mark.parametrize("output", ["a-file/pages.jsonl", "/dev/full:jsonl"])
def test_an_output_that_cannot_be_written_is_an_error(product, serve, output):
    product.write("a-file", "")
    site = serve({"/": article("home")})
    done = product.run("crawl", "site", "-O", output, url=site.url, status=1, **FAST)
    assert "error: the output could not be written" in done.stderr
    assert "could not be written" in product.run("export", "-O", output, status=1).stderr
    assert titles(product.export()) == ["home"]
    assert titles(product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1)) == ["home"]


def test_a_crawl_that_fetched_nothing_says_why(product, serve):
    gone, moved = serve({}), serve({"/": redirect("http://127.0.0.2:9/")})
    gone.shutdown()
    gone.server_close()
    product.crawl(gone.url, status=1)
    assert "the connection was refused" in product.last.stderr.splitlines()[-1]
    product.crawl(moved.url, status=1)
    assert "no page was fetched: 127.0.0.2 " in product.last.stderr


def test_the_demo_learns_rules_and_drops_duplicates(product):
    assert len(product.crawl(spider="demo")) == 90
    for words in ("parameter via on /story/*", "parameter back on /sign-in", "/print/", "dropped"):
        assert words in product.last.stderr
    assert "Overlap 100.0%: 80 pages the same" in product.run("mirrors").stdout
