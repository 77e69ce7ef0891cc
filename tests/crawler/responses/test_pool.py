import asyncio
import os
import pickle
import signal
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from scrapy.http import HtmlResponse

from crawler.engine.events import Answer
from crawler.engine.url import Entry
from crawler.responses import pool
from crawler.responses.page import Reading
from crawler.responses.reader import read_answer
from crawler.responses.responses import received
from crawler.topic.link_texts import read_link_texts
from product import FAST, titles
from services import wait_until
from web import article

URL = "http://a.test/p"
SMALL, MEDIUM, LARGE = (b" " * size for size in (3000, pool.WORTH_SENDING, pool.LARGE))


def where(label="", seconds=0):
    """An answer whose status is the process that gave it."""
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
    return Answer(label, os.getpid())


def after(path):
    wait_until(Path(path).exists)
    return where()


def dying_unless_in(process):
    if os.getpid() != process:
        os.kill(os.getpid(), signal.SIGKILL)
    return where("read all the same")


@pytest.fixture
def read(monkeypatch):
    """Runs a coroutine that is given a pool's `read`, on a machine of so many cores."""

    def run(coroutine, cores=2):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
        readers = pool.ReadingPool()
        try:
            return asyncio.run(coroutine(lambda body, *call: readers.read(body, partial(*call))))
        finally:
            readers.close()

    return run


@pytest.mark.parametrize(
    ("body", "cores", "rest", "others"),
    [(MEDIUM, 2, 0, 1), (MEDIUM, 1, 0, 0), (SMALL, 2, 0, 0), (MEDIUM, 2, 0.1, 0)],
    ids=["busy", "one core", "small pages", "a polite crawl"],
)
def test_a_process_is_started_only_where_it_pays(read, body, cores, rest, others):
    async def crawl(read):
        return [await asyncio.sleep(rest, await read(body, where, "", 0.01)) for _ in range(25)]

    assert len({answer.status for answer in read(crawl, cores)} - {os.getpid()}) == others


def test_a_process_that_has_answered_gets_further_pages(read):
    async def crawl(read):
        first = await read(LARGE, where)
        return (
            first,
            await read(MEDIUM, where, "", 2 * pool.BUSY_SECONDS),
            await read(MEDIUM, where),
        )

    first, slow, last = (answer.status for answer in read(crawl))
    assert first == last != slow == os.getpid()


def test_other_pages_are_read_while_a_large_one_or_a_file_is(read, tmp_path):
    async def crawl(read):
        slow = asyncio.gather(*(read(b, after, tmp_path / "go") for b in (LARGE, b"%PDF-1.7")))
        small = await asyncio.sleep(0.01, await read(SMALL, where))
        assert not slow.done()
        (tmp_path / "go").touch()
        return [small, *await slow]

    here, *elsewhere = (answer.status for answer in read(crawl, cores=1))
    assert here == os.getpid() and len({here, *elsewhere}) == 3


def test_each_answer_goes_to_its_own_call_when_others_are_cancelled_or_fail(read):
    async def crawl(read):
        calls = [asyncio.ensure_future(read(LARGE, where, str(n))) for n in range(6)]
        calls.insert(4, asyncio.ensure_future(read(LARGE, int, "no number")))
        await asyncio.sleep(0)
        calls[2].cancel()
        return await asyncio.gather(*calls, return_exceptions=True)

    told = [getattr(answer, "url", type(answer)) for answer in read(crawl)]
    assert told == ["0", "1", asyncio.CancelledError, "3", ValueError, "4", "5"]


def test_no_page_is_lost_with_a_process(read, caplog):
    async def crawl(read):
        dying = read(LARGE, dying_unless_in, os.getpid())
        return *await asyncio.gather(dying, read(LARGE, where, "a")), await read(LARGE, where, "b")

    answers = [(answer.url, answer.status == os.getpid()) for answer in read(crawl)]
    assert answers == [("read all the same", True), ("a", True), ("b", False)]
    assert caplog.text.count("the crawl goes on") == 1


def test_pages_are_read_where_no_process_can_be_started(read, monkeypatch, caplog, tmp_path):
    async def crawl(read):
        return [await read(LARGE, where) for _ in range(pool.RESTARTS + 5)]

    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # Settings files add such entries.
    assert os.getpid() not in {answer.status for answer in read(crawl)}
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert {answer.status for answer in read(crawl)} == {os.getpid()}
    assert caplog.text.count("the crawl goes on") == pool.RESTARTS + 1


def test_a_page_is_the_same_wherever_it_is_read(read):
    body = article("Čaj", ["/a?x=é", "b"], head='<link rel="canonical" href="/q">').encode("cp1250")
    headers = {"Content-Type": "text/html; charset=cp1250", "No-Vary-Search": 'params=("x")'}
    how = Reading(fields=("markdown", "links", "html"), observe=read_link_texts, assets=True)
    response = received(HtmlResponse(URL, body=body, headers=headers))

    async def crawl(read):
        call = read_answer, response, Entry(URL, "a.test"), True, None, how
        return [await read(size, *call) for size in (SMALL, LARGE)]

    here, there = read(crawl)
    assert here.document.title == "Čaj" and here.hints and here.context
    assert vars(here) | {"fetched": None} == vars(there) | {"fetched": None}
    for name in ("text", "simhash", "gist", "sketch", "headline", "packed", "lines"):
        assert getattr(here.document, name) == getattr(there.document, name)
    assert pickle.loads(pickle.dumps(here.document)) == here.document


def test_the_process_ends_with_a_killed_crawl(product, serve):
    def site(target):
        if target == "/next":
            wait_until((product.folder / "killed").exists)
        return article(target, ["/next"]) + f"<!--{' ' * pool.LARGE}-->" * (target == "/")

    served = serve(site)
    with product.start("crawl", "site", url=served.url, **FAST) as crawl:
        wait_until(lambda: "/next" in served.fetched)
        tasks = Path(f"/proc/{crawl.pid}/task").glob("*/children")
        assert sum(len(task.read_text().split()) for task in tasks) == 1
        crawl.kill()
        (product.folder / "killed").touch()
        assert "Traceback" not in crawl.communicate(timeout=30)[1]  # It shares this pipe.
    assert titles(product.crawl(served.url, DUSTCRAWL_RESUME=1))[-1] == "/next"
