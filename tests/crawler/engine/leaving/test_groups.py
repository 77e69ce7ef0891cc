"""Families that bring nothing are left, and those that bring anything are not."""

import random
import re
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from bare_engine import AUDIT, Crawl, flat
from crawler.engine.url import State
from dust.rules.notation import from_table
from dust.rules.ruleset import SiteRules
from simulation import Simulation
from web import Reply, article, html, prose, redirect

TOPICS, POSTS = 15, 8
RISK, CHECKS = 0.04, 36
"""A risk at which a small site has URLs left, and the checks of its audit."""
VALUES = [f"{facet}{n}" for facet in ("colour", "size", "brand") for n in range(4)]


def number(target):
    return int(re.search(r"\d+", target)[0])


def forum(permalink, topics=TOPICS):
    """No token of a permalink tells its topic."""

    def app(target):
        if target == "/":
            return article("home", [f"/topic/{n}" for n in range(topics)])
        if target == "/robots.txt":
            return None
        n = number(target)
        if target.startswith("/topic"):
            return article(n, [f"/go?post={1000 + n * POSTS + k}" for k in range(POSTS)])
        return permalink((n - 1000) // POSTS, n) if target.startswith("/go") else article(target)

    return app


def to_topic(topic, post):
    return redirect(f"/topic/{topic}", 301)


def teasers(numbers):
    items = (f'<li><a href="/item/{n}">{prose(("name", n), 1)[:24]}</a></li>' for n in numbers)
    return f"<ul>{''.join(items)}</ul>"


def filtered(listing):
    """Twelve filters that combine freely. `listing` gives the markup for those that are chosen."""

    def app(target):
        if target.startswith("/item"):
            return article(target)
        chosen = {value for _, value in parse_qsl(target.partition("?")[2])}
        queries = (urlencode([("f", one) for one in sorted(chosen ^ {v})]) for v in VALUES)
        return html("Shop", listing(chosen), [f"/shop?{query}".rstrip("?") for query in queries])

    return app


def items(crawl):
    return sum(target.startswith("/item") for target in crawl.output)


@pytest.mark.parametrize(
    "permalink",
    [to_topic, lambda topic, post: article(topic), lambda *_: None, lambda *_: Reply("Oops", 500)],
    ids=["redirect", "copy", "404", "500"],
)
def test_a_family_that_brings_nothing_is_left(permalink):
    crawl = Simulation(forum(permalink), risk=RISK)
    assert (
        len(crawl.output) == TOPICS + 1
        and crawl.states[State.BARREN] > TOPICS * POSTS - CHECKS - 10
    )
    [reason] = {e.reason for e in crawl.entries.values() if e.state is State.BARREN}
    assert re.fullmatch(
        r"\d+ other URLs like /go\?post=\* were fetched, and had nothing new", reason
    )


@pytest.mark.parametrize(("seed", "is_way"), [(0, False), (1, True)])
def test_a_family_that_brings_content_or_the_only_way_to_it_is_fetched(seed, is_way):
    def permalink(topic, post):
        if post % 10:
            return to_topic(topic, post)
        return article(topic, [f"/item/{post}"]) if is_way else article(f"post {post}")

    assert len(Simulation(forum(permalink, 30), seed).output) == 1 + 30 + 30 * POSTS // 10


def test_a_family_whose_pages_are_kept_for_an_arrow_is_left():
    def app(target):
        if target == "/":
            return article("home", [f"/list?sort={n}" for n in range(400)])
        rows = random.Random(target).sample(range(9), 9)
        return html("All", teasers(rows).replace("ul>", "ol>").replace("/item/", "/?"))

    crawl = Simulation(app)
    assert crawl.states[State.KEPT] > 100 and crawl.states[State.BARREN] > 200


def test_versions_that_only_lack_a_paragraph_are_all_fetched():
    def app(target):
        if target == "/":
            return article("home", [f"/{to}/{n}" for to in ("full", "old/v") for n in range(90)])
        n = number(target)
        return html(
            name(n), f"<p>{prose(n, 3)}</p>" + f"<p>{prose(-n, 3)}</p>" * ("full" in target)
        )

    assert len(Simulation(app, risk=RISK).output) == 181


def test_a_rare_verb_in_a_barren_family_is_found():
    def app(target):
        if target == "/":
            links = [f"/act?do=vote&id={n}" for n in range(300)]
            return article("home", [*links, *(f"/act?do=read&id={n}" for n in range(4))])
        return article(target) if "read" in target else redirect("/", 301)

    crawl = Simulation(app)
    assert len(crawl.output) == 5 and len(crawl.fetched) < AUDIT + 20


def test_a_pager_is_followed_although_its_family_has_brought_nothing(monkeypatch):
    monkeypatch.setattr("crawler.engine.leaving.rules.learning.MIN_SUPPORT", 999)
    firsts = [f"/list/{n}/1" for n in range(300)]
    crawl = Crawl(flat(firsts, lambda url: ("home", [f"{url[:-1]}2"])))
    one, two = ({url[:-1] for url in crawl.fetched if url.endswith(n)} for n in "12")
    assert one == two and crawl.states[State.BARREN] > 100


def test_new_content_comes_first():
    def app(target):
        if target == "/":
            return article("home", [f"/{to}/{n}" for to in ("a/b", "item") for n in range(60)])
        return article(target) if target.startswith("/item") else None

    assert sum("item" in target for target in Simulation(app).fetched[:75]) == 60


@pytest.mark.parametrize("options", [{"families": False}, {"risk": 0}])
def test_a_setting_turns_it_off(options):
    crawl = Simulation(forum(to_topic), **{"risk": RISK} | options)
    assert len(set(crawl.fetched)) == 1 + TOPICS * (POSTS + 1)


def test_a_rule_file_exempts_a_family_or_names_one():
    def crawl(**lists):
        return Simulation(forum(to_topic), rules=[SiteRules(("a.test",), **lists)], risk=RISK)

    assert not crawl(never_barren=("/go?post=*",)).states[State.BARREN]
    named = crawl(barren=("/go",), never_barren=("/go?post=1000",))
    assert [target for target in named.fetched if "go" in target] == ["/go?post=1000"]
    assert named.entries["/go?post=1001"].reason.startswith("it matches /go, which")


def test_the_next_crawl_checks_other_urls_and_notices_a_family_that_has_come_to_yield(tmp_path):
    db = f"sqlite:///{tmp_path}/store.db"
    first, second = (Simulation(forum(to_topic), db=db, risk=RISK) for _ in "12")
    assert len(set(second.fetched) - set(first.fetched)) > 15
    third = Simulation(forum(lambda topic, post: article(f"post {post}")), db=db, risk=RISK)
    assert len(third.output) == 1 + TOPICS * (POSTS + 1)


def test_filters_that_combine_freely_end_and_lose_no_item():
    has = [
        {random.Random(f"{n}{k}").choice(VALUES[k : k + 4]) for k in (0, 4, 8)} for n in range(40)
    ]

    def listing(chosen):
        found = [n for n in range(40) if chosen <= has[n]]
        return f"<p>{len(found)} results</p>{teasers(found if chosen else found[:5])}"

    crawl = Simulation(filtered(listing), start="/shop")
    assert items(crawl) == 40 and len(crawl.fetched) < 650


def test_a_new_count_of_results_is_no_find_of_a_filter():
    def listing(chosen):
        pick = random.Random(str(sorted(chosen)))
        return f"<p>{pick.randrange(10**6)} results</p>{teasers(pick.sample(range(20), 6))}"

    crawl = Simulation(filtered(listing), start="/shop", risk=RISK)
    assert items(crawl) == 20 and len(crawl.fetched) < 400


def test_a_filter_does_not_add_a_new_sample_to_the_output_of_each_crawl(tmp_path):
    def listing(chosen):
        found = random.Random(str(sorted(chosen))).sample(range(20), 6)
        return teasers(found)

    db = f"sqlite:///{tmp_path}/store.db"
    first, second = (Simulation(filtered(listing), start="/shop", db=db, risk=0.03) for _ in "12")
    assert first.states[State.BARREN] and items(second) == 20
    assert len(first.output) <= len(second.output) < len(first.output) + 15


def test_combinations_with_figures_of_their_own_are_all_kept():
    def app(target):
        chosen = dict(parse_qsl(target.partition("?")[2]))
        pick = random.Random(str(sorted(chosen.items())))
        rows = "".join(f"<tr><td>{m}<td>{pick.randrange(10**6)}" for m in "abcdef")
        queries = (chosen | {name: n} for name in "xyz" for n in range(4))
        links = [f"/data?{urlencode(sorted(query.items()))}" for query in queries]
        return html("Figures", f"<table>{rows}</table>", links)

    assert len(Simulation(app, start="/data", risk=RISK).output) == 5**3


def test_a_query_that_piles_up_ends():
    def app(target):
        if target.startswith("/item"):
            return article(target)
        pairs = [pair.partition("=")[::2] for pair in target.partition("?")[2].split("&")]
        page = int(dict(pairs).get("amp;p", 1))
        old = "&".join(f"{quote(name)}={value}" for name, value in pairs if name)
        pager = [f"/list?{old}&amp;p={n}" for n in (1, 2, 3) if n != page]
        return html("Offers", teasers(range(5 * page, 5 * page + 5)), pager)

    crawl = Simulation(app, start="/list")
    assert items(crawl) == 15 and len(crawl.fetched) < 220 and not crawl.states[State.WALLED]


def shop(notice):
    def app(target):
        if target == "/":
            return article("home", [f"/item/{n}" for n in range(20)])
        n, added = number(target), target.partition("=")[2]
        line = f"<div>{notice(n, int(added))}</div>" if added else ""
        links = [f"/item/{n}?add={(n + k) % 20}" for k in range(3)]
        return html(name(n), f"{line}<p>{prose(n, 12)}</p>", links)

    return app


def name(n):
    return " ".join(prose(("name", n), 1).split()[:3])


@pytest.mark.parametrize("said", [name, str])
def test_the_notice_of_a_link_that_acts_makes_no_page(said):
    crawl = Simulation(shop(lambda n, added: f"“{said(added)}” on lisätty sinun ostoskoriisi."))
    assert len(crawl.output) == 21 and not any("?" in target for target in crawl.output)


def test_a_notice_that_says_more_is_content():
    def notice(n, added):
        return f"Together with {name(added)} it costs {100 + 37 * n + 11 * added} euros"

    assert len(Simulation(shop(notice)).output) == 81


def test_a_user_sees_why_and_can_have_a_url_fetched_after_all(product, serve):
    site = serve(forum(to_topic))
    product.crawl(site.url)
    assert "--state barren" in product.last.stderr
    url = product.rows("duplicates", "--state", "barren")[0]["url"]
    told = product.run("why", url).stdout
    assert "Not fetched" in told and "/go?post=*" in told and "never_barren" in told
    product.run("overrule", "restore", url)
    product.crawl(site.url, DUSTCRAWL_RESUME=1)
    assert url.removeprefix(site.origin) in site.fetched
    assert len(site.fetched) < TOPICS * POSTS


def test_normal_forms_that_bring_nothing_are_left_like_links(monkeypatch):
    monkeypatch.setattr("crawler.engine.leaving.rules.learning.MIN_SUPPORT", 999)
    pages = {"/": article("home", [f"/go?post={n}&via=list" for n in range(90)])}
    rules = [SiteRules(("a.test",), rules=(from_table({"drop": ["via"]}),))]
    crawl = Simulation(lambda target: pages["/"], rules=rules, risk=RISK)
    assert crawl.output == ["/"] and len(crawl.fetched) < CHECKS + 20


def test_a_link_with_a_route_counts_as_a_link_to_its_page():
    result = Simulation({"/": article("home", ["/app#/setup"]), "/app": article("app")})
    assert result.entries["/app"].roles and result.entries["/app"].is_direct
    assert result.entries["/app#/setup"].state == "refused"
