import pytest
from scrapy.http import HtmlResponse

from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received

URL = "http://a.test/"


def read(html, remove, content=None):
    response = received(HtmlResponse(URL, body=html, encoding="utf-8"))
    return read_page(response, URL, content, Reading(fields=["markdown", "links"], remove=remove))


@pytest.mark.parametrize(
    ("html", "remove", "expected"),
    [
        ("<p>a<p class=x>b<p id=y>c<p>d", ".x, #y", "a d"),
        ("<p>a<sup>1</sup>. b", "sup", "a. b"),
        ("<div>a<div class=x><div class=x>b</div></div>c</div>", ".x", "a c"),
        ("<p>a", ".none", "a"),
        ("<p>a", "*", ""),
    ],
)
def test_what_is_removed_is_in_no_block_and_no_markdown(html, remove, expected):
    page = read(html, remove)
    assert " ".join(block.text for block in page.document.blocks) == expected
    assert page.details["markdown"].split() == expected.split()


def test_removal_holds_within_the_content():
    assert read("<p>a<div><p>b<p class=x>c</div>", ".x", "div").document.text == "b"


def test_a_removed_cell_keeps_its_column():
    table = "<table><tr><th>a<th>b<tr><td class=x>1<td>2</table>"
    assert read(table, ".x").details["markdown"].splitlines()[-1].split() == ["|", "|", "2", "|"]


def test_removed_links_are_still_followed_and_listed():
    page = read("<p>a<p class=x><a href=/next>b</a>", ".x")
    assert page.links.hrefs == ("/next",)
    assert page.details["links"] == [{"url": f"{URL}next", "text": "b"}]
