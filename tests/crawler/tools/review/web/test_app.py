import csv
import io
import re
from html import unescape
from urllib.parse import parse_qs, quote, urljoin, urlsplit

import lxml.html
import pytest

from crawler.engine.url import Entry, State
from crawler.output.terminal import at_least, at_most
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.tools.review.web import access, urlmap
from product import FAST, titles
from reviewing import OURS, button, figures, post, press, read
from tls import secure
from web import article, redirect


def listed(client, query):
    page = read(client, f"/crawls/1/duplicates?{query}")
    return [link.text for link in page.cssselect(".copies a.url")]


def download(client, address):
    return list(csv.DictReader(io.StringIO(client.get(address).data.decode("utf-8-sig"))))


def test_every_kind_of_link_leads_to_a_page(request, product, database, site, client):
    if database.startswith("sqlite"):
        request.getfixturevalue("crawled_site")
    else:
        product.crawl(site.url)
    client, waiting, kinds = client(), ["/"], set()
    while waiting:
        address = waiting.pop()
        for href in read(client, address).xpath("//a[not(@target or @download)]/@href"):
            parts = urlsplit(link := urljoin(address, href))
            query = parse_qs(parts.query)
            kind = parts.path, *query, query.get("url", [""])[0].count("-"), "via" in link
            if kind not in kinds:
                kinds.add(kind)
                waiting.append(link)
    views = {kind[0].split("/")[-1] for kind in kinds}
    assert views >= {"", "map", "duplicates", "cluster", "url", "urls", "report", "rules", "marks"}


def test_figures_filters_and_pages(product, crawled_site, client):
    client, copies = client(), product.rows("duplicates")
    skipped = {row["url"] for row in copies if row["state"] == "skipped"}
    shown = figures(client)
    assert (shown["Not fetched"], shown["Kept"]) == (str(len(skipped)), str(len(crawled_site.kept)))

    everything = download(client, "/crawls/1/duplicates?download=page")
    assert sorted(row["url"] for row in everything) == sorted(row["url"] for row in copies)
    assert listed(client, "page=2") != listed(client, "page=99") == listed(client, "")
    assert "no such page" in client.get("/crawls/1/duplicates?page=99", follow_redirects=True).text
    assert listed(client, "search=NOTICE") == [f"{crawled_site.origin}/notice?again"]
    assert listed(client, "search=%25") == listed(client, "site=elsewhere.test") == []
    assert set() < set(listed(client, f"state=skipped&site={crawled_site.url}")) <= skipped
    for odd in ("page=0", "page=x", f"page={10**30}", "state=nonsense"):
        read(client, f"/crawls/1/duplicates?{odd}")
    for bad in ("whatif?threshold=2", "url?url=ftp://x", "url", "rules/zz", "rules?url=%00"):
        assert client.get(f"/crawls/1/{bad}").status_code == 400, bad
    assert "no crawl 7" in client.get("/crawls/7/").text

    copy = f"{crawled_site.origin}/notice?again"
    client.post("/crawls/1/restore", data={"url": copy}, headers=OURS)
    assert not listed(client, "search=notice")


def test_other_sites_are_refused(product, crawled_site, client):
    client, form = client(), {"url": f"{crawled_site.origin}/notice?again"}
    assert client.get("/crawls/1/marks", headers={"Host": "other.test"}).status_code == 403
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://localhost:9"}):
        assert client.post("/crawls/1/restore", data=form, headers=headers).status_code == 403
    assert client.get("/crawls/1/restore", query_string=form).status_code == 405
    assert not product.rows("overrule", "list")
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_without_the_secret_nothing_is_shown_or_changed(product, crawled_site, client):
    app, earlier = client().application, client()
    stranger, form = app.test_client(), {"url": f"{crawled_site.origin}/notice?again"}
    stranger.set_cookie("dustcrawl", earlier.get_cookie("dustcrawl").value)
    paths = [
        re.sub("<.*>", "restore", rule.rule.replace("<int(max=2147483647):crawl>", "1"))
        for rule in app.url_map.iter_rules()
        if rule.endpoint != "static"
    ]
    right = access.query(app)
    for query in ("", "?token=", "?token=é", right[:-1], access.query(earlier.application)):
        for path in (*paths, "/crawls/1", "/nowhere"):
            refusal = stranger.get(path + query)
            assert refusal.status_code == 403 and crawled_site.origin not in refusal.text, path
        refusal = stranger.post(f"/crawls/1/restore{query}", data=form, headers=OURS)
        assert refusal.status_code == 403 and "`dustcrawl review` printed" in refusal.text
    assert not product.rows("overrule", "list")

    script = app.test_client(use_cookies=False)
    assert right[1:] not in lxml.html.tostring(read(script, f"/crawls/1/urls{right}"), encoding=str)
    assert download(script, f"/crawls/1/urls{right}&download=page")


def test_a_missing_or_empty_store_and_a_busy_port_are_explained(product, site, client):
    assert "run a crawl first" in product.run("review", status=1).stderr
    with opened(product.db, create=True):
        pass
    assert "no crawl yet" in client().get("/").text
    assert "--port" in product.run("review", "--port", site.server_port, status=1).stderr


def test_changes_show_the_differing_passages(product, serve, client):
    pages = {"/": article("home", ["/a", "/b"]), "/a": article("a"), "/b": article("b")}
    product.crawl((site := serve(pages)).url)
    pages |= {"/a": pages["/a"].replace("</p>", " Now <i>7</i>.</p>", 1), "/b": None}
    product.crawl(site.url)
    client = client()
    assert "first crawl" in client.get("/crawls/1/changes").text
    links = re.findall(r'href="(/crawls/2/change\?[^"]+)', client.get("/crawls/2/changes").text)
    changed, removed = (client.get(unescape(link)).text for link in links)
    assert "<mark>Now 7.</mark>" in changed and "was removed" in removed
    assert f"{site.origin}/b" not in client.get("/crawls/2/changes?change=changed").text


def test_one_search_finds_every_url_as_it_is_shown_and_every_title(
    product, database, serve, client
):
    pages = {"/caf%C3%A9%20noir": article("=Straße"), "/old": redirect("/")}
    links = [*pages, "/gone/früh", "/no/x"]
    site = serve(pages | {"/": article("home", links)})
    product.crawl(site.url, exclude="/no/*")
    client = client()
    for typed, shown in {
        "CAFÉ n": "/café noir",
        "caf%c3%a9": "/café noir",
        "strasse": "/café noir",
        "früh": "/gone/früh",
        "/old": "/old",
        "no/x": "/no/x",
    }.items():
        found = read(client, f"/crawls/1/urls?go=&search={quote(typed)}").cssselect(
            ".copies div > a"
        )
        assert [link.text for link in found] == [site.origin + shown]
        assert len(product.rows("urls", typed)) == 1
    whole = client.get("/crawls/1/urls", query_string={"go": "", "search": f"{site.url}café noir"})
    assert "/crawls/1/url?" in whole.location
    rows = download(client, "/crawls/1/urls?download=page")
    assert {row["url"]: row["state"] for row in rows} == {
        r["url"]: r["state"] for r in product.rows("urls")
    }
    assert "'=Straße" in {row["title"] for row in rows}


def test_every_list_can_be_downloaded(product, crawled_site, client):
    product.crawl(crawled_site.url)
    client, page = client(), quote(f"{crawled_site.url}notice")
    post(client, "restore", 2, url="/notice?again")
    for view in (
        "",
        "map",
        "urls",
        "duplicates",
        "report",
        "rules",
        "whatif?threshold=1",
        "marks",
        "others",
        f"url?url={page}",
    ):
        address = f"/crawls/{1 if 'whatif' in view else 2}/{view}"
        links = read(client, address).xpath("//a[.='CSV']/@href")
        assert links and all(download(client, urljoin(address, link)) for link in links), view
    assert "<h1>What to mend" in client.get("/crawls/1/report?download=html").text


def test_the_map_ranks_by_wasted_fetches_and_lists_all_of_a_branch(product, client, monkeypatch):
    monkeypatch.setattr(urlmap, "SAMPLE", 200)
    states = {
        "skips": [State.SKIPPED] * 300,
        "waste": [State.DROPPED] * 12,
        "fine": [State.KEPT] * 200,
    }
    with opened(product.db, create=True) as connection:
        crawls.begin(connection, "site", ["http://a.test/"], 1, None, False)
        named = [(f"http://a.test/{k}/{n}", s) for k in states for n, s in enumerate(states[k])]
        urls.save(connection, 1, [Entry(url, "a.test", state=state) for url, state in named])
    first = read(client := client(), "/crawls/1/map").cssselect("td a")[0]
    assert first.text == "/waste"
    assert len(read(client, first.get("href")).cssselect(".copies li")) == 12


def test_filters_stay_on_the_way_to_a_cluster(crawled_site, client):
    client = client()
    link = read(client, "/crawls/1/duplicates?search=via%3Da").cssselect(
        ".cluster > p:last-child a"
    )[0]
    assert [a.text[-5:] for a in read(client, link.get("href")).cssselect(".copies a.url")] == [
        "via=a"
    ]


def test_the_figures_of_flagging_and_incremental_crawls(product, serve, client):
    pages = {
        "/": article("home", ["/a", "/b", "/c"]),
        "/a": article(1),
        "/b": article(1),
        "/c": article(2),
    }
    site = serve(pages)
    product.crawl(site.url, DUSTCRAWL_DUPLICATES="flag")
    pages["/c"] = article(3)
    fresh = product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1)
    flagging, incremental = (figures(client(), crawl) for crawl in (1, 2))
    assert flagging["Flagged"] == "1" and "Dropped" not in flagging
    assert (incremental["Kept"], incremental["In the feed"], len(fresh)) == ("3", "1", 1)
    assert re.search(rf"fetched +{incremental['Fetched']}\n", product.last.stderr)


def test_actions_concern_the_crawl_shown_and_a_stale_one_says_so(product, crawled_site, client):
    product.crawl(crawled_site.url)
    client, rule = client(), product.rows("duplicates", "--state", "skipped")[0]["rules"]
    before, copy = [figures(client, crawl) for crawl in (1, 2)], "/notice?again"
    _, undo = post(client, "disable", rule=rule)
    assert figures(client, 1)["Not fetched"] == "0" and figures(client, 2) == before[1]
    assert "Nothing was changed" in post(client, "disable", rule=rule)[0]
    press(client, undo)
    assert figures(client, 1) == before[0]
    for action, form in [
        ("pin", {"rule": rule}),
        ("unpin", {"rule": rule}),
        ("restore", {"url": copy}),
        ("same", {"url": copy, "original": "/story/1"}),
        ("unmark", {"url": copy}),
    ]:
        assert post(client, action, **form)[1] is not None
        said, undo = post(client, action, **form)
        assert said.startswith("Nothing was changed") and undo is None
    assert "Nothing was changed" in post(client, "enable", rule=rule)[0]
    assert (
        "no crawl has met" in post(client, "same", url="/notcie", original="/", typed="")[0].lower()
    )
    assert figures(client, 1) == before[0] and not product.rows("overrule", "list")


def test_the_rules_listed_are_those_in_force(product, crawled_site, client):
    client = client()

    def shown(query=""):
        return [a.text for a in read(client, f"/crawls/1/rules?{query}").cssselect("td a")]

    (learned,) = shown()
    product.write("rules/127.0.0.1.toml", 'learn = false\n[[rule]]\ndrop = "sid"')
    assert shown() == ["Ignore the parameter sid"] and learned in shown("all=1")
    written = read(client, "/crawls/1/rules").cssselect("td a")[0]
    assert "rule file" in read(client, written.get("href")).text_content()
    product.write("rules/127.0.0.1.toml", "")
    tried = read(client, "/crawls/1/rules?url=/story/77%3Fvia%3Da").cssselect("[role=status] h2")
    assert shown() == [learned] and tried[0].text_content().endswith(f"{crawled_site.url}story/77")


@pytest.mark.parametrize("share", [0.8999, 0.89951, 0.9, 0.57, 0.0121, 1])
def test_rounding_errs_on_the_safe_side(share):
    low, high = (round(float(f(share).rstrip("%")) / 100, 3) for f in (at_least, at_most))
    assert share - 0.001 < low <= share <= high < share + 0.001


def test_a_threshold_of_zero_can_be_had_back(product, serve, client):
    options = {"topic": "birds", "DUSTCRAWL_RELEVANCE": 0, "DUSTCRAWL_EMBEDDINGS": 0}
    product.crawl(serve({"/": article("Home")}).url, "topic", **options)
    client = client()
    _, undo = post(client, "relevance", threshold="0.9")
    assert not product.export()
    assert "The threshold is now 0." in press(client, undo)[0]
    assert len(product.export()) == 1


def test_a_rule_of_several_sites_is_listed_once_and_leads_to_each(product, serve, client):
    def blog(name):
        urls = [f"/p/{n}{query}" for n in range(40) for query in ("", f"?via=a{n}", f"?via=b{n}")]
        return lambda t: article(name, urls) if t == "/" else article((name, t.partition("?")[0]))

    product.crawl(" ".join(serve(blog(n), f"127.0.3.{n}").url for n in (1, 2)))
    client = client()
    [link] = read(client, "/crawls/1/rules").cssselect("td.wide a")
    page = read(client, link.get("href"))
    assert [one.text for one in page.cssselect("td a")] == ["127.0.3.1", "127.0.3.2"]
    saved = len(product.rows("duplicates", "--state", "skipped"))
    assert page.cssselect(".skipped dd")[0].text == str(saved)
    assert "Pinned" in post(client, "pin", rule=link.get("href").rpartition("/")[2])[0]
    assert len(list((product.folder / "rules").glob("*.toml"))) == 1


def test_a_crawl_of_several_workers_and_hosts_on_postgresql(product, postgresql, serve, client):
    product.db, story = postgresql, article("Syndicated")
    pages = {f"/{n}": story if n == 3 else None for n in range(6)}
    sites = [serve({}, f"127.0.0.{n}") for n in (1, 2, 3)]
    for site in sites:
        site.app |= {path: body or article(site.url + path) for path, body in pages.items()}
        site.app["/"] = article(site.url, [*pages, "/gone"])
    options = FAST | {"url": " ".join(site.url for site in sites), "DUSTCRAWL_CRAWL": "shared"}
    with product.running("crawl", "site", **options) as one:
        product.run("crawl", "site", **options)
        assert one.end().returncode == 0
    client = client()
    assert len(read(client, "/").cssselect("td a")) == 3
    found = read(client, "/crawls/1/urls?go=&search=syndic")
    assert len(found.cssselect(".copies .badge.dropped")) == 2
    assert len(read(client, "/crawls/1/report").xpath("//h2[starts-with(., 'Broken link')]")) == 3
    press(client, button(client, "/crawls/1/duplicates", "Not a duplicate"))
    assert len(read(client, "/crawls/1/duplicates").cssselect(".copies li")) == 1
    assert titles(product.export()).count("Syndicated") == 2
    same = button(client, "/crawls/1/marks", "These are the same")
    assert "its site is unclear" in press(client, same, url="/1", original="/2")[0]


def test_an_https_site(product, site, client):
    product.crawl(secure(site, product.folder).url, DOWNLOAD_VERIFY_CERTIFICATES=False)
    client, copy = client(), f"{site.origin}/notice?again"
    assert site.origin in read(client, "/crawls/1/map").cssselect(".crumbs")[0].text_content()
    typed = quote(f"{site.origin.removeprefix('https://')}/story/3?via=a")
    (tried,) = read(client, f"/crawls/1/rules?url={typed}").cssselect("[role=status] h2")
    assert tried.text_content().endswith(f"form is {site.origin}/story/3")
    same = button(client, "/crawls/1/marks", "These are the same")
    said, _ = press(client, same, url="/story/1", original="/story/2")
    assert f"same as {site.origin}/story/2" in said
    restore = button(client, f"/crawls/1/urls?go=&search={quote(copy)}", "Not a duplicate")
    assert "now includes it" in press(client, restore)[0]
    assert copy in [item["url"] for item in product.export()]
