import random
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from crawler.engine.url import Entry, State
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.store.schema import postings, queries, segments
from crawler.tools.review import overruling
from crawler.tools.search import index, results
from crawler.tools.search.grains import MAX_MISMATCHES, grains_of, mismatches
from crawler.tools.search.merging import Hit, is_copy
from crawler.tools.search.ranking import Candidate, phrases_of
from crawler.tools.search.snippets import snippet
from fingerprints import Document
from fingerprints.storing.index import Index
from web import prose


class Store:
    def __init__(self, connection):
        self.connection = connection
        self.crawl = crawls.begin(connection, "site", [], 0, None, False)
        self.indexed = 0

    def put(self, name, text, state=State.KEPT):
        document = Document.from_text(text, url=f"http://a.test/{name}", title=str(name))
        [verdict] = Index(self.connection, self.crawl.id).add([document])
        entry = Entry(document.url, "a.test", state=state, document=verdict.id, cluster=verdict.id)
        urls.save(self.connection, self.crawl.id, [entry])
        return entry

    def search(self, query):
        searched = index.SearchIndex(self.connection, self.crawl)
        searched.update()
        return [result.title for result in results.search([searched], phrases_of(query), 100)]

    def count(self, table):
        return self.connection.scalar(select(func.count()).select_from(table))

    def track(self, pages, label, total):
        self.indexed += total
        return pages


@pytest.fixture
def store(database, monkeypatch):
    with opened(database, create=True) as connection:
        store = Store(connection)
        monkeypatch.setattr(index, "with_progress", store.track)
        yield store


def test_an_index_that_grew_bit_by_bit_finds_what_a_scan_finds(store, monkeypatch):
    monkeypatch.setattr(index, "SEGMENT_PAGES", 16)
    pick, vocabulary, texts = random.Random(0), [f"w{n}" for n in range(20)], {}
    assert store.search("w0") == []
    for _ in range(15):
        for _ in range(pick.randrange(8)):
            name = f"page{len(texts)}"
            texts[name] = pick.sample(vocabulary, 5)
            store.put(name, " ".join(texts[name]))
        word = pick.choice(vocabulary)
        assert sorted(store.search(word)) == sorted(name for name in texts if word in texts[name])
    assert store.count(segments) <= 7
    assert store.indexed < 4 * len(texts)


def test_drops_restorations_and_pruning_are_noticed(store):
    held, dropped = (
        store.put("held", "an owl", State.HELD),
        store.put("gone", "owls", State.DROPPED),
    )
    store.put("aside", "owl pie", State.OFF_TOPIC)
    assert store.search("owl") == store.search("owl") == ["held"]
    urls.save(store.connection, store.crawl.id, [replace(held, state=State.DROPPED)])
    assert store.search("owl") == []
    overruling.restore(store.connection, store.crawl.id, dropped.url)
    assert store.search("owl") == ["gone"]
    crawls.prune(store.connection, store.crawl.id)
    assert [store.count(table) for table in (segments, postings, queries)] == [0, 0, 0]


def test_only_recent_queries_that_recur_are_remembered(store, monkeypatch):
    monkeypatch.setattr(results, "REMEMBERED", 2)
    store.put("a", "owl hawk swan")
    for query in ("swan", "owl", "owl", "hawk"):
        store.search(query)
    store.connection.execute(postings.delete())
    assert [store.search(query) for query in ("owl", "hawk", "swan")] == [["a"], [], []]


def test_grains_tell_edited_copies_from_other_texts():
    def distance(a, b):
        return mismatches(*(grains_of(Document.from_text(text)) for text in (a, b)))

    texts = [prose(n, 30) for n in range(100)]
    assert sum(distance(t, f"{t} {prose(t, 2)}") <= MAX_MISMATCHES for t in texts) >= 98
    assert min(map(distance, texts, texts[1:])) > MAX_MISMATCHES
    assert min(distance(f"w{n}", f"w{n + 1}") for n in range(100)) > MAX_MISMATCHES


@pytest.mark.parametrize(
    ("url", "grains", "clusters", "expected"),
    [
        ("http://b.test/", 0b0101, {1: 7}, True),
        ("http://b.test/", 2**64 - 1, {1: 7}, False),
        ("http://b.test/", 2**64 - 1, {0: 1, 1: 7}, True),
        ("http://b.test/", 0, {0: 2, 1: 7}, False),
        ("http://a.test/other", 0b0101, {1: 7}, False),
        ("http://a.test/other", 0, {1: 7}, True),
    ],
)
def test_known_groups_come_before_grains(url, grains, clusters, expected):
    first = Hit(Candidate(1, 0, 1, 0), "http://a.test/", "Title", {0: 1})
    assert is_copy(first, Hit(Candidate(1, 1, 7, grains), url, "Title", clusters)) is expected


@pytest.mark.parametrize("filler", ["Words without end ", "A sentence. ", "字"])
def test_a_snippet_is_short_and_has_the_words(filler):
    document = Document.from_text(f"{filler * 300} owl {filler * 300}")
    passage = snippet(document, phrases_of("owl"))
    assert "owl" in passage and len(passage) < 210
