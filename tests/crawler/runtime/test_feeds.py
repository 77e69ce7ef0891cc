"""The same command with the resume setting leaves one whole feed."""

import csv
import gzip
import json
import random
import re
import sqlite3

import pytest

from product import FAST, titles
from web import Reply, article, html, prose

PAGES = 135
ALL = sorted(str(n) for n in range(PAGES))


def tree(target):
    if match := re.fullmatch(r"/(\d*)", target):
        n = int(match[1] or 0)
        return article(n, [f"/{m}" for m in range(3 * n + 1, 3 * n + 4) if m < PAGES])
    return None


@pytest.mark.parametrize("flag", ["-O", "-o"])
def test_after_kills_the_feed_has_each_page_once(product, serve, flag):
    site, pick = serve(tree), random.Random(1)
    product.write("pages.jsonl", '{"title": "earlier"}\n')
    command, options = ("crawl", "site", flag, "pages.jsonl"), FAST | {"DUSTCRAWL_RESUME": 1}
    for _ in range(2):
        goal = len(site.log) + pick.randrange(28, 40)
        product.kill_when(lambda n=goal: len(site.log) >= n, *command, url=site.url, **options)
    product.run(*command, url=site.url, **options)
    assert titles(product.feed("pages.jsonl")) == ALL + ["earlier"] * (flag == "-o")


@pytest.mark.parametrize(("name", "read"), [("a.json", json.load), ("a.csv", csv.DictReader)])
def test_formats_with_a_head_are_whole_too(product, serve, name, read):
    command, options = ("crawl", "site", "-O", name), FAST | {"url": serve(tree).url}
    for limit in (25, 0):
        product.run(*command, DUSTCRAWL_RESUME=1, CLOSESPIDER_ITEMCOUNT=limit, **options)
    with (product.folder / name).open(newline="") as feed:
        assert titles(read(feed)) == ALL
    assert len(product.rows("crawls")) == 1


def test_a_feed_that_cannot_be_rewritten_gets_advice(product, serve):
    command, options = ("crawl", "site", "-o", "-:jsonl"), FAST | {"url": serve(tree).url}
    options["CLOSESPIDER_PAGECOUNT"] = 5
    assert "export" not in product.run(*command, **options).stderr
    assert (
        "dustcrawl export --crawl 1" in product.run(*command, DUSTCRAWL_RESUME=1, **options).stderr
    )


def test_the_demo_can_be_resumed(product):
    command, options = ("crawl", "demo", "-O", "demo.jsonl"), FAST | {"CLOSESPIDER_PAGECOUNT": 20}
    product.run(*command, **options)
    first = len(product.feed("demo.jsonl"))
    product.run(*command, DUSTCRAWL_RESUME=1, **options | {"CLOSESPIDER_PAGECOUNT": 40})
    assert len(product.rows("crawls")) == 1 and len(product.feed("demo.jsonl")) > first
    assert titles(product.feed("demo.jsonl")) == titles(product.export())


def test_an_export_names_a_damaged_page_and_writes_the_rest(product, serve):
    site = serve({"/": article("home", ["/a", "/b"]), "/a": article("a"), "/b": article("b")})
    product.crawl(site.url)
    with sqlite3.connect(product.folder / "dustcrawl.db") as store:
        where = "address = (SELECT content FROM documents WHERE url LIKE '%/a')"
        (body,) = store.execute(f"SELECT body FROM contents WHERE {where}").fetchone()
        damaged = body[:40] + bytes([body[40] ^ 255]) + body[41:]
        store.execute(f"UPDATE contents SET body = ? WHERE {where}", [damaged])
    store.close()
    assert f"{site.origin}/a is damaged" in product.run("export", "-O", "x.jsonl", status=1).stderr
    assert titles(product.feed("x.jsonl")) == ["b", "home"]


def test_a_bomb_of_tags_is_refused(product, serve):
    bomb = Reply(gzip.compress(b"<p>" * 20_000_000, 1), headers={"Content-Encoding": "gzip"})
    site = serve({"/": article("home", ["/bomb"]), "/bomb": bomb})
    assert titles(product.crawl(site.url, MEMUSAGE_LIMIT_MB=800)) == ["home"]
    assert "more than 1,000,000 tags" in product.last.stderr


def test_an_export_ends_quietly_when_its_reader_has_seen_enough(product, serve):
    pages = {f"/{n}": html("Long", f"<p>{prose(n, 400)}") for n in range(6)}  # It fills a pipe.
    product.crawl(serve(pages | {"/": article("home", pages)}).url)
    with product.start("export") as export:
        assert export.stdout.readline().startswith("{")
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == ("", 0)


def test_json_lines_keep_to_the_chosen_fields(product, serve):
    site = serve({"/": article("home")})
    assert product.crawl(site.url, FEED_EXPORT_FIELDS="title,url") == [
        {"title": "home", "url": site.url}
    ]
