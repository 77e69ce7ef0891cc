import random

import pytest

from crawler.responses import markdown
from fingerprints import Document, compare
from fingerprints.reading.extraction import main_elements
from fingerprints.reading.markup import parse_html
from fingerprints.reading.normalising import normalise
from fingerprints.reading.pictures import largest, source_of


def read(html):
    """Return the text and the Markdown of a fragment."""
    tree = parse_html(f"<main>{html}</main>")
    normalise(tree)
    written = markdown.of_tree(tree, main_elements(tree, "main"), str)
    return Document.from_html(f"<main>{html}</main>", selector="main").text, written


def short(value):
    return value[:40]


TEX = r"\frac{a}{b^2}"
FRACTION = "<mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac>"
SOURCE = f"<annotation encoding=application/x-tex>{TEX}</annotation>"
ANNOTATED = f"<math><semantics>{FRACTION}{SOURCE}</semantics></math>"
DRAWN = "<span aria-hidden=true><span>b</span><span>2</span><svg></svg>a</span>"
STYLED = rf"{{\displaystyle {TEX}}}"


@pytest.mark.parametrize(
    "html",
    [
        ANNOTATED,
        f"<math>{FRACTION}</math>",
        f"<math alttext='{TEX}'><mi>x</mi></math>",
        f"<math alttext='a over b squared'>{FRACTION}</math>",
        f"<mml:math>{FRACTION.replace('<m', '<mml:m').replace('</m', '</mml:m')}</mml:math>",
        f"<span class=katex><span class=katex-mathml>{ANNOTATED}</span>{DRAWN}</span>",
        f"<script type=math/tex>{TEX}</script>",
        f"<script type=math/mml><math>{FRACTION}</math></script>",
        f"<span class=MathJax_Preview>a/b2</span><span class=MathJax>{DRAWN}"
        f"<span><math>{FRACTION}</math></span></span><script type=math/tex>{TEX}</script>",
        "<mjx-container><mjx-math aria-hidden=true><mjx-c></mjx-c></mjx-math>"
        f"<mjx-assistive-mml><math>{FRACTION}</math></mjx-assistive-mml></mjx-container>",
        f"<mjx-container><mjx-math data-latex='{TEX}'>ab2</mjx-math></mjx-container>",
        f"<span class=mwe-math-element><span><math alttext='{STYLED}'>{FRACTION}</math></span>"
        f"<img src=/a.svg alt='{STYLED}'></span>",
        f"{ANNOTATED}<img src=/a.svg alt='{STYLED}'>",
        f"<span>{ANNOTATED}{DRAWN}</span>",
        f"<img class=latex src=/a.png alt='{TEX}'>",
        f"<img src=/img1.png alt='${TEX}$'>",
    ],
    ids=short,
)
def test_a_formula_appears_once_in_its_sentence(html):
    assert read(f"<p>It is {html} at most.</p>") == (f"It is ${TEX}$ at most.",) * 2


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span><math><mn>2</mn></math> <b>apples</b></span>", "$2$ apples"),
        ("<span>Take <math><mn>2</mn></math></span>", "Take $2$"),
        (r"<script type=math/tex>{\textstyle a}+{b}</script>", r"${\textstyle a}+{b}$"),
    ],
)
def test_nothing_beside_a_formula_or_within_it_is_taken_for_its_wrapping(html, text):
    assert read(f"<p>{html}</p>")[0] == text


def test_a_pane_that_tabs_share_gets_the_label_of_the_selected_one():
    tab = "<button role=tab aria-controls=p aria-selected={}>{}</button>"
    tabs = tab.format("true", "pip") + tab.format("false", "conda")
    assert read(f"<div>{tabs}</div><div id=p>Run pip.</div>")[0] == "conda\npip\nRun pip."


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<munderover><mo>∑</mo><mi>i</mi><mn>10</mn></munderover>", r"\sum_i^{10}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot><msqrt><mi>y</mi></msqrt>", r"\sqrt[3]{x}\sqrt{y}"),
        ("<mi>sin</mi><mo>\u2061</mo><mover><mi>x</mi><mo>^</mo></mover>", r"\sin \hat{x}"),
        ("<mfenced open={ close=}><mi>a</mi><mi>b</mi></mfenced>", r"\{a,b\}"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mtext>if</mtext></mtd></mtr></mtable>",
            r"\begin{matrix}1 & \text{if}\end{matrix}",
        ),
        (
            "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>",
            "{}_6^{14}C",
        ),
        ("<mfrac><mi>a</mi></mfrac>", "a"),
        ("<mrow>" * 1000 + "x", "x"),
    ],
    ids=short,
)
def test_mathml_without_a_source_is_converted(mathml, tex):
    assert read(f"<math display=block>{mathml}</math>")[0] == f"$${tex}$$"


@pytest.mark.parametrize(
    "image",
    [
        "<img src=/math/class.jpg alt='A class at work'>",
        "<img class=equation src=/1.png alt=equation>",
        "<img src=/poster.jpg alt='E=mc^2'>",
    ],
)
def test_other_pictures_stay_pictures(image):
    assert read(image)[1].startswith("![")


LINES = ["def f():", "", "    return 1"]
CODE = "\n".join(LINES)


def each(pattern, first=1):
    return "".join(pattern.format(n=n, line=line) for n, line in enumerate(LINES, first))


def beside(numbers, code):
    return f"<table><tbody><tr><td>{numbers}</td><td>{code}</td></tr></tbody></table>"


@pytest.mark.parametrize(
    "html",
    [
        beside("<div><pre>9\n10\n11</pre></div>", f"<div><pre>{CODE}\n</pre></div>"),
        f"<pre><code>{beside('<pre>1 2 3</pre>', f'<pre>{CODE}</pre>')}</code></pre>",
        beside(f"<pre>{each('<span>{n}</span><br>')}</pre>", f"<pre>{each('{line}<br>')}</pre>"),
        beside(each("<div>{n}</div>"), each("<div><code>{line}</code></div>")),
        "<pre>" + each("<span class=a>{n}</span>{line}\n") + "</pre>",
        "<pre>" + each("<span class=a>{n} </span>{line}\n", 41) + "</pre>",
        "<pre>" + each("<span><span class=ln><a href=#{n}>{n}</a></span><b>{line}\n</b></span>"),
        "<pre><code>" + each("<div><span>{n}</span><span>{line}</span></div>"),
        "<pre>" + each("<div class=row><div class=n>{n}</div><div class=c>{line}</div></div>"),
        "<pre><code><table>" + each("<tr><td data-line-number={n}></td><td>{line}</td></tr>"),
        "<table>" + each("<tr><td data-line-number={n}></td><td>{line}\n</td></tr>"),
        "<table>" + each("<tr><th id=L{n}>{n}</th><td>\n <pre>{line}</pre>\n </td></tr>"),
        "<table>" + each("<tr><td>{n}</td><td>{line}</td></tr>"),
        f"<pre><code>{CODE}<span class=line-numbers-rows>{each('<span></span>')}</span></code>",
        f"<div><pre>{CODE}</pre><div aria-hidden=true>{each('<span>{n}</span><br>')}</div></div>",
        f"<div><div>{each('<div>{n}</div>')}</div><div><pre>{CODE}</pre></div></div>",
        f"<pre><code>1\n2\n3</code><code>{CODE}</code></pre>",
    ],
    ids=short,
)
def test_line_numbers_are_no_code(html):
    text, written = read(html)
    assert written == f"```\n{CODE}\n```"
    assert text.replace("\n\n", "\n") == CODE.replace("\n\n", "\n")


@pytest.mark.parametrize(
    "html",
    [
        "<pre><span class=mi>1</span>,a\n<span class=mi>2</span>,b</pre>",
        "<pre><span class=linenos>1</span>a\n<span class=linenos>22</span>b</pre>",
        "<pre>1 a\n2 b</pre>",
        "<pre>print(a)\nprint(b)</pre><pre>1\n2</pre>",
        "<div><pre>1\n2</pre></div><div><pre>a\nb</pre></div>",
        "<table><tr><td>1<td><code>EPERM</code><tr><td>2<td><code>ENOENT</code></table>",
        "<table><tr><th>In<th>Out<tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>",
        beside("<pre>1\n2</pre>", "<pre>a\nb\nc</pre>"),
    ],
    ids=short,
)
def test_numbers_that_are_data_stay(html):
    assert all("1" in one and "2" in one for one in read(html))


def both(pattern):
    return "".join(pattern.format(n=n, tool=tool) for n, tool in enumerate(("pip", "conda")))


LABELS, PANES = both("<label>{tool}</label>"), both("<div id=p{n}><p>Run {tool}.</p></div>")
PILLS = both("<li><button data-bs-toggle=pill data-bs-target=#p{n}>{tool}</button></li>")


@pytest.mark.parametrize(
    "html",
    [
        f"<div class=tabbed-set><div class=tabbed-labels>{LABELS}</div><div>{PANES}</div></div>",
        f"<div class=tabs>{both('<input><label>{tool}</label>')}</div><div>{PANES}</div>",
        f"<div class=sd-tab-set>{both('<input><label>{tool}</label><div>Run {tool}.</div>')}</div>",
        f"<div>{both('<button role=tab aria-controls=p{n}>{tool}</button>')}</div>{PANES}",
        both("<span role=tab id=t{n}>{tool}</span>")
        + both("<p role=tabpanel aria-labelledby=t{n}>Run {tool}.</p>"),
        f"<ul class='nav nav-tabs'>{both('<li><a href=#p{n}>{tool}</a></li>')}</ul>{PANES}",
        f"<ul class=nav-pills>{PILLS}</ul>{PANES}",
        f"<ul role=tablist>{both('<li role=tab>{tool}</li>')}</ul>"
        f"<div>{both('<div role=tabpanel hidden>Run {tool}.</div>')}</div>",
    ],
    ids=short,
)
def test_a_tab_s_label_stands_before_its_pane(html):
    text, written = read(html)
    assert text == "pip\nRun pip.\nconda\nRun conda."
    assert written == "**pip**\n\nRun pip.\n\n**conda**\n\nRun conda."


@pytest.mark.parametrize(
    ("html", "text", "written"),
    [
        (
            f"<div class=sizes>{LABELS}</div><div>{PANES}</div>",
            "pip conda\nRun pip.\nRun conda.",
            0,
        ),
        ("<p>Now <del>20</del><ins>10</ins> €", "Now ~~20~~ 10 €", None),
        ("<p><ins>10</ins><s> <span>$</span>20 </s>", "10 ~~$20~~", None),
        ("<del><p>a</p><p>b <s>c</s></p></del>", "~~a~~\n~~b c~~", "~~a~~\n\n~~b c~~"),
        ("<pre>n = <del>2</del><ins>1</ins></pre>", "n = 2 1", "```\nn = 2 1\n```"),
        (
            "<ul><li><input type=checkbox disabled checked><p>a<li><label><input type=checkbox>b",
            "[x] a\n[ ] b",
            "- [x] a\n- [ ] b",
        ),
        ("<ul><li><input type=checkbox name=colour> Red", "Red", "- Red"),
        ("<table><tfoot><tr><td>c<td>d</tfoot><tr><td>a<td>b</table>", "a b\nc d", 0),
        ("<div class=language-sh><span>sh</span><pre>ls</pre></div>", "ls", "```sh\nls\n```"),
        ("<p><literal>*a*</literal>", "*a*", r"\*a\*"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_text_and_markdown_say_the_same(html, text, written):
    assert read(html)[0] == text
    assert written == 0 or read(html)[1] == (written or text)


@pytest.mark.parametrize(
    ("pattern", "one", "other"),
    [
        ("<math><msup><mi>x</mi><mn>{}</mn></msup></math>", 2, 3),
        ("<math><{0}><mi>x</mi><mn>2</mn></{0}></math>", "msub", "msup"),
        ("<mjx-container><mjx-c class=mjx-c{}></mjx-c></mjx-container>", 32, 33),
        ("<pre><span class=linenos>{}</span>x</pre>", 1, 10),
        ("<table><tr><td data-line-number=1><td><a href=/{}.zip>x</a></table>", "a", "b"),
        ("<img src=/blank.gif data-original=/{}.jpg>", "a", "b"),
    ],
)
def test_what_is_rewritten_still_tells_pages_apart(pattern, one, other):
    a, b = (Document.from_html(f"<h1>A</h1>{pattern.format(value)}") for value in (one, other))
    assert not compare(a, b).duplicate


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.png srcset='b.png 2x' data-zoom-src=c.png data-lazy=true>",
        "<img src=small.png data-lazy-src=a.png>",
        "<img src=data:, data-anything=a.png>",
        "<img src=/img/blank.gif data-url=a.png>",
        "<img src=data:, data-srcset='b.png 100w,a.png 200w'>",
        "<picture><source srcset='a.png 2x'><img alt=x></picture>",
    ],
)
def test_the_source_of_a_picture(html):
    assert source_of(parse_html(html).find(".//img")) == "a.png"


@pytest.mark.parametrize(
    ("srcset", "address"),
    [
        ("\n a.png\n 1x,\n b.png\t1.5x", "b.png"),
        ("/w_1,h_1/a.png 1w, /w_2,h_2/a.png 2w", "/w_2,h_2/a.png"),
        ("a.png,,, b.png 0.5x", "a.png"),
        ("a.png (1, 2) 9x, b.png", "b.png"),
        (" , ", ""),
    ],
)
def test_srcset(srcset, address):
    assert largest(srcset) == address


TAGS = [
    *("math", "mfrac", "msup", "mi", "mmultiscripts", "mjx-container", "span", "pre", "code"),
    *("table", "tr", "td", "th", "tfoot", "thead", "ul", "ol", "li", "del", "ins", "label"),
    *("div", "p", "b", "br", "sup"),
    *("div class=tabs", "ul class=tabs", "a role=tab href=#a", "li role=tab", "div id=a"),
    *("div role=tabpanel", "input type=checkbox", "span class=ln", "td data-line-number=1"),
    *("script type=math/mml", "span class=MathJax", "div class=note", "img class=math alt=x"),
]


@pytest.mark.parametrize("seed", range(2))
def test_no_word_is_lost_from_any_markup(seed):
    pick = random.Random(seed)

    def fragment(depth):
        if not depth or pick.random() < 0.2:
            return pick.choice(["", "", "1", "2", "\n", "\x01", " word "])
        tag = pick.choice(TAGS)
        inner = "".join(fragment(depth - 1) for _ in range(pick.randint(1, 3)))
        return f"<{tag}>{inner}</{tag.split()[0]}>"

    for _ in range(300):
        html = fragment(4)
        text, _ = read(html)
        assert "math" in html or "mjx" in html or text.count("word") == html.count("word"), html
