"""What a page says about itself: its description, its language and when it was published."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from urllib.parse import urlsplit

from lxml import etree
from lxml.etree import _Element

from crawler.responses import dates
from fingerprints import Document
from fingerprints.blocks import Block, Kind, Zone
from fingerprints.reading.markup import text_of

LONGEST_BYLINE = 200
"""Characters. A date in a longer line is part of the story."""
FIRST_BYLINE = "1990"
"""An earlier date near a heading is its subject's."""
AROUND = 12
"""Lines on either side of a page's main heading and of its text's end that may date it."""
MAX_TIMES = 100
"""Elements that give a time. A byline is among the first, and a thread has thousands."""
LISTED = 3
"""A page that has so many dates in one place of its text lists others, and has none itself."""

_NAMED_BY = ("name", "property", "http-equiv", "itemprop")
_DESCRIPTIONS = ("description", "og:description", "twitter:description", "dc.description")
_LANGUAGES = ("content-language", "dc.language", "language", "og:locale")
_LANGUAGE = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8})*)", re.IGNORECASE)
_PUBLISHED = re.compile(r"publi[sc]|pub.?(date|time)|issued|created|creation|posted|release")
_DATED = re.compile(r"(^|[^a-z])date$")
_NOT_PUBLISHED = re.compile(r"publisher|modif|updat|expir|comment")
_IN_DATA = re.compile(r'"date(Published|Created)"\s*:\s*"([^"]{6,60})"')
_IN_PATH = re.compile(r"[/_-]((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?!\d)")
_LOCAL = re.compile(r"T.*[+-](?!00:00)")


class Metadata:
    """Read from a tree before its text is taken, which uses the tree up."""

    def __init__(self, tree: _Element | None, header_language: str | None) -> None:
        tree = etree.Element("html") if tree is None else tree
        metas: dict[str, str] = {}
        self.tags: list[_Element] = []
        """The `meta` elements."""
        self._times: list[tuple[str, str]] = []
        for element in tree.iter("meta", "time", "abbr"):
            if element.tag == "meta":
                self.tags.append(element)
                content = " ".join(element.get("content", "").split())
                for name in filter(None, map(element.get, _NAMED_BY)) if content else ():
                    metas.setdefault(name.lower(), content)
            elif len(self._times) < MAX_TIMES and (
                value := element.get("datetime" if element.tag == "time" else "title")
            ):
                self._times.append((text_of(element), value))
                if element.get("itemprop") == "datePublished":
                    metas.setdefault("datepublished", value)
        self.description = next(filter(None, map(metas.get, _DESCRIPTIONS)), None)
        named = (
            tree.get("lang"),
            tree.get("xml:lang"),
            *map(metas.get, _LANGUAGES),
            header_language,
        )
        self.language = next(filter(None, map(_language, named)), None)
        self._metas = [pair for pair in metas.items() if not _NOT_PUBLISHED.search(pair[0])]

    def published(self, document: Document) -> str | None:
        """By what it states for programs, else by its byline, else by its address."""
        data = (block.text for block in document.blocks if block.kind is Kind.DATA)
        values = chain(
            (value for name, value in self._metas if _PUBLISHED.search(name)),
            (match[2] for text in data for match in _IN_DATA.finditer(text)),
            (value for name, value in self._metas if _DATED.search(name)),
        )
        stated = list(islice(filter(None, (dates.stated(v, self.language) for v in values)), 3))
        # The same moment in the publisher's own time zone has the day that readers see.
        local = next(
            (one for one in stated if _LOCAL.search(one) and dates.is_same(one, stated[0])), None
        )
        path = _IN_PATH.search(document.url) and _IN_PATH.search(urlsplit(document.url).path)
        found = chain(
            [local] if local else stated,
            self._bylines(document.blocks),
            [dates.written("-".join(path.groups()))] if path else [],
        )
        return next(filter(None, found), None)

    def _bylines(self, blocks: Sequence[Block]) -> Iterator[str]:
        for line in _near_heading_and_end(blocks):
            if found := self._date_of(line):
                others = [b for b in blocks if b.place == line.place and not b.zone][:AROUND]
                if len(set(filter(None, map(self._date_of, others)))) < LISTED:
                    yield found
                return

    def _date_of(self, line: Block) -> str | None:
        if len(line.text) > LONGEST_BYLINE or line.kind in (Kind.TITLE, Kind.CODE, Kind.PICTURE):
            return None
        values = (value for text, value in self._times if text[3:] and text in line.text)
        found = next(filter(None, (dates.stated(value, self.language) for value in values)), None)
        is_sentence = len(line.text.split()) > 12 and line.text.endswith(".")
        found = found or (None if is_sentence else dates.written(line.text, self.language))
        return found if found and found >= FIRST_BYLINE else None


def _near_heading_and_end(blocks: Sequence[Block]) -> list[Block]:
    """The lines where a byline may stand, the likeliest first."""
    main = [n for n, block in enumerate(blocks) if not block.zone]
    if not main:
        return []
    top = next((n for n in main[:AROUND] if blocks[n].kind <= Kind.HEADING), main[0])
    below, above = blocks[top : top + AROUND], blocks[max(0, top - AROUND // 3) : top]
    below = [
        block for n, block in enumerate(below, top) if n <= main[-1] or block.zone < Zone.FRAME
    ]
    end = blocks[max(top + AROUND, main[-1] - 2) : main[-1] + AROUND // 2]
    further = [
        block
        for block in blocks[top + AROUND : top + 4 * AROUND]
        if block.zone and not block.linked
    ]
    return [*below, *above[::-1], *(block for block in (*end, *further) if block.zone < Zone.FRAME)]


def _language(value: str | None) -> str | None:
    """
    >>> _language(" EN_gb "), _language("zh-hant"), _language("English"), _language("de, en")
    ('en-GB', 'zh-Hant', None, None)
    """
    if not (value and (match := _LANGUAGE.fullmatch(value.strip()))):
        return None
    cased = {2: str.upper, 4: str.title}
    rest = (cased.get(len(part), str.lower)(part) for part in re.split("[-_]", match[2])[1:])
    return "-".join([match[1].lower(), *rest])
