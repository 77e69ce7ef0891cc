"""Walls and outages cost no page, and what stays missing is said first."""

import random
import re
import threading
import time
from itertools import count

import pytest

from crawler.engine.url import State
from product import FAST, titles
from simulation import Simulation, clock
from web import Reply, Site, article, html, plain, prose, redirect

LISTS, STORIES = 8, 5
ALL = sorted(
    ["home"] + [f"list {n}" for n in range(LISTS)] + [f"story {n}" for n in range(LISTS * STORIES)]
)
TARGETS = {"/", *(f"/list/{n}" for n in range(LISTS))}
TARGETS |= {f"/story?id={n}" for n in range(LISTS * STORIES)}
NOTICE = html("Huolto", "<p>Palaamme pian, kiitos.</p>", ["/"])
WALLS = {
    "notice": lambda target: NOTICE,
    "token": lambda target: f"<h1>Odota</h1><p>Tunnus</p><p>{random.getrandbits(64):x}0</p>",
    "echo": lambda target: html("Kirjaudu", f"<p>Sivu {target} on suljettu.</p>"),
    "long": lambda target: article("terms") + f"<p>{random.getrandbits(64)}</p>",
    "redirect": lambda target: redirect("/closed"),
    "login": lambda target: redirect(f"/closed?next={target.replace('?', '%3F')}"),
    "forbidden": lambda target: Reply("No", 403),
    "challenge": lambda target: Reply(NOTICE, 202),
    "error": lambda target: Reply("Oops", 500),
    "gateway": lambda target: Reply("Bad gateway", 502),
}


def paper(target):
    if target == "/":
        return article("home", [f"/list/{n}" for n in range(LISTS)])
    if match := re.fullmatch(r"/list/(\d+)", target):
        first = int(match[1]) * STORIES
        return article(f"list {match[1]}", [f"/story?id={first + n}" for n in range(STORIES)])
    if match := re.fullmatch(r"/story\?id=(\d+)", target):
        return article(f"story {match[1]}")
    return NOTICE if target.startswith("/closed") else None


def walled(wall, start, seconds, covers=lambda target: True, least=0, now=clock):
    """The wall goes up at the request with that number, among those that it covers.

    However slow the machine, it meets the `least` requests.
    """
    numbers, began = count(), []

    def app(target):
        if target.startswith("/closed") or not covers(target):
            return paper(target)
        if (number := next(numbers)) == start:
            began.append(now())
        stands = began and (number < start + least or now() < began[0] + seconds)
        return wall(target) if stands else paper(target)

    return app


def stories(crawl):
    return sorted(target for target in crawl.output if not target.startswith("/closed"))


@pytest.mark.parametrize("kind", sorted(WALLS.keys() - {"long"}))
def test_a_wall_around_the_site_is_waited_out(kind):
    crawl = Simulation(walled(WALLS[kind], 15, 0.8, least=6), wait=30)
    assert stories(crawl) == sorted(TARGETS) and not crawl.states[State.WALLED]
    assert len(crawl.fetched) < len(TARGETS) + 45


@pytest.mark.usefixtures("no_samples")
def test_a_wall_that_looks_like_an_article_is_output_once_and_then_replaced():
    crawl = Simulation(walled(WALLS["long"], 20, 0.8, least=6), wait=30)
    assert set(crawl.output) == TARGETS and len(crawl.output) == len(TARGETS) + 1
    assert titles(crawl.items.values()) == ALL and not crawl.states[State.WALLED]


@pytest.mark.parametrize("kind", sorted(WALLS.keys() - {"long"}))
@pytest.mark.parametrize("lists", [2, 5])
def test_list_pages_that_met_a_wall_are_asked_again(kind, lists):
    unlucky = {f"/list/{n}" for n in range(lists)}

    def app(target):
        if target in unlucky:
            unlucky.remove(target)
            return WALLS[kind](target)
        return paper(target)

    assert stories(Simulation(app, wait=30)) == sorted(TARGETS)


@pytest.mark.parametrize("kind", ["notice", "token", "redirect"])
@pytest.mark.parametrize("target", ["/", "/list/7"])
def test_a_single_notice_is_asked_again(target, kind):
    app = walled(WALLS[kind], 0, 0.3, lambda asked: asked == target)
    assert stories(Simulation(app, wait=30)) == sorted(TARGETS)


@pytest.mark.parametrize("seed", range(5))
def test_no_page_is_lost_wherever_a_wall_begins(seed):
    pick = random.Random(seed)
    kind, section = pick.choice(sorted(WALLS)), pick.choice(["/", "/story"])
    app = walled(WALLS[kind], pick.randrange(1, 35), 0.3, lambda t: t.startswith(section), 3)
    crawl = Simulation(app, seed, wait=30)
    assert {crawl.entries[target].state for target in TARGETS} == {State.KEPT}
    assert set(stories(crawl)) == TARGETS


@pytest.mark.parametrize("requests", [3, 4])
def test_a_long_wall_that_only_a_few_requests_meet_is_asked_again(requests):
    crawl = Simulation(walled(WALLS["long"], 30, 0, least=requests), wait=30)
    assert {crawl.entries[target].state for target in TARGETS} == {State.KEPT}


def test_soft_404s_stay_cheap():
    gone = [f"/gone/{n}" for n in range(30)]
    pages = {"/": article("home", [*gone, "/a"]), "/a": article("a")}
    crawl = Simulation(lambda target: pages.get(target, NOTICE))
    assert crawl.probes <= 6 and len(crawl.output) == 3 and crawl.states[State.WALLED] == 29


def test_the_rule_that_a_wall_taught_is_unlearned(product, serve):
    site = serve(
        walled(
            WALLS["notice"], 0, 1.5, lambda target: target.startswith("/story"), now=time.monotonic
        )
    )
    assert titles(product.crawl(site.url, DUSTCRAWL_WAIT=2)) == ALL
    assert not [rule for rule in product.rows("rules", "list") if rule["state"] == "active"]


@pytest.mark.parametrize(
    "wall",
    [WALLS["notice"], WALLS["redirect"], lambda target: article("terms")],
    ids=["notice", "redirect", "long"],
)
def test_a_section_that_stays_walled_is_named_first(product, serve, wall):
    site = serve(
        walled(wall, 0, 999, lambda target: target.startswith("/story"), now=time.monotonic)
    )
    product.crawl(site.url)
    assert re.match(r"PAGES MAY BE MISSING: .* (3[89]|40) URLs.*/story\?id=", product.last.stderr)
    assert len(product.rows("duplicates", "--state", "walled")) >= 38
    assert not [rule for rule in product.rows("rules", "list") if rule["state"] == "active"]


@pytest.mark.parametrize(("kind", "start"), [("notice", 15), ("gateway", 15), ("token", 0)])
def test_a_site_that_stays_away_leaves_the_crawl_unfinished(product, serve, kind, start):
    site = serve(walled(WALLS[kind], start, 999, now=time.monotonic))
    command = ("crawl", "site", "-O", "pages.jsonl")
    assert "UNFINISHED" in product.run(*command, status=1, url=site.url, **FAST).stderr
    assert not re.search("Huolto|Odota", (product.folder / "pages.jsonl").read_text())
    site.app = paper
    product.run(*command, url=site.url, DUSTCRAWL_RESUME=1, **FAST)
    assert titles(product.feed("pages.jsonl")) == ALL


def test_refused_connections_are_waited_out(product, serve):
    sites = []

    def away():
        sites[0].shutdown()
        sites[0].server_close()
        time.sleep(2)
        sites.append(Site(paper, port=sites[0].server_port))

    def app(target):
        if len(sites[0].log) == 10:
            threading.Thread(target=away).start()
        time.sleep(0.005)
        return paper(target)

    sites.append(serve(app))
    assert titles(product.crawl(sites[0].url, DUSTCRAWL_WAIT=30)) == ALL
    assert len(sites[1].log) > 10
    sites[1].shutdown()
    sites[1].server_close()


def test_a_url_that_always_fails_is_only_a_failed_url(product, serve):
    site = serve(lambda target: Reply("Oops", 500) if target == "/story?id=3" else paper(target))
    assert len(product.crawl(site.url)) == len(ALL) - 1
    assert product.rows("crawls")[0]["outcome"] == "finished"


def test_a_spiders_own_requests_get_past_a_wall(product, serve):
    product.write(
        "own.py",
        """import scrapy
class Own(scrapy.Spider):
    name = "own"
    async def start(self):
        yield scrapy.Request(self.url)
    def parse(self, response):
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a")
""",
    )
    site, options = (
        serve(walled(WALLS["notice"], 15, 1, now=time.monotonic)),
        FAST | {"DUSTCRAWL_WAIT": 30},
    )
    product.run("runspider", "own.py", "-O", "own.jsonl", url=site.url, **options)
    assert titles(product.feed("own.jsonl")) == ALL


SPINNER = "<title>App</title><p>Käytämme evästeitä tällä sivulla.</p><script src=/a.js></script>"


def test_many_urls_with_one_short_text_and_scripts_are_shells(product, serve):
    site = serve(lambda target: SPINNER if target.startswith("/story") else paper(target))
    assert len(product.crawl(site.url)) == len(ALL)
    assert re.search(r"shells +40", product.last.stderr)


@pytest.mark.parametrize(
    "main",
    [f"<p>{prose('brief', 3)}</p>", "<form method=post>Tunnus <input name=code></form>"],
    ids=["text", "form"],
)
def test_a_complete_page_that_many_urls_give_is_no_shell(main):
    page = html("Hetki", main, head="<script src=/a.js></script>")
    crawl = Simulation(lambda target: page if target.startswith("/story") else paper(target))
    assert sum(target.startswith("/story") for target in crawl.output) == 1


def test_a_list_that_the_server_rendered_empty_is_no_shell(product, serve):
    def app(target):
        if not (match := re.fullmatch(r"/page/(\d+)", target)):
            return None
        n, script = int(match[1]), "<script src=/a.js></script>"
        if n < 4:
            return article(n, [f"/page/{n + 1}"], script)
        return html("Posts", '<div id="content"></div>', [f"/page/{min(n + 1, 12)}"], script)

    product.crawl(serve(app).origin + "/page/0")
    assert "shells" not in product.last.stderr


@pytest.mark.parametrize("kind", ["notice", "token", "login"])
def test_a_rate_limit_that_comes_again_and_again(kind):
    served = []

    def app(target):
        if len(served) >= 15 and clock() < served[-15] + 0.3:
            return paper(target) if target.startswith("/closed") else WALLS[kind](target)
        served.append(clock())
        return paper(target)

    assert stories(Simulation(app, wait=30)) == sorted(TARGETS)


@pytest.mark.parametrize("kind", ["notice", "token", "redirect"])
def test_a_wall_that_stands_from_the_start_is_waited_out(kind):
    robots = WALLS["notice" if kind == "redirect" else kind]("/robots.txt")
    crawl = Simulation(walled(WALLS[kind], 0, 60), robots=robots, wait=120)
    assert stories(crawl) == sorted(TARGETS)


def test_a_sitemap_that_a_wall_answered_for_is_read_later(product, serve):
    pages = {"/unlinked": article("unlinked")}
    wall = walled(WALLS["notice"], 2, 1, least=10, now=time.monotonic)
    site = serve(lambda target: wall(target) or pages.get(target))
    pages["/sitemap.xml"] = plain(f"{site.url}unlinked")
    assert "unlinked" in titles(product.crawl(site.url, DUSTCRAWL_WAIT=20))


@pytest.mark.parametrize("kind", ["notice", "redirect", "gateway"])
def test_a_wall_across_a_chain_of_pages(kind):
    began = []

    def app(target):
        if not (match := re.fullmatch(r"/page/(\d+)", target)):
            return paper(target)
        began.extend([clock()] * (match[1] == "8"))
        if began and clock() < began[0] + 1.2:
            return WALLS[kind](target)
        return article(target, [f"/page/{min(19, int(match[1]) + 1)}"])

    output = Simulation(app, start="/page/0", wait=30).output
    assert sum(target.startswith("/page/") for target in output) == 20


def test_many_small_groups_cost_few_probes():
    pages = {
        f"/{a}/{n}": html(f"note {n}", f"<p>{prose(n, 1)}</p>") for n in range(60) for a in "ab"
    }
    pages["/"] = article("home", list(pages))
    crawl = Simulation(pages, learn=False)
    assert len(crawl.output) == 61 and crawl.probes <= 12


def test_a_robots_txt_that_was_walled_is_read_later(product, serve):
    app = walled(WALLS["notice"], 0, 1.5, now=time.monotonic)
    rules = plain("User-agent: *\nDisallow: /list/7")
    site = serve(lambda target: app(target) or (rules if target == "/robots.txt" else None))
    assert len(product.crawl(site.url, DUSTCRAWL_WAIT=20)) == len(ALL) - 1 - STORIES


def test_short_scripted_records_with_aliases_are_no_shells(product, serve):
    pages = {
        f"/{word}-{folder}": html(
            "Sizes", f"<p>Its length over all is {n} mm</p>", head="<script></script>"
        )
        for n, word in enumerate(["ash", "elm", "fir", "oak"])
        for folder in ("a", "bb", "ccc", "dddd")
    }
    site = serve(pages | {"/": article("home", list(pages))})
    assert len(product.crawl(site.url, DUSTCRAWL_LEARN=0)) == 5


def test_what_was_trapped_behind_a_walls_pages_is_fetched_when_it_lifts():
    """While the wall stands, each page of the series repeats the last and links to the next."""
    fetched = set()

    def app(target):
        if not (match := re.fullmatch(r"/page/(\d+)", target)):
            return article("home", ["/page/0"])
        is_first = target not in fetched and int(match[1]) <= 45
        fetched.add(target)
        links = [f"/page/{min(59, int(match[1]) + 1)}"]
        return (
            html("Huolto", "<p>Palaamme pian.</p>", links) if is_first else article(target, links)
        )

    crawl = Simulation(app, wait=30, learn=False)
    assert len(crawl.items) == 61 and not crawl.states[State.TRAPPED]


def test_buttons_that_all_lead_to_a_login_need_no_warning(product, serve):
    def app(target):
        if target.startswith("/reply"):
            return redirect("/login")
        if target.startswith("/topic"):
            return html(target, f'<p>{prose(target)}</p><p><a href="/reply{target}">Reply</a></p>')
        pages = {"/": article("home", [f"/topic/{name}" for name in names]), "/login": NOTICE}
        return pages.get(target)

    names = [prose(n, 1).replace(" ", "")[:14].lower() for n in range(40)]
    product.crawl(serve(app).url)
    assert "MISSING" not in product.last.stderr and "walled" in product.last.stderr


@pytest.mark.parametrize("seed", range(2))
def test_links_that_lead_to_a_login_with_a_way_back_are_walled_and_audited_once(seed):
    def app(target):
        if target.startswith("/topic/"):
            starts = f"/edit/{target[7:]}", f"/?from={target[7:]}"
            return article(target, [f"{start}-{n}" for n in range(10) for start in starts])
        if target.startswith("/edit/"):
            return redirect(f"/login?next={target}")
        if target.partition("?")[0] == "/":
            return article("home", [f"/topic/{n}" for n in range(20)])
        return NOTICE if target.startswith("/login") else None

    crawl = Simulation(app, seed)
    assert {e.state for url, e in crawl.entries.items() if "/edit/" in url[:6]} == {State.WALLED}
    assert len(crawl.items) == 22 and len(crawl.fetched) < 200


def test_urls_that_were_left_for_giving_a_lasting_notice_count_as_walled(monkeypatch):
    monkeypatch.setattr("crawler.engine.leaving.rules.learning.MIN_SUPPORT", 999)
    words = [prose(n, 1).replace(" ", "")[:14].lower() for n in range(200)]
    locked = {f"/members/{word}" for word in words}
    pages = {"/": article("home", ["/a", *sorted(locked)]), "/a": article("a")}
    crawl = Simulation(lambda target: pages.get(target, NOTICE), wait=30)
    assert len(crawl.fetched) < 130
    assert crawl.states[State.WALLED] == len(locked) - 1 and not crawl.states[State.BARREN]


def test_a_crawl_that_ended_behind_a_wall_asks_again_when_another_worker_takes_over(tmp_path):
    options = {"db": f"sqlite:///{tmp_path}/db", "crawl": "shared"}
    assert Simulation(walled(WALLS["notice"], 15, 999), wait=3, **options).states[State.WALLED]
    assert titles(Simulation(paper, **options).items.values()) == ALL
