import random

import pytest

from crawler.engine.omission import Omission
from crawler.engine.pages.boilerplate import Title, omitted, shared_lines
from crawler.responses import markdown
from fingerprints import Document
from fingerprints.reading.extraction import main_elements
from fingerprints.reading.markup import parse_html
from web import prose

LONG = "".join(f"<p>{prose(('shared', n), 3)}</p>" for n in range(3))
BOX = f"<div><h2>Yksityisyys</h2><p>Käytämme evästeitä.</p>{LONG}</div>"
CHINESE = f"<div><h2>隐私</h2><p>{'我们和合作伙伴使用小型文本文件来记住您的选择。' * 3}</p></div>"
CLASSED = BOX.replace("<div>", "<div class=x>")
TYPED = f"<a href=/help>How</a> to reply:\n\n{prose('reply', 3)}".replace(". ", ".\n")
CODE = "import kettle  # " + prose("comment", 3)


def name(n):
    return prose(("name", n), 1)[:20]


def own(n):
    return f"<p>{prose(n, 2)}</p>"


def page(heading, before="", after="", first="", text="", title=None):
    body = f"{before}<div><h1>{heading}</h1>{first}{text}</div>{after}"
    return f"<title>{title or heading}</title><body>{body}"


def read(html):
    """All of the page is main text, whatever it looks like."""
    return Document.from_html(html, url="http://a.test/", selector="body")


def texts(pages):
    pages = list(map(read, pages))
    shared = shared_lines(pages)
    return [Omission(omitted(one, shared)).shown(one).text for one in pages]


def links(*labels, to="/{}"):
    return "".join(f"<li><a href='{to.format(label)}'>{label}</a></li>" for label in labels)


GONE = {
    "box first": lambda n: {"before": BOX + "<button>Hyväksy</button>"},
    "box last": lambda n: {"after": BOX},
    "box between": lambda n: {"first": f"<div class=x>{LONG}</div>"},
    "no spaces": lambda n: {"after": CHINESE},
    "typed instructions": lambda n: {"after": f"<pre>{TYPED}\n  --reply-to={n} \\\n</pre>"},
    "menu": lambda n: {"after": links("Prev", "Next", "Index", to=f"/{n}/{{}}.html")},
    "control": lambda n: {"first": "<div><a href='#'>Copy link</a></div>"},
}


@pytest.mark.parametrize("parts", GONE.values(), ids=GONE)
def test_what_unlike_pages_share_is_left_out(parts):
    found = texts(page(name(n), text=own(n), **parts(n)) for n in range(8))
    assert found == [f"{name(n).strip()}\n{prose(n, 2)}" for n in range(8)]


@pytest.mark.parametrize("parts", [{"before": BOX}, {"after": CLASSED}, {"after": BOX}])
def test_numbered_pages_lose_a_box_that_stands_apart(parts):
    found = texts(page(f"Notice {n}", text=own(n) + own(-n - 1), **parts) for n in range(8))
    assert found == [f"Notice {n}\n{prose(n, 2)}\n{prose(-n - 1, 2)}" for n in range(8)]


KEPT = {
    "labels and values": lambda n: f"<dl><dt>Price<dd>{n}<dt>Status<dd>Open</dl><p>In stock.</p>",
    "linked value": lambda n: "<dl><dt>Brand<dd><a href='/acme'>Acme</a></dl>",
    "long value": lambda n: f"<dl><dt>Price<dd>{n}<dt>Warranty<dd>{prose('terms', 4)}</dl>",
    "usual value": lambda n: f"<div class=terms>{prose(n > 2 or n + 9, 4)}</div>",
    "long label": lambda n: f"<div class=q>{prose('question', 2)}</div><p>{n}</p>",
    "heading": lambda n: f"<h2>Parameters</h2><ul><li>{prose('timeout', 4)}<li>{name(n)}</ul>",
    "table": lambda n: f"<table><tr><th>{prose(99, 3)}<th>Size<tr><td>{n}<td>2</table>",
    "code": lambda n: f"<pre>{CODE}</pre>",
    "linked code": lambda n: f"<pre>{'from <a href=/k>kettle</a> import boil&#10;' * 9}</pre>",
    "typed message": lambda n: f"<pre>{TYPED}\nbuild {n} has failed</pre>",
    "tabs": lambda n: f"{links('pip', 'conda', to='#{}')}<pre>install {n}</pre>",
    "downloads": lambda n: links("pdf", "epub", "mobi", to=f"/{n}.{{}}"),
    "story on a few": lambda n: CLASSED * (n < 5),
}


@pytest.mark.parametrize("part", KEPT.values(), ids=KEPT)
def test_content_that_repeats_stays_while_the_box_goes(part):
    plain = [read(page(name(n), text=own(n) + part(n))).text for n in range(12)]
    box = CHINESE.replace("<div>", "<div class=y>")
    assert texts(page(name(n), after=box, text=own(n) + part(n)) for n in range(12)) == plain


COLOURS = ["red", "green", "blue", "black", "white", "grey", "pink", "brown"]
WHOLE = {
    "few pages": [page(name(n), before=BOX, text=own(n)) for n in range(5)],
    "variants": [page(f"Kettle {c}", text=own(c), after=CLASSED) for c in COLOURS],
    "one description": [page(name(n), text=f"<p>{n} EUR</p>", after=CLASSED) for n in range(8)],
    "versions": [page("Install", text=LONG + own(n), title=f"Install {n}") for n in range(8)],
    "edited versions": [page(f"Guide 1.{n}", text=own(n) + LONG) for n in range(8)],
    "versions with a note": [page(f"Guide {n}", text=own(n), after=BOX) for n in range(8)],
    "revisions": [page("Install", text=own(n), after=CLASSED) for n in range(8)],
    "nothing else": [page(name(n), before=BOX) for n in range(8)],
}


@pytest.mark.parametrize("pages", WHOLE.values(), ids=WHOLE)
def test_pages_stay_whole_without_evidence(pages):
    assert texts(pages) == [read(one).text for one in pages]


def test_a_page_that_has_only_the_shared_text_keeps_it():
    pages = [page(name(n), text=own(n) * (n > 0), after=BOX) for n in range(9)]
    assert ["evästeitä" in text for text in texts(pages)] == [True] + [False] * 8


def test_a_heading_stands_in_for_the_title_of_the_whole_site():
    pages = [read(f"<title>Shop</title><h1>Shop</h1><h2>{c}</h2>{own(c)}") for c in COLOURS]
    title = Title.of(pages)
    assert list(map(title.heading_for, pages)) == COLOURS
    assert title.heading_for(read(page("Tea"))) is None
    assert Title.of(pages[:2]) == Title.of([read(page(c)) for c in COLOURS]) == Title()


PARTS = [
    "<p>{}</p>",
    "<h2>{}</h2>",
    "<p>1. <b>{}</b> [x](y) <a href='/a_(b)'>on</a> <code>`z</code></p>",
    "<blockquote><p>{}</p></blockquote>",
    "<ol><li>{}</li></ol>",
    "<pre>```\n{}\n\n\nx</pre>",
    "<ul><li><pre>{}\n\nx</pre></li></ul>",
]
OWN_PARTS = [*PARTS, "<table><tr><th>a<th>b<tr><td>{}<td>c</table>"]


@pytest.mark.parametrize("seed", range(20))
def test_markdown_is_as_if_the_page_lacked_the_omitted_lines(seed):
    def written(parts):
        tree = parse_html("".join(f"{part}<p>{n}</p>" for n, part in enumerate(parts)))
        return markdown.of_tree(tree, main_elements(tree, "body"), "http://a.test{}".format)

    pick = random.Random(seed)
    parts = [
        pick.choice(PARTS if n % 2 else OWN_PARTS).format(f"{'gone ' * (n % 2)}{name(n)}")
        for n in range(12)
    ]
    whole = read("".join(f"{part}<p>{n}</p>" for n, part in enumerate(parts)))
    omission = Omission(tuple(n for n, line in enumerate(whole.main) if "gone" in line.text))
    wanted = written(["" if n % 2 else part for n, part in enumerate(parts)])
    assert omission.of_markdown(written(parts), whole) == wanted
