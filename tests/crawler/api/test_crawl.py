import asyncio
import gc
import socket
import time

import pytest

import crawler
from product import FAST, titles
from web import article

LINKS = [f"/p/{n}" for n in range(5)]
SITE = {"/": article("home", [*LINKS, "/copy"]), "/copy": article("/p/0")}
SITE |= {link: article(link) for link in LINKS}


@pytest.fixture
def settings(product, monkeypatch):
    monkeypatch.chdir(product.folder)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return FAST


def test_a_crawl_gives_its_items_and_then_its_summary_also_in_a_running_loop(
    serve, settings, product
):
    url = serve(SITE).url
    pages = crawler.crawl(url, settings=settings)
    assert pages.summary is None
    assert titles(pages) == [*LINKS, "home"]
    assert (pages.summary["kept"], pages.summary["dropped"], pages.summary["warnings"]) == (
        6,
        1,
        [],
    )
    assert product.rows("crawls") == [pages.summary]

    async def cell():
        found = crawler.crawl([url], exclude=["/p/1", "/p/2"], settings=settings)
        return titles([page async for page in found])

    assert asyncio.run(cell()) == ["/p/0", "/p/3", "/p/4", "home"]


def test_a_failed_crawl_raises_after_its_items(serve, settings, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.9", 0))
        dead = f"http://127.0.0.9:{closed.getsockname()[1]}/"
        pages, got = crawler.crawl(serve(SITE).url, dead, settings=settings), []
        with pytest.raises(crawler.CrawlError, match=r"lacks pages: 127\.0\.0\.9"):
            got.extend(pages)
    assert len(got) == pages.summary["kept"] == 6 and "127.0.0.9" in caplog.text


def test_a_mistyped_argument_is_named(settings):
    with pytest.raises(crawler.CrawlError, match="site has no argument exlude"):
        list(crawler.crawl("http://127.0.0.1:9/", exlude="/a"))


def test_an_abandoned_crawl_stops(serve, settings, product):
    site = serve(lambda target: article(target, [f"/{len(site.log)}"]))
    for _ in crawler.crawl(site.url, settings=settings):
        break
    gc.collect()
    assert product.rows("crawls")[0]["outcome"] == "shutdown"


def test_items_that_were_never_read_come_again(serve, settings, product):
    site, settings = serve(SITE), settings | {"DUSTCRAWL_INCREMENTAL": True}
    with crawler.crawl(site.url, settings=settings) as pages:
        next(pages)
        while not set(SITE) <= set(site.fetched):
            time.sleep(0.05)
    assert pages.summary["outcome"] == "shutdown"
    assert len(list(crawler.crawl(site.url, settings=settings))) == 6
