import pytest
from scrapy.http import HtmlResponse

from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from web import article, html, prose


def details(body, path="/", **headers):
    url = f"http://a.test{path}"
    response = HtmlResponse(url, body=body, encoding="utf-8", headers=headers)
    return read_page(received(response), url, how=Reading(agent="ada")).details


@pytest.mark.parametrize(
    ("language", "byline", "day"),
    [
        ("en", "By Ada · March 9th, 2024", "2024-03-09"),
        ("en", "Posted Sept. 3, 2021, updated 4 Oct 2022", "2021-09-03"),
        ("de", "09.03.24, 10:00 Uhr", "2024-03-09"),
        ("en", "Veröffentlicht am 9. März 2024", "2024-03-09"),
        ("es", "9 de marzo de 2024", "2024-03-09"),
        ("fr", "le 1er août 2023", "2023-08-01"),
        ("ru", "9 марта 2024 г.", "2024-03-09"),
        ("fi", "9. maaliskuuta 2024", "2024-03-09"),
        ("hu", "2024. március 9.", "2024-03-09"),
        ("ja", "2024年3月9日", "2024-03-09"),
        ("en-US", "03/09/2024", "2024-03-09"),
        ("pt", "03/09/2024", "2024-09-03"),
        (
            "en",
            "<time datetime=2024-03-09T10:00+01:00>Yesterday</time>",
            "2024-03-09T10:00:00+01:00",
        ),
        ("en", "03/09/2024", None),
        ("en", "Version 1.10.12.4 of 2024", None),
        ("en", "Opens on 9 March 2099", None),
        ("en", "30 February 2024", None),
        ("en", "9 March 2024<p>8 March 2024<p>7 March 2024", None),
    ],
)
def test_a_byline_dates_a_page(language, byline, day):
    page = html("Tea", f"<p>{byline}</p><div>{prose(1)}</div>")
    assert details(page.replace("<html>", f"<html lang={language}>"))["published"] == day


@pytest.mark.parametrize(
    ("head", "path", "day"),
    [
        ("<meta name=DC.date.issued content=2024/03/09>", "/2001/01/01/a", "2024-03-09"),
        ("<meta name=date.modified content=2024-03-09>", "/2001/01/02/a", "2001-01-02"),
        (
            "<meta property=article:published_time content=2024-03-10T01:00:00.5Z>"
            "<script type=application/ld+json>"
            '{"datePublished": "2024-03-09T20:00:00.5-05:00"}</script>',
            "/",
            "2024-03-09T20:00:00-05:00",
        ),
        ("<meta itemprop=datePublished content=0001-01-01T00:00:00Z>", "/", None),
    ],
)
def test_stated_dates(head, path, day):
    assert details(article("a", head=head), path)["published"] == day


def test_the_date_in_a_site_s_footer_is_not_the_page_s():
    assert details(article("a") + "<footer>Built on 9 March 2024</footer>")["published"] is None


@pytest.mark.parametrize(
    ("head", "header", "noindex"),
    [
        ("<meta name=ROBOTS content='NOINDEX,follow'>", "", True),
        ("<meta name=ada content=none>", "", True),
        ("<meta name=bob content=noindex>", "", False),
        ("<meta name=robots content='max-image-preview:none'>", "", False),
        ("", "noindex", True),
        ("", "bob: noarchive, noindex", False),
        ("", "unavailable_after: 25 Jun 2010 15:00:00 PST, noindex", True),
    ],
)
def test_noindex(head, header, noindex):
    assert details(article("a", head=head), **{"X-Robots-Tag": header})["noindex"] is noindex


def test_what_a_page_does_not_say_is_null():
    told = details(article("a"), **{"Content-Language": "pt_br"})
    assert [told[name] for name in ("description", "canonical", "language")] == [
        None,
        None,
        "pt-BR",
    ]
