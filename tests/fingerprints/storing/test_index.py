import random
import threading
import tracemalloc
from collections import Counter
from unittest.mock import Mock

import pytest
from more_itertools import consume
from sqlalchemy import create_engine, event, func, select

from fingerprints import Decision, Document, Filter
from fingerprints.methods import METHODS
from fingerprints.storing import sites
from fingerprints.storing.index import BUCKET_SIZE, Index
from fingerprints.storing.schema import contents, document_keys, documents
from fingerprints.storing.store import delete_corpus, latest, load_document, restore_document
from tests.fingerprints.filler import page, prose, story

KEPT, DROPPED, HELD = Decision.KEPT, Decision.DROPPED, Decision.HELD


def count(connection, table, *where):
    return connection.scalar(select(func.count()).select_from(table).where(*where))


def decisions(verdicts):
    return [verdict.decision for verdict in verdicts]


def with_address(n, copy):
    """Each page shows its address, which only unlike pages can prove to be the site's habit."""
    path = f"/story/{n}" + "/copy" * copy
    main = f"{story(n)}<div class=box>You are at {path}</div>"
    return page(main, f"http://a.test{path}", heading=f"Story {n}")


def job(n, extra=""):
    return page(f"<p>{prose(n, 2)}</p>{story('about us', 9)}{extra}", f"http://a.test/job/{n}")


def noted():
    """A job with an advertisement, which other pages may yet show to be on all of the site."""
    return job(1, "<div class=ad>Kettles at half price</div>")


def test_the_first_copy_of_a_batch_is_kept(connection):
    urls = ["http://a.test/1?s=2", "http://a.test/articles/1", "http://a.test/articles/1/print"]
    second, first, third = Index(connection, 1).add([page(story(1), urls[n]) for n in (1, 0, 2)])
    assert decisions([first, second, third]) == [DROPPED, KEPT, DROPPED]
    assert (first.url, first.original_url, first.original_id) == (urls[0], urls[1], second.id)
    assert (first.reason, first.similarity) == ("an exact copy", 1)
    assert count(connection, documents, documents.c.original_id == second.id) == 2
    assert count(connection, contents) == 1


def test_protected_urls_are_kept(connection):
    copies = [page(story(1), f"http://a.test/{n}") for n in range(3)]
    verdicts = Index(connection, 1).add(copies, protected={copies[0].url, copies[2].url})
    assert decisions(verdicts) == [KEPT, DROPPED, KEPT]


def test_pages_without_readable_text_are_never_duplicates(connection):
    shell = Document.from_html("<script src=a.js></script><div id=app></div>")
    broken = Document.from_file(b"", media_type="image/png")
    verdicts = Index(connection, 1).add([shell, broken, Document.from_html("")] * 2)
    assert decisions(verdicts) == [KEPT] * 6
    assert [v.reason for v in verdicts[:3]] == [
        "needs rendering",
        "neither PDF nor Word",
        "no text",
    ]


def test_corpora_and_methods_are_apart(connection):
    for index in (
        Index(connection, 1),
        Index(connection, 2),
        Index(connection, 1, "simhash"),
        Index(connection, 1, "terms"),
    ):
        assert decisions(index.add([page(story(1))] * 2)) == [KEPT, DROPPED]
    assert count(connection, contents) == 1


def test_a_threshold_for_one_site(connection):
    relations = sites.Unrelated()
    relations.threshold = {"b.test": 0.8}.get
    index = Index(connection, 1, relations=relations)
    for site, expected in ("a.test", KEPT), ("b.test", DROPPED):
        pages = [page(story(site), f"http://{site}/{name}", heading=name) for name in ("A", "B")]
        assert decisions(index.add(pages)) == [KEPT, expected]


def test_a_doubt_is_held_until_unlike_pages_bear_it_out(connection):
    index = Index(connection, 1)
    original, copy = index.add([with_address(0, 0), with_address(0, 1)])
    assert decisions([original, copy]) == [KEPT, HELD]
    assert index.rejudge() == []
    index.add([with_address(n, 0) for n in range(1, 16)])
    [changed] = index.rejudge()
    assert (changed.id, changed.decision, changed.original_id) == (copy.id, DROPPED, original.id)
    assert decisions(index.add([with_address(5, 2)])) == [DROPPED]


def test_a_new_index_carries_on(connection):
    Index(connection, 1).add([with_address(0, 0), with_address(0, 1), job(1), noted()])
    index = Index(connection, 1)
    index.add([with_address(n, 0) for n in range(1, 8)])
    index.sites.forget("a.test")
    assert index.rejudge(["b.test"], final=True) == []
    changed = index.rejudge(["a.test"], final=True)
    assert {v.url: v.decision for v in changed} == {
        "http://a.test/story/0/copy": DROPPED,
        "http://a.test/job/1": KEPT,
    }
    assert count(connection, documents, documents.c.decision == HELD) == 0


def test_the_copy_of_a_held_page_follows_it(connection):
    index = Index(connection, 1)
    _, held = index.add([job(1), noted()])
    [copy] = index.add([noted()])
    assert (held.original_id, copy.decision, copy.original_id) == (None, HELD, held.id)
    first, second = index.rejudge(final=True)
    assert (first.decision, second.decision, second.original_id) == (KEPT, DROPPED, held.id)


def test_a_held_page_does_not_wait_for_the_end(sqlite, monkeypatch):
    monkeypatch.setattr("fingerprints.storing.waiting.HELD_PAGES", 40)
    with sqlite.begin() as connection:
        index, changed = Index(connection, 1), []
        index.add([job(1), noted()])
        for n in range(0, 500, 20):
            index.add([page(f"<p>{prose(n + k, 1)}</p>") for k in range(20)])
            changed += index.rejudge()
            assert n > 300 or not changed  # So few wait longer.
    assert decisions(changed) == [KEPT]


def test_statements_are_few_and_an_idle_rejudge_has_none(connection):
    index, statements = Index(connection, 1), []
    index.rejudge()
    event.listen(connection, "before_execute", lambda *args: statements.append(args[1]))
    index.add([page(story(n)) for n in range(16)])
    assert len(statements) <= 5
    statements.clear()
    assert index.rejudge() == statements == []


def test_a_copy_is_found_among_many_look_alikes(connection):
    def product(n, separator):
        main = f"<p>Item {n}</p><p>Green tea{separator}in a tin</p>"
        return page(main + story("kettle"), f"http://a.test/{n}")

    index = Index(connection, 1)
    assert set(decisions(index.add([product(n, " ") for n in range(60)]))) == {KEPT}
    assert index.add([product(59, "<p>")])[0].original_url == "http://a.test/59"
    sizes = connection.scalars(select(func.count()).select_from(document_keys).group_by("key"))
    assert max(sizes) == BUCKET_SIZE


def test_a_page_that_many_sites_have_is_still_found_within_each(connection):
    pages = [Document.from_text("Not found", site=str(n)) for n in range(3 * BUCKET_SIZE)]
    index = Index(connection, 1)
    assert set(decisions(index.add(pages))) == {KEPT}
    assert set(decisions(index.add(pages))) == {DROPPED}


@pytest.mark.parametrize("seed", range(3))
def test_each_page_is_kept_once_in_any_order(seed):
    pages = [(n, with_address(n, copy)) for n in range(20) for copy in range(3)]
    pages += [(f"job {n}", job(n, "<br>" * k)) for n in range(20) for k in range(2)]
    # A paragraph that two pages share is content, and so is a value that many carry.
    pages += [(f"twin {n}", job(n, story("shared", 1))) for n in range(2)]
    colours = [f"<div class=note>Colour: {name}</div>" for name in ("red", "blue")]
    pages += [((n, colour), page(story((n,)) + colour)) for n in range(6) for colour in colours]
    random.Random(seed).shuffle(pages)
    numbered = [
        Document(doc.url if "/story/" in doc.url else str(n), doc.site, doc.title, doc.blocks)
        for n, (_, doc) in enumerate(pages)
    ]
    labels = {doc.url: label for doc, (label, _) in zip(numbered, pages, strict=True)}
    verdicts = list(Filter().judge(numbered))
    kept = Counter(labels[v.url] for v in verdicts if v.decision is KEPT)
    assert len(verdicts) == len(pages)
    assert kept == dict.fromkeys((label for label, _ in pages), 1)


def test_documents_round_trip_and_can_be_restored(connection):
    pages = [page(f"<pre>a\n b</pre><img src=x>{story(1)}"), Document.without_text("broken")] * 2
    verdicts = Index(connection, 1).add(pages)
    assert [load_document(connection, verdict.id) for verdict in verdicts] == pages
    assert verdicts[2].decision is DROPPED
    assert restore_document(connection, verdicts[2].id).decision is KEPT
    assert count(connection, documents, documents.c.original_id.is_not(None)) == 0
    with pytest.raises(KeyError):
        load_document(connection, 999)


def test_deleting_a_corpus_spares_what_another_uses(connection):
    Index(connection, 1).add([page(story(1)), page(story(2))])
    [verdict] = Index(connection, 2).add([page(story(1))])
    delete_corpus(connection, 1)
    assert (count(connection, documents), count(connection, contents)) == (1, 1)
    assert count(connection, document_keys, document_keys.c.corpus == 1) == 0
    assert load_document(connection, verdict.id) == page(story(1))


def test_copies_that_reach_two_workers_at_once_are_kept_once(postgresql):
    verdicts, start = [], threading.Barrier(2)

    def work(worker):
        connection = postgresql.connect()
        index = Index(connection, 1)
        for batch in range(10):
            pages = [page(story((batch, n)) + ("<p>a b", "<p>a<p>b")[worker]) for n in range(4)]
            start.wait(timeout=30)
            with connection.begin():
                verdicts.extend(index.add(pages[:: 1 if worker else -1]))
        connection.close()

    workers = [threading.Thread(target=work, args=(n,)) for n in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert Counter(decisions(verdicts)) == {KEPT: 40, DROPPED: 40}


@pytest.mark.parametrize("method", METHODS)
def test_each_method_drops_a_near_copy_and_keeps_the_rest(method):
    text = prose(1, 120)
    texts = [
        text,
        prose(2, 120),
        "",
        "",
        "word",
        "東京",
        text.replace(". ", ".  ").replace(".", " .", 1),
    ]
    duplicates = Filter(method)
    verdicts = [next(duplicates.judge([Document.from_text(text)])) for text in texts]
    assert decisions(verdicts) == [KEPT] * 6 + [DROPPED]
    assert verdicts[-1].original_id == verdicts[0].id


def test_bad_choices_are_named():
    with pytest.raises(ValueError, match="choose from default, simhash"):
        Filter("minhash")
    with pytest.raises(ValueError, match="at most 1"):
        Filter(threshold=80)


def test_pages_of_other_sites_that_share_only_a_disclaimer_are_not_loaded():
    def text(n):
        return f"{prose(('d', n % 10), 2)} {prose(n, 30)}"

    documents = [Document.from_text(text(n), url=f"http://{n}.test/") for n in range(400)]
    verdicts = Filter().judge(documents)
    assert sum(verdict.reason != "no other page has its content" for verdict in verdicts) < 5


def test_a_copy_with_other_line_breaks_is_found_among_many_look_alikes(sqlite):
    def rebroken(n):
        main = f"<p>{prose(n, 2).replace('. ', '.<p>')}</p>{story('about us', 9)}"
        return page(main, f"http://a.test/again/{n}")

    with sqlite.begin() as connection:
        index = Index(connection, 1)
        index.add([job(n) for n in range(200)])
        index.rejudge(final=True)
        copies = index.add([rebroken(n) for n in range(0, 200, 4)])
    assert sum(v.original_url == f"http://a.test/job/{4 * n}" for n, v in enumerate(copies)) >= 45


def test_a_filters_database_from_before_simhashes_and_bases_gets_them(tmp_path):
    url = f"sqlite:///{tmp_path}/index.db"
    list(Filter(database=url).judge([page(story(1))]))
    with create_engine(url).begin() as connection:
        [whole] = connection.scalars(select(documents.c.sketch))
        connection.execute(documents.update().values(sketch=whole[:64]))
        connection.exec_driver_sql("ALTER TABLE documents DROP COLUMN basis")
    [verdict] = Filter(database=url).judge([page(story(1))])
    with create_engine(url).begin() as connection:
        assert set(connection.scalars(select(documents.c.sketch))) == {whole}
    assert verdict.decision is DROPPED and int.from_bytes(whole[64:]) == page(story(1)).simhash


def test_a_template_is_learned_from_no_more_of_the_store_than_its_bound(connection, monkeypatch):
    index = Index(connection)
    index.add([page(story(n), f"http://a.test/{n}") for n in range(30)])
    sizes = list(latest(connection, 0, "a.test", 100).values())
    monkeypatch.setattr(sites.Template, "learn", learn := Mock())
    for bound, pages in (1, 1), (sum(sizes[:10]), 10), (sum(sizes), 30):
        monkeypatch.setattr(sites, "TEMPLATE_BYTES", bound)
        learn.reset_mock()
        Index(connection).sites.evidence("a.test").template()
        assert learn.call_count == pages


def test_a_filter_gives_no_verdict_that_later_documents_take_back(monkeypatch):
    def shirt(n):
        url, main = f"http://a.test/{n}", f"{story(n, 2)}<a href='/{n}?size=xl'>XL</a>"
        return [page(main, url), page("<p>Sold out</p>" * (n < 6) + main, f"{url}?size=xl")]

    monkeypatch.setattr("fingerprints.filter._BATCH", 2)
    for shirts, dropped in (6, 6), (7, 1):
        verdicts = list(Filter().judge(one for n in range(shirts) for one in shirt(n)))
        assert Counter(decisions(verdicts)) == {DROPPED: dropped, KEPT: 2 * shirts - dropped}


def test_a_copy_of_another_sites_held_page_gets_its_last_verdict():
    def text(site, *parts):
        return Document.from_text("\n\n".join(prose(part, 3) for part in parts), site=site)

    originals = [text("a", 1, 2, 3), text("a", 4, 5, 6)]
    longer = [text("b", 1, 2, 3, 7), text("c", 4, 5, 6, 8), text("b", 4, 5, 6, 8)]
    assert decisions(Filter().judge(originals + longer)) == [KEPT] * 4 + [DROPPED]


def test_the_held_pages_of_many_sites_are_looked_up_together(sqlite):
    texts = [f"{prose(n // 2, 6)}\n\n{prose(-n, 2) * (n % 2)}" for n in range(40)]
    with sqlite.begin() as connection:
        index, statements = Index(connection), []
        index.add([Document.from_text(text, site=str(n)) for n, text in enumerate(texts)])
        event.listen(connection, "before_execute", lambda *args: statements.append(args[1]))
        assert decisions(index.rejudge(final=True)) == [KEPT] * 20
    assert sum("documents.decision = " in str(statement) for statement in statements) <= 4


def test_a_filters_memory_does_not_grow_with_sites_of_one_document():
    verdicts = Filter().judge(Document.from_text(str(n), site=str(n)) for n in range(1000))
    consume(verdicts, 64)
    tracemalloc.start()
    consume(verdicts, 128)
    snapshot = tracemalloc.take_snapshot()
    tracemalloc.stop()
    of_sites = snapshot.filter_traces([tracemalloc.Filter(True, sites.__file__)])
    assert sum(trace.size for trace in of_sites.traces) < 20_000
