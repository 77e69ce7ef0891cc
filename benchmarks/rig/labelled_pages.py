"""Pages whose main text is known, and the measures of an extracted text.

A data folder has `wcxb` (Murrough Foley's Web Content Extraction Benchmark, CC-BY-4.0) and
`article-extraction-benchmark` (Scrapinghub, MIT). Its folder `applications` has the bodies of
the test bed's sites, as NAME.jsonl.gz.
"""

from __future__ import annotations

import gzip
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from zlib import crc32

from tldextract import TLDExtract

from fingerprints import Document

NEWS = "news"
"""The type given to the pages of article-extraction-benchmark."""
APPLICATION, PAGES_OF_APPLICATION = "application", 40
CONTENT = {
    "cgit": "div.content",
    "docs": "body > div:not(.navheader):not(.navfooter)",
    "dokuwiki": "div.page",
    "fossil": "div.content",
    "gitweb": ".page_body, .title_text, body > table, body > div.header",
    "hgweb": "div.main > :not(form)",
    "machina": "#main_container > :nth-child(n+3)",
    "mediawiki": "#firstHeading, #mw-content-text",
    "redmine": "#content",
    "spirit": "div.layout > :not(header):not(footer)",
    "trac": "#content",
}
"""The elements that hold the main text in each application."""

_DOMAIN = TLDExtract(suffix_list_urls=(), cache_dir=None)


class Labelled(NamedTuple):
    type: str
    domain: str
    text: str
    packed: bytes

    @property
    def html(self) -> str:
        return gzip.decompress(self.packed).decode(errors="replace")

    def fold(self, folds: int) -> int:
        """All pages of a domain are in one fold."""
        return crc32(self.domain.encode()) % folds


def labelled_pages(folder: Path) -> list[Labelled]:
    wcxb, news = folder / "wcxb", folder / "article-extraction-benchmark"
    with gzip.open(wcxb / "labels.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [(wcxb, row["id"], row["type"], row, row["text"]) for row in map(json.loads, lines)]
    truth = json.loads((news / "ground-truth.json").read_bytes())
    rows += [(news, name, NEWS, row, row["articleBody"]) for name, row in truth.items()]
    pages = []
    for home, name, kind, row, text in rows:
        packed = (home / f"html/{name}.html.gz").read_bytes()
        pages.append(Labelled(kind, _DOMAIN(row["url"] or "").domain, text or "", packed))
    return pages + [page for name in CONTENT for page in application_pages(folder, name)]


def application_pages(folder: Path, name: str) -> Iterator[Labelled]:
    """Yield some of an application's core pages, and a third as many of its others."""
    with gzip.open(folder / f"applications/{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list({row["identity"]: row for row in map(json.loads, lines)}.values())
    random.Random(1).shuffle(rows)
    for is_core, share in ((True, 0.75), (False, 0.25)):
        some = (row["html"] for row in rows if bool(row["core"]) is is_core)
        for html in islice(some, int(share * PAGES_OF_APPLICATION)):
            text = Document.from_html(html, selector=CONTENT[name]).text
            yield Labelled(APPLICATION, name, text, gzip.compress(html.encode(), mtime=0))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def runs(said: Sequence[str], length: int) -> Iterable[tuple[str, ...]]:
    return zip(*(said[n:] for n in range(length)), strict=False)


def scores(page: Labelled, text: str) -> tuple[float, float, float]:
    """Precision, recall and F1 as each benchmark counts: by words, or for news by runs of four."""
    if page.type == NEWS:
        got, wanted = (Counter(runs(re.findall(r"\w+", one), 4)) for one in (text, page.text))
    else:
        got, wanted = Counter(words(text)), Counter(words(page.text))
    if not wanted:
        return float(not got), 1.0, float(not got)
    shared, a, b = (got & wanted).total(), got.total(), wanted.total()
    return shared / max(a, 1), shared / b, 2 * shared / (a + b)


def print_scores(extracted: Iterable[tuple[Labelled, str]]) -> None:
    by_type = defaultdict(list)
    for page, text in extracted:
        by_type[page.type].append(scores(page, text))
    others = [(name, by_type.pop(name)) for name in (NEWS, APPLICATION)]
    rows = [*sorted(by_type.items()), ("WCXB", [one for some in by_type.values() for one in some])]
    print(
        "| Pages | Number | Precision | Recall | F1 | Lack over half |\n|---|---|---|---|---|---|"
    )
    for name, some in rows + others:
        precision, recall, f1 = map(mean, zip(*some, strict=True))
        if name == NEWS:
            f1 = 2 * precision * recall / (precision + recall)
        gutted = sum(one[1] < 0.5 for one in some)
        print(f"| {name} | {len(some)} | {precision:.3f} | {recall:.3f} | {f1:.3f} | {gutted} |")
