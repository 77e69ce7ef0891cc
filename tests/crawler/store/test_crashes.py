"""A crawl that is killed and resumed gives the pages of an unbroken one, each once."""

import os
import random
import re
import resource
import signal
from contextlib import ExitStack
from itertools import pairwise

from product import FAST, read_jsonl, titles
from services import postgresql_server, wait_until
from web import article, plain, redirect


def library(name, books, others=()):
    """A tree of books with aliases, redirects, and every tenth book shared with other sites."""

    def app(target):
        if moved := re.fullmatch(r"/old/(\d+)", target):
            return redirect(f"/book/{moved[1]}")
        if not (book := re.fullmatch(r"/|/book/(\d+)(\?ref=\w+)?", target)):
            return None
        n = int(book[1] or 0)
        below = [m for m in range(3 * n + 1, 3 * n + 4) if m < books]
        links = [f"/old/{m}" if m % 7 == 0 else f"/book/{m}" for m in below]
        links += [f"/book/{m}?ref=r{n}" for m in below] + [f"{url}book/{n}" for url in others]
        return article(title(name, n), links)

    return app


def title(name, n):
    return f"shared {n}" if n % 10 == 5 else f"{name} {n}"


BOOKS = 80
WHOLE = sorted(title("a", n) for n in range(BOOKS))


def asked(*sites):
    return sum(len(site.log) for site in sites)


def test_many_kills_lose_and_repeat_nothing(product, serve):
    site, pick = serve(library("a", BOOKS)), random.Random(7)
    for _ in range(4):
        goal = asked(site) + pick.randrange(1, 25)
        options = FAST | {"url": site.url, "DUSTCRAWL_RESUME": 1}
        product.kill_when(lambda goal=goal: asked(site) >= goal, "crawl", "site", **options)
    assert titles(product.crawl(site.url, DUSTCRAWL_RESUME=1)), "the kills came too late"
    assert titles(product.export("--crawl", 1)) == WHOLE
    assert product.rows("crawls")[0]["outcome"] == "finished"


def test_after_ctrl_c_the_two_outputs_make_one_whole(product, serve):
    site = serve(library("a", BOOKS))
    with product.running("crawl", "site", "-O", "first.jsonl", url=site.url, **FAST) as crawl:
        wait_until(lambda: asked(site) > 20)
        os.kill(crawl.pid, signal.SIGINT)
        assert "DUSTCRAWL_RESUME=1 continues" in crawl.end().stderr
    first, rest = product.feed("first.jsonl"), product.crawl(site.url, DUSTCRAWL_RESUME=1)
    assert first and titles(first + rest) == WHOLE


def test_a_full_disk_stops_the_crawl_and_it_can_be_resumed(product, serve):
    site = serve(library("a", 120))
    with product.running("crawl", "site", url=site.url, **FAST) as crawl:
        resource.prlimit(crawl.pid, resource.RLIMIT_FSIZE, (1_500_000,) * 2)
        done = crawl.end()
    assert done.returncode == 1 and "disk" in done.stderr and "Traceback" not in done.stderr
    product.crawl(site.url, DUSTCRAWL_RESUME=1)
    assert titles(product.export("--crawl", 1)) == sorted(title("a", n) for n in range(120))


def test_crawls_can_share_one_sqlite_file(product, serve):
    urls = [serve(library(name, 25)).url for name in "abc"]
    commands = [product.running("crawl", "site", "-o", "-:jsonl", url=url, **FAST) for url in urls]
    with ExitStack() as stack:
        crawls = [*map(stack.enter_context, commands)]
        assert [len(read_jsonl(crawl.end().stdout)) for crawl in crawls] == [25] * 3
    assert [row["outcome"] for row in product.rows("crawls")] == ["finished"] * 3


def test_three_workers_of_which_one_is_killed(product, serve, postgresql):
    product.db = postgresql
    sites = [serve(None, f"127.0.0.{n + 1}") for n in range(6)]
    for n, site in enumerate(sites):
        site.app = library(n, 20, [sites[(n + 1) % 6].url])
    slow = serve(
        lambda t: (
            plain("User-agent: *\nCrawl-delay: 0.3")
            if t == "/robots.txt"
            else library("slow", 12)(t)
        ),
        "127.0.0.7",
    )
    options = FAST | {"DUSTCRAWL_CRAWL": "shared", "DOWNLOAD_DELAY": 0.03}
    seeds = " ".join(site.url for site in (slow, *sites))
    commands = [
        product.running("crawl", "site", url=seeds, USER_AGENT=f"worker{n}", **options)
        for n in range(3)
    ]

    def agents(*some):
        return [
            a.headers["User-Agent"] for site in some for a in site.log if a.target != "/robots.txt"
        ]

    with ExitStack() as stack:
        workers = [*map(stack.enter_context, commands)]
        wait_until(lambda: len(agents(slow)) > (3 if len(set(agents(slow, *sites))) == 3 else 12))
        workers.pop(int(agents(slow)[-1][-1])).kill()
        ends = [worker.end() for worker in workers]
    assert [(done.stderr.count("Traceback"), done.returncode) for done in ends] == [(0, 0)] * 2
    wanted = {title(name, n) for name in range(6) for n in range(20)}
    wanted |= {title("slow", n) for n in range(12)}
    assert titles(product.export()) == sorted(wanted)
    pages = [a for a in slow.log if a.target != "/robots.txt"]
    assert min(later.at - earlier.at for earlier, later in pairwise(pages)) >= 0.3
    assert [row["outcome"] for row in product.rows("crawls")] == ["finished"]


def test_a_crawl_outlives_restarts_of_its_database(product, serve):
    site = serve(library("a", BOOKS))
    with postgresql_server() as server:
        product.db = f"{server.url}/postgres"
        with product.running("crawl", "site", "-O", "all.jsonl", url=site.url, **FAST) as crawl:
            for goal in (15, 50):
                wait_until(lambda: asked(site) > goal)  # noqa: B023
                server.restart()
            log = (done := crawl.end()).stderr
        assert done.returncode == 0 and "connection to the store was lost" in log, log
        assert "Traceback" not in log and "hunter2" not in log
        assert titles(product.export()) == titles(product.feed("all.jsonl")) == WHOLE
