"""What counts as new on a site."""

import pytest

from crawler.engine.leaving import novelty
from crawler.engine.leaving.novelty import Novelty, _things
from crawler.engine.url import News
from fingerprints import Document

FIRST = "<p>Owls hunt at night.</p><p>They nest in trees.</p>"
LINKS = '<ul><li><a href="/a">Barn owl</a><li><a href="/b">Tawny owl</a></ul>'


def read(site, path, main, title="Owls", frame="", is_list=None):
    markup = f"<title>{title}</title><nav>{frame}</nav><main>{main}</main>"
    document = Document.from_html(markup, url=f"http://a.test{path}")
    return site.read(document, document.lines, is_list)


@pytest.mark.parametrize(
    ("second", "news"),
    [
        ({"main": FIRST + LINKS}, News.NONE),
        ({"main": LINKS.replace("/a", "/c?sort=1") + FIRST}, News.NONE),
        ({"main": FIRST}, News.NONE),
        ({"main": FIRST, "frame": "You are at birds"}, News.NONE),
        ({"main": "<p>Owls hunt at night.</p>"}, News.ARRANGEMENT),
        ({"main": FIRST + "<p>They hoot.</p>"}, News.CONTENT),
        ({"main": FIRST + "<p>You are at birds</p>"}, News.CONTENT),
        ({"main": FIRST, "title": "Barn owl"}, News.CONTENT),
        ({"main": FIRST + '<p><img src="/owl.png"></p>'}, News.CONTENT),
        ({"main": FIRST + LINKS.replace("/a", "/owls.csv")}, News.CONTENT),
        ({"main": FIRST + LINKS.replace("/a", "https://b.test/a")}, News.CONTENT),
    ],
)
def test_a_page_is_news_for_its_lines_pictures_and_files(second, news):
    site = Novelty()
    assert read(site, "/owls", FIRST + LINKS, frame="You are at") is News.CONTENT
    read(site, "/birds", "<p>All birds.</p>", title="Birds")
    read(site, "/owls?from=owls", FIRST + LINKS, frame="You are at owls")
    assert read(site, "/owls?from=birds", **second) is news


@pytest.mark.parametrize(("figures", "news"), [(1, News.ARRANGEMENT), (5, News.CONTENT)])
def test_a_filtered_list_is_no_news_for_counting_its_results(figures, news):
    def listing(first):
        return "".join(f"<p>{first + n} results</p>" for n in range(figures)) + LINKS

    site = Novelty()
    read(site, "/shop?f=red", listing(100), is_list=True)
    assert read(site, "/shop?f=blue", listing(200), is_list=True) is news


def test_a_filter_s_export_is_news_only_for_new_words():
    site, texts = Novelty(), ("barn owl 1 tawny owl 2", "tawny owl 2 barn owl 1", "eagle owl 3")
    exports = (Document.from_text(text, url="http://a.test/owls.txt?sort=x") for text in texts)
    news = [site.read(export, export.lines, False) for export in exports]
    assert news == [News.CONTENT, News.ARRANGEMENT, News.CONTENT]


def test_what_is_forgotten_seems_new_again_and_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(novelty, "REMEMBERED", 50)
    site = Novelty()
    pages = [f"<p>Line {n}</p>" for n in range(100)]
    assert all(read(site, "/", page) is News.CONTENT for page in pages)
    assert [read(site, "/", page) for page in (pages[-1], pages[0])] == [News.NONE, News.CONTENT]


def test_a_picture_on_another_host_is_content_like_a_local_one():
    html = '<h1>Kettle</h1><img src="//cdn.test/7.png"><img src="/8.png">'
    page = Document.from_html(html, url="http://a.test/7")
    shown = dict(_things(page, page.lines))
    assert shown["//cdn.test/7.png"] and shown["/8.png"]
