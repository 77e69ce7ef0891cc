"""A store of each released format opens whole. These files are never made again."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crawler.store.database import opened
from fingerprints import Document
from fingerprints.storing.index import Index
from fingerprints.storing.store import load_verdict
from product import titles
from web import article


def unpack(name, product):
    store = product.folder / "dustcrawl.db"
    store.write_bytes(gzip.decompress(Path(__file__).with_name(name).read_bytes()))
    return store


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*.db.gz")), ids=lambda f: f.name
)
def test_pages_rules_marks_and_fingerprints_survive(product, file):
    unpack(file.name, product)
    pages = product.export("--crawl", "1")
    assert titles(pages) == sorted(["home", "post 0", *(f"post {n}" for n in range(20))])
    assert len(product.rows("duplicates", "--crawl", "1")) == 41
    assert product.rows("overrule", "list")[0]["url"].endswith("/best")
    assert product.run("rules", "apply", "http://127.0.0.1/post/99?zx=c").stdout.endswith("/99\n")
    words = next(page for page in pages if page["title"] == "post 7")["text"].split()[2:8]
    assert product.rows("search", *words, "--crawl", "1")[0]["title"] == "post 7"

    rebroken = article("post 7").replace(". ", ".</p><p>", 1)
    with opened(product.db) as connection:
        [verdict] = Index(1).add(
            connection, [Document.from_html(rebroken, url="http://127.0.0.1/x")]
        )
    assert verdict.original_url.endswith("/post/7")


def test_a_topic_crawl_of_the_first_format_can_be_steered(product):
    with closing(sqlite3.connect(unpack("0001.db.gz", product))) as old:
        old.executescript(
            """
            UPDATE crawls SET spider = 'topic';
            UPDATE responses SET fields = '{"relevance": 0.9, "keyphrases": []}';
            UPDATE urls SET state = 'off topic' WHERE url LIKE '%/post/7';
            UPDATE responses SET fields = '{"relevance": 0.4, "keyphrases": []}'
                WHERE document IN (SELECT document FROM urls WHERE state = 'off topic');
            """
        )
    assert product.rows("relevance")[-1]["relevance"] == 0.4
    assert "post 7" not in titles(product.export())
    product.run("relevance", "0.3")
    assert "post 7" in titles(product.export())


def test_the_second_format_keeps_fields_changes_and_topics(product):
    """Crawl 2 repeats crawl 1 when one post has changed and one fails. Crawl 3 is for a topic."""
    unpack("0002.db.gz", product)
    pages = {page["title"]: page for page in product.export("--crawl", "2")}
    assert len(pages) == 21 and "Corrected" in pages["post 3"]["markdown"]
    assert pages["post 4"]["markdown"].startswith("# post 4")
    assert (pages["post 7"]["language"], len(pages["home"]["links"])) == ("en", 62)
    changes = product.rows("changes", "--crawl", "2")
    assert [(row["change"], row["url"][-7:]) for row in changes] == [("changed", "/post/3")]

    assert titles(product.export("--crawl", "3")) == ["Bread", "Owls"]
    assert product.rows("overrule", "list")[-1]["url"].endswith("/bread")


@pytest.mark.parametrize("file", ["0001.db.gz", "0002.db.gz"])
def test_a_rule_of_an_earlier_judge_skips_nothing_until_it_is_borne_out(product, serve, file):
    def app(target):
        if target == "/":
            return article("home", [f"/post/{n}{q}" for n in range(12) for q in ("", f"?zx={n}")])
        notice = "<div>Recalled</div>" * target.endswith("zx=7")
        return article(target.partition("?")[0]).replace("<p>", f"{notice}<p>", 1)

    unpack(file, product)
    site = serve(app)
    assert f"{site.origin}/post/7?zx=7" in {page["url"] for page in product.crawl(site.url)}
    assert len(set(site.fetched)) == 25


def test_an_unfinished_crawl_judges_the_drops_of_an_earlier_judge_again(product):
    with closing(sqlite3.connect(unpack("0002.db.gz", product))) as old, old:
        old.execute("UPDATE crawls SET outcome = 'shutdown' WHERE id = 1")
        dropped = "SELECT id FROM documents WHERE corpus = 1 AND decision = 'dropped'"
        (excused,), (exact,), *_ = old.execute(dropped)
        old.execute("UPDATE documents SET content = 1 + content WHERE id = ?", [excused])
    with opened(product.db) as connection:
        decisions = [load_verdict(connection, id_).decision for id_ in (excused, exact)]
    assert decisions == ["held", "dropped"]
