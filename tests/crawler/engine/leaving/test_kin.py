"""Sites that run the same software share rules and audits, and one that differs loses nothing."""

import re
import shutil
from types import SimpleNamespace

from crawler.engine.leaving.kin import Kin, Report, Share
from fingerprints import Document
from product import FAST, read_jsonl
from simulation import Simulation
from web import prose

POSTS = 40


def blog(name, frame="blog", own=lambda n: False, queries=("reply={}1", "reply={}2", "lite=1")):
    """Each post has further addresses. For those that `own` names, the lite one is a page."""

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
        links = "".join(f'<li><a href="/post/{n}?{q.format(n)}">{q[:4]}</a>' for q in queries)
        return page(label, f"<p>{prose(label)}</p><nav><ul>{links}</ul></nav>")

    return app


def fleet(serve, count, first=1, **kind):
    return [serve(blog(f"b{n}", **kind), f"127.0.3.{n}") for n in range(first, first + count)]


def waste(site):
    return len(site.fetched) - POSTS - 1


def test_sites_that_come_one_after_another_get_cheaper_and_one_that_differs_is_whole(product):
    kinds = [{}] * 4 + [{"own": lambda n: True}, {"frame": "shop"}]
    *sites, odd, other = crawls = [
        Simulation(blog(f"b{n}", **kind), n, product.db, host=f"b{n}.test")
        for n, kind in enumerate(kinds)
    ]
    assert [len(crawl.output) for crawl in crawls] == [POSTS + 1] * 4 + [2 * POSTS + 1, POSTS + 1]
    assert waste(sites[3]) < 55 < 100 <= min(waste(sites[0]), waste(other))
    assert len(odd.fetched) >= 4 * POSTS, "it is audited by itself"
    sources = {row["source"] for row in product.rows("rules", "list", "--site", "b3.test")}
    assert sources == {"like sites"}


def test_a_site_whose_crawl_is_resumed_still_has_its_kin(product):
    for n in range(3):
        Simulation(blog(f"b{n}"), n, product.db, host=f"b{n}.test")
    first = Simulation(blog("b3"), 3, product.db, host="b3.test", stop=(5, "shutdown"))
    rest = Simulation(blog("b3"), 3, product.db, host="b3.test", resume=True)
    assert len(rest.items) == POSTS + 1 and len(first.fetched) + waste(rest) < 55


def test_a_repeated_crawl_checks_what_none_has_fetched_and_gets_cheaper(product):
    crawls = [Simulation(blog("b"), seed, product.db) for seed in range(3)]
    assert [len(crawl.output) for crawl in crawls] == [POSTS + 1] * 3
    assert len({target for crawl in crawls for target in crawl.fetched}) > 4 * POSTS
    assert waste(crawls[2]) < 50 < 100 <= waste(crawls[0])


def test_a_refutation_has_the_kin_that_relied_on_the_rule_check_it_more():
    rows = {}
    ledger = SimpleNamespace(
        program=lambda site, places: 1,
        reports=lambda program, but: [r for site in rows if site != but for r in rows[site]],
        save_reports=lambda site, program, reports: rows.update({site: reports}),
    )
    kin, (*sites, odd) = Kin(ledger), [SimpleNamespace(name=name) for name in "abcde"]
    for site in (*sites, odd):
        kin.meet(site, Document.from_html(blog(site.name)("/")))
    assert not any(kin.report(site, [Report(7, None, 50, is_shared=True)]) for site in sites)
    assert kin.shares(odd, [Report(7, None, 50)]) == {7: Share(200, 0)}
    assert kin.report(odd, refuted := [Report(7, None, 0, is_refuted=True)]) == list("abcd")
    assert kin.shares(odd, refuted) == {} and kin.shares(sites[0], []) == {7: Share(150, 1)}


def test_workers_on_postgresql_share_one_audit(product, serve, postgresql):
    sites = fleet(serve, 6)
    options = FAST | {
        "DUSTCRAWL_RISK": 0.01,
        "DUSTCRAWL_DB": postgresql,
        "DUSTCRAWL_CRAWL": "shared",
    }
    options["url"] = " ".join(site.url for site in sites)
    one, other = (product.running("crawl", "site", "-O", f"{n}.jsonl", **options) for n in "ab")
    with one as first, other as second:
        ends = [first.end(), second.end()]
    assert [done.returncode for done in ends] == [0, 0], [done.stderr for done in ends]
    urls = {
        page["url"]
        for file in product.folder.glob("*.jsonl")
        for page in read_jsonl(file.read_text())
    }
    assert len(urls) == 6 * (POSTS + 1) and sum(map(waste, sites)) < 6 * 90


def test_a_shared_rule_is_shown_switched_and_pinned_as_one(product, serve):
    """With two parameters, the order of arrival would decide whether one rule has both."""
    queries = "reply={}1", "reply={}2", "reply={}3"
    sites = fleet(serve, 4, queries=queries)
    product.crawl(seeds := " ".join(site.url for site in sites))
    summary = product.last.stderr
    rule = max(product.rows("rules", "list"), key=lambda row: row["saved"])
    assert rule["site"].split() == [f"127.0.3.{n}" for n in (1, 2, 3, 4)]
    assert f"{rule['id']}  127.0.3.1, 127.0.3.2, 127.0.3.3 and 1 more: ignore the" in summary
    assert "on sites with this software" in summary
    assert len(product.rows("duplicates", "--reason", rule["id"])) == rule["saved"] > 200
    assert f"Requeued {rule['saved']}" in product.run("rules", "disable", rule["id"]).stdout
    disabled = shutil.copy(product.folder / "dustcrawl.db", product.folder / "disabled.db")
    assert "Enabled" in product.run("rules", "enable", rule["id"]).stdout
    assert rule in product.rows("rules", "list")

    product.run("rules", "export", "--output", "exported")
    named = [file.read_text().count("127.0.3.") for file in product.folder.glob("exported/*")]
    assert sum(named) == 4 and max(named) > 1, "sites with equal rules share a file"

    product.run("rules", "pin", rule["id"])
    [file] = (product.folder / "rules").iterdir()
    product.crawl(seeds)
    for site in ((), ("--site", "127.0.3.2")):
        [row] = [row for row in product.rows("rules", "list", *site) if row["rule"] == rule["rule"]]
        assert (row["id"], row["source"]) == (rule["id"], "written")
    told = product.run("why", f"{sites[2].origin}/post/7?reply=71").stdout
    assert re.search(rf"Rule {rule['id']} \(written in \S*{file.name}", told)
    product.run("rules", "unpin", rule["id"])
    assert not file.exists()

    product.db = f"sqlite:///{disabled}"
    product.crawl(fleet(serve, 1, 9, queries=queries)[0].url)
    rows = product.rows("rules", "list", "--site", "127.0.3.9")
    sources = {row["source"] for row in rows if row["rule"] == rule["rule"]}
    assert sources == {"learned"}, "a disabled rule is no hint for the next site"
