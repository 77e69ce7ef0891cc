"""Pages that only a script, an attribute, a form or a Markdown text leads to."""

import gzip
import random

import pytest
from scrapy.http import HtmlResponse

from crawler.engine.causes import Cause
from crawler.engine.url import Links, State
from crawler.responses import spelled
from crawler.responses.hrefs import with_guesses
from crawler.responses.page import read_page
from crawler.responses.responses import received
from crawler.store import responses
from fingerprints.reading.markup import parse_html
from product import titles
from simulation import Simulation
from web import Reply, article, html, plain, prose

CHOICE = "<select name=year><option selected>2024<option>2023<option value=22>Old</select>"


@pytest.mark.parametrize(
    ("markup", "found"),
    [
        ("""<table><tr onclick="location.href='/a'"><td>A</table>""", ["/a"]),
        ("""<b onClick='window.location = "a.html";'>A</b>""", ["a.html"]),
        ("""<b onclick="window.open('/a', 'w'); return false">A</b>""", ["/a"]),
        ("""<a href="javascript:void(window.open('/a'))">A</a>""", ["/a"]),
        ("""<b onclick="location='/item/' + id">A</b>""", []),
        ("""<b onclick="location=`/item/${id}`">A</b>""", []),
        ("""<b onclick="track('/a')">A</b>""", []),
        ("<div data-href=/a>A</div><div data-link=true></div>", ["/a"]),
        ("<embed src=a.pdf><object data=b.pdf></object>", ["a.pdf", "b.pdf"]),
        ("<script>if (de) location = '/de'; else location.replace('/en')</script>", ["/de", "/en"]),
        ("<select><option value=''>Go<option value=/v1/>1</select>", ["/v1/"]),
        (
            f"<form action=/m?x><input type=hidden name=k value=1>{CHOICE}</form>",
            ["/m?k=1&year=2023", "/m?k=1&year=22"],
        ),
        (f"<form method=post>{CHOICE}</form>", []),
        (f"<form><input name=q>{CHOICE}</form>", []),
        (f"<form>{CHOICE}{CHOICE}</form>", []),
        (f"<form><select name=n>{'<option>x' * 31}</select></form>", []),
    ],
)
def test_what_a_page_spells_out(markup, found):
    tree = parse_html(markup)
    assert list(spelled.in_page(tree, [a.get("href") for a in tree.iter("a")])) == found


@pytest.mark.parametrize("seed", range(5))
def test_guesses_are_stored_with_the_links(seed):
    pick = random.Random(seed)
    hrefs, guesses = ([f"/{pick.random()}" for _ in range(pick.randrange(3))] for _ in "ab")
    links = with_guesses(Links("", tuple(hrefs)), guesses, is_logged_in=False)
    assert responses.unpacked(responses._packed(links)) == links and len(links.guesses) == len(
        guesses
    )


def test_with_a_login_a_guess_is_taken_to_act():
    links = with_guesses(Links("", ("/a",)), ["/a", "/b"], is_logged_in=True)
    assert links == Links("", ("/a", "/b"), (("/b", Cause.ONLY_SPELLED),))


@pytest.mark.parametrize(
    ("stub", "is_page"),
    [
        ("<script>window.location.href = '/portal/';</script>", False),
        ("<meta http-equiv=refresh content='0; url=/portal/'><a href=/portal/>Moved</a>", False),
        (f"<script>location = '/portal/'</script><p>{prose('own', 6)}</p>", True),
        ("<meta http-equiv=refresh content='1800; url=/portal/'><p>Welcome</p>", True),
        ("<meta http-equiv=refresh content='3; url=/portal/'><p><img src=/1.jpg>Owl</p>", True),
        ("<script>if (old) location = '/portal/'</script><p>Welcome</p>", True),
    ],
)
def test_a_stub_that_sends_its_visitor_on_is_no_page(stub, is_page):
    crawl = Simulation({"/": stub, "/portal/": article("portal")})
    assert sorted(crawl.output) == ["/"] * is_page + ["/portal/"]


@pytest.mark.parametrize(
    ("end", "grows"),
    [
        ("<button>Mehr</button>", True),
        ("<div><button>Mehr</button></div>", True),
        ("<button>Zurück</button><button>Weiter</button>", False),
        ("<button aria-expanded=false>Alle</button>", False),
        ("<form><button>Senden</button></form>", False),
    ],
)
def test_a_list_that_ends_in_a_lone_button_may_grow(end, grows):
    rows = "<li><a href=/a>A</a>" * 5
    assert spelled.has_growing_list(parse_html(f"<main><ul>{rows}</ul>{end}</main>")) is grows


def buttons(urls):
    return "".join(f"<button onclick=\"location='{url}'\">Open</button>" for url in urls)


def test_guesses_that_bring_pages_are_followed_and_the_others_cost_little():
    def app(target):
        if target == "/":
            urls = [*(f"/?skin={n}" for n in range(200)), *(f"/minutes/{n}" for n in range(30))]
            return html("Home", f"<p>{prose('home')}</p>{buttons(urls)}")
        return article(target) if "minutes" in target else app("/")

    crawl = Simulation(app)
    assert len(crawl.output) == 31 and len(crawl.fetched) <= 31 + 10


def test_a_wrong_guess_is_no_broken_link_unless_a_page_links_to_it():
    pages = {"/": html("Home", f"<p>{prose('home')}</p>{buttons(['/x', '/y', '/next/'])}")}
    crawl = Simulation(pages | {"/next/": article("next", ["/y"])})
    assert crawl.entries["/x"].cause is Cause.WRONG_GUESS
    assert crawl.entries["/y"].state is State.FAILED


def test_the_links_of_markdown_and_llms_txt_are_followed(product, serve):
    pages = {
        "/llms.txt": plain(f"# Manual\n\n{prose('m')}\n\n- [Setup](/setup.md 'How'): ![x](/x.png)"),
        "/setup.md": plain(f"# Setup\n\n{prose('s')} See [the API][api].\n\n[api]: api.md"),
        "/api.md": plain(prose("api")),
    }
    site = serve(pages)
    assert len(product.crawl(f"{site.url}llms.txt")) == 3 and "/x.png" not in site.fetched


def test_an_answer_with_a_wrong_length_is_read_only_if_it_is_whole(product, serve):
    def packed(label, cut):
        body = article(label).encode()
        headers = {"Content-Encoding": "gzip", "Content-Length": len(body), "Connection": "close"}
        return Reply(gzip.compress(body)[:cut], headers=headers)

    pages = {"/a": packed("whole", None), "/b": packed("cut", -40)}
    site = serve(pages | {"/": article("home", list(pages))})
    assert titles(product.crawl(site.url)) == ["home", "whole"]
    assert "the answer broke off" in product.last.stderr


def test_a_link_s_text_is_found_by_its_href_without_the_anchor():
    body = b"<a href=' /post#comments'>3 comments</a><a href=/post#top>Top</a>"
    page = read_page(received(HtmlResponse("http://a.test/", body=body)), "http://a.test/")
    assert [page.labels[href] for href in page.links.hrefs] == ["3 comments"]


@pytest.mark.parametrize("start", ["onclick=", "onClick =\n", "ONCLICK= "])
def test_an_attribute_is_found_however_it_is_spelled(start):
    tree = parse_html(f"""<p {start}"location.href='/a'">Go</p>""")
    assert list(spelled.in_page(tree, [])) == ["/a"]


def test_a_guess_that_was_left_is_fetched_once_a_page_links_to_it():
    guesses = [f"/open/{n}" for n in range(30)]
    pages = {"/": article("home", ["/?more"]) + buttons(guesses), "/open/29": article("real")}
    pages["/?more"] = article("more", ["/next/1"])
    pages |= {f"/next/{n}": article(n, [f"/next/{n + 1}"]) for n in range(1, 40)}
    pages["/next/40"] = article("last", ["/open/29"])
    assert "/open/29" in Simulation(pages).output
