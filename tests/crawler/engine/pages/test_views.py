"""Pages that a site offers side by side are subjects; only a view may differ and be dropped."""

import itertools
import random
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from crawler.spiders import magazine
from fingerprints import Document
from fingerprints.judging.pair import Pair
from simulation import ORIGIN, Simulation
from web import Reply, article, html, prose

COMMON = "The owl and the lark flew over the barn and the mill to the far end of the wood."


def number(target):
    return int(re.search(r"\d+", target)[0])


def query(target, name):
    return parse_qs(urlsplit(target).query).get(name, [""])[0]


def text(seed, paragraphs=3):
    return "".join(f"<p>{prose((seed, n))}</p>" for n in range(paragraphs))


def crawl(urls, page, seed=0, **options):
    return Simulation(lambda t: article("home", urls) if t == "/" else page(t), seed, **options)


def pages(size):
    return [f"/p/{n}" for n in range(size)]


def parts(n):
    """Return the markup of a page as a list of parts, each a list of what it shows."""
    return {
        "<p>{}</p>": [*prose((n, "a"), 6).split()],
        "<ul><li>{}</ul>": [prose((n, k), 1)[:20] for k in range(5)],
        "<table><tr><td>{}</table>": [f"{prose((n, -k), 1)[:9]}<td>{k}" for k in range(5)],
        "<dl><dd>{}</dl>": [f"Item {k} <i class='fa fa-check'></i>" for k in range(4)],
    }


def rendered(shown):
    joints = (" ", "<li>", "<tr><td>", "<dd>")
    return "".join(
        m.format(j.join(items)) for j, (m, items) in zip(joints, shown.items(), strict=True)
    )


def replace_word(shown, pick):
    words = shown["<p>{}</p>"]
    words[pick.randrange(len(words))] = pick.choice(["not", "refused", "7", "Leeds"])


def change_letter(shown, pick):
    words = shown["<p>{}</p>"]
    words[n] = "x" + words[n := pick.randrange(len(words))]


def remove_word(shown, pick):
    words = shown["<p>{}</p>"]
    del words[pick.randrange(len(words))]


def add_notice(shown, pick):
    shown["<p>{}</p>"].insert(0, "</p><div class=banner>This has been recalled.</div><p>")


def swap(shown, pick):
    items = pick.choice(list(shown.values()))
    n = pick.randrange(len(items) - 1)
    items[n : n + 2] = items[n + 1], items[n]


def reverse(shown, pick):
    pick.choice(list(shown.values())[1:]).reverse()


def cross_out(shown, pick):
    items = shown["<dl><dd>{}</dl>"]
    items[n] = items[n := pick.randrange(len(items))].replace("check", "times")


EDITS = [replace_word, change_letter, remove_word, add_notice, swap, reverse, cross_out]
ADDRESSES = [
    ("/p/{}/a", "/p/{}/b"),
    ("/p?id={}&v=1", "/p?id={}&v=2"),
    ("/old/{}", "/new/{}"),
    ("/p/{}", "/p/{}?v=2"),
]


@pytest.mark.parametrize("seed", range(len(EDITS) * len(ADDRESSES)))
def test_any_one_stable_difference_keeps_two_pages_that_stand_side_by_side(seed):
    pick, site = random.Random(seed), {}
    edit, (first, second) = EDITS[seed % len(EDITS)], ADDRESSES[seed // len(EDITS)]
    for n in range(pick.choice([1, 4, 12])):
        shown = parts(n)
        site[first.format(n)] = html(f"Page {n}", rendered(shown))
        edit(shown, random.Random(pick.choice([seed, pick.random()])))
        site[second.format(n)] = html(f"Page {n}", rendered(shown))
    urls = pick.sample(list(site), len(site))
    assert sorted(crawl(urls, site.get, seed).output) == sorted(["/", *urls])


def table(target, note=""):
    """A table that links to its own sorted views."""
    n, by = number(target), query(target, "sort")
    rows = [(prose((n, k), 1).split()[0], 1990 + k * 7 % 11) for k in range(8)]
    rows = sorted(rows, key=lambda row: row[by == "year"]) if by else rows
    cells = "".join(f"<tr><td>{name}<td>{year}" for name, year in rows)
    main = f"{text(n, 1)}{note}<table>{cells}</table>"
    return html(f"Table {n}", main, [f"/p/{n}?sort={name}" for name in ("name", "year")])


def test_a_table_sorted_by_each_column_is_kept_once():
    def page(target):
        return table(target, f"<p>Sorted by {by}</p>" if (by := query(target, "sort")) else "")

    result = crawl(pages(8), page, learn=False)
    assert sorted(result.output) == ["/", *pages(8)]
    assert all("its address brings about" in reason for reason in result.reasons)


@pytest.mark.parametrize("seed", range(3))
def test_words_that_only_some_views_of_a_family_have_are_content(seed):
    def page(target):
        is_out = "sort=year" in target and number(target) > 8
        return table(target, "<p>Sold out</p>" * is_out)

    extra = {target for target in crawl(pages(12), page, seed, learn=False).output if "?" in target}
    assert extra == {f"/p/{n}?sort=year" for n in (9, 10, 11)}


def viewed(line, is_listed=False, head=""):
    """Return the views that are kept, if each of eight pages has one that adds a line."""
    views = [f"/p/{n}?by={prose(n, 1).split()[1]}" for n in range(8)]

    def page(target):
        n, by = number(target), query(target, "by")
        added = f"<p>{line.format(n=n, by=by)}</p>" * bool(by)
        return html(f"Shirt {n}", text(n) + added, [views[n]], head.format(n=n))

    output = crawl(pages(8) + views * is_listed, page, learn=False).output
    assert set(pages(8)) <= set(output)
    return [target for target in output if "?" in target]


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("Chosen by “{by}”", 0),
        ("Chosen by “{by}x”", 8),
        ("<a href=/p/{n}>Back</a>", 0),
        ("<a href=/files/{n}.zip>Download</a>", 8),
        ("<a href=//b.test/{n}>Buy</a>", 8),
    ],
)
def test_a_view_may_add_words_of_its_address_and_links_to_pages(line, kept):
    assert len(viewed(line)) == kept


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_notice_that_all_views_have_is_content_if_a_list_offers_them(is_listed):
    assert len(viewed("Sold out", is_listed, "<link rel=canonical href=/p/{n}>")) == 8 * is_listed


def test_a_menu_may_differ_where_unlike_pages_have_one():
    def page(target):
        section = "Garden tools" if target.startswith("/a") else "Special offers"
        return article(number(target), ["/"]).replace("More", section)

    result = crawl([f"/{folder}/{n}" for folder in "ab" for n in range(8)], page, learn=False)
    assert len(result.output) == 9 and result.reasons == {"differs only in the site's menus"}


def test_drops_are_taken_back_when_a_late_view_lacks_the_words_of_its_family():
    def page(target):
        n = number(target)
        notice = "<p>Sold out</p>" * ("?" in target and n < 6)
        links = [f"/p/{n}?size=xl", f"/p/{n + 1}"] if n < 6 else [f"/p/{n}?size=xl"]
        return html(f"Shirt {n}", notice + text(n), links)

    result = crawl(["/p/0"], page, learn=False)
    assert {t for t in result.output if "?" in t} == {f"/p/{n}?size=xl" for n in range(6)}


@pytest.mark.parametrize("view", ["/p/{}?print=1", "/p/{}/print"])
def test_of_a_page_and_its_view_the_fuller_is_kept(view):
    def page(target, has_more):
        n = number(target)
        comments = f"<div class=comments><p>{prose((n, 'comment'), 2)}</p></div>"
        return html(f"Post {n}", text(n) + comments * has_more, [view.format(n)])

    assert sorted(crawl(pages(6), lambda t: page(t, "print" not in t)).output) == ["/", *pages(6)]
    fuller = crawl(pages(6), lambda t: page(t, "print" in t)).output
    assert {view.format(n) for n in range(6)} <= set(fuller)


def test_a_pager_that_copies_a_parameter_into_its_links_makes_no_new_page():
    def page(target):
        n, reply = int(query(target, "page") or 1), query(target, "r")
        pager = (
            f'<p><a href="/topic?page={3 - n}{f"&amp;r={reply}" * bool(reply)}">Other page</a></p>'
        )
        return html("Topic", text(n) + pager, [f"/topic?page={n}&r={k}" for k in range(9)])

    assert len(crawl(["/topic?page=1"], page, learn=False).output) == 3


def test_only_a_word_that_the_site_hardly_knows_is_a_misspelling():
    def page(target):
        n, last = number(target), COMMON
        if "copy" in target:
            last = COMMON.replace("the barn", "teh barn") if n == 0 else f"{COMMON} It is a heron."
        elif n == 1:
            last = f"{COMMON} It is a hero."
        return html(f"Post {n}", f"{text(n, 8)}<p>{prose(n, 1)} {last}</p>")

    result = crawl([*pages(12), "/copy/0", "/copy/1"], page)
    assert len(result.output) == 14 and {"/p/1", "/copy/1"} <= set(result.output)
    assert result.reasons == {"differs only in misspellings of common words"}


@pytest.mark.parametrize("seed", range(4))
def test_of_equal_copies_the_canonical_one_is_kept(seed):
    def page(target):
        n = number(target)
        return article(n, head=f"<link rel=canonical href=/archive/{n}/story>")

    urls = [*pages(6), *(f"/archive/{n}/story" for n in range(6))]
    assert sorted(crawl(urls, page, seed).output) == sorted(["/", *urls[6:]])


@pytest.mark.parametrize("seed", range(4))
def test_then_the_one_that_a_sitemap_lists(seed):
    listed = [f"/archive/{n}/story" for n in range(6)]
    locations = "".join(f"<url><loc>{ORIGIN}{url}</loc></url>" for url in listed)
    sitemap = Reply(f"<urlset>{locations}</urlset>", headers={"Content-Type": "application/xml"})

    def page(target):
        return sitemap if target == "/sitemap.xml" else article(number(target))

    result = crawl(pages(6), page, seed, sitemap=f"{ORIGIN}/sitemap.xml")
    assert sorted(result.output) == ["/", *listed]


@pytest.mark.parametrize("learn", [False, True])
def test_and_then_the_one_that_the_last_crawl_kept(tmp_path, learn):
    urls = [f"/{side}/{n}" for n in range(9) for side in "ab"]
    crawls = [
        crawl(order, lambda t: article(number(t)), seed, db=f"{tmp_path}/store.db", learn=learn)
        for seed, order in enumerate([urls, urls[::-1], urls[::-1]])
    ]
    assert len({frozenset(one.output) for one in crawls}) == 1 and len(crawls[2].output) == 10


@pytest.mark.parametrize(("tick", "seed"), [(10, 10), (25, 5), (90, 0)])
def test_a_clock_that_stands_still_for_many_requests_is_noise(tick, seed):
    requests = itertools.count()

    def page(target):
        body, now = magazine._page(target), next(requests) // tick
        return body and re.sub(r"Served at [\d:]+", f"Served at 10:00:{now:02}", body)

    assert len(Simulation(page, seed).output) == 90


def test_a_page_that_is_far_larger_than_another_is_no_view_of_it():
    small = Document.from_html(html("Index", text(1), ["/i?all=1"]), url=ORIGIN + "/i")
    sizes = [
        Document.from_html(html("Index", text(1, paragraphs)), url=ORIGIN + "/i?all=1")
        for paragraphs in (4, 40)
    ]
    assert [bool(Pair(one, small, lambda url: ()).base) for one in sizes] == [True, False]


@pytest.mark.parametrize("seed", range(4))
def test_views_are_not_kept_for_want_of_evidence_that_an_audit_will_bring(monkeypatch, seed):
    monkeypatch.setattr("crawler.engine.leaving.rules.learning.MIN_SUPPORT", 999)

    def page(target):
        by = query(target, "sort")
        note = f"<p>Sorted by {by.strip('-')}{' descending' * by.startswith('-')}</p>" * bool(by)
        further = (
            "" if by.startswith("-") else f'<nav><a href="?sort=-{by}">More</a></nav>' * bool(by)
        )
        return table(target, note).replace("</main>", f"</main>{further}")

    assert sorted(crawl(pages(12), page, seed).output) == sorted(["/", *pages(12)])


@pytest.mark.parametrize("seed", range(2))
def test_the_first_check_of_a_stored_rule_is_not_kept_for_want_of_other_views(tmp_path, seed):
    def page(target):
        n, is_light = number(target), target.endswith("/light")
        comments = "" if is_light else f"<ol><li>{prose((n, 'comment'), 2)}</ol>"
        return html(f"Post {n}", text(n) + comments, [] if is_light else [f"/p/{n}/light"])

    nights = [crawl(pages(45), page, seed + n, db=f"sqlite:///{tmp_path}/db") for n in range(3)]
    assert [(len(night.output), night.changes) for night in nights] == [(46, set())] * 3
