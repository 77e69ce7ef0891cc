import random
import re
from html import escape

import pytest
from lxml.html import fragment_fromstring
from markdown_it import MarkdownIt
from scrapy.http import HtmlResponse

from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received

URL = "http://a.test/d/"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def markdown(main, around=""):
    response = HtmlResponse(URL, body=f"{around}<main>{main}</main>", encoding="utf-8")
    return read_page(received(response), URL, how=Reading(fields=["markdown"])).details["markdown"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Use <code>x</code><a href=#use>¶</a></h2><p>a<br>b", "## Use `x`\n\na  \nb"),
        ("<p><b>Note:</b> <i>so</i> snake_case", "**Note**: *so* snake_case"),
        (
            "<p><a href='../a b#c'>A</a> <a href='javascript:x()'>B</a>",
            "[A](http://a.test/a%20b#c) B",
        ),
        ("<a href=/><img src=p.png alt=P></a>", "[![P](http://a.test/d/p.png)](http://a.test/)"),
        ("<a href=/><h3>A</h3><p>B</p></a>", "### [A](http://a.test/)\n\n[B](http://a.test/)"),
        ("<ol start=9><li>a<li><p>b<ul><li>c</ul></ol>", "9. a\n10. b\n    - c"),
        ("<ul><li>a<pre>x\n  y</pre></ul>", "- a\n\n  ```\n  x\n    y\n  ```"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        (
            "<div class=highlight-c><div><pre><b>a</b><br>```</pre></div></div>",
            "````c\na\n```\n````",
        ),
        ("<pre data-lang=Go><span class=linenos>1</span>x</pre>", "```go\nx\n```"),
        (
            "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>",
            "```\na\nb\n```",
        ),
        (
            "<table><tr><th colspan=2>A<tr><td rowspan=2><p>b|c<td>1<tr><td>2</table>",
            "| A |  |\n| --- | --- |\n| b\\|c | 1 |\n|  | 2 |",
        ),
        (
            "<table><tr><td>a<td>b<tr><td>c<td>d</table>",
            "|  |  |\n| --- | --- |\n| a | b |\n| c | d |",
        ),
        ("<table><tr><td><h2>A</h2><p>b<td><p>c</table>", "## A\n\nb\n\nc"),
        ("<p>10<sup>3</sup><script>x</script><nav><a href=/>Menu</a></nav>", "10³"),
        ("<div>" * 1500 + "deep", "deep"),
    ],
    ids=lambda value: value[:30],
)
def test_markdown(html, expected):
    assert markdown(html, "<header>The site</header>") == expected


SIGNS = [
    *"\\`*_[]()<>!#&;|~-+=:.1a é\n",
    "```",
    "<b>",
    "&lt;",
    "1. ",
    "](",
    "]: ",
    "    ",
    "\u2028",
]
INLINE = ["span", "b", "i", "code", "a href='/x(&amp;amp;|'"]
BLOCKS = ["p", "h2", "blockquote", "pre", "ul><li", "ol><li", "table><tr><th>x<th"]


def fragment(pick, tags, depth):
    if depth == 0 or pick.random() < 0.3:
        return escape("".join(pick.choices(SIGNS, k=pick.randint(1, 4)))) + "<br>" * (
            pick.random() < 0.1
        )
    tag = pick.choice(tags)
    within = INLINE if tag in (*INLINE, "p", "h2", "pre") else tags
    inner = "".join(fragment(pick, within, depth - 1) for _ in range(pick.randint(1, 3)))
    return f"<{tag}>{inner}</{re.match('[a-z0-9]+', tag)[0]}>"


@pytest.mark.parametrize("seed", range(4))
def test_crawled_text_stays_text(seed):
    """Rendered again, it has every sign that it had, and no element of its own making."""
    pick = random.Random(seed)
    for _ in range(250):
        html = "".join(fragment(pick, INLINE + BLOCKS, 3) for _ in range(3))
        source = fragment_fromstring(html, "div")
        rendered = fragment_fromstring(PARSER.render(markdown(html)), "div")
        said = ["".join(one.text_content().split()) for one in (rendered, source)]
        assert said[0] == said[1], (html, markdown(html))
        assert {a.get("href") for a in rendered.iter("a")} <= {"http://a.test/x%28&amp;%7C"}
        assert not rendered.xpath(".//img | .//b | .//s | .//hr | .//h1")
