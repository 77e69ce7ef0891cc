import dataclasses
import subprocess
import sys

import pytest

from fingerprints import Document
from fingerprints.blocks import Zone
from fingerprints.judging.versions import changes
from fingerprints.reading.markup import parse_html
from tests.fingerprints.filler import named, page, prose, semantic, story

MENU = "".join(f"<li><a href=/{n}>Menu entry {n}</a>" for n in range(30))


def lines(html, **options):
    return Document.from_html(html, **options).text.splitlines()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("", []),
        ('<?xml version="1.0" encoding="koi8-r"?><p>Grüße', ["Grüße"]),
        ('<meta charset="shift_jis"><p>Grüße', ["Grüße"]),
        ("<p>a\0b<p>c", ["ab", "c"]),
        ("<div>" * 400 + "deep", ["deep"]),
        ("<body>in</body></html><p>after", ["in", "after"]),
        ("<p>un<b>broken</b> <a href=/>link</a><br>next", ["unbroken link", "next"]),
        ("<p>a<script>b</script><style>c</style><!-- d -->e", ["ae"]),
        ("<table><tr><th>Day<td><a>1</a><td>2<tr><td>x</table>", ["Day 1 2", "x"]),
        ("<table><tr><th><p>Day<th><p>Rain<tr><td><p>1<p>2<td>a<br>b", ["Day Rain", "1 2 a b"]),
        ("<h2>Use<a class=x href=#use>¶</a></h2><p>C<a href=/c>#</a>", ["Use", "C#"]),
        ("<p>a<iframe src=x><b>no frames</b></iframe>", ["a"]),
        ("<pre>if a:\n    <span>b</span></pre>", ["if a:", "    b"]),
        ("<nav><a href=/>Only a menu</a></nav>", ["Only a menu"]),
        (semantic("<p>yes</p>", frame="side"), ["Notes", "yes"]),
        (named("<p>yes</p>", frame="side"), ["Notes", "yes"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_text(html, expected):
    assert lines(html) == expected


def test_an_article_is_found_without_any_markup_for_it():
    html = f"<table><tr><td><ul>{MENU}</ul><td><h1>Tea</h1>{story(1, 9)}</table>"
    assert lines(html) == ["Tea", *(prose((1, n)) for n in range(9))]


def test_an_article_loses_its_trimmings():
    html = (
        f"<article><h1>Tea</h1><p class=byline>By Ada</p><div>{story(1)}</div></article>"
        f"<div class=comments>{story(2, 9)}</div>"
    )
    assert lines(html) == ["Tea", *(prose((1, n)) for n in range(5))]


ARTICLE = "<meta property=og:type content=article>"
OWN = prose("own", 2)
TEASERS = "".join(
    f"<div class=card><h3><a href=/{n}>{prose(n, 1)}</a></h3><p>{prose(('t', n), 2)}</div>"
    for n in range(4)
)


@pytest.mark.parametrize("layout", [semantic, named])
@pytest.mark.parametrize("head", ["", ARTICLE], ids=["plain", "article"])
@pytest.mark.parametrize(
    "part",
    [
        f"<h3><button>{OWN}</button></h3><div class=hidden>{story(2, 1)}</div>",
        f"<button>{OWN}</button><div hidden>{story(2, 1)}</div>",
        f"<button>Ask</button><div class='panel hidden' style='display: none'><p>{OWN}</div>",
        f"<div class=tabs><div class=tab hidden><p>{OWN}</div></div>",
        f"<div class=read-more><p>{OWN}</div>",
        f"<div class=share-price><p>{OWN}</div>",
        f"<div class=cookie-table><table><tr><th>Name<td>{OWN}</table></div>",
        f"<div class=credit-cards>{story(2, 2)}<p>{OWN}</div>",
        f"<figure><pre>{OWN}</pre></figure>",
        "".join(f"<div class=page-widget><p>{text}</div>" for text in (OWN, *map(prose, "abcd"))),
    ],
    ids=lambda part: part[:24],
)
def test_content_is_kept_whatever_its_name(part, head, layout):
    text = Document.from_html(head + layout(f"<article>{story(1, 3)}{part}</article>")).text
    assert OWN in text and prose((1, 0)) in text


@pytest.mark.parametrize(
    "part",
    [
        f"<div class=newsletter><p>{OWN}<input></div>",
        f"<div class=share>{OWN} <a href=/x>Here</a></div>",
        f"<div class=author-bio><p>{OWN}</div>",
        f"<p><a href=/other>{OWN}</a></p>",
        f"<div style='display:none'>{OWN} {' '.join(prose((1, n)) for n in range(9))}</div>",
    ],
    ids=lambda part: part[:24],
)
def test_an_article_leaves_out_what_is_not_its_own(part):
    assert lines(ARTICLE + semantic(story(1, 9) + part))[1:] == [prose((1, n)) for n in range(9)]


def test_an_article_has_its_lead_and_all_its_parts_but_no_teasers():
    parts = f"<p>{OWN}<div class=a>{story(1, 6)}</div><ul>{MENU * 3}</ul>"
    parts += f"<div class=b>{story(2, 2)}</div>"
    body = [*(prose((1, n)) for n in range(6)), prose((2, 0)), prose((2, 1))]
    assert lines(ARTICLE + named(f"{parts}<div>{TEASERS}</div>")) == ["Notes", OWN, *body]


@pytest.mark.parametrize("name", ["sidebar-right", "comments-open", "cookie-accepted"])
def test_the_text_under_the_headline_is_found_in_a_wrapper_of_any_name(name):
    html = named(
        f"<div class={name}><div>{story(1, 4)}</div><button>Top</button></div>", frame=story(2)
    )
    assert prose((1, 3)) in lines(html) and prose((2, 3)) not in lines(html)


def zone_of(text, html):
    return next(b.zone for b in Document.from_html(html).blocks if text in b.text)


@pytest.mark.parametrize(
    ("html", "is_frame"),
    [
        (f"<div class=cookie-notice><p>{OWN}</p><button>Yes</button></div>{story(1)}", True),
        (f"<div class=cookie-notice><p>{OWN}</p></div>{story(1)}", False),
        (f"<div id=content>{story(1)}</div><div><p>{OWN}</p></div>", False),
        (f"<title>Tea</title><header><h1>Tea</h1>{story(1, 3)}{OWN}</header>{story(2, 9)}", False),
    ],
    ids=["asks for a click", "does not", "beside the content", "around the headline"],
)
def test_a_name_alone_makes_no_frame(html, is_frame):
    assert (zone_of(OWN, html) is Zone.FRAME) is is_frame


@pytest.mark.parametrize("layout", [semantic, named])
@pytest.mark.parametrize(
    ("main", "phrase"),
    [
        (f"<div>{story(1, 2)}</div><ul>{MENU}</ul>", "Menu entry 29"),
        (f"<div class=price>20 EUR</div><div class=entry-content>{story(1)}</div>", "20 EUR"),
        (f"<div>{story(1)}</div><table><tr><td>Weight<td>2 kg</table>", "Weight 2 kg"),
        (f"<div class=post>{story(1)}</div><div class=post><p>Me too.</p></div>", "Me too."),
        (f"<div class=comment>{story(1)}</div><div class=comment>Fixed.</div>", "Fixed."),
        (f"{story(1)}<section id=header-files><h2>Header files</h2>Include it.</section>", "it."),
        (
            "".join(f"<article><header>Post {n}</header>{story(n, 1)}</article>" for n in range(4)),
            "Post 3",
        ),
        ("".join(f"<div class=menu-item>Dish number {n}</div>" for n in range(9)), "number 8"),
        (f"{story(1)}<div id=locks-for-share><h2>Locking</h2>Hold it.</div>", "Hold it."),
        (f"<noscript>{story(1)}</noscript>", prose((1, 4))),
    ],
    ids=lambda value: value[-30:],
)
def test_other_pages_keep_their_content(main, phrase, layout):
    assert phrase in Document.from_html(layout(main)).text


@pytest.mark.parametrize(
    ("selector", "expected"),
    [("aside", ["side"]), ("span, td.b", ["one", "y"]), ("#none", ["Notes", "a one", "x y"])],
)
def test_a_selector_names_the_content(selector, expected):
    html = semantic("<p>a <span>one</span><table><tr><td>x<td class=b>y</table>", frame="side")
    assert lines(html, selector=selector) == expected


def test_nesting_past_the_limit_is_told():
    assert Document.from_tree(parse_html("<div>" * 3000 + "lost")).unreadable == "nested too deeply"
    assert Document.from_html("<div>" * 2000 + "found").unreadable is None


@pytest.mark.parametrize(
    ("body", "shell"),
    [
        ("<div id=root></div>", True),
        ("<noscript>Please enable JavaScript.</noscript><app-root>Loading…</app-root>", True),
        (f"<nav>{MENU}</nav><main></main><div>{prose(1, 2)}</div>", True),
        ("<h1>Shop</h1><p>One moment</p><div id=view></div>", True),
        ("<main><h1>Shop</h1><div class=list></div></main>", True),
        ("<main><h1>Shop</h1><p>Loading…</p></main>", True),
        ("<noscript><p>Salli skriptit selaimessasi.</p></noscript><x-view></x-view>", True),
        ("<h1>Search</h1><p>No results.</p>", False),
        ("<main><h1>Tags</h1><p>None</p></main>", False),
        ("<main><h1>Files</h1><ul><li>a.c</ul></main><div id=app></div>", False),
        ("<div id=menu></div><div class=content><h2>Files</h2><p>None so far</p></div>", False),
        ("<h1>Files</h1><p>None so far</p><div id=modal style='display: none'></div>", False),
        ("<h1>Enter</h1><form><input type=password></form>", False),
        (f"<h1>Note</h1><p>{prose(1, 3)}</p><div id=app></div>", False),
        (f"<h1>Note</h1><p>JavaScript is a language. {prose(1, 3)}</p>", False),
        (f"<div id=app></div><noscript>{story(1)}</noscript>", False),
        ("<main><img src=a.jpg></main>", False),
        (f"<div id=root></div>{story(1)}", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_shells(body, shell):
    assert Document.from_html(f"<script src=a.js></script>{body}").shell is shell
    assert not Document.from_html(body).shell


@pytest.mark.parametrize(
    ("url", "site"), [("https://WWW.A.test:8443/x", "a.test"), ("http://[bad", ""), ("a.txt", "")]
)
def test_site(url, site):
    assert Document.from_text("", url=url).site == site


def test_another_version_differs_in_more_than_its_menus():
    before = page(story(1), frame="Sunny")
    assert not changes(page(story(1), frame="Rain"), before)
    assert changes(page(f"{story(1)}<p>Sold</p>", frame="Sunny"), before)


def test_pages_that_only_announce_themselves_share_a_gist():
    def gists(main):
        return {
            page(main(n), f"http://a.test/?p={n}", heading=f"Page {n}").gist for n in range(50, 80)
        }

    assert len(gists(lambda n: f"<p>Nothing on page {n}. <a>{n - 1}</a> <a>{n + 1}</a></p>")) == 1
    assert len(gists(lambda n: f"<table><tr><td>Rain<td>{n * 7}</table>")) == 30
    assert len(gists(lambda n: f"<img src=/{n}.jpg>")) == 30


def test_a_document_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        page("").title = "other"


def test_the_package_stands_alone_and_imports_no_file_library():
    program = "import sys, fingerprints; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"scrapy", "dust", "crawler", "docx", "pypdfium2", "warcio"}.isdisjoint(loaded)


def test_the_range_of_results_is_nothing_new():
    def gist(n):
        text = f"Showing results {n * 10 + 1} to {n * 10 + 10} of 7. Nothing was found."
        return Document.from_text(text, url=f"http://a.example/?p={n}").gist

    assert len({gist(n) for n in range(20, 60)}) == 1
