"""Rules and verdicts in real crawls, and the commands that tell of them."""

import csv
import re
from functools import partial

from product import titles
from web import article, html, plain, prose, redirect

POSTS = 28
FEW_CHECKS = {"DUSTCRAWL_RISK": 0.1}


def blog(target, posts=POSTS):
    """Each post has three aliases that a rule can foretell, and the first a copy that none can."""
    if target == "/":
        aliases = ("", "&zx=a{}", "&zx=b{}", "&zx=c{}")
        return article(
            "home",
            [f"/post?id={n}{a.format(n)}" for n in range(posts) for a in aliases],
        )
    if target == "/best":
        return article("post 0", ["/best"])
    post = re.fullmatch(r"/post\?id=(\d+)(&\w+=\w+)?", target)
    return article(f"post {post[1]}", ["/best"] * (post[1] == "0")) if post else None


EVERYTHING = sorted(["home", *(f"post {n}" for n in range(POSTS))])


def test_rules_are_learned_explained_and_reused(product, serve, database):
    site = serve(blog)
    kept = product.crawl(site.url, **FEW_CHECKS)
    first = len(site.fetched)
    assert titles(kept) == EVERYTHING and first < 2.5 * POSTS
    assert not any("zx=" in page["url"] for page in kept)
    assert re.search(
        r"parameter zx on /post\n.*support \d+, \d+ checks passed, error below",
        product.last.stderr,
    )
    assert "hunter2" not in product.last.stderr

    rows = product.rows("duplicates")
    assert len(rows) == 3 * POSTS + 1
    assert {row["original"] for row in rows} <= {page["url"] for page in kept}
    skipped = product.rows("duplicates", "--reason", "skipped", "--site", "127.0.0.1", "--crawl", 1)
    assert len(skipped) == 4 * POSTS + 2 - first
    table = list(
        csv.DictReader(
            product.run("duplicates", "--format", "csv", "--state", "dropped").stdout.splitlines()
        )
    )
    assert {(row["reason"], row["similarity"]) for row in table} == {("an exact copy", "1.0")}

    story = product.run("why", skipped[0]["url"].removeprefix("http://")).stdout
    assert (
        f"as an alias of {skipped[0]['original']}" in story
        and "ignore the parameter zx on /post" in story
    )
    assert "no crawl has met" in product.run("why", f"{site.origin}/never", status=1).stderr
    assert sorted(product.export(), key=str) == sorted(kept, key=str)

    site.log.clear()
    assert titles(product.crawl(site.url, LOG_LEVEL="INFO", **FEW_CHECKS)) == EVERYTHING
    assert len(site.fetched) < 2.5 * POSTS and "Learned" not in product.last.stderr

    product.run("crawls", "prune", "--keep", 1)
    assert [(row["crawl"], row["kept"]) for row in product.rows("crawls")] == [(2, POSTS + 1)]
    assert titles(product.export()) == EVERYTHING


def test_written_rules_rewrite_at_once_and_fall_back(product, serve):
    pages = {
        "/": article(
            "home", ["/a?s=1", "/a?s=2", "/needs?s=1", "/moves?s=1", "/keep?s=1", "/keep?s=2"]
        ),
        "/a": html("a", f"<p>{prose('menu')}</p><div id=story><p>{prose('a')}<b>Buy</b></div>"),
        "/needs?s=1": article("needs"),
        "/moves": redirect("/moves?s=1"),
        "/moves?s=1": article("moves"),
        "/keep?s=1": article("keep"),
        "/keep?s=2": article("keep"),
    }
    site = serve(pages)
    rules = 'never_merge = ["/keep"]\ncontent = "#story"\nremove = "b"\n[[rule]]\ndrop = ["s"]\n'
    product.write("rules/127.0.0.1.toml", rules)
    kept = {page["url"].removeprefix(site.origin): page for page in product.crawl(site.url)}
    assert kept.keys() == {"/", "/a", "/needs?s=1", "/moves?s=1", "/keep?s=1", "/keep?s=2"}
    assert kept["/a"]["text"] == prose("a")
    assert not {"/a?s=1", "/a?s=2"} & set(site.fetched)


def test_duplicates_can_be_flagged_instead_and_learning_turned_off(product, serve):
    site = serve(partial(blog, posts=15))
    product.write("rules/127.0.0.1.toml", 'learn = false\nduplicates = "flag"')
    pages = product.crawl(site.url, **FEW_CHECKS)
    assert len(pages) == len(site.fetched) == 4 * 15 + 2
    originals = titles(page for page in pages if page["duplicate_of"] is None)
    assert originals == sorted(["home", *(f"post {n}" for n in range(15))])
    assert sorted(product.export(), key=str) == sorted(pages, key=str)


def test_a_plain_threshold_overrules_the_judge(product, serve):
    text = f"<p>{prose('kettle', 30)}</p>"
    site = serve(
        {
            "/": article("home", ["/1", "/2"]),
            "/1": html("Red kettle", text),
            "/2": html("Blue kettle", text),
        }
    )
    assert len(product.crawl(site.url)) == 3
    assert len(product.crawl(site.url, DUSTCRAWL_THRESHOLD=0.8)) == 2


def test_what_the_site_declares_is_used_before_anything_is_learned(product, serve):
    def app(target):
        if target == "/robots.txt":
            return plain("User-agent: *\nClean-param: zx /post\n")
        return blog(target)

    product.crawl(serve(app).url, **FEW_CHECKS)
    assert "Clean-param, skipped" in product.last.stderr


def test_a_disabled_rule_requeues_what_it_skipped_and_is_not_learned_again(product, serve):
    site = serve(blog)
    product.crawl(site.url, **FEW_CHECKS)
    skipped = product.rows("duplicates", "--state", "skipped")
    product.run("rules", "disable", skipped[0]["rules"])
    site.log.clear()
    assert product.crawl(site.url, DUSTCRAWL_RESUME=1) == []
    assert {site.origin + target for target in site.fetched} == {row["url"] for row in skipped}


def test_a_page_that_changed_before_its_check_is_probed_and_the_rule_stands(product, serve):
    def app(target):
        page = blog(target, 60)
        is_late = len(site.log) > 80 and re.match(r"/post\?id=\d*[02468]\b", target)
        return page.replace("</main>", f"<p>{prose(page)}</p></main>") if is_late else page

    site = serve(app)
    kept = product.crawl(site.url)
    assert len({page["url"] for page in kept}) == len(kept) > 61
    assert len(product.rows("duplicates", "--state", "skipped")) > 60
    assert len(set(site.fetched)) < len(site.fetched)


def test_a_doubtful_check_that_is_kept_in_the_end_refutes_its_rule(product, serve):
    def app(target):
        if not target.startswith("/p/"):
            return article("home", [f"/p/{n}{q}" for n in range(70) for q in ("", "?v=2")])
        n = int(re.search(r"\d+", target)[0])
        aside = prose((n, "?" in target and n >= 35), 2)
        return article(n).replace("</main>", f"</main><aside><p>{aside}</p></aside>")

    assert len(product.crawl(serve(app).url)) == 1 + 70 + 35


def test_pages_that_are_still_held_are_released_when_a_limit_ends_the_crawl(product, serve):
    def app(target):
        shared = f"<p>{prose('about us', 40)}</p><div class=note>{prose(target, 1)}</div>"
        return html("Careers", shared, [f"/{n}" for n in range(50)])

    site = serve(app)
    kept = product.crawl(site.url, CLOSESPIDER_PAGECOUNT=6)
    assert len(kept) + len(product.rows("duplicates")) == len(set(site.fetched))  # less probes
    assert titles(product.export()) == titles(kept)


SLOW_PIPELINE = """
import asyncio


class Slow:
    async def process_item(self, item):
        await asyncio.sleep(0.05)
        return item
"""


def test_an_export_ends_at_a_limit_while_items_are_in_the_pipelines(product, serve):
    product.crawl(serve(partial(blog, posts=8)).url)
    product.write("slow.py", SLOW_PIPELINE)
    done = product.run("export", CLOSESPIDER_ITEMCOUNT=3, ITEM_PIPELINES='{"slow.Slow": 1}')
    assert 3 <= done.stdout.count("\n") < 6
