"""Sites that run the same software share rules and audits, and one that differs loses nothing."""

import re
from types import SimpleNamespace

import pytest

from crawler.engine.leaving.kin import Kin, Report, Share
from product import FAST, read_jsonl
from web import prose

POSTS = 40
DEFAULT = {"DUSTCRAWL_RISK": 0.01}


def blog(name, frame="blog", own=lambda n: False):
    """Each post has three further addresses. For those that `own` names, the last is a page."""

    def page(title, main):
        body = f'<div class="{frame}"><header>{name}</header><h1>{title}</h1>{main}</div>'
        return f"<title>{title}</title>{body}"

    def app(target):
        if target == "/":
            links = (f'<li><a href="/post/{n}">{prose((name, n), 1)}</a>' for n in range(POSTS))
            return page("Posts", f"<p>{prose(name)}</p><ul>{''.join(links)}</ul>")
        if not (match := re.fullmatch(r"/post/(\d+)(\?.*)?", target)):
            return None
        n = int(match[1])
        label = f"{name} {n}" + " lite" * ("lite" in target and own(n))
        queries = f"reply={n}1", f"reply={n}2", "lite=1"
        links = "".join(f'<li><a href="/post/{n}?{q}">{q[:4]}</a>' for q in queries)
        return page(label, f"<p>{prose(label)}</p><nav><ul>{links}</ul></nav>")

    return app


def fleet(serve, count, first=1, **options):
    return [serve(blog(f"b{n}", **options), f"127.0.3.{n}") for n in range(first, first + count)]


def waste(site):
    return len(site.fetched) - POSTS - 1


def test_sites_that_come_one_after_another_get_cheaper_and_one_that_differs_is_whole(
    product, serve
):
    sites = fleet(serve, 4)
    [odd], [other] = fleet(serve, 1, 5, own=lambda n: True), fleet(serve, 1, 6, frame="shop")
    kept = [len(product.crawl(site.url, **DEFAULT)) for site in (*sites, odd, other)]
    assert kept == [POSTS + 1] * 4 + [2 * POSTS + 1, POSTS + 1]
    assert waste(sites[3]) < 55 < 100 <= min(waste(sites[0]), waste(other))
    assert len(odd.fetched) >= 4 * POSTS, "it is audited by itself"
    sources = {row["source"] for row in product.rows("rules", "list", "--site", "127.0.3.4")}
    assert sources == {"like sites"}


def test_a_repeated_crawl_checks_what_none_has_fetched_and_gets_cheaper(product, serve):
    [site], costs, seen = fleet(serve, 1), [], set()
    for _ in range(3):
        assert len(product.crawl(site.url, **DEFAULT)) == POSTS + 1
        costs.append(waste(site))
        seen.update(site.fetched)
        site.log.clear()
    assert len(seen) > 4 * POSTS and costs[2] < 50 < 100 <= costs[0]


def test_a_refutation_has_the_kin_that_relied_on_the_rule_check_it_more():
    rows = {}
    ledger = SimpleNamespace(
        program=lambda site, places: 1,
        reports=lambda program, but: [r for site in rows if site != but for r in rows[site]],
        save_reports=lambda site, program, reports: rows.update({site: reports}),
    )
    kin, (*sites, odd) = Kin(ledger), [SimpleNamespace(name=name) for name in "abcde"]
    assert not any(kin.report(site, [Report(7, None, 50, is_shared=True)]) for site in sites)
    assert kin.shares(odd, [Report(7, None, 50)]) == {7: Share(200, 0)}
    assert kin.report(odd, refuted := [Report(7, None, 0, is_refuted=True)]) == list("abcd")
    assert kin.shares(odd, refuted) == {} and kin.shares(sites[0], []) == {7: Share(150, 1)}


def test_workers_on_postgresql_share_one_audit(product, serve, postgresql):
    sites = fleet(serve, 6)
    options = FAST | DEFAULT | {"DUSTCRAWL_DB": postgresql, "DUSTCRAWL_CRAWL": "shared"}
    options["url"] = " ".join(site.url for site in sites)
    workers = [product.start("crawl", "site", "-O", f"{n}.jsonl", **options) for n in "ab"]
    logs = [worker.communicate()[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], logs
    urls = {
        page["url"]
        for file in product.folder.glob("*.jsonl")
        for page in read_jsonl(file.read_text())
    }
    assert len(urls) == 6 * (POSTS + 1) and sum(map(waste, sites)) < 6 * 90


@pytest.fixture
def crawled(product, serve):
    sites = fleet(serve, 4)
    product.crawl(" ".join(site.url for site in sites))
    summary = product.last.stderr
    rule = max(product.rows("rules", "list"), key=lambda row: row["saved"])
    return sites, rule, summary


def test_a_shared_rule_is_shown_once_and_switched_as_one(product, crawled):
    _, rule, summary = crawled
    assert rule["site"].split() == [f"127.0.3.{n}" for n in (1, 2, 3, 4)]
    assert f"{rule['id']}  127.0.3.1, 127.0.3.2, 127.0.3.3 and 1 more: ignore the" in summary
    assert "on sites with this software" in summary
    assert len(product.rows("duplicates", "--reason", rule["id"])) == rule["saved"] > 200
    assert f"Requeued {rule['saved']}" in product.run("rules", "disable", rule["id"]).stdout
    assert "Enabled" in product.run("rules", "enable", rule["id"]).stdout
    assert rule in product.rows("rules", "list")


def test_a_disabled_rule_is_no_hint_for_the_next_site(product, crawled, serve):
    product.run("rules", "disable", crawled[1]["id"])
    product.crawl(fleet(serve, 1, 9)[0].url)
    rows = product.rows("rules", "list", "--site", "127.0.3.9")
    assert {row["source"] for row in rows if "reply" in row["rule"]} == {"learned"}


def test_pinning_a_shared_rule_gives_one_file_and_one_id(product, crawled):
    sites, rule, _ = crawled
    assert product.run("rules", "export").stdout.count("127.0.3.") == 4
    product.run("rules", "pin", rule["id"])
    [file] = (product.folder / "rules").iterdir()
    product.crawl(" ".join(site.url for site in sites))
    for site in ((), ("--site", "127.0.3.2")):
        [row] = [row for row in product.rows("rules", "list", *site) if "reply" in row["rule"]]
        assert (row["id"], row["source"]) == (rule["id"], "written")
    told = product.run("why", f"{sites[2].origin}/post/7?reply=71").stdout
    assert re.search(rf"Rule {rule['id']} \(written in \S*{file.name}", told)
    product.run("rules", "unpin", rule["id"])
    assert not file.exists()
