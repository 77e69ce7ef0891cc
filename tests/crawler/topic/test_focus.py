import random

import numpy as np
import pytest

from crawler.engine.entry import Entry, Links
from crawler.engine.events import Page
from crawler.topic import profile
from crawler.topic.focus import Limits, TopicFocus
from crawler.topic.link_texts import LinkText
from crawler.topic.logistic import chance, fit
from crawler.topic.meaning import Meaning, load_model
from crawler.topic.profile import Profile
from fingerprints import Document
from web import prose

ORIGIN = "http://a.test/"
BIRDS = "Birds have feathers and wings. These birds lay eggs in a nest, and most birds can fly. "
CARS = "Cars have an engine and wheels. These cars burn petrol on a road, and most cars brake. "


def focus_on(topic, avoid="", tunnel=2, meaning=None):
    return TopicFocus(Profile(topic, avoid), Limits(0.5, tunnel), meaning)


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
    assert not start.on_topic
    assert start.priorities[ORIGIN + "y"] > start.priorities[ORIGIN + "x"]
    assert rate(focus, "y", on).on_topic


def test_the_profile_lifts_a_page_that_barely_names_the_topic():
    focus, barely = (
        focus_on("birds"),
        "It has feathers and wings, and can fly, and lay eggs in a nest. ",
    )
    barely = barely * 3 + prose("x", 3) + " A bird."
    by_words = rate(focus_on("birds"), "x", barely).fields["relevance"]
    for n in range(10):
        rate(focus, f"b{n}", BIRDS + prose(n, 2))
        rate(focus, f"c{n}", CARS + prose(-n, 2))
    assert rate(focus, "x", barely).fields["relevance"] > 2 * by_words


def test_the_profile_does_not_drift():
    focus = focus_on("birds")
    for n in range(100):
        birds = max(0, 10 - n)
        last = rate(focus, str(n), BIRDS * birds + CARS * (10 - birds) + prose(n, 2))
    assert last.fields["relevance"] < 0.2


def test_a_site_that_is_all_on_the_topic_is_kept_past_the_sample(monkeypatch):
    monkeypatch.setattr(profile, "MAX_SAMPLE", 20)
    focus = focus_on("birds")
    assert all(rate(focus, str(n), BIRDS + prose(n)).on_topic for n in range(60))


def test_avoided_words():
    focus = focus_on("jaguar", avoid="cars")
    assert rate(focus, "cat", "The jaguar hunts. A jaguar swims. Jaguars roar.").on_topic
    assert not rate(focus, "car", "The Jaguar car. Jaguar cars are fast. A Jaguar car.").on_topic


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_odd_pages_give_sound_figures(seed):
    pick, focus = random.Random(seed), focus_on("the birds 鳥")
    texts = ["", "?", "the", "birds " * 9000, "鳥", BIRDS, CARS, "1 2 3"]
    for n in range(120):
        links = {str(pick.randrange(2000)): pick.choice(texts) for _ in range(pick.choice([0, 40]))}
        rating = rate(focus, str(n), pick.choice(texts), links, is_duplicate=pick.random() < 0.2)
        assert 0 <= rating.fields["relevance"] <= 1
        assert all(0 < priority <= 1 for priority in rating.priorities.values())


def test_a_fit_recovers_the_weights_behind_its_data():
    features, weights = np.random.default_rng(0).normal(size=(2000, 3)), np.array([1, -2, 0])
    assert np.allclose(
        fit(features, chance(features @ weights), np.zeros(3), 0.01), weights, atol=0.01
    )


def test_meaning_ranks_links_that_share_no_word_with_the_topic():
    hub = pytest.importorskip("huggingface_hub")
    pytest.importorskip("onnxruntime")
    model = hub.try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    if not model:
        pytest.skip("the model is not in Hugging Face's cache")
    embed = load_model(model.removesuffix("onnx/model_quantized.onnx"))
    focus = focus_on("spaceflight", meaning=Meaning(embed, "spaceflight"))
    told = rate(focus, "", prose(0), {"a": "Apple pie", "b": "Apollo 11"}).priorities
    assert told[ORIGIN + "b"] > 2 * told[ORIGIN + "a"]


def test_common_words_of_an_example_do_not_pass_for_its_topic():
    focus, common = (
        focus_on(""),
        "It is the one that was in the end of the day, which they had. " * 4,
    )
    focus.learn_from([Document.from_text(common + BIRDS * 3 + prose("example", 10))])
    kept = [rate(focus, str(n), common + prose(n, 20)).on_topic for n in range(20)]
    assert not any(kept[3:])
    assert rate(focus, "owl", common + BIRDS * 3 + prose("owl", 10)).on_topic
