import re
import sqlite3
from contextlib import closing
from subprocess import PIPE, Popen
from zlib import crc32

from product import FAST, ROOT, titles
from simulation import Simulation
from web import Reply, article, redirect


def test_only_new_and_changed_pages_are_output(product, serve, postgresql):
    def app(target):
        if target not in pages:
            return None
        etag = f'"{crc32(pages[target].encode())}"'
        if site.log[-1].headers.get("If-None-Match") == etag:
            unchanged.append(target)
            return Reply("", 304)
        return Reply(pages[target], headers={"ETag": etag})

    def recrawl():
        kept = product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1, CONCURRENT_REQUESTS=1)
        return sorted((page["url"].removeprefix(site.origin), page["title"]) for page in kept)

    product.db, unchanged = postgresql, []
    pages = {
        "/": article("home", ["/hub", "/a", "/b", "/typo"]),
        "/hub": article("hub", ["/deep", "/copy-of-a", "/copy-of-b"]),
        "/typo": article("typo"),
        **dict.fromkeys(("/a", "/copy-of-a"), article("a")),
        **dict.fromkeys(("/b", "/copy-of-b"), article("b")),
    }
    site = serve(app)
    assert len(recrawl()) == 5
    assert recrawl() == [] and sorted(unchanged) == sorted(pages)

    pages["/deep"] = article("deep")
    pages["/typo"] = pages["/typo"].replace("</p>", " Mended.</p>", 1)
    pages["/a"] = article("a, rewritten")
    del pages["/b"]
    assert recrawl() == [
        ("/a", "a, rewritten"),
        ("/copy-of-a", "a"),
        ("/copy-of-b", "b"),
        ("/deep", "deep"),
        ("/typo", "typo"),
    ]
    assert titles(product.export()) == ["a", "a, rewritten", "b", "deep", "home", "hub", "typo"]


def test_night_after_night(product, serve, database):
    """Through Scrapy: a sitemap, a failing page, the commands, and pruning."""

    def app(target):
        if target == "/sitemap.xml":
            listed = (
                f"<url><loc>{site.origin}{p}</loc><lastmod>2020-01-01</lastmod></url>" for p in docs
            )
            return f"<urlset>{''.join(listed)}</urlset>"
        return pages.get(target)

    def night(**options):
        site.log.clear()
        return titles(product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1, RETRY_TIMES=0, **options))

    site, docs = serve(app), [f"/d/{n}" for n in range(4)]
    pages = {path: article(path) for path in [*docs, "/a", "/b"]} | {
        "/": article("/", ["/a", "/b"])
    }
    pages["/robots.txt"] = f"Sitemap: {site.origin}/sitemap.xml"
    assert len(night()) == 7
    assert len(product.rows("changes")) == 7 and "first of its seeds" in product.last.stderr

    pages["/a"], pages["/b"] = Reply("", 500), redirect("/c", 301)
    pages["/c"] = article("/b")
    assert night() == ["/b"]
    assert "0 added, 0 changed, 0 removed, 1 moved" in product.last.stderr
    assert re.search(r"stale +1", product.last.stderr)
    move = {"change": "moved", "url": f"{site.origin}/c", "old_url": f"{site.origin}/b"}
    assert product.rows("changes") == [move | {"reason": None}]

    pages["/robots.txt"] += "\nUser-agent: *\nDisallow: /d/3"
    assert night() == []
    assert [row["change"] for row in product.rows("changes", "--since", 1)] == ["moved", "removed"]
    product.run("crawls", "prune", "--keep", 1)
    assert titles(product.export()) == sorted(["/", "/a", "/b", *docs[:3]])
    assert "1 of them could not be fetched" in product.last.stderr
    product.run("changes", "--since", 3, status=1)

    # A field that the store lacks needs the pages again.
    assert night(DUSTCRAWL_FIELDS="markdown") == [] and set(docs[:3]) <= set(site.fetched)
    assert [page["title"] for page in product.export() if not page["markdown"]] == ["/a"]
    assert "markdown is null for 1 page" in product.last.stderr


def test_the_guides_script_keeps_an_index_through_bad_nights(product, serve):
    """The script runs in a real shell. It hands each command to this process, which starts fast."""
    guide = (ROOT / "docs/guides/search-index.md").read_text("utf-8")
    script, update, _ = re.findall(r"(?s)```\w+\n(.*?)```", guide)
    pages = {"/": article("home", ["/a", "/b"]), "/a": article("a"), "/b": article("b")}
    site = serve(pages)
    script = script.replace("/srv/docs-index", ".").replace("https://docs.example.org/", site.url)
    relay = 'dustcrawl() { echo "$@" >&2; read -r code; cat stdout; return "$code"; }\n'

    def night(**settings):
        pipes = {"stdin": PIPE, "stderr": PIPE, "text": True, "bufsize": 1}
        with Popen(["sh", "-c", relay + script], cwd=product.folder, **pipes) as shell:
            for line in shell.stderr:
                options = FAST | settings if line.startswith("crawl ") else {}
                done = product.attempt(*line.split(), **options)
                product.write("stdout", done.stdout)
                print(done.returncode, file=shell.stdin)
        with closing(sqlite3.connect(product.folder / "index.db")) as index:
            return shell.returncode, sorted(t for (t,) in index.execute("SELECT title FROM pages"))

    product.write("update.py", update)
    assert night() == (0, ["a", "b", "home"])
    pages |= {"/a": article("a, edited"), "/b": None}
    assert night(DUSTCRAWL_RISK="high") == (1, ["a", "b", "home"])
    product.write("update.py", "raise SystemExit(3)")
    assert night() == (3, ["a", "b", "home"])
    product.write("update.py", update)
    assert night() == (0, ["a, edited", "home"])


def test_killed_crawls_do_not_displace_the_last_that_has_ended(product):
    pages = {"/": article("home", ["/a"]), "/a": article("a")}
    for stop in (None, None, (1, None), (1, None)):
        Simulation(pages, db=product.db, stop=stop)
    assert product.run("crawls", "prune", "--keep", 1).stdout == "pruned crawl 1\n"
