"""Seeded text, and pages around it."""

import random
from functools import lru_cache

from fingerprints import Document

GLUE = ["the", "a", "of", "and", "to", "in", "with", "for", "on", "is"]
SYLLABLES = [c + v for c in "bdgklmprstv" for v in ("a", "e", "i", "o", "u", "ar", "en")]


@lru_cache(maxsize=4096, typed=True)
def prose(seed, sentences=5):
    pick = random.Random(str(seed))

    def word():
        return pick.choice(GLUE) if pick.random() < 0.3 else "".join(pick.choices(SYLLABLES, k=3))

    return " ".join(
        f"{' '.join(word() for _ in range(11)).capitalize()}." for _ in range(sentences)
    )


def story(seed, paragraphs=5):
    return "".join(f"<p>{prose((seed, n))}</p>" for n in range(paragraphs))


def semantic(main, heading="Notes", frame="", title=None):
    return (
        f"<title>{title or heading}</title><header>The Daily Notes</header>"
        f"<main><h1>{heading}</h1>{main}</main><aside>{frame}</aside>"
        f"<footer>{prose('footer', 2)}</footer>"
    )


def named(main, heading="Notes", frame="", title=None):
    return (
        f"<title>{title or heading}</title><div id=pageHeader>The Daily Notes</div>"
        f"<div class=box><h1>{heading}</h1>{main}</div><div class=left-sidebar>{frame}</div>"
        f"<div id=footer><a href=/>Home</a> All rights reserved</div>"
    )


def page(main, url="http://a.test/", **parts):
    return Document.from_html(semantic(main, **parts), url=url)
