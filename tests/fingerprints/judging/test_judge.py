import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fingerprints import Document, compare
from fingerprints.blocks import Block, Kind
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.judge import judge
from fingerprints.judging.template import Template
from tests.fingerprints.filler import named, page, prose, semantic, story

STORY = story("kettle")
LONG = prose("long")
HAN = "".join(chr(0x4E00 + n * 7919 % 3000) for n in range(900))


def pair(markup, a, b, layout):
    return [
        Document.from_html(layout(markup.format(value, story=STORY)), url=f"http://a.test/{n}")
        for n, value in enumerate((a, b), start=900)
    ]


NOISE = [
    ("{story}<form><input type=hidden value={}></form>", "abc", "def"),
    ("{story}<a href='/next#{}'>Next</a>", 1, 2),
    ("{story}<a href='{}next'>Next</a>", "/", "http://a.test/"),
    ("{story}<p>{}</p>", LONG, LONG.replace(". ", ".<br>")),
    ("{story}<p>{}</p>", LONG, LONG.replace(" a", " <em>a</em>")),
    ("{story}<p>{}</p>", f"It’s {LONG}", f"It's {LONG}"),
    ("{}", STORY, STORY.replace("<p>", "<div>").replace("</p>", "</div>")),
]

CONTENT = [
    ("{story}<p>{}</p>", LONG, LONG.replace(" the ", " teh ", 1)),
    ("{story}<p>{}</p>", LONG, LONG.replace(" of ", " ", 1)),
    ("{story}<p>It is {} by the council. {story}", "granted", "refused"),
    ("{story}<p>Mix it with {} and stir. {story}", "ethanol", "methanol"),
    ("<p>{}</p>", HAN, f"{HAN[:400]}的了{HAN[402:]}"),
    ("{}{story}", "", "<div class=notice>This batch has been recalled.</div>"),
    ("<table>{}</table>", "<tr><td>a<td>1<tr><td>b<td>2", "<tr><td>b<td>2<tr><td>a<td>1"),
    ("<ul>{}</ul>", "<li>a.txt<li>b.txt", "<li>b.txt<li>a.txt"),
    ("{story}<table><tr><td>Wi-Fi<td><i class='fa fa-{}'></i></table>", "check", "times"),
    ("{story}<ul><li><input type=checkbox disabled {}> Tested</ul>", "checked", ""),
    ("{story}<p>Pets <svg><use href='#{}'/></svg></p>", "yes", "no"),
    ("<p>Viewed {} times</p>{story}", 17, "1,204"),
    ("{story}<div class=ad-slot>{}</div>", prose(1, 2), prose(2, 2)),
    ("{story}<p>{}</p>", f"Se on turvallista. {LONG}", f"Se ei ole turvallista. {LONG}"),
    ("{story}<p>{}</p>", f"It is red all over. {LONG}", f"It is blue all over. {LONG}"),
    ("{story}<p>{}</p>", f"Rated for 10<sup>3</sup> uses. {LONG}", f"Rated for 103 uses. {LONG}"),
    ("{story}<p>{}</p>", "x<sup>2</sup>", "x<sub>2</sub>"),
    ("{story}<p><a href='//files.test/{}.zip'>Download</a></p>", "a", "b"),
    ("{story}<a href='/{}.jpg'><img src=/small.jpg></a>", "a", "b"),
    ("{story}<video><source src='/{}.mp4'></video>", "a", "b"),
    ('{story}<script type=application/ld+json>{{"sku": {}}}</script>', 1, 2),
    ("<p>Item {}</p>{story}", 101, 102),
    ("<div class=price>{} €</div>{story}", 20, 25),
    ("<div>{story}</div><div class=buy><div>Colour: {}</div></div>", "red", "blue"),
    ("<p>Sea views, {} bedrooms</p>{story}", 2, 3),
    ("<p>Sleeps {} guests</p>{story}", 2, 4),
    ("<p>Departs at {}</p>{story}", "10:15", "11:15"),
    ("<p>Starts {}</p>{story}", "2031-03-04 19:00:00", "2031-03-05 19:00:00"),
    ("<p>Generated {} kWh</p>{story}", 450, 520),
    ("<p>Version {}, updated 2031-03-04</p>{story}", 1.2, 1.3),
    ("<h2>{}</h2>{story}", "Install", "Remove"),
    ("{story}{}", "", f"<p>{prose('more', 1)}</p>"),
    ("{story}<p>{}</p>", f"Take 5 mg. {LONG}", f"Take 50 mg. {LONG}"),
    ("{story}<p>{}</p>", f"It is safe. {LONG}", f"It is not safe. {LONG}"),
    ("{story}<p>{}</p>", f"We meet in Leeds. {LONG}", f"We meet in York. {LONG}"),
    ("{story}<pre>{}</pre>", f"x = a + b # {LONG}", f"x = a - b # {LONG}"),
    ("{story}<textarea>{}</textarea>", "one draft", "another draft"),
    ("{story}<table><tr><td>Weight<td>{}</table>", "2 kg", "3 kg"),
    ("<table><tr><td>Page views<td>{}</table>", 100, 200),
    ("<table><tr><td>Wi-Fi<td>{}</table>", "✓", "✗"),
    (
        "<table><tr><td><p>A<td><p>{}</table>",
        "yes<tr><td><p>B<td><p>no",
        "no<tr><td><p>B<td><p>yes",
    ),
    ("<ol>{}</ol>", "<li>Ada<li>Ken", "<li>Ken<li>Ada"),
    (
        "<ul>{}</ul>",
        "<li>a<li>b</ul><h2>Done</h2><ul><li>c",
        "<li>a</ul><h2>Done</h2><ul><li>b<li>c",
    ),
    ("{story}<ul><li><a href=/p>{}</a></ul>", "First product", "Second product"),
    ("<article>{story}</article><ul><li><a href=/p>{}</a></ul>", "One product", "Another"),
    ("{story}<div class=comments><p>{}</p></div>", "Thanks!", "Does not work."),
    ("<div class=comment>{}</div>", "Yes", "No"),
    ("<div class=ad>{}</div>", prose(1, 2), prose(2, 2)),
    ("<div class=menu>{}</div>", "Soup, bread and cheese", "Fish, rice and beans"),
    ("{story}<div hidden>{}</div>", prose(1, 2), prose(2, 2)),
    ("<img src='/show?id={}'>", 1, 2),
    ("<iframe src='/embed/{}'></iframe>", "a", "b"),
    ("{story}<img src='/{}.jpg'>", "front", "back"),
    ("<p>{}</p>", "yes", "no"),
    ("<p>{}</p>", "東京は晴れ", "大阪は雨"),
    ("{}", "<p>10:15:07 started</p>" * 9, "<p>11:20:41 started</p>" * 9),
]


@pytest.mark.parametrize("layout", [semantic, named])
@pytest.mark.parametrize(("markup", "a", "b"), NOISE, ids=lambda value: str(value)[:40])
def test_noise_makes_no_new_page(markup, a, b, layout):
    ours, theirs = pair(markup, a, b, layout)
    for found in compare(ours, theirs), compare(theirs, ours):
        assert found.duplicate and not found.doubtful, found


@pytest.mark.parametrize("layout", [semantic, named])
@pytest.mark.parametrize(("markup", "a", "b"), CONTENT, ids=lambda value: str(value)[:40])
def test_content_makes_a_new_page(markup, a, b, layout):
    ours, theirs = pair(markup, a, b, layout)
    for found in compare(ours, theirs), compare(theirs, ours):
        assert not found.duplicate, found


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ({"heading": "Red pot"}, {"heading": "Blue pot"}, '"Red pot" instead of "Blue pot"'),
        ({"heading": "C"}, {"heading": "C++"}, '"C" instead of "C++"'),
        ({"title": "Part 1"}, {"title": "Part 2"}, 'its title: "Part 1" instead of "Part 2"'),
        (
            {"frame": "<div>2 EUR</div>"},
            {"frame": "<div>3 EUR</div>"},
            '"2 EUR" instead of "3 EUR"',
        ),
    ],
)
def test_what_names_a_page_counts(a, b, reason):
    found = compare(page(STORY, **a), page(STORY, **b))
    assert not found.duplicate and found.reason.endswith(reason)


def test_the_reason_quotes_the_differing_words_of_a_long_paragraph():
    a, b = (page(f"<p>{LONG} It is {word} today. {LONG}</p>") for word in ("open", "shut"))
    assert "It is open today. " in (reason := compare(a, b).reason) and len(reason) < 150


def test_prose_in_the_frame_may_be_the_story_that_extraction_missed():
    a, b = (page("<p>Share this.</p>", frame=story(n)) for n in range(2))
    assert not compare(a, b).duplicate


def test_a_comparison_has_the_differing_passages():
    found = compare(page(f"<p>Small</p>{STORY}"), page(f"<p>Large</p>{STORY}"))
    assert (found.only_here, found.only_there) == (("Small",), ("Large",))
    assert 0.9 < found.similarity < 1


def test_a_plain_threshold_replaces_the_judge():
    a, b = page(STORY, heading="Red"), page(STORY, heading="Blue")
    assert compare(a, b, threshold=0.9).duplicate
    assert not compare(a, b, threshold=1).duplicate


def elsewhere(main, heading="Notes"):
    return Document.from_html(named(main, heading), url="http://b.test/")


HEADLINE = "Council votes to rebuild the old bridge"


@pytest.mark.parametrize(
    ("main", "heading", "duplicate"),
    [
        (f"<p>By our reporter</p>{STORY.replace(' of ', ' ')}", HEADLINE, True),
        (story("kettle", 4), HEADLINE, True),
        (STORY, "A new crossing at last", True),
        (STORY, "Council votes to rebuild the old school", False),
        (STORY + story("more", 12), HEADLINE, False),
        (story("kettle", 2) + story("other", 3), "What the vote means", False),
        (story("other"), HEADLINE, False),
    ],
)
def test_across_sites_the_overlap_decides(main, heading, duplicate):
    assert compare(elsewhere(main, heading), page(STORY, heading=HEADLINE)).duplicate is duplicate


@pytest.mark.parametrize(
    "own",
    [
        "<p>Northwind Care is hiring in Leeds. The pay is 52,000 EUR.</p>{}",
        f"{{}}<p>{prose('update', 2)}</p>",
    ],
)
def test_across_sites_a_passage_of_its_own_keeps_a_page(own):
    longer, shorter = elsewhere(own.format(STORY), HEADLINE), page(STORY, heading=HEADLINE)
    assert not compare(longer, shorter).duplicate and compare(shorter, longer).duplicate


def test_across_sites_a_passage_that_unlike_pages_have_is_the_site_s():
    template, about = Template(), f"<p>{prose('about us', 2)}</p>"
    copy, original = elsewhere(STORY + about, HEADLINE), page(STORY, heading=HEADLINE)
    assert not judge(copy, original, Evidence(template=lambda: template)).duplicate
    for n in range(3):
        template.learn(elsewhere(story(n) + about))
    assert judge(copy, original, Evidence(template=lambda: template)).duplicate


@pytest.mark.parametrize(("rows", "is_asked"), [(5, True), (60, False)])
def test_pages_that_differ_in_many_lines_are_not_worth_a_probe(rows, is_asked):
    a, b = (page("".join(f"<p>{prose(n, 1)} {v}</p>" for n in range(rows))) for v in (1, 2))
    assert bool(judge(a, b, Evidence()).questions) is is_asked


@pytest.mark.parametrize(("paragraphs", "duplicate"), [(4, True), (5, True), (6, False)])
def test_a_markdown_twin_is_a_copy_unless_it_says_more(paragraphs, duplicate):
    text = "\n\n".join(["# Notes", *(prose(("kettle", n)) for n in range(paragraphs))])
    twin = Document.from_text(text, url="http://a.test/notes.md")
    assert compare(twin, page(STORY, "http://a.test/notes")).duplicate is duplicate


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: f"---\nlayout: post\ntags: tea and kettles\n---\n\n{text}",
        lambda text: re.sub(r"(\w{3})(\w{3})", r"\1-\n\2", text, count=1),
    ],
    ids=["front matter", "hyphenation"],
)
def test_another_format_may_be_typeset_in_its_own_way(retype):
    text = retype("\n\n".join(["# Notes", *(prose(("kettle", n)) for n in range(5))]))
    twin = Document.from_text(text, url="http://a.test/notes.md")
    assert compare(twin, page(STORY, "http://a.test/notes")).duplicate


@pytest.mark.parametrize(("added", "duplicate"), [("old", True), ("old stone", False)])
def test_across_sites_a_third_short_line_may_add_one_word(added, duplicate):
    credits = "<p>By our reporter</p><p>Agency copy</p>"
    copy = elsewhere(f"{credits}<p>The {added} bridge falls</p>{STORY}", HEADLINE)
    original = page(f"<p>The bridge falls</p>{STORY}", heading=HEADLINE)
    assert compare(copy, original).duplicate is duplicate


def test_short_pages_of_two_sites_are_no_evidence():
    assert not compare(elsewhere("<p>Not found.</p>"), page("<p>Not found.</p>")).duplicate


def test_a_mirror_on_another_host_is_judged_strictly():
    assert compare(page("<p>Short.</p>", "http://b.test/"), page("<p>Short.</p>")).duplicate
    assert not compare(page(f"{STORY}<p>Since 2.0</p>", "http://b.test/"), page(STORY)).duplicate


PARTS = ["<p>", "<div class=ad>", "<nav>", "<main>", "</div>", "<h1>", "</h1>", "<pre>", "<li>"]
PARTS += ["<tr><td>", "<img src=a>", "<a>", "<form>", "<article>", "<div id=content>", "<h2>"]
PARTS += ["<div class=comments>", "<script></script>", "\0", "\ud800", "7 views", LONG, "東京", " "]
soup = st.lists(st.sampled_from(PARTS), max_size=25).map("".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(soup, soup)
def test_any_two_pages_get_a_reason_and_new_prose_is_never_lost(a, b):
    other = Document.from_html(b)
    assert compare(Document.from_html(a), other).reason
    assert not compare(Document.from_html(story("new", 9) + a), other).duplicate


def test_a_line_of_the_main_text_shows_that_its_place_repeats_the_address():
    template = Template()
    for name in ("kettle", "teapot", "toaster", "grill"):
        lines = Block(f"Limited to {name}", Kind.LINE, place=7), Block(prose(name), Kind.PARAGRAPH)
        template.learn(Document(f"http://a.test/diff/{name}", "a.test", "Diff", lines))
    assert template.labels_address(7)
