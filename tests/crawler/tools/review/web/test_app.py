import re
import time
from html import unescape
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html
import pytest

from crawler.options import Options
from crawler.store.database import opened
from crawler.tools.review.web.app import create_app
from web import article

OURS = {"Origin": "http://localhost"}


@pytest.fixture
def client(product):
    return lambda: create_app(Options(db=product.db)).test_client()


def read(client, address):
    while (response := client.get(address, follow_redirects=True)).status_code == 202:
        time.sleep(0.05)
    assert response.status_code == 200, (address, response.text)
    return lxml.html.fromstring(response.text)


def listed(client, query):
    page = read(client, f"/crawls/1/duplicates?{query}")
    return [link.text for link in page.cssselect(".copies a.url")]


def test_every_kind_of_link_leads_to_a_page(product, database, site, client):
    product.crawl(site.url)
    client, waiting, kinds = client(), ["/"], set()
    while waiting:
        address = waiting.pop()
        for href in read(client, address).xpath("//a[not(@target)]/@href"):
            parts = urlsplit(link := urljoin(address, href))
            query = parse_qs(parts.query)
            kind = parts.path, *query, query.get("url", [""])[0].count("-"), "via" in link
            if kind not in kinds:
                kinds.add(kind)
                waiting.append(link)
    views = {kind[0].split("/")[-1] for kind in kinds}
    assert views >= {"", "map", "duplicates", "cluster", "url", "rules", "whatif", "marks"}


def test_figures_filters_and_pages(product, site, client):
    kept = product.crawl(site.url)
    client, copies = client(), product.rows("duplicates")
    skipped = {row["url"] for row in copies if row["state"] == "skipped"}
    figures = [dd.text_content() for dd in read(client, "/").cssselect(".figures dd")]
    assert figures[1].startswith(f"{len(skipped)}aliases")
    assert figures[4].startswith(f"{len(kept)}pages")

    everything = [url for number in (1, 2, 3) for url in listed(client, f"page={number}")]
    assert sorted(everything) == sorted(row["url"] for row in copies)
    assert listed(client, "search=NOTICE") == [f"{site.origin}/notice-again"]
    assert listed(client, "search=%25") == listed(client, "site=elsewhere.test") == []
    assert set() < set(listed(client, f"state=skipped&site={site.url}")) <= skipped
    for odd in ("page=0", "page=x", f"page={10**30}", "state=nonsense"):
        read(client, f"/crawls/1/duplicates?{odd}")
    for bad in ("whatif?threshold=2", "url?url=ftp://x", "url", "rules/zz", "rules?url=%00"):
        assert client.get(f"/crawls/1/{bad}").status_code == 400, bad
    assert "no crawl 7" in client.get("/crawls/7/").text

    copy = f"{site.origin}/notice-again"
    client.post("/crawls/1/restore", data={"url": copy}, headers=OURS)
    deadline = time.monotonic() + 20
    while listed(client, "search=notice"):
        assert time.monotonic() < deadline


def test_strangers_are_refused(product, site, client):
    product.crawl(site.url)
    client, form = client(), {"url": f"{site.origin}/notice-again"}
    assert client.get("/crawls/1/marks", headers={"Host": "other.test"}).status_code == 403
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://localhost:9"}):
        assert client.post("/crawls/1/restore", data=form, headers=headers).status_code == 403
    assert client.get("/crawls/1/restore", query_string=form).status_code == 405
    assert not product.rows("overrule", "list")
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_a_missing_or_empty_store_and_a_busy_port_are_explained(product, site, client):
    assert "run a crawl first" in product.run("review", status=1).stderr
    with opened(product.db, create=True):
        pass
    assert "no crawl yet" in client().get("/").text
    assert "--port" in product.run("review", "--port", site.server_port, status=1).stderr


def test_changes_show_the_differing_passages(product, serve):
    pages = {"/": article("home", ["/a", "/b"]), "/a": article("a"), "/b": article("b")}
    product.crawl((site := serve(pages)).url)
    pages |= {"/a": pages["/a"].replace("</p>", " Now <i>7</i>.</p>", 1), "/b": None}
    product.crawl(site.url)
    client = create_app(Options(product.db)).test_client()
    assert "first crawl" in client.get("/crawls/1/changes").text
    links = re.findall(r'href="(/crawls/2/change\?[^"]+)', client.get("/crawls/2/changes").text)
    changed, removed = (client.get(unescape(link)).text for link in links)
    assert "<mark>Now 7.</mark>" in changed and "was removed" in removed
    assert f"{site.origin}/b" not in client.get("/crawls/2/changes?change=changed").text
