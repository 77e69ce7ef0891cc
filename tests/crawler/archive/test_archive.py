import gzip
import io
import json
import os
import random
import subprocess
import sys
from base64 import b64decode
from types import SimpleNamespace

import brotli
import pytest
from playwright.sync_api import expect
from warcio.archiveiterator import ArchiveIterator

from crawler.archive import codings
from crawler.archive.files import Archive
from crawler.archive.records import INFERRED, Message
from crawler.responses import assets
from fingerprints.reading.markup import parse_html
from product import FAST, ROOT, titles
from services import free_port, listens, missing, wait_until
from web import Reply, article, plain, prose, redirect

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GIF = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
CODING = "Content-Encoding"
WARC = {"DUSTCRAWL_WARC": "warc"}


def file(body, kind, **headers):
    return Reply(body, headers={"Content-Type": kind, **headers})


def records(folder):
    found = []
    for path in sorted(folder.glob("*.warc.gz")):
        with path.open("rb") as stream:
            for one in ArchiveIterator(stream, check_digests="raise"):
                assert one.rec_headers.protocol == "WARC/1.1"
                url, body = one.rec_headers["WARC-Target-URI"], one.raw_stream.read()
                found.append(
                    SimpleNamespace(
                        kind=one.rec_type,
                        url=url,
                        http=one.http_headers,
                        body=body,
                        warc=one.rec_headers,
                    )
                )
    return found


def answers(folder):
    return {one.url: one for one in records(folder) if one.kind in ("response", "revisit")}


def indexed(folder):
    return [
        json.loads(line.split(" ", 2)[2])
        for line in (folder / "index.cdxj").read_text().splitlines()
    ]


def replayed(folder):
    """The body of each URL, found through the index."""
    bodies = {}
    for row in indexed(folder):
        with (folder / row["filename"]).open("rb") as stream:
            stream.seek(int(row["offset"]))
            record = next(ArchiveIterator(io.BytesIO(stream.read(int(row["length"])))))
        assert record.rec_headers["WARC-Target-URI"] == row["url"]
        bodies[row["url"]] = record.raw_stream.read()
    return bodies


@pytest.fixture
def magazine(serve):
    """Stories with aliases, and assets on its own host and on another."""
    script = brotli.compress(b"document.title += ' ran'")
    cdn = serve({"/app.js": file(script, "text/javascript", **{CODING: "br"})}, "127.0.0.2")
    head = f'<link rel=stylesheet href=/a.css><script defer src="{cdn.url}app.js"></script>'
    head += "<link rel=icon href=/i.gif>"
    stories = [f"/story/{n}{query}" for n in range(30) for query in ("", "?via=a", "?via=b")]
    home = article(
        "Home", [*stories, "/old", "/caf%C3%A9?b=1&a=2", *(f"/f/{n}.zip" for n in range(5))], head
    )
    pages = {link: article(link.partition("?")[0], head=head) for link in stories}
    pages |= {f"/f/{n}.zip": file(b"\0zip%d" % n, "application/zip") for n in range(5)}
    pages |= {
        "/": home.replace("<main>", '<main><img srcset="/one.gif 1x, /two.gif 2x">'),
        "/old": redirect("/story/1", 301),
        "/caf%C3%A9?b=1&a=2": Reply(
            zstd.compress(article("Café", head=head).encode()), headers={CODING: "zstd"}
        ),
        "/a.css": file(gzip.compress(b'@import "css/b.css";'), "text/css", **{CODING: "gzip"}),
        "/css/b.css": file("h1 { color: rgb(1, 2, 3); background: url(bg.gif) }", "text/css"),
        **dict.fromkeys(["/one.gif", "/two.gif", "/i.gif", "/css/bg.gif"], file(GIF, "image/gif")),
    }
    return SimpleNamespace(site=serve(pages), cdn=cdn, pages=pages)


def test_every_link_and_asset_is_archived_and_fetches_are_still_saved(product, magazine):
    site = magazine.site
    assert len(product.crawl(site.url, **WARC)) == 32
    found = answers(product.folder / "warc")
    assert {site.origin + path for path in magazine.pages} | {f"{magazine.cdn.url}app.js"} <= {
        *found
    }
    assert found[f"{site.url}a.css"].body == magazine.pages["/a.css"].body
    assert {asked.headers["Accept-Encoding"] for asked in site.log} == {"gzip, deflate"}
    for row in (rows := product.rows("duplicates")):
        record = found[row["url"]]
        if row["state"] == "skipped":
            assert row["url"].removeprefix(site.origin) not in site.fetched
            assert (
                record.http["Location"] == row["original"]
                and "never fetched" in record.warc[INFERRED]
            )
        else:
            assert {record.kind, found[row["original"]].kind} == {"response", "revisit"}
    assert {row["state"] for row in rows} == {"skipped", "dropped"}


def test_pywb_replays_it_in_a_browser(product, magazine, page):
    wayback = ROOT / ".venv/pywb/bin/wayback"
    if not wayback.exists():
        missing("pywb")
    site, port = magazine.site, free_port()
    product.crawl(site.url, **WARC)
    copies = {row["state"]: row for row in product.rows("duplicates")}
    command = [wayback, "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=product.folder / "warc", stderr=subprocess.DEVNULL
    ) as server:
        try:
            wait_until(lambda: listens(port))
            fetched, start = (
                len(site.log) + len(magazine.cdn.log),
                f"http://127.0.0.1:{port}/archive/{site.url}",
            )
            page.goto(start)
            frame = page.frame_locator("iframe")
            expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
            expect(frame.locator("img")).to_have_js_property("naturalWidth", 1)
            assert frame.locator("h1").evaluate("() => document.title") == "Home ran"
            frame.locator('a[href$="?b=1&a=2"]').click()
            expect(frame.locator("h1")).to_have_text("Café")
            wanted = {row["url"].removeprefix(site.origin) for row in copies.values()}
            headings = {path: path.partition("?")[0] for path in wanted}
            for path, heading in (headings | {"/old": "/story/1"}).items():
                page.goto(start + path[1:])
                expect(frame.locator("h1")).to_have_text(heading)
            assert len(site.log) + len(magazine.cdn.log) == fetched
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("coding", "packed", "is_unpacked"),
    [
        (["BR"], brotli.compress(b"x" * 99), True),
        (["zstd"], zstd.compress(b"x" * 90) + zstd.compress(b"x" * 9), True),
        (["gzip", "br"], brotli.compress(gzip.compress(b"x" * 99)), True),
        (["gzip"], gzip.compress(b"x" * 99), False),
        (["br"], brotli.compress(b"x" * 101), False),
        (["br"], b"<p>not packed at all", False),
        (["unknown, br"], brotli.compress(b"x" * 99), False),
        (["br"] * 50, b"x", False),
        ([], b"x", False),
    ],
)
def test_what_cannot_be_replayed_is_unpacked_if_it_can_be(coding, packed, is_unpacked):
    sent = Message("HTTP/1.1 200 OK", [(CODING, one) for one in coding], packed)
    kept = codings.replayable(sent, 100)
    if is_unpacked:
        assert kept.body == b"x" * 99
        assert dict(kept.headers) == {
            f"X-Archive-Orig-{CODING}": coding[-1],
            "Content-Length": "99",
        }
    else:
        assert kept == sent


def test_a_near_duplicate_keeps_its_body_and_secrets_stay_out(product, serve):
    text, token = (
        article("one"),
        {"Set-Cookie": "session=hunter2hunter2hunter2", "X-Name": "caf\xe9"},
    )
    site = serve(
        {
            "/": Reply(article("home", ["/a", "/b"]), headers=token),
            "/a": text,
            "/b": text + "<!-- b -->",
        }
    )
    product.env["KEY"] = "hunter2"
    product.write(
        "rules/127.0.0.1.toml", 'headers = { X-Key = "${KEY}" }\ncookies = { c = "${KEY}" }'
    )
    assert len(product.crawl(site.url.replace("//", "//ada:hunter2@"), **WARC)) == 2
    found = answers(folder := product.folder / "warc")
    assert found[f"{site.url}b"].body.endswith(b"<!-- b -->") and found[f"{site.url}a"].body
    raw = b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("*.gz"))
    assert b"hunter2" not in raw and b"Authorization" not in raw and b"X-Name: caf\xe9\r\n" in raw
    assert f"GET /a HTTP/1.1\r\nHost: {site.origin[7:]}\r\n".encode() in raw


def test_kills_leave_valid_files_that_are_rolled_by_size(product, serve):
    noise = random.Random(0)
    pages = {
        f"/{n}": article(n, [f"/{n + 1}"], f"<script src=/{n}.js></script>") for n in range(30)
    }
    site = serve(
        pages | {f"/{n}.js": file(noise.randbytes(100_000), "text/javascript") for n in range(30)}
    )
    options = (
        FAST | WARC | {"url": f"{site.url}0", "DUSTCRAWL_WARC_MEGABYTES": 1, "DUSTCRAWL_RESUME": 1}
    )
    slowly = options | {"DOWNLOAD_DELAY": 0.03}
    product.kill_when(lambda: len(site.fetched) > 30, "crawl", "site", **slowly)
    folder = product.folder / "warc"
    for left in folder.glob("*.open"):
        left.write_bytes(left.read_bytes() + gzip.compress(noise.randbytes(999))[:500])
    product.run("crawl", "site", **options)
    assert {site.origin + path for path in site.app} <= answers(folder).keys()
    sizes = [path.stat().st_size for path in folder.glob("*.warc.gz")]
    assert len(sizes) > 3 and max(sizes) <= 10**6 and not list(folder.glob("*.open"))
    assert {row["url"] for row in indexed(folder)} == answers(folder).keys()


def test_the_pages_of_a_killed_worker_are_in_the_index(product, postgresql, serve):
    product.db, hosts = postgresql, ("127.0.0.1", "127.0.0.2")
    sites = [
        serve({f"/{n}": article((host, n), [f"/{min(n + 1, 11)}"]) for n in range(12)}, host)
        for host in hosts
    ]
    options = FAST | WARC | {"url": " ".join(f"{site.url}0" for site in sites)}
    options |= {"DUSTCRAWL_CRAWL": "shared", "DOWNLOAD_DELAY": 0.1}
    folder = product.folder / "warc"
    with product.running("crawl", "site", **options | {"DOWNLOAD_DELAY": 0.5}) as victim:
        wait_until(lambda: sites[0].fetched)
        with product.running("crawl", "site", **options) as survivor:
            victim.end(until=lambda: len([*folder.glob("*.open")]) == 2)
            assert survivor.end().returncode == 0
    assert {site.origin + path for site in sites for path in site.app} <= replayed(folder).keys()
    assert not list(folder.glob("*.open*"))


def add(archive, name, body):
    request, response = Message("GET / HTTP/1.1", []), Message("HTTP/1.1 200 OK", [], body)
    archive.add(f"http://a.test/{name}", request, response._replace(headers=[("A", "b")]), {})


@pytest.mark.parametrize("seed", range(3))
def test_whoever_ends_indexes_all_that_any_worker_has_written(tmp_path, seed):
    """Others may still write, or seem to, and be in the middle of a record."""
    pick, wanted = random.Random(seed), {}
    workers = [Archive(tmp_path, "a-", 5000, {}) for _ in range(3)]
    for n in range(60):
        add(pick.choice(workers), n, wanted.setdefault(f"http://a.test/{n}", pick.randbytes(200)))
        if pick.random() < 0.2:
            sizes = {path: path.stat().st_size for path in tmp_path.glob("*.open")}
            for path in sizes:
                with path.open("ab") as stream:
                    stream.write(gzip.compress(b"WARC/1.1\r\n" * 9)[: pick.randrange(25)])
            skipped = [(url, "http://a.test/", "a rule") for url in wanted]
            Archive(tmp_path, pick.choice(["a-", "b-"]), 5000, {}).close(())
            Archive(tmp_path, "a-", 5000, {}).close(skipped)
            assert replayed(tmp_path) == wanted
            for path, size in sizes.items():
                os.truncate(path, size)
    for worker in workers:
        worker.close(())
    assert replayed(tmp_path) == wanted and len(indexed(tmp_path)) == 60


def test_a_revisit_finds_its_body_though_another_worker_has_indexed_meanwhile(tmp_path):
    archive = Archive(tmp_path, "a-", 10**9, {})
    for body in (b"first", b"second"):
        add(archive, "a", body)
    Archive(tmp_path, "a-", 10**9, {}).close(())
    add(archive, "b", b"first")
    archive.close(())
    assert [row["mime"] for row in indexed(tmp_path)] == ["unk", "unk", "warc/revisit"]


@pytest.mark.parametrize("seed", range(5))
def test_a_file_cut_anywhere_keeps_its_whole_records(tmp_path, seed):
    pick, archive = random.Random(seed), Archive(tmp_path, "a-", 10**9, {})
    for n in range(6):
        add(archive, n, pick.randbytes(pick.choice([0, 10, 70_000])))
    Archive(tmp_path, "a-", 10**9, {}).close(())
    assert not records(tmp_path)  # It is in use.
    archive.close(())
    whole, (path,) = [one.url for one in records(tmp_path)], tmp_path.glob("*.gz")
    packed = path.read_bytes()
    for name in (path, tmp_path / "index.cdxj"):
        name.unlink()
    (tmp_path / f"{path.name}.open").write_bytes(packed[: (cut := pick.randrange(len(packed)))])
    Archive(tmp_path, "a-", 10**9, {})
    left = [one.url for one in records(tmp_path)]
    assert (
        left == whole[: len(left)]
        and cut - sum(p.stat().st_size for p in tmp_path.glob("*.gz")) < 71_000
    )


def test_the_last_answer_is_replayed_and_each_night_is_whole(product, serve):
    busy = iter([Reply("Busy", 503)])
    pages = {"/": article("home", ["/a"]), "/a": Reply(article("a"), headers={"ETag": '"1"'})}
    site = serve(lambda target: next(busy, pages[target]) if target == "/a" else pages.get(target))
    product.crawl(site.url, **WARC, DUSTCRAWL_WAIT=5)
    assert not product.crawl(site.url, **WARC, DUSTCRAWL_INCREMENTAL=1)
    rows = [row for row in indexed(product.folder / "warc") if row["url"].endswith("/a")]
    assert [(row["status"], row["mime"]) for row in rows] == [("200", "text/html")] * 2


def test_an_embedded_page_that_is_linked_later_is_not_lost(product, serve):
    home = article("home", ["/1"], "<object data=/notes></object><img src=/no/a.gif>")
    site = serve(
        {
            "/": home,
            "/1": article(1, ["/2"]),
            "/2": article(2, ["/notes"]),
            "/notes": plain(prose(0)),
        }
    )
    assert titles(product.crawl(site.url, exclude="/no/*", **WARC)) == ["", "1", "2", "home"]
    assert "/no/a.gif" not in site.fetched


def test_a_dead_host_of_assets_does_not_keep_the_crawl_from_finishing(product, serve):
    dead = f"http://127.0.0.2:{free_port()}"
    scripts = "".join(f"<script src={dead}/{n}.js></script>" for n in range(12))
    product.crawl(serve({"/": article("home", head=scripts)}).url, **WARC)
    assert [row["outcome"] for row in product.rows("crawls")] == ["finished"]
    assert len(product.rows("duplicates", "--state", "failed")) == 12


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("warc", "the archive in warc cannot be written"),
        ("warc/index.cdxj", "warc/index.cdxj is damaged"),
        ("warc/other.warc.gz", "warc/other.warc.gz is no valid WARC file"),
    ],
)
def test_a_folder_that_cannot_be_used_is_named(product, serve, name, message):
    site = serve({"/": article("home")})
    product.write(name, "a file")
    product.crawl(site.url, status=1, **WARC)
    assert message in product.last.stderr and not site.log


@pytest.mark.parametrize(
    ("markup", "names"),
    [
        ('<img src=" a " srcset="b,c 2x,d 100w, e,">', "a b,c d e"),
        ('<video poster=a><source src=b></video><img src="data:,x"><iframe src=no>', "a b"),
        (
            "<p style='background: URL(\"a\")'>"
            "<style>@import url(b); @media x { p { c: image-set('c' 1x) } }</style>",
            "a b c",
        ),
        (
            '<link rel="Alternate StyleSheet" href=a><link rel=next href=no>'
            '<svg><use href="b#x"/><use href="#y"/></svg>',
            "a b",
        ),
        (f"<style>p {{ content: 'no' }} {'(' * 5000} url(a)</style>", "a"),
    ],
)
def test_what_a_page_needs(markup, names):
    found = assets.in_page(parse_html(markup), "http://a.test/")
    assert sorted(found) == [f"http://a.test/{name}" for name in names.split()]
