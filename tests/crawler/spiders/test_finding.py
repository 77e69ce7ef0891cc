"""Pages that only a convention of the web leads to."""

import io

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from reportlab.pdfgen.canvas import Canvas
from sqlalchemy import NullPool, create_engine

from product import titles
from web import Reply, article, plain, redirect


def sitemap(*urls, kind="url"):
    body = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    root = "urlset" if kind == "url" else "sitemapindex"
    return Reply(f"<{root}>{body}</{root}>", headers={"Content-Type": "application/xml"})


def test_a_seed_that_has_moved_is_followed_also_after_a_pause(product, serve):
    new = serve({f"/{n}": article(n, [f"/{n + 1}"]) for n in range(6)}, "127.0.0.2")
    old = serve({"/": redirect(f"{new.url}0", 301)})
    first = product.crawl(old.url, CLOSESPIDER_ITEMCOUNT=2)
    assert 2 <= len(first) < 6
    assert f"The seed {old.url} redirects to {new.url}0" in product.last.stderr
    assert titles(first + product.crawl(old.url, DUSTCRAWL_RESUME=1)) == list("012345")


def test_sitemaps_unnamed_on_another_host_and_as_seeds(product, serve):
    unnamed, named, cdn, seeded = (serve({}, f"127.0.0.{n}") for n in range(1, 5))
    for site in (unnamed, named, cdn, seeded):
        site.app |= {"/": article(site.url), "/hidden": article(f"{site.url}hidden")}
    unnamed.app |= {"/sitemap.xml": redirect("/map.xml"), "/map.xml": sitemap("/hidden")}
    named.app |= {"/robots.txt": redirect("/r"), "/r": plain(f"Sitemap: {cdn.url}index.xml")}
    cdn.app["/index.xml"] = sitemap("/map.xml", kind="sitemap")
    cdn.app["/map.xml"] = sitemap(f"{named.url}hidden", "/hidden")
    seeded.app["/map.xml"] = sitemap("/hidden")
    kept = product.crawl(f"{unnamed.url} {named.url} {seeded.url}map.xml")
    hidden = [f"{site.url}hidden" for site in (unnamed, named, seeded)]
    assert titles(kept) == sorted([unnamed.url, named.url, *hidden])
    assert "no page" not in product.last.stderr


def test_a_guess_at_a_sitemap_takes_no_page_and_gives_none(product, serve):
    pages = {"/": article("home", ["/a"]), "/a": article("a", ["/b"]), "/b": article("b", ["/c"])}
    site = serve(pages | {"/c": article("c"), "/sitemap.xml": redirect("/c")})
    other = serve({"/": article("other"), "/sitemap.xml": article("any URL")}, "127.0.0.2")
    assert titles(product.crawl(f"{site.url} {other.url}")) == ["a", "b", "c", "home", "other"]


def test_a_redirected_robots_file_holds_without_redirects(product, serve):
    site = serve({"/": article("home", ["/a"]), "/a": article("a"), "/robots.txt": redirect("/r")})
    site.app["/r"] = plain("User-agent: *\nDisallow: /a")
    assert titles(product.crawl(site.url, REDIRECT_ENABLED=0)) == ["home"]


def test_files_are_told_by_their_bytes_and_a_stopped_download_is_not_cached(product, serve):
    canvas = Canvas(file := io.BytesIO())
    canvas.setTitle("report")
    canvas.drawString(40, 800, "See the annex")
    canvas.linkURL("/annex", (40, 790, 200, 810))
    canvas.save()
    site = serve({"/": article("home", ["/get", "/notes", "/blob"]), "/annex": article("annex")})
    site.app["/get"] = Reply(file.getvalue(), headers={"Content-Type": "application/x-pdf"})
    site.app["/blob"] = Reply(bytes(2**20), headers={"Content-Type": "application/octet-stream"})
    site.app["/notes"] = plain("Notes")
    cache = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": product.folder / "cache"}
    assert titles(product.crawl(site.url, DUSTCRAWL_DOCUMENTS=0, **cache)) == ["home"]
    assert titles(product.crawl(site.url, **cache)) == ["", "annex", "home", "report"]


def test_a_host_with_an_ipv6_address(product, serve):
    try:
        site = serve({"/": article("home", ["/a"]), "/a": article("a")}, "::1")
    except OSError:
        pytest.skip("this machine has no IPv6 on loopback")
    product.write("rules/v6.toml", 'hosts = "[::1]"\nheaders = { X-Key = "1" }')
    assert titles(product.crawl(site.url.removeprefix("http://"), hosts="[::1]")) == ["a", "home"]
    sent = {(asked.headers["Host"], asked.headers["X-Key"]) for asked in site.log}
    assert sent == {(site.origin.removeprefix("http://"), "1")}


def test_a_crawl_without_a_reactor_is_refused(product, serve):
    product.crawl((site := serve({})).url, TWISTED_REACTOR_ENABLED=0, status=1)
    assert "TWISTED_REACTOR_ENABLED" in product.last.stderr and not site.log


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf_8_is_refused(product, serve, postgresql_root, encoding):
    options = {"isolation_level": "AUTOCOMMIT", "poolclass": NullPool}
    with create_engine(f"{postgresql_root}/postgres", **options).connect() as connection:
        made = f"CREATE DATABASE {encoding} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
        connection.exec_driver_sql(made)
    product.db = f"{postgresql_root}/{encoding.lower()}"
    product.crawl((site := serve({})).url, status=1)
    assert f"is in {encoding}" in product.last.stderr and not site.log


def test_the_links_of_a_word_file_are_followed(product, serve):
    document = docx.Document()
    document.add_paragraph("See the annex")
    document.part.relate_to("/annex", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    document.save(file := io.BytesIO())
    binary = Reply(file.getvalue(), headers={"Content-Type": "application/octet-stream"})
    site = serve({"/": article("home", ["/get"]), "/get": binary, "/annex": article("annex")})
    assert titles(product.crawl(site.url)) == ["", "annex", "home"]
