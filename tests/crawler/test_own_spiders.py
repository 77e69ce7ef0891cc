"""Users' spiders: plain ones, and subclasses of ours, in this project and in theirs."""

import json
import re
from itertools import pairwise

import pytest

from product import FAST, read_jsonl, titles
from web import Reply, article, html, plain, prose

HEAD = """
import dataclasses
import time

import scrapy

import crawler


class Base(scrapy.Spider):
    async def start(self):
        yield scrapy.Request(self.url, dont_filter=True)

    def parse(self, response):
        yield from self.items(response)
        yield from response.follow_all(css="nav a", errback=self.failed)

    def items(self, response):
        yield {"url": response.url, "title": response.css("h1::text").get()}

    def failed(self, failure):
        print("errback", failure.request.url)
"""
PLAIN = "class Own(Base):\n    name = 'own'\n"
THEIRS = """
ADDONS = {"crawler.Addon": 100}
REMOTE_CONTROL_ENABLED = TELNETCONSOLE_ENABLED = False
LOG_LEVEL = "WARNING"
"""
POSTS = 24
FEW_CHECKS = {"DUSTCRAWL_RISK": 0.1}
MOST_FETCHES = 70
"""Of the blog's 97 URLs."""
EVERYTHING = sorted(["home", *(f"post {n}" for n in range(POSTS))])
RING = {path: article(path, ["/", "/a", "/b"]) for path in ("/", "/a", "/b")}


def blog(target):
    if target == "/":
        return article("home", [f"/post/{n}?from=x{n}y{k}" for n in range(POSTS) for k in range(4)])
    post = re.match(r"/post/(\d+)", target)
    return post and article(f"post {post[1]}")


@pytest.fixture
def theirs(product):
    product.write("theirs.py", THEIRS)
    product.env["SCRAPY_SETTINGS_MODULE"] = "theirs"
    return product


def run(product, source, site, status=0, **options):
    product.write("own.py", f"{HEAD}\n{source}")
    output = product.write("own.jsonl", "")
    options = FAST | FEW_CHECKS | options
    product.run("runspider", "own.py", "-O", output, url=site.url, status=status, **options)
    return read_jsonl(output.read_text())


def ours(product):
    product.env["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    return product


def test_a_plain_spider_in_this_project_ends_and_gives_each_page_once(product, serve):
    site = serve(RING)
    assert titles(run(product, PLAIN, site)) == ["/", "/a", "/b"]
    assert sorted(site.fetched) == ["/", "/", "/a", "/b"]


def test_shell_fetch_and_parse_are_no_crawls(product, serve):
    site = serve(RING)
    assert product.run("shell", site.url, "-c", "response.status").stdout == "200\n"
    assert "<h1>/</h1>" in product.run("fetch", site.url).stdout
    parsed = product.attempt("parse", "--spider=site", f"{site.url}a")
    assert "'title': '/a'" in parsed.stdout and "Traceback" not in parsed.stderr
    assert not list(product.folder.glob("*.db"))


def test_the_site_spider_runs_in_their_project(theirs, serve):
    site = serve(blog)
    assert titles(theirs.crawl(site.url, **FEW_CHECKS)) == EVERYTHING
    assert len(site.fetched) < MOST_FETCHES and site.log[0].target == "/robots.txt"
    assert theirs.run("crawl", "site", status=1).stderr.count("\n") == 1


SUBCLASS = """
class Own(crawler.SiteSpider):
    name = "own"
    exclude = ["/post/0"]

    def parse(self, response):
        for item in super().parse(response):
            yield {"title": item["title"], "paragraphs": len(response.css("p"))}
            yield {"title": item["title"], "second": True}
"""


def test_a_subclass_makes_the_items_and_the_export_has_them(product, serve, postgresql):
    product.db, site = postgresql, serve(blog)
    items = run(product, SUBCLASS, site)
    assert titles(items) == sorted(2 * [title for title in EVERYTHING if title != "post 0"])
    assert len(site.fetched) < MOST_FETCHES and items[0] == {"title": "home", "paragraphs": 3}
    assert sorted(product.export(), key=str) == sorted(items, key=str)


def test_a_subclass_may_make_requests_and_may_fail(product, serve):
    source = """
class Own(crawler.SiteSpider):
    name = "own"

    def parse(self, response):
        if response.url.endswith("/a"):
            raise ValueError("a fault of theirs")
        return [response.follow("/data", lambda data: data.json())]
"""
    data = Reply('{"title": "data"}', headers={"Content-Type": "application/json"})
    pages = {"/": article("home", ["/a"]), "/a": article("a", ["/b"]), "/b": article("b")}
    site = serve(pages | {"/data": data})
    assert run(product, source, site, LOG_ENABLED=0) == [{"title": "data"}]
    assert sorted(site.fetched) == ["/", "/a", "/b", "/data"]


def test_copied_items_are_dropped_too_and_errbacks_hear_of_unsent_requests(theirs, serve):
    source = """
class Copier:
    async def process_spider_output(self, response, result):
        async for output in result:
            yield dict(output) if isinstance(output, dict) else output

class Own(Base):
    name = "own"
    custom_settings = {"SPIDER_MIDDLEWARES": {Copier: 0}}
"""
    site = serve(blog)
    assert titles(run(theirs, source, site)) == EVERYTHING
    told = [line.split()[1].removeprefix(site.origin) for line in theirs.last.stdout.splitlines()]
    assert len(told) == len(set(told)) > POSTS and not set(told) & set(site.fetched)


def test_items_that_differ_are_all_kept_and_their_copies_are_not(theirs, serve):
    def shop(target):
        if target == "/":
            links = [f"/kettle?v={n}&from=x{n}y{k}" for n in range(16) for k in range(3)]
            return article("home", links, "<script>null</script>")
        variant = re.match(r"/kettle\?v=(\d+)", target)
        return variant and article("kettle", head=f"<script>{variant[1]}</script>")

    source = """
class Own(Base):
    name = "own"

    def items(self, response):
        yield {"link": f"<{response.url}>", "sku": response.css("script::text").get()}
"""
    items = run(theirs, source, serve(shop))
    assert sorted(item["sku"] for item in items) == sorted(["null", *map(str, range(16))])
    assert "15  copies whose items differ" in theirs.last.stderr
    assert "its items differ in sku" in ours(theirs).run("why", items[-1]["link"][1:-1]).stdout


def test_fields_that_may_differ_can_be_named(theirs, serve):
    source = """
class Own(Base):
    name = "own"

    def items(self, response):
        yield {"title": response.css("h1::text").get(), "at": time.time()}
"""
    site = serve({"/": article("home", ["/a", "/b"]), "/a": article("a"), "/b": article("a")})
    assert titles(run(theirs, source, site)) == ["a", "a", "home"]
    assert titles(run(theirs, source, site, DUSTCRAWL_IGNORE_FIELDS="id, at")) == ["a", "home"]


JSON_OF_EACH = """
class Own(Base):
    name = "own"

    def items(self, response):
        if "?" in response.url:
            yield scrapy.Request(response.url + "&json", self.data)

    def data(self, response):
        yield {"title": response.text.strip('"')}
"""


@pytest.mark.parametrize("media_type", ["application/json", "text/html"])
def test_fetches_are_saved_when_each_page_leads_to_its_data(theirs, serve, media_type):
    def app(target):
        if target.endswith("&json"):
            name = json.dumps(f"post {re.search('[0-9]+', target)[0]}")
            return Reply(name, headers={"Content-Type": media_type})
        return blog(target)

    site = serve(app)
    assert set(titles(run(theirs, JSON_OF_EACH, site))) == set(EVERYTHING) - {"home"}
    assert sum(not target.endswith("json") for target in site.fetched) < MOST_FETCHES + 5


def test_equal_pages_that_lead_to_different_data_are_all_fetched(theirs, serve):
    def app(target):
        if target.endswith("&json"):
            return Reply(json.dumps(target), headers={"Content-Type": "application/json"})
        return article("home", [f"/p?id={n}" for n in range(40)]) if target == "/" else article(1)

    assert len(run(theirs, JSON_OF_EACH, serve(app))) == 40


def test_a_flag_that_an_item_cannot_take_is_told_once(theirs, serve):
    source = """
@dataclasses.dataclass
class Narrow:
    title: str

@dataclasses.dataclass
class Wide(Narrow):
    duplicate_of: str | None = None

class Own(Base):
    name = "own"

    def items(self, response):
        yield Narrow("narrow")
        yield Wide("wide")
"""
    site = serve({"/": article("home", ["/copy"]), "/copy": article("home", ["/copy"])})
    items = run(theirs, source, site, DUSTCRAWL_DUPLICATES="flag")
    assert [item["duplicate_of"] for item in items if item["title"] == "wide"] == [None, site.url]
    assert theirs.last.stderr.count("Narrow items lack duplicate_of") == 1


def test_traps_robots_and_pace_serve_their_spider(theirs, serve):
    def app(target):
        if target == "/robots.txt":
            return plain("User-agent: *\nDisallow: /secret\nCrawl-delay: 0.02")
        number = int(target.partition("=")[2] or 0)
        return html("Nothing", f"<p>{prose('empty')}</p>", [f"/?p={number + 1}", "/secret"])

    site = serve(app)
    run(theirs, PLAIN, site, ROBOTSTXT_OBEY=1, DUSTCRAWL_LEARN=0, CLOSESPIDER_PAGECOUNT=200)
    assert len(site.fetched) < 110 and "/secret" not in site.fetched
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log[1:])) >= 0.02
    assert len(ours(theirs).rows("duplicates", "--state", "trapped")) == 1


def test_a_job_directory_keeps_the_requests_that_the_frontier_had(theirs, serve):
    site = serve(lambda target: article(target, [f"/{n}" for n in range(35)]))
    first = run(theirs, PLAIN, site, JOBDIR="job", CLOSESPIDER_PAGECOUNT=10)
    rest = run(theirs, PLAIN, site, JOBDIR="job")
    assert len(first) < 30 and len({item["url"] for item in first + rest}) == 36


@pytest.mark.parametrize("setting", ["DUSTCRAWL_RESUME", "DUSTCRAWL_INCREMENTAL"])
def test_what_needs_the_stored_frontier_is_refused_in_a_line(theirs, serve, setting):
    run(theirs, PLAIN, serve(RING), status=1, **{setting: 1})
    assert theirs.last.stderr.count("\n") == 1 and f"{setting} needs" in theirs.last.stderr
