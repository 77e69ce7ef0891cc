import random

import numpy as np
import pytest

from crawler.engine.events import Page
from crawler.engine.url import Entry, Links
from crawler.topic import profile
from crawler.topic.admission import Limits
from crawler.topic.focus import TopicFocus
from crawler.topic.link_texts import LinkText
from crawler.topic.logistic import chance, fit
from crawler.topic.profile import Profile
from fingerprints import Document
from web import prose

ORIGIN = "http://a.test/"
BIRDS = "Birds have feathers and wings. These birds lay eggs in a nest, and most birds can fly. "
CARS = "Cars have an engine and wheels. These cars burn petrol on a road, and most cars brake. "


def focus_on(topic, avoid="", tunnel=2, encoder=None):
    return TopicFocus(Profile(topic, avoid, encoder), Limits(0.5, tunnel))


def rate(focus, path, text, links=(), parent=None, is_duplicate=False):
    """Links are paths, or a dict from each to its text."""
    said = (
        {href: LinkText(text) for href, text in links.items()} if isinstance(links, dict) else None
    )
    url = ORIGIN + path
    visit = Page(url, document=Document.from_text(text), links=Links("", (*links,)), context=said)
    return focus.rate(Entry(url, "a.test", parent=parent and ORIGIN + parent), visit, is_duplicate)


def refusal(focus, path):
    return focus.refusal(Entry(ORIGIN + path, "a.test"), taken=0)


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        ("bird", BIRDS, CARS),
        (
            "Vögel",
            "Ein Vogel fliegt. Vögel bauen Nester. Der Vogel singt.",
            "Ein Auto fährt schnell.",
        ),
        ("птицы", "Птица летит. У птиц есть перья. Эта птица поёт.", "Машина едет по дороге."),
        ("鸟类", "鸟类有羽毛。大多数鸟类会飞。鸟类产卵。", "人类开车。这类汽车很快。有鸟。"),
        ("渡り鳥", "渡り鳥は秋に南へ飛ぶ。渡り鳥の群れ。渡り鳥が来た。", "車は道を走ります。"),
        ("นก", "นกมีปีก นกบินได้ นกวางไข่", "รถยนต์วิ่งเร็ว"),
    ],
)
def test_any_language(topic, on, off):
    focus = focus_on(topic)
    start = rate(focus, "", off, {"x": off[:4], "y": topic})
    assert start.relevance < 0.5
    assert start.priorities[ORIGIN + "y"] > start.priorities[ORIGIN + "x"]
    assert rate(focus, "y", on).relevance >= 0.5


def test_the_profile_lifts_a_page_that_barely_names_the_topic():
    focus, barely = (
        focus_on("birds"),
        "It has feathers and wings, and can fly, and lay eggs in a nest. ",
    )
    barely = barely * 3 + prose("x", 3) + " A bird."
    by_words = rate(focus_on("birds"), "x", barely).relevance
    for n in range(10):
        rate(focus, f"b{n}", BIRDS + prose(n, 2))
        rate(focus, f"c{n}", CARS + prose(-n, 2))
    assert rate(focus, "x", barely).relevance > 0.5 > 1.5 * by_words


def test_the_profile_does_not_drift():
    focus = focus_on("birds")
    for n in range(100):
        birds = max(0, 10 - n)
        last = rate(focus, str(n), BIRDS * birds + CARS * (10 - birds) + prose(n, 2))
    assert last.relevance < 0.2


def test_a_site_that_is_all_on_the_topic_is_kept_past_the_sample(monkeypatch):
    monkeypatch.setattr(profile, "MAX_SAMPLE", 20)
    focus = focus_on("birds")
    assert all(rate(focus, str(n), BIRDS + prose(n)).relevance >= 0.5 for n in range(60))


def test_avoided_words():
    focus = focus_on("jaguar", avoid="cars")
    assert rate(focus, "cat", "The jaguar hunts. A jaguar swims. Jaguars roar.").relevance >= 0.5
    assert rate(focus, "car", "The Jaguar car. Jaguar cars are fast. A Jaguar car.").relevance < 0.5


def test_priority_rises_with_each_relevant_page_that_links():
    focus = focus_on("birds")
    told = dict(rate(focus, "", CARS, ["once", "often"]).priorities)
    for n in range(4):
        told |= rate(focus, str(n), BIRDS + prose(n), ["often"]).priorities
    assert told[ORIGIN + "often"] > 2 * told[ORIGIN + "once"]


def test_the_words_of_urls_are_learned():
    focus = focus_on("birds")
    told = dict(
        rate(
            focus, "", "Index", [f"{k}/{n}" for k in ("fauna", "shop") for n in range(20)]
        ).priorities
    )
    for n in range(15):
        told |= rate(focus, f"fauna/{n}", BIRDS + prose(n)).priorities
        told |= rate(focus, f"shop/{n}", CARS + prose(-n)).priorities
    assert told[ORIGIN + "fauna/19"] > 1.3 * told[ORIGIN + "shop/19"]


def test_a_copy_vouches_for_its_links_less():
    original, copy = (rate(focus_on("birds"), "", BIRDS, ["a"], is_duplicate=d) for d in (0, 1))
    assert copy.priorities[ORIGIN + "a"] < original.priorities[ORIGIN + "a"]


def test_a_tunnel_ends_unless_a_better_way_is_found():
    focus = focus_on("birds", tunnel=2)
    for n in range(3):
        assert refusal(focus, str(n)) is None
        rate(focus, str(n), CARS, [str(n + 1)])
    assert "DUSTCRAWL_TUNNEL" in refusal(focus, "3")
    assert rate(focus, "owl", BIRDS, ["3"]).reopened == [ORIGIN + "3"]
    assert refusal(focus, "3") is None


def test_a_redirect_does_not_reset_a_tunnel():
    focus = focus_on("birds", tunnel=1)
    rate(focus, "", CARS, ["old"])
    rate(focus, "new", CARS, ["next"], parent="old")
    assert refusal(focus, "next")


def test_a_list_that_leads_to_the_topic_is_no_tunnel():
    focus = focus_on("birds", tunnel=1)
    for n in range(6):
        assert refusal(focus, f"list{n}") is None
        rate(focus, f"list{n}", prose(n), [f"item{n}", f"list{n + 1}"])
        rate(focus, f"item{n}", BIRDS + prose(-n), parent=f"list{n}")


def test_a_sitemap_may_list_a_url_twice():
    owls, cars = ORIGIN + "owls", ORIGIN + "cars"
    assert list(focus_on("birds").choose([owls, cars, owls])) == [owls, cars]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_odd_pages_give_sound_figures(seed):
    pick, focus = random.Random(seed), focus_on("the birds 鳥")
    texts = ["", "?", "the", "birds " * 9000, "鳥", BIRDS, CARS, "1 2 3"]
    for n in range(120):
        links = {str(pick.randrange(2000)): pick.choice(texts) for _ in range(pick.choice([0, 40]))}
        rating = rate(focus, str(n), pick.choice(texts), links, is_duplicate=pick.random() < 0.2)
        assert 0 <= rating.relevance <= 1
        assert all(0 < priority <= 1 for priority in rating.priorities.values())


def test_a_fit_recovers_the_weights_behind_its_data():
    features, weights = np.random.default_rng(0).normal(size=(2000, 3)), np.array([1, -2, 0])
    assert np.allclose(fit(features, chance(features @ weights), 0, 0.01), weights, atol=0.01)


def test_common_words_of_an_example_do_not_pass_for_its_topic():
    focus, common = (
        focus_on(""),
        "It is the one that was in the end of the day, which they had. " * 4,
    )
    focus.learn("example", Document.from_text(common + BIRDS * 3 + prose("example", 10)), True)
    kept = [rate(focus, str(n), common + prose(n, 20)).relevance >= 0.5 for n in range(20)]
    assert sum(kept[3:]) <= 1  # Made-up words, too, are sometimes shared.
    assert rate(focus, "owl", common + BIRDS * 3 + prose("owl", 10)).relevance >= 0.5


SUBJECTS = [
    "The barn owl hunts mice at night over open fields, and nests in old buildings.",
    "Penguins cannot fly. These birds dive for fish in the cold southern oceans.",
    "Poultry farms keep hens and other fowl for their eggs and their meat.",
    "The locomotive pulled twelve coaches from the station along the main line.",
    "Trams run on rails in the street, and take their power from a wire.",
    "A sonnet has fourteen lines, and the poet turns its thought in the ninth.",
    "Interest rates rose again as the central bank tried to curb inflation.",
    BIRDS * 2,
    CARS * 2,
]


def relevances(topic, encoder=None, order=0):
    focus, texts = focus_on(topic, encoder=encoder), random.Random(order).sample(SUBJECTS, 9)
    for n, text in enumerate(texts):
        rate(focus, str(n), text, [str(n + 1), str(n // 2)])
    revised = focus.revised(at_once=True)
    return {text: revised[f"{ORIGIN}{n}"] for n, text in enumerate(texts)}


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize(
    ("topic", "wider"),
    [
        ("birds", "birds avian"),
        ("birds", "ornithology birds fowl"),
        ("trams locomotive", "trams railway locomotive"),
        ("birds of prey", "birds of prey, poetry"),
    ],
)
def test_a_synonym_lowers_no_relevance(request, topic, wider, has_model):
    encoder = request.getfixturevalue("english") if has_model else None
    for order in range(3):
        before, after = (relevances(words, encoder, order) for words in (topic, wider))
        assert all(after[text] >= before[text] - 0.001 for text in SUBJECTS)
        assert max(before.values()) > 0.3


def test_a_phrase_is_not_taken_apart():
    typed = "history of signalling; „video games“, the opera"
    assert Profile(typed).wordings.texts == [
        "history of signalling",
        "video games",
        "the opera",
        "opera",
    ]


def test_meaning_finds_links_and_pages_that_share_no_word_with_the_topic(english):
    focus = focus_on("spaceflight", encoder=english)
    told = rate(focus, "", CARS, {"a": "Apple pie", "b": "Apollo 11"}).priorities
    assert told[ORIGIN + "b"] > 2 * told[ORIGIN + "a"]
    mission = "Apollo 11 was the mission that took astronauts into space and to the Moon."
    assert rate(focus, "b", mission).relevance > 5 * rate(focus, "a", SUBJECTS[2]).relevance


def test_a_long_topic_is_read_to_its_end(english):
    start = "I am writing a report for my class and would like to have some pages to read. " * 3
    owl, _, _, train, *_ = SUBJECTS
    owls, trains = (relevances(start + end, english) for end in ("Owls.", "Locomotives."))
    assert owls[owl] > trains[owl] and trains[train] > owls[train]


def test_a_topic_finds_pages_in_another_language(multilingual):
    focus = focus_on("birds", encoder=multilingual)
    told = rate(focus, "", "Tervetuloa sivuillemme.", {"a": "Autot", "b": "Linnut"}).priorities
    assert told[ORIGIN + "b"] > 2 * told[ORIGIN + "a"]
    assert rate(focus, "b", "Vögel haben Federn und Flügel, und legen Eier.").relevance > 0.5
    assert rate(focus, "a", "汽车有发动机和四个轮子，在公路上行驶。").relevance < 0.2


def test_the_english_model_leaves_other_languages_to_the_words(english, caplog):
    focus, filler = focus_on("птицы", encoder=english), "Это было давно, и никто не знал. " * 9
    assert all(rate(focus, str(n), f"{filler} Машина {n}.").relevance < 0.2 for n in range(5))
    assert rate(focus, "b", f"Птица летит. У птиц есть перья. {filler} Птицы.").relevance > 0.5
    assert caplog.text.count("DUSTCRAWL_EMBEDDINGS=multilingual") == 1


def test_the_model_reads_the_most_promising_links_first(english):
    focus = focus_on("birds", encoder=english)
    focus.forecast.names.credit = 0
    rate(focus, "", CARS, {str(n): f"Number {n}" for n in range(50)} | {"b": "Garden birds"})
    unread = {focus.graph.urls[node] for node in focus.forecast.names.unread}
    assert len(unread) > 40 and ORIGIN + "b" not in unread


def test_the_pages_that_link_to_a_page_count():
    def middling(neighbour):
        focus = focus_on("birds")
        for n in range(6):
            rate(focus, f"birds{n}", BIRDS + prose(n), ["x"] * (neighbour == "birds"))
            rate(focus, f"cars{n}", CARS + prose(-n), ["x"] * (neighbour == "cars"))
        rate(focus, "x", f"{prose('x', 20)} A bird.")
        return focus.revised(at_once=True)[ORIGIN + "x"]

    assert middling("birds") > middling("cars")


def test_a_mark_moves_the_pages_that_are_like_it():
    focus, flu = focus_on("birds"), "Bird flu is a virus, and birds spread it to farms and people. "
    for n in range(4):
        rate(focus, f"flu{n}", flu * 3 + prose(n, 1))
        rate(focus, f"bird{n}", BIRDS + prose(-n, 1))
        rate(focus, f"car{n}", CARS * 2 + prose(n + 9, 1))
    before = focus.revised(at_once=True)
    focus.learn("elsewhere", Document.from_text(flu * 3), False)
    focus.learn("another", Document.from_text(CARS * 2), True)
    after = focus.revised(at_once=True)
    assert before[ORIGIN + "flu0"] > 0.5 > after[ORIGIN + "flu0"]
    assert before[ORIGIN + "car0"] < 0.5 < after[ORIGIN + "car0"]
    assert after[ORIGIN + "bird0"] > 0.5
    focus.unlearn("elsewhere")
    focus.unlearn("another")
    assert focus.revised(at_once=True) == before


@pytest.mark.parametrize(
    ("text", "is_read"),
    [
        ("Garden tools, kitchen knives, steel hammers, wooden ladders. Prices: 12 €. " * 4, True),
        ("Les oiseaux sont des animaux qui ont des plumes et qui pondent des oeufs. " * 4, False),
        ("Los pájaros tienen plumas, ponen huevos y casi todos pueden volar. " * 4, False),
        ("鸟类有羽毛。大多数鸟类会飞。", False),
    ],
)
def test_what_the_english_model_can_read(english, text, is_read):
    assert english.reads(text) == is_read
