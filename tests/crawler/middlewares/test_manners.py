import time
from itertools import pairwise
from types import SimpleNamespace

import pytest

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.pace import MAX_BACKOFF, Pace
from crawler.engine.frontier.scope import Scope
from crawler.engine.policy import Policy
from product import titles
from web import Reply, article, plain


def gaps(log):
    return [later.at - earlier.at for earlier, later in pairwise(log)]


def test_a_robots_file_that_answers_5xx_forbids_until_it_is_back(product, serve):
    site = serve({"/robots.txt": Reply("", 500), "/": article("home")})
    product.crawl(site.url, status=1)
    assert site.fetched == [] and "robots.txt could not be read: HTTP 500" in product.last.stderr
    site.app["/robots.txt"] = Reply("", 403)
    assert titles(product.crawl(site.url, DUSTCRAWL_RESUME=1)) == ["home"]


def test_crawl_delay_holds_for_its_host_alone(product, serve):
    pages = {f"/{n}": article(n) for n in range(4)}
    slow = serve(
        {
            "/": article("slow", pages),
            "/robots.txt": plain("User-agent: *\nCrawl-delay: 0.4"),
            **pages,
        }
    )
    quick = serve({"/": article("quick", pages), **pages}, "127.0.0.2")
    product.crawl(f"{slow.url} {quick.url}")
    assert len(slow.fetched) == len(quick.fetched) == 5
    assert min(gaps(slow.log[1:])) >= 0.4 and quick.log[-1].at < slow.log[-1].at


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host(product, serve, status):
    def app(target):
        if target == "/0" and site.fetched.count("/0") == 1:
            return Reply("", status, {"Retry-After": "1"})
        return article(target, ["/0", "/1", "/2"])

    site = serve(app)
    assert len(product.crawl(site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)) == 4
    refused = [asked.target for asked in site.log].index("/0")
    assert gaps(site.log)[refused] >= 1


def test_a_pause_also_holds_for_the_urls_that_were_handed_out_ahead(product, serve):
    links, busy = [f"/{n}" for n in range(250)], []

    def app(target):
        if len(site.log) == 170:
            busy.append(site.log[-1].at)
            return Reply("Slow down", 429, {"Retry-After": 2})
        time.sleep(0.5 * (len(site.log) == 171))  # No later answer overtakes that one.
        return article(target, links * (target == "/")) if target in ("/", *links) else None

    site = serve(app)
    assert len(product.crawl(site.url, DUSTCRAWL_WAIT=10)) == 251
    assert sum(busy[0] < asked.at < busy[0] + 1.9 for asked in site.log) <= 12  # 4 at a time
    assert len(site.fetched) == 252


def test_a_site_never_has_more_requests_at_a_time_than_its_limit(product, serve):
    links, answering, most = [f"/{n}" for n in range(150)], set(), []

    def app(target):
        answering.add(target)
        site.lock.release()  # The server answers one request at a time otherwise.
        time.sleep(0.02)
        site.lock.acquire()
        most.append(len(answering))
        answering.remove(target)
        return article(target, links * (target == "/")) if target in ("/", *links) else None

    site = serve(app)
    assert len(product.crawl(site.url)) == 151
    assert max(most) == 4


def failing(seconds_a_try, tries, has_pages=False, until_turn=0):
    """Return the pauses of a site whose requests all fail, and when it is given up."""
    site = SimpleNamespace(name="a.test", pace=Pace(), pages=[1] * has_pages, stop=None)
    frontier, now, pauses = Frontier(Scope(), Policy(wait=120), dict), 0.0, []
    for number in tries:
        site.pace.asked_at = now + until_turn
        now = site.pace.asked_at + seconds_a_try
        for _ in "both requests":
            frontier.back_off(site, now, "is down", tries=number)
        if site.stop:
            return pauses, now
        pauses.append(site.pace.ready_at - now)
        now = site.pace.ready_at
    return pauses, None


def test_backing_off_doubles_and_ends():
    pauses, end = failing(0, [0] * 50)
    assert pauses[:3] == [0.5, 1, 2] and max(pauses) == MAX_BACKOFF
    assert 120 <= end < 120 + MAX_BACKOFF


def test_retries_count_against_a_site_only_if_it_has_given_no_page():
    tries = [0] * 8 + [1] * 8 + [2] * 8
    assert 120 <= failing(0, tries)[1] < 120 + MAX_BACKOFF
    assert failing(0, tries, has_pages=True)[1] is None


def test_a_site_that_hangs_is_tried_twice():
    assert failing(120.1, [0, 1, 2])[1] < 250


def test_waiting_long_for_a_turn_is_no_hanging():
    assert failing(0, [0, 0, 0], until_turn=200)[1] is None


@pytest.mark.parametrize(("asked", "least", "pause"), [(0, 0, 0), (0.25, 0, 0.5), (2, 10, 11)])
def test_a_site_that_is_taken_over_rests_for_longer_than_its_delay(asked, least, pause):
    pace = Pace(delay=asked)
    pace.take_over(100, least)
    assert pace.ready_at == 100 + pause
