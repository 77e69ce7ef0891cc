import json
import re
from hashlib import sha256
from itertools import count

import pytest

from crawler.engine.pages import omissions, samples
from product import FAST
from simulation import ORIGIN, Simulation
from web import article, html, prose

BOX, OTHER = prose("box"), prose("other box")


def boxed(n, box=BOX, name="a"):
    """The box stands within the article, where nothing in one page tells it from the text."""
    body = f"<p>{prose((n, 0))}</p><p class={name}>{box}</p><p>{prose((n, 1))}</p>"
    return html(prose(("name", n), 1)[:20].strip(), body)


def site(size, box=BOX):
    pages = {f"/p/{n}": boxed(n, box) for n in range(size)}
    return pages | {"/": article("home", pages)}


def texts(crawl):
    return {url: item["text"] for url, item in crawl.items.items()}


def with_box(crawl):
    return [url for url, text in texts(crawl).items() if BOX in text or OTHER in text]


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "SAMPLE", 10)
    monkeypatch.setattr(samples, "HORIZON", 20)
    seeds = count()
    return lambda app, **options: Simulation(app, next(seeds), f"{tmp_path}/store.db", **options)


def test_a_late_template_loses_its_box_too_and_items_stream(crawl):
    late = {f"/late/{n}": boxed(100 + n, OTHER, "b") for n in range(8)}
    pages = site(40) | late | {"/p/39": article("last", late)}
    done = crawl(pages)
    assert sorted(done.output) == sorted(pages) and not with_box(done)
    assert all(prose((n, 1)) in texts(done)[f"/p/{n}"] for n in range(39))
    assert 10 < min(done.fed.values()) < 15 and done.fed["/"] < 25


def test_a_huge_page_is_output_whole_and_waits_for_no_sample(crawl, monkeypatch):
    monkeypatch.setattr(omissions, "LARGEST", 5000)
    book = boxed("book").replace("</main>", f"<p>{prose('book', 100)}</p></main>")
    pages = site(14)
    done = crawl(pages | {"/p/book": book + '<a href="/">Home</a>'}, start="/p/book")
    assert with_box(done) == ["/p/book"] and done.fed["/p/book"] == 1


@pytest.mark.parametrize("stop", [(5, None), (12, None), (9, "closespider_pagecount")])
def test_a_resumed_crawl_goes_on_with_its_samples(crawl, stop):
    pages = site(14)
    first, rest = crawl(pages, stop=stop), crawl(pages, resume=True)
    assert sorted(first.output + rest.output) == sorted(pages) and not with_box(rest)


def test_an_unchanged_page_keeps_its_text_however_its_site_changes(crawl):
    few = crawl(site(3), incremental=True)
    more = crawl(site(14), incremental=True)
    assert sorted(with_box(more)) == sorted(with_box(few)) == ["/p/0", "/p/1", "/p/2"]
    fewer = crawl(site(5), incremental=True)
    assert not fewer.output and texts(fewer).items() <= texts(more).items()


def test_a_change_of_the_box_is_no_change_of_a_page(crawl):
    before = crawl(site(8), incremental=True)
    night = crawl(site(8, OTHER) | {"/p/3": boxed(99, OTHER)}, incremental=True)
    assert night.output == ["/p/3"] and night.changes == {"changed /p/3"} and not with_box(night)
    assert texts(night)["/p/4"] == texts(before)["/p/4"]


def test_an_early_copy_loses_the_box_when_it_is_restored(product):
    pages = site(8) | {"/copy": boxed(0)}
    done = Simulation(pages | {"/": article("home", pages)}, db=product.db)
    (copy,) = {"/copy", "/p/0"} - set(done.output)
    product.run("overrule", "restore", ORIGIN + copy)
    assert [BOX in item["text"] for item in product.export()] == [False] * 10


OWN = """
import crawler

class Own(crawler.SiteSpider):
    name = "own"

    def parse(self, response):
        for page in super().parse(response):
            yield {"body": page["text"], "title": page["title"], "mine": response.css(".a").get()}
"""


def test_the_feed_the_export_and_the_search_agree(product, serve):
    server = serve({url: re.sub("<title>[^<]*", "<title>Site", p) for url, p in site(35).items()})
    fed = product.crawl(server.url, DUSTCRAWL_FIELDS="markdown,simhash")
    assert sorted(map(json.dumps, fed)) == sorted(map(json.dumps, product.export()))
    assert len(fed) == 36 and BOX[:30] not in json.dumps(fed)
    for item in fed:
        assert item["markdown"] == "# " + item["text"].replace("\n", "\n\n")
        assert item["digest"] == sha256(item["text"].encode()).hexdigest()
        assert item["title"] == item["text"].partition("\n")[0]
    assert not any(BOX[:30] in row["snippet"] for row in product.rows("search", BOX[:30]))

    product.run(
        "runspider", product.write("own.py", OWN), "-O", "own.jsonl", url=server.url, **FAST
    )
    own = product.feed("own.jsonl")
    assert {(i["title"], i["body"]) for i in own} == {(i["title"], i["text"]) for i in fed}
    assert sum(BOX in (item["mine"] or "") for item in own) == 35
    assert sorted(map(json.dumps, own)) == sorted(map(json.dumps, product.export()))
