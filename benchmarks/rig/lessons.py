"""Turn labelled pages into what the main text's network is fitted to: features and answers."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.rig.labelled_pages import APPLICATION, Labelled, runs, words
from benchmarks.rig.made_pages import Maker
from fingerprints.blocks import Kind
from fingerprints.reading.features import Features, Vocabulary, declared, features
from fingerprints.reading.frame import mark_frame
from fingerprints.reading.layout import Layout
from fingerprints.reading.markup import parse_html, structured_data

PRICE = re.compile(r"(?=.{,30}$).*([$€£] ?\d|\d ?€)")
SEMANTIC = (
    "main",
    "article",
    "section",
    "header",
    "footer",
    "nav",
    "aside",
    "figure",
    "figcaption",
)


class Lesson(NamedTuple):
    page: Labelled | None
    """None for a made page."""
    features: Features
    answers: np.ndarray
    """For each line, 1 if it is main text."""
    sizes: np.ndarray
    """The words of each line."""


class AllWords(Vocabulary):
    """Gives each new word the next number."""

    def __init__(self) -> None:
        super().__init__(())
        self.words: dict[str, int] = {}

    def number(self, word: str) -> int:
        return self.words.setdefault(word, len(self.words) + 1)


def lessons(page: Labelled, known: Vocabulary) -> Iterator[Lesson]:
    """Yield the page as it is, and then as an older or a shorter page might be."""
    pick, html = random.Random(page.packed), page.html
    for is_variant in (False, True):
        root = parse_html(html)
        if is_variant:
            choice = pick.random()
            if choice < 0.5 and page.type in ("article", "news"):
                _shorten(root, page, pick)
            if choice > 0.3:
                _age(root, pick)
        layout, said = _read(root)
        answers = _answers(layout, page.text)
        if page.type == APPLICATION:  # Its content element may hold a toolbar or a pager.
            answers &= np.array(layout.zones) == 0
        if answers.any():
            yield _lesson(page, layout, features(layout, said, known), answers)


def made_lesson(seed: int, known: Vocabulary) -> Lesson:
    root = parse_html(Maker(seed).page())
    others = {inner for other in root.iterfind(".//*[@data-other]") for inner in other.iter()}
    layout, said = _read(root)
    answers = np.array([owner not in others for owner in layout.owners])
    return _lesson(None, layout, features(layout, said, known), answers)


def _read(root):
    said = declared(root, structured_data(root))
    layout = Layout(root, ())
    mark_frame(layout)
    return layout, said


def _lesson(page, layout, found, answers) -> Lesson:
    if page and page.type == "product":  # The labels often lack the price, which a user wants.
        near = range(layout.headline or 0, len(answers))[:15]
        answers[[n for n in near if not layout.zones[n] and PRICE.match(layout.texts[n])][:1]] = 1
    sizes = [
        len(words(text)) if n else 0 for text, n in zip(layout.texts, layout.lengths, strict=True)
    ]
    return Lesson(page, found, answers.astype(np.float32), np.array(sizes, np.float32))


def _shorten(root, page: Labelled, pick: random.Random) -> None:
    """Take out what stands between an article's first few paragraphs and its end."""
    wanted = set(runs(words(page.text), 6))
    own = [p for p in root.iter("p") if tuple(words("".join(p.itertext()))[:6]) in wanted]
    if len(own) <= (kept := pick.randint(1, 5)):
        return
    order = list(root.iter())
    for element in order[order.index(own[kept]) : order.index(own[-1]) + 1]:
        if element.tag in ("p", "h2", "h3", "h4", "ul", "ol", "table", "figure", "pre", "img"):
            element.clear()


def _age(root, pick: random.Random) -> None:
    """Take out HTML5's tags and the metadata, and some or all of the names."""
    share = pick.choice((0, 0.5, 1))
    names = defaultdict(
        lambda: "".join(pick.choices("qxzjv", k=12)) if pick.random() < share else None
    )
    for element in root.iter():
        if element.tag in SEMANTIC:
            element.set("class", f"{element.tag} {element.get('class', '')}")
            element.tag = "div"
        if element.tag == "script" or element.get("property"):
            element.clear(keep_tail=True)
        for key in ("role", "itemprop"):
            element.attrib.pop(key, None)
        for key in ("class", "id"):
            if (value := element.get(key)) and names[value]:
                element.set(key, names[value])


def _answers(layout: Layout, text: str) -> np.ndarray:
    """Find the lines that a labelled text consists of."""
    pictures = np.array([kind is Kind.PICTURE for kind in layout.kinds], bool)
    lines = [() if p else tuple(words(t)) for t, p in zip(layout.texts, pictures, strict=True)]
    stream, wanted = [word for line in lines for word in line], words(text)
    if not stream:
        return pictures
    covered, known = np.zeros(len(stream)), set(runs(wanted, 4))
    for n, run in enumerate(runs(stream, 4)):
        if run in known:
            covered[n : n + 4] = 1
    edges = pairwise([0, *accumulate(map(len, lines))])
    found = np.array([b > a and covered[a:b].mean() > 0.55 for a, b in edges])
    sizes = np.array(list(map(len, lines)))
    window = 1 / (1 + abs(np.arange(-8, 9)))
    support = np.convolve(found * np.sqrt(sizes), window)[8:-8]
    whole = Counter(tuple(words(line)) for line in text.splitlines())
    joined, copies = f" {' '.join(wanted)} ", defaultdict(list)
    for n, line in enumerate(lines):
        if line and (found[n] or (line in whole and support[n] > 0.5)):
            copies[line].append(n)
    answers = np.zeros(len(lines), bool)
    for line, numbers in copies.items():  # Of a repeated line, those among other main text.
        times = max(1, joined.count(f" {' '.join(line)} ")) if numbers[1:] else 1
        answers[
            sorted(numbers, key=lambda n: -support[n] * (1 if layout.zones[n] else 2))[:times]
        ] = 1
    # The labels have no pictures. One counts if main text is close on both sides.
    texts = np.flatnonzero(sizes)
    for n in np.flatnonzero(sizes == 0):
        k = texts.searchsorted(n)
        answers[n] = answers[texts[max(0, k - 3) : k]].any() and answers[texts[k : k + 3]].any()
    return answers
