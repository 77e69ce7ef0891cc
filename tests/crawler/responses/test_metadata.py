import json
import random

import pytest
from scrapy.http import HtmlResponse

from crawler.responses import dates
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


STORY = {"@type": "NewsArticle", "datePublished": "2024-03-09", "dateModified": "2024-04-01"}
STORY |= {"author": {"@type": "Person", "name": "Ruta Belin"}}
OTHER = {"datePublished": "1998-01-01", "dateModified": "1999-01-01", "author": "Somebody Else"}
FACTS = ("2024-03-09", "2024-04-01", "Ruta Belin")
ANOTHER = OTHER | {"@type": "Article"}


def script(data):
    return f"<script type=application/ld+json>{json.dumps(data)}</script>"


def item(kind, year, name, more="", role=""):
    return (
        f"<div {role} itemscope itemtype=https://schema.org/{kind}>{more}"
        f"<meta itemprop=datePublished content={year}-03-09>"
        f"<time itemprop=dateModified datetime={year}-04-01></time>"
        f"<p itemprop=author itemscope><a itemprop=name href=/me>{name}</a></p></div>"
    )


def facts(head):
    found = details(article("a", head=head))
    return found["published"], found["modified"], found["author"]


@pytest.mark.parametrize(
    "head",
    [
        script(STORY | {"comment": [OTHER], "citation": ANOTHER}),
        script({"@graph": [OTHER | {"@type": kind} for kind in ("ImageObject", "Book")] + [STORY]}),
        script(OTHER | {"@type": "VideoObject"}) + script([STORY]),
        script([ANOTHER | {"@id": "#b"}, STORY | {"citation": {"@id": "http://a.test/#b"}}]),
        script([ANOTHER | {"url": "/other"}, STORY]),
        script([ANOTHER, STORY | {"mainEntityOfPage": {"@id": "https://a.test"}}]),
        script(OTHER | {"@type": "WebPage", "mainEntity": STORY}),
        script([ANOTHER, {"@type": "QAPage", "mainEntity": {"@id": "q"}}, STORY | {"@id": "q"}]),
        script([STORY | {"author": {"@id": "#r"}}, {"@id": "#r", "name": "Ruta Belin"}]),
        script(STORY | {"author": {"givenName": "Ruta", "familyName": "Belin"}}),
        script([{"@type": "Product"}, OTHER | {"@type": "Review"}, STORY | {"@type": "ItemPage"}]),
        script([{"@type": "WebPage", "mainEntity": {"@type": "Place"}}, STORY]),
        script(STORY | {"@type": ["schema:VideoObject"]}),
        script(OTHER | {"@type": "VideoObject"}) + item("Article", 2024, "By Ruta Belin"),
        script(STORY | {"@type": None}),
        script(STORY).replace(">{", ">//<![CDATA[\n{").replace("}}", "},}//]]>"),
        "<meta name=author content=Site><meta name=pubdate content=2001-01-01>" + script(STORY),
        item(
            "BlogPosting", 2024, "Ruta Belin", item("Comment", 1998, "B", role="itemprop=comment")
        ),
        item("Comment", 1998, "B") + item("Article", 2024, "Ruta Belin"),
        item("WebPage", 1998, "B", item("Article", 2024, "Ruta Belin", role="itemprop=mainEntity")),
        "<meta property=article:author content=https://a.test/ruta>"
        "<meta name=DC.creator content='Ruta Belin'><meta name=date content=2024-03-09>"
        "<meta property=article:modified_time content=2024-04-01>",
    ],
    ids=lambda head: str(len(head)),
)
def test_dates_and_author_are_the_main_entity_s(head):
    assert facts(head) == FACTS


@pytest.mark.parametrize(
    "head",
    [
        script({"@type": "Article", "comment": OTHER}) + "<p>1 January 1998</p>",
        script([{"@type": "Article"}, OTHER | {"@type": "Book"}]),
        script([{"@type": "WebPage"}, OTHER | {"@type": "ImageObject"}]),
        script({"@type": "Product", "review": OTHER}),
        script([ANOTHER | {"url": f"/{n}"} for n in range(2)]),
        script({"@type": "ItemList", "itemListElement": [ANOTHER]}),
        script({"@type": "Article", "author": "https://a.test/ruta"}),
    ],
    ids=lambda head: str(len(head)),
)
def test_those_of_other_entities_are_not_the_page_s(head):
    assert facts(head) == (None, None, None)


def test_several_authors_are_joined():
    metas = "".join(f"<meta name=citation_author content='{name}, X'>" for name in "ABA")
    assert facts(metas)[2] == "X A, X B"
    assert facts(script(STORY | {"author": ["A &amp; B", {"name": "C"}]}))[2] == "A & B, C"


def test_any_structured_data_is_read_without_an_error():
    pick = random.Random(0)
    keys = [*STORY, "@id", "@graph", "@list", "@value", "mainEntity", "url", "name"]

    def value(depth):
        if not depth or pick.random() < 0.2:
            return pick.choice([None, 1, True, "Article", "#a", "//[", "2024-03-09", "\ud800\0"])
        inner = {key: value(depth - 1) for key in pick.sample(keys, 4)}
        return inner if pick.random() < 0.7 else list(inner.values())

    deep = "<script type=application/ld+json>" + '{"author": [' * 5000 + "</script>"
    for head in (deep, *(script(value(3)) for _ in range(150))):
        published, _, author = facts(head)
        assert published in (None, "2024-03-09") and b"\0" not in (author or "").encode()


@pytest.mark.parametrize(
    ("value", "iso"),
    [
        ("2024-03-09+01:00", "2024-03-09"),
        ("2024-03-09-05:00", "2024-03-09"),
        ("2024-03-09Z", "2024-03-09"),
        ("2024-03", "2024-03"),
        ("2024", "2024"),
        ("2024-13", None),
        ("2999", None),
        ("2024-03-09T10:00", "2024-03-09T10:00:00"),
        ("2024-03-09 10:00:00 UTC", "2024-03-09T10:00:00+00:00"),
        ("2024/03/09 10:00:00 -0530", "2024-03-09T10:00:00-05:30"),
        ("2024-03-09T10:00 GMT+1", "2024-03-09T10:00:00+01:00"),
        ("2024-03-09T10:00:00.123+01:00[Europe/Paris]", "2024-03-09T10:00:00+01:00"),
        ("2024-03-09T25:00", "2024-03-09"),
    ],
)
def test_a_date_keeps_its_zone_and_its_precision(value, iso):
    assert dates.stated(value) == iso


@pytest.mark.parametrize(
    "tag",
    ["de-DE-x-formal", "en-US-u-ca-gregory", "sr-Latn-RS", "de-CH-1901", "x-elvish", "es-419"],
)
def test_a_language_tag_is_kept_whole(tag):
    assert details(article("a"), **{"Content-Language": tag.upper()})["language"] == tag
