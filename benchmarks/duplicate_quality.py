"""Precision, recall and speed of each duplicate method, beside the simhash and datasketch packages.

python -m benchmarks.duplicate_quality --news FILE --sites FILE... --abstracts FILE ...

Each set is optional; docs/benchmarks.md says where they come from. All filters get the same
extracted text. A drop is right if the page and its original have the same label.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from datasketch import MinHash, MinHashLSH
from simhash import Simhash, SimhashIndex

from fingerprints import Document, Filter
from fingerprints.methods import METHODS

Collection = list[tuple[Document, str]]
"""Documents in their order of arrival, each with the label of its content."""
Drops = Iterator[tuple[str, str]]
"""The URL of each dropped document, and that of its original."""

SITES, STORIES_A_SITE = 60, 6


def records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def news(path: Path, seed: int) -> Collection:
    """Real stories in the real templates of 60 sites; half of the pages are edited copies."""
    pick, articles = random.Random(seed), records(path)
    by_host = {a["url"].split("/")[2]: a["template"] for a in articles if a["template"]}
    templates = pick.sample(list(by_host.values()), SITES)
    stories = [a for a in articles if len(" ".join(a["paragraphs"]).split()) >= 60]
    slots = [(story, story["paragraphs"]) for story in stories]
    for story in pick.choices(stories[::2], k=SITES * STORIES_A_SITE - len(stories)):
        body = (" ".join(w for w in p.split() if pick.random() > 0.01) for p in story["paragraphs"])
        slots.append((story, ["Agency report", *body, "Republished with permission."]))
    slots.sort(key=lambda slot: slot[0]["url"])  # so that no site gets a story twice
    pages = []
    for n, (story, paragraphs) in enumerate(slots):
        site, headline = f"site{n % SITES}.test", escape(story["headline"])
        html = templates[n % SITES].replace("{{TITLE}}", f"{headline} | {site}")
        html = html.replace("{{HEADLINE}}", headline)
        html = html.replace("{{STORY}}", "".join(f"<p>{escape(p)}</p>" for p in paragraphs))
        pages.append((Document.from_html(html, url=f"http://{site}/{n}"), story["url"]))
    pick.shuffle(pages)
    return pages


def site(path: Path) -> Collection:
    return [(Document.from_html(r["html"], url=r["url"]), r["identity"]) for r in records(path)]


def abstracts(path: Path) -> Collection:
    """They come from several databases, so each counts as a site of its own."""
    return [
        (Document.from_text(r["text"], url=r["id"], site=r["id"]), r["cluster"])
        for r in records(path)
    ]


def judged_pairs(texts: Path, pairs: Path) -> Iterator[Collection]:
    """Pairs from one site each. The scale is undocumented: its ends stand for same and other."""
    by_id = {r["id"]: Document.from_text(r["text"], url=r["id"]) for r in records(texts)}
    for pair in records(pairs):
        if pair["label"] in ("3", "0.5"):
            yield [
                (by_id[pair["a"]], "a"),
                (by_id[pair["b"]], "a" if pair["label"] == "3" else "b"),
            ]


def ours(method: str, documents: list[Document]) -> Drops:
    verdicts = Filter(method).judge(documents)
    return ((verdict.url, verdict.original_url) for verdict in verdicts if verdict.original_url)


def simhash_package(documents: list[Document]) -> Drops:
    index = SimhashIndex([], k=3)
    for document in documents:
        with suppress(OverflowError):  # it fails on some texts under NumPy 2, which are then kept
            value = Simhash(document.text)
            if near := index.get_near_dups(value):
                yield document.url, min(near)
            else:
                index.add(document.url, value)


def datasketch_package(threshold: float, documents: list[Document]) -> Drops:
    index, empty, kept = MinHashLSH(threshold), MinHash(), {}
    for document in documents:
        words, sketch = re.findall(r"\w+", document.text.lower()), empty.copy()
        sketch.update_batch({" ".join(words[n : n + 3]).encode() for n in range(len(words))})
        near = [(sketch.jaccard(kept[url]), url) for url in index.query(sketch)]
        if near and max(near)[0] >= threshold:
            yield document.url, max(near)[1]
        else:
            kept[document.url] = sketch
            index.insert(document.url, sketch)


FILTERS: dict[str, Callable[[list[Document]], Drops]] = {
    **{f"`{method}`": partial(ours, method) for method in METHODS},
    "simhash package, 3 bits": simhash_package,
    "datasketch, 0.9": partial(datasketch_package, 0.9),
    "datasketch, 0.5": partial(datasketch_package, 0.5),
}


def measure(name: str, collections: list[Collection], speed: Counter[str]) -> str:
    """Precision, recall and F1 in per cent."""
    right = dropped = copies = 0
    for collection in collections:
        labels = {document.url: label for document, label in collection}
        documents = [replace(document) for document, _ in collection]  # without what they cached
        start = time.process_time()
        drops = list(FILTERS[name](documents))
        if len(documents) > 2:  # for a pair, this would time the setting up
            speed.update(documents=len(documents), seconds=time.process_time() - start)
        right += sum(labels[url] == labels[original] for url, original in drops)
        dropped += len(drops)
        copies += len(labels) - len(set(labels.values()))
    scores = right / max(1, dropped), right / copies, 2 * right / (dropped + copies)
    return " / ".join(f"{100 * score:.1f}".removesuffix(".0") for score in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--news", type=Path, help="url, headline, paragraphs, template")
    parser.add_argument("--sites", type=Path, nargs="+", help="url, html, identity")
    parser.add_argument("--abstracts", type=Path, help="id, text, cluster")
    parser.add_argument("--pairs", type=Path, nargs=2, help="id, text; and a, b, label")
    args = parser.parse_args()
    sets = {}
    if args.news:
        sets["News"] = [news(args.news, seed) for seed in range(3)]
    if args.sites:
        sets["Applications"] = list(map(site, args.sites))
    if args.abstracts:
        sets["Abstracts"] = [abstracts(args.abstracts)]
    if args.pairs:
        sets["Web pairs"] = list(judged_pairs(*args.pairs))
    if sets:
        print("| Method |", " | ".join(sets), "| Pages a second |")
        print("|---" * (len(sets) + 2) + "|")
        for name in FILTERS:
            speed: Counter[str] = Counter()
            cells = [measure(name, collections, speed) for collections in sets.values()]
            rate = speed["documents"] / (speed["seconds"] or 1)
            print(f"| {name} | {' | '.join(cells)} | {round(rate, -1):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
