"""A store of each released format opens whole. These files are never made again."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crawler.engine.causes import Cause
from crawler.store import urls
from crawler.store.crawls import identity_of
from crawler.store.database import key_of, opened
from fingerprints import Document
from fingerprints.storing.index import Index
from fingerprints.storing.store import load_verdict
from product import titles
from web import article, prose

STORES = sorted(path.name for path in Path(__file__).parent.glob("*.db.gz"))


def unpack(name, product):
    store = product.folder / "dustcrawl.db"
    store.write_bytes(gzip.decompress(Path(__file__).with_name(name).read_bytes()))
    return store


@pytest.mark.parametrize("file", STORES)
def test_pages_rules_marks_and_fingerprints_survive(product, file):
    unpack(file, product)
    pages = product.export("--crawl", "1")
    assert {(page["author"], page["modified"]) for page in pages} == {(None, None)}
    assert titles(pages) == sorted(["home", "post 0", *(f"post {n}" for n in range(20))])
    assert len(product.rows("duplicates", "--crawl", "1")) == 41
    assert product.rows("overrule", "list")[0]["url"].endswith("/best")
    assert product.run("rules", "apply", "http://127.0.0.1/post/99?zx=c").stdout.endswith("/99\n")
    words = next(page for page in pages if page["title"] == "post 7")["text"].split()[2:8]
    assert product.rows("search", *words, "--crawl", "1")[0]["title"] == "post 7"

    rebroken = article("post 7").replace(". ", ".</p><p>", 1)
    with opened(product.db) as connection:
        [verdict] = Index(connection, 1).add(
            [Document.from_html(rebroken, url="http://127.0.0.1/x")]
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


def test_the_third_format_keeps_authors_omissions_and_guesses(product):
    """Crawl 2 is of a blog whose notes all end in one box, and which spells out one address."""
    unpack("0003.db.gz", product)
    pages = {page["title"]: page for page in product.export("--crawl", "2")}
    assert sorted(pages) == ["blog", "hidden", *(f"note {n}" for n in range(8))]
    note = pages["note 3"]
    assert (note["author"], note["modified"]) == ("The editors", "2026-03-09")
    assert prose(("note 3", 2)) in note["text"]
    assert prose("box", 4) not in note["text"] + note["markdown"]
    with opened(product.db) as connection:
        guess = urls.find(connection, 2, pages["hidden"]["url"])
    assert (guess.is_guess, guess.cause) == (True, Cause.VERDICT)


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


SENTENCES = [
    ("kept", "like no other", Cause.VERDICT),
    ("kept", "like no other; unchanged since the last crawl", Cause.UNCHANGED),
    ("kept", "marked as on the topic", Cause.MARKED_ON_TOPIC),
    ("held", "x; it may be a wall's notice, or have changed only by noise", Cause.WITHHELD),
    ("held", "like no other; it may be off the topic", Cause.MAY_BE_OFF_TOPIC),
    ("off topic", "relevance 0.1 is below 0.5 (DUSTCRAWL_RELEVANCE)", Cause.IRRELEVANT),
    ("off topic", "marked as off the topic", Cause.MARKED_OFF_TOPIC),
    ("refused", "excluded by /a/**", Cause.EXCLUDED),
    ("refused", "forbidden by robots.txt", Cause.ROBOTS),
    ("refused", "it ends the session of the login", Cause.LOGOUT),
    ("refused", "no page: image/png", Cause.UNUSABLE),
    ("skipped", "rule 0123456789", Cause.RULE),
    ("barren", "named as barren by /tags/**", Cause.NAMED_BARREN),
    ("barren", "31 other URLs like /t/* brought nothing new", Cause.BARREN_FAMILY),
    ("redirected", "to another site, which is crawled in its place", Cause.MOVED),
    ("redirected", None, None),
    ("read", "tried for a sitemap, and none", Cause.NO_SITEMAP),
    ("failed", "HTTP 500", Cause.ERROR),
    ("walled", "the site gave one answer for all URLs", Cause.WALL),
    ("walled", "like 9 other URLs, it leads to http://a.test/login", Cause.SAME_DETOUR),
]


@pytest.mark.parametrize("file", ["0001.db.gz", "0002.db.gz"])
def test_causes_are_derived_from_the_stored_sentences(product, file):
    with closing(sqlite3.connect(unpack(file, product))) as old, old:
        found = old.execute("SELECT url FROM urls WHERE crawl = 1").fetchall()
        rows = [(*sentence[:2], url) for sentence, (url,) in zip(SENTENCES, found, strict=False)]
        old.executemany("UPDATE urls SET state = ?, reason = ? WHERE crawl = 1 AND url = ?", rows)
    with opened(product.db) as connection:
        entries = [urls.find(connection, 1, url) for *_, url in rows]
    assert [(entry.state, entry.reason, entry.cause) for entry in entries] == SENTENCES


def test_a_mark_of_an_earlier_format_can_be_taken_back(product):
    unpack("0002.db.gz", product)
    url = product.rows("overrule", "list")[0]["url"]
    product.run("overrule", "unmark", url)
    with opened(product.db) as connection:
        entry = urls.find(connection, 1, url)
    assert (entry.state, entry.cause) == ("dropped", Cause.VERDICT)


@pytest.mark.parametrize("file", STORES)
def test_an_unfinished_crawl_of_each_format_is_resumed(product, serve, file):
    site = serve(lambda target: article(f"fresh {target}") if "/post/" in target else None)
    with closing(sqlite3.connect(unpack(file, product))) as old, old:
        old.execute("UPDATE crawls SET outcome = 'shutdown' WHERE id = 1")
        old.execute("UPDATE sites SET settled = 0")
        old.execute("DELETE FROM urls WHERE state = 'skipped'")  # Their server is gone.
        old.execute(
            "INSERT INTO urls (crawl, site, key, url, kind, depth, priority, state, at)"
            " VALUES (1, '127.0.0.1', ?, ?, 'link', 1, 0, 'waiting', 0)",
            [key_of(url := f"{site.origin}/post/77"), url],
        )
        moved = identity_of("site", [site.url])
        old.execute("UPDATE crawls SET identity = ? WHERE id = 1", [moved])
    product.crawl(site.url, DUSTCRAWL_RESUME=1)
    assert {"fresh /post/77", "post 7"} <= set(titles(product.export("--crawl", "1")))
