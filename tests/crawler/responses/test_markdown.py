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
        ("<ol start=0><li>a<li><li value=7>b<li>c</ol>", "0. a\n7. b\n8. c"),
        ("<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"),
        ("<ol start=-1><li>a<li>b</ol>", "- -1\\. a\n0. b"),
        ("<ul><li>a<ol start=2><li>b</ol></ul>", "- a\n\n  2. b"),
        (
            "<table><thead><tr><td rowspan=9>A<td>B</thead><tfoot><tr><td>y<td>z</tfoot>"
            "<tbody><tr><td rowspan=2>a<td>1<tr><tr><td>b<td>2</tbody>"
            "<tbody><tr><td rowspan=0>c<td>3<tr><td>4<tr><td>5</tbody></table>",
            "| A | B |\n| --- | --- |\n| a | 1 |\n| b | 2 |\n"
            "| c | 3 |\n|  | 4 |\n|  | 5 |\n| y | z |",
        ),
        (
            "<aside class='admonition note'><p class=admonition-title>Note</p><p>a</aside>",
            "> **Note**\n>\n> a",
        ),
        (
            "<details class=danger><summary>Hot</summary>a</details>",
            "> [!CAUTION]\n> **Hot**\n>\n> a",
        ),
        ("<div class='alert alert-warning'>a</div>", "> [!WARNING]\n> a"),
        ("<p>a<del><b>b</b> (c)</del>d", "a ~~**b** (c)~~ d"),
        (r"<p><span class=math>\(a_{1} * b\)</span> \(c\)", r"$a_{1} * b$ \\(c\\)"),
        (r"<script src=mathjax.js></script><p>\[a*b\], $a*b$", r"$$a*b$$, $a\*b$"),
        (
            "<script>MathJax = {inlineMath: [['$', '$']]}</script><p>$a*b$ or $5* to $10",
            r"$a*b$ or $5\* to $10",
        ),
        (
            "<p><math alttext='a<b <i x=y> [a](b)'></math>",
            "$a<b < i x=y> [a] (b)$",
        ),
        (
            "<p><img src=data:, data-lazy-src=p.png><noscript><img src=p.png></noscript>a",
            "![](http://a.test/d/p.png)\n\na",
        ),
        (
            "<figure class='highlight go'><table><tr><td><pre>x</pre></table></figure>",
            "```go\nx\n```",
        ),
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
INLINE = ["span", "b", "i", "code", "del", "a href='/x(&amp;amp;|'"]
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
        assert not rendered.xpath(".//img | .//b | .//hr | .//h1")
        assert "<del>" in html or not rendered.xpath(".//s")


def test_a_formula_opens_no_tag_and_no_link():
    pick = random.Random(0)
    signs = [*SIGNS, "$", "<img src=x>", "<a ", "[a](b)", "<http://a>", "</p>", "<!--"]
    for _ in range(300):
        tex, text = (escape("".join(pick.choices(signs, k=6))) for _ in range(2))
        written = markdown(f'<p><math alttext="{tex}"></math>{text}<code>&lt;b></code>')
        tags = {one.tag for one in fragment_fromstring(PARSER.render(written), "div").iter()}
        assert tags <= {"div", "p", "code", "em", "strong", "s"}, written
