"""The add-on in a project that is not ours."""

import re

import pytest

from product import FAST, read_jsonl
from services import free_port, program, running
from web import Reply, article, redirect

SPIDER = """
import scrapy


class Product(scrapy.Item):
    name = scrapy.Field()
    address = scrapy.Field()


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(self.home)

    def parse(self, response):
        if response.url.endswith(".json"):
            yield Product(name=response.json()["name"], address=response.url)
            return
        yield Product(name=response.css("h1::text").get(), address=response.url)
        yield from response.follow_all(css="a")
"""
SETTINGS = """
ADDONS = {"crawler.Addon": 100}
REMOTE_CONTROL_ENABLED = TELNETCONSOLE_ENABLED = False
"""
ITEMS = 30
MISSING, MOVED = "/item/14", "/item/15"
"""Normal forms that give no page. They come midway, since failures end the rewriting."""


def shop(target):
    if target == "/":
        links = [f"/item/{n}?from={n}x{k}" for n in range(ITEMS) for k in range(4)]
        return article("home", [*links, "/old", "/stock.json", "/gone"])
    if target == "/stock.json":
        return Reply('{"name": "stock"}', headers={"Content-Type": "application/json"})
    if item := re.fullmatch(r"/item/(\d+)(\?from=\w+)?", target):
        if target in (MISSING, MOVED):
            return None if target == MISSING else redirect(f"{target}?from={item[1]}x0")
        return article(f"item {item[1]}")
    return redirect("/item/1?from=old") if target == "/old" else None


@pytest.fixture
def crawl(product, serve):
    def run(**settings):
        site = serve(shop)
        product.env["SCRAPY_SETTINGS_MODULE"] = "theirs"
        product.write("theirs.py", SETTINGS)
        spider = product.write("shop.py", SPIDER)
        options = FAST | {"DUSTCRAWL_RISK": 0.1} | settings
        done = product.attempt("runspider", spider, "-o", "-:jsonl", home=site.url, **options)
        assert "Traceback" not in done.stderr, done.stderr
        names = sorted(item["name"] for item in read_jsonl(done.stdout))
        assert names == sorted(["home", "stock", *(f"item {n}" for n in range(ITEMS))])
        product.env["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
        return site

    return run


def test_aliases_are_learned_and_duplicate_items_dropped(crawl, product):
    site = crawl()
    assert len(site.fetched) < 2.8 * ITEMS
    assert len(product.rows("duplicates", "--state", "skipped")) > 1.2 * ITEMS


def test_a_rewritten_request_that_fails_or_redirects_falls_back(crawl, product):
    product.write("rules/127.0.0.1.toml", '[[rule]]\ndrop = ["from"]')
    site = crawl()
    assert {MISSING, MOVED} <= set(site.fetched)
    answered = {target for target in site.fetched if re.fullmatch(r"/item/\d+", target)}
    aliased = {target.partition("?")[0] for target in site.fetched if "?" in target}
    assert len(answered - aliased) > 5


def test_beneath_the_scheduler_of_scrapy_redis(crawl, product):
    port = free_port()
    server = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with running(server, port, cwd=product.folder):
        site = crawl(
            SCHEDULER="scrapy_redis.scheduler.Scheduler",
            DUPEFILTER_CLASS="scrapy_redis.dupefilter.RFPDupeFilter",
            REDIS_URL=f"redis://127.0.0.1:{port}",
        )
    assert len(site.fetched) < 2.8 * ITEMS


IMPATIENT = """
import asyncio

import scrapy


class Impatient(scrapy.Spider):
    name = "impatient"

    async def start(self):
        extra = self.crawler.engine.download_async(scrapy.Request(f"{self.home}extra"))
        task = asyncio.ensure_future(extra)
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        yield scrapy.Request(self.home)

    def parse(self, response):
        yield {"url": response.url}
"""


def test_a_cancelled_request_does_not_hold_up_the_crawl(product, serve):
    site = serve({"/": article("home")})
    product.env["SCRAPY_SETTINGS_MODULE"] = "theirs"
    product.write("theirs.py", SETTINGS)
    spider = product.write("impatient.py", IMPATIENT)
    done = product.attempt("runspider", spider, "-o", "-:jsonl", home=site.url, **FAST)
    assert read_jsonl(done.stdout) == [{"url": site.url}]


def test_an_alias_is_fetched_if_its_relative_links_lead_to_new_urls(product, serve):
    def app(target):
        if target == "/":
            return article("home", ["/v1/", "/v2/"])
        return article("index", ["news"]) if target.endswith("/") else article(target)

    site = serve(app)
    product.env["SCRAPY_SETTINGS_MODULE"] = "theirs"
    product.write("theirs.py", SETTINGS)
    product.write("rules/127.0.0.1.toml", '[[rule]]\nfrom = "/v2/"\nto = "/v1/"')
    spider = product.write("shop.py", SPIDER)
    done = product.attempt("runspider", spider, "-o", "-:jsonl", home=site.url, **FAST)
    names = sorted(item["name"] for item in read_jsonl(done.stdout))
    assert names == ["/v1/news", "/v2/news", "home", "index"], done.stderr
