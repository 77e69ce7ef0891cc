import random
import re

import numpy as np
import pytest

from fingerprints import Document
from fingerprints.blocks import Zone
from fingerprints.reading import extraction, network
from tests.fingerprints.filler import named, prose, semantic, story

LINKS = "".join(f"<li><a href=/{n}>Another story, number {n}</a>" for n in range(8))
ARTICLE = "<meta property=og:type content=article>"
CONSENT = f"<div class=consent-modal><h2>Privacy</h2>{story('c', 7)}<button>Yes</button></div>"
PAGE = ARTICLE + named(f"<article>{story(1, 6)}</article><div><ul>{LINKS}</ul></div>", frame="Ada")


def zones(html):
    return [block.zone for block in Document.from_html(html).blocks]


@pytest.mark.parametrize("layout", [semantic, named])
@pytest.mark.parametrize("head", ["", ARTICLE], ids=["plain", "article"])
def test_a_short_second_part_after_a_box_of_links_is_kept(head, layout):
    parts = f"<div>{story(1, 8)}</div><div><ul>{LINKS}</ul></div><div><p>{prose(2, 2)}</div>"
    assert prose(2, 2) in Document.from_html(head + layout(parts)).text


@pytest.mark.parametrize(
    "name", ["cookie-recipe", "social-history", "meta-analysis", "consent-law"]
)
def test_a_part_that_is_named_after_its_subject_is_kept(name):
    html = semantic(f"{story(1, 2)}<div class={name}>{story(2, 2)}</div>")
    assert prose((2, 1)) in Document.from_html(html).text


def test_a_page_without_a_description_of_its_own_keeps_a_lone_short_note():
    head = "<meta name=description content=Tracker>"
    note = (
        "<h4><a href=/u/1>Ada</a> <a href=/log>a year ago</a></h4><p>Fixed with <a href=/7>#7</a>."
    )
    history = f"<ul class=tabs><li><a href=?h>History</a></ul><div class=tabs-pane>{note}</div>"
    html = head + semantic(f"<div>{story(1, 6)}</div><div>{history}</div><ul>{LINKS}</ul>")
    assert "Fixed with #7." in Document.from_html(html).text


def test_a_caption_is_part_of_a_manual():
    figure = "<figure><img src=a.png><figcaption>The valve</figcaption></figure>"
    assert "The valve" in Document.from_html(semantic(story(1, 2) + figure + story(2, 1))).text


def test_a_long_consent_box_does_not_displace_a_short_text():
    text = Document.from_html(
        f"<title>Tea</title>{CONSENT}<div><h1>Tea</h1>{story(1, 2)}</div>"
    ).text
    assert text.splitlines() == ["Tea", prose((1, 0)), prose((1, 1))]


def test_a_shell_with_a_long_consent_box_is_still_a_shell():
    box = f"<aside>{story('c', 7)}</aside>"
    assert Document.from_html(f"<script src=a.js></script><div id=root></div>{box}").shell


def test_text_that_is_sent_hidden_beside_an_empty_main_element_is_found():
    assert prose((1, 3)) in Document.from_html(f"{semantic('')}<div hidden>{story(1)}</div>").text


@pytest.mark.parametrize("first", ["а", "α", "ա"])
def test_the_choice_does_not_depend_on_the_alphabet(first):
    letters = {ord("a") + n: ord(first) + n for n in range(26)}
    translated = re.sub(r">[^<]+", lambda text: text[0].translate(letters), PAGE)
    assert zones(translated) == zones(PAGE) and Zone.MARGIN in zones(PAGE)


def test_a_page_that_the_network_rejects_keeps_its_text(monkeypatch):
    monkeypatch.setattr(network.Network, "rate", lambda _, page: np.full(len(page.lines), -99.0))
    assert prose((1, 5)) in Document.from_html(PAGE).text


def test_a_long_page_is_rated_the_same_in_steps_of_any_size(monkeypatch):
    html = ARTICLE + named(f"<div>{story(1, 300)}</div><ul>{LINKS * 30}</ul>")
    before = zones(html)
    monkeypatch.setattr(network, "_ONE_THREAD", 2**30)
    assert zones(html) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_markup_gives_some_text_and_the_choice_adds_no_frame(seed, monkeypatch):
    pick = random.Random(seed)
    tags = ["div", "p", "nav", "main", "a", "li", "td", "pre", "h1", "h2", "aside", "form"]
    pieces = [f"<{tag}>" for tag in tags] + [f"</{tag}>" for tag in tags] + ["<img src=a>"]
    pieces += ["<div class=sidebar>", "<div id=comments>", "😀", "中文。", prose(1), prose(2, 1)]
    html = "<body>Start" + "".join(pick.choices(pieces, k=pick.choice((30, 300))))
    chosen = zones(html)
    monkeypatch.setattr(extraction, "choose_main_text", lambda *_: None)
    framed = zones(html)
    assert Zone.MAIN in chosen
    assert all(new <= max(old, Zone.MARGIN) for new, old in zip(chosen, framed, strict=True))
