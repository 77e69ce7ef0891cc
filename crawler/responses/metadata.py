"""What a page says about itself: its description, language, author and dates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from urllib.parse import urlsplit

from lxml import etree
from lxml.etree import _Element

from crawler.responses import dates
from crawler.responses.entities import MODIFIED, PUBLISHED, Entities, json_ld, microdata
from fingerprints import Document
from fingerprints.blocks import Block, Kind, Zone
from fingerprints.reading.elements import text_of
from fingerprints.reading.text import clean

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
_AUTHORS = ("author", "article:author", "dc.creator", "dcterms.creator")
_LANGUAGE = re.compile(
    r"(?:[a-z]{2,3}(?:-[a-z0-9]{2,8})*(?:-[a-wyz0-9](?:-[a-z0-9]{2,8})+)*|i-[a-z]{3,8})"
    r"(?:-x(?:-[a-z0-9]{1,8})+)?|x(?:-[a-z0-9]{1,8})+"
)
"""A tag of BCP 47 in lower case: subtags, extensions and private use."""
_NO_BYLINE = (Kind.TITLE, Kind.CODE, Kind.PICTURE, Kind.DATA)
_NO_NAME = re.compile(r"(https?:)?/|#|_:|[\W\d]*$")
_BY = re.compile(r"^[Bb]y:? ")
_MODIFIED = re.compile(r"modif|updated|update.?(date|time)|revised")
_PUBLISHED = re.compile(r"publi[sc]|pub.?(date|time)|issued|created|creation|posted|release")
_DATED = re.compile(r"(^|[^a-z])date$")
_NOT_PUBLISHED = re.compile(r"publisher|modif|updat|expir|comment")
_HAS_FACTS = re.compile(r'"(date|author|creator|uploadDate)')
_IN_PATH = re.compile(r"[/_-]((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?!\d)")
_LOCAL = re.compile(r"T.*[+-](?!00:00)")


class Metadata:
    """A page's metadata, read from its tree before taking the text uses that up.

    `urls` are the page's own addresses, the one that answered first.
    """

    def __init__(
        self, tree: _Element | None, header_language: str | None, urls: Sequence[str]
    ) -> None:
        tree = etree.Element("html") if tree is None else tree
        self.tags: list[_Element] = []
        """The `meta` elements."""
        self._times: list[tuple[str, str]] = []
        scripts = []
        for element in tree.iter("meta", "time", "abbr", "script"):
            if element.tag == "meta":
                self.tags.append(element)
            elif element.tag == "script":
                scripts += [element.text or ""] * ("ld+json" in element.get("type", ""))
            elif len(self._times) < MAX_TIMES and (
                value := element.get("datetime" if element.tag == "time" else "title")
            ):
                self._times.append((text_of(element), value))
        self._metas = _by_name(self.tags)
        self.description = next(self._named(_DESCRIPTIONS), None)
        named = (tree.get("lang"), tree.get("xml:lang"), *self._named(_LANGUAGES), header_language)
        self.language = next(filter(None, map(_language, named)), None)
        roots = [root for text in scripts if _HAS_FACTS.search(text) for root in json_ld(text)]
        self._data = [Entities(roots, urls)] if roots else []
        is_told = any(data.dates(PUBLISHED) and data.authors() for data in self._data)
        if not is_told and (items := microdata(tree)):
            self._data.append(Entities(items, urls))

    @property
    def author(self) -> str | None:
        """The authors of the main entity, else those in meta tags, joined by commas."""
        cited = [
            " ".join(name.split(", ")[::-1]) for name in self._metas.get("citation_author", ())
        ]
        stated = (
            *(one.authors() for one in self._data),
            cited,  # as "Belin, Ruta"
            *(self._metas.get(name, ()) for name in _AUTHORS),
            *(one.authors(are_embedded=True) for one in self._data),
        )
        names = ([_BY.sub("", one) for one in some if not _NO_NAME.match(one)] for some in stated)
        return clean(", ".join(dict.fromkeys(next(filter(None, names), [])))) or None

    @property
    def modified(self) -> str | None:
        """When the main entity was last changed, else what meta tags say of that."""
        metas = (values[0] for name, values in self._metas.items() if _MODIFIED.search(name))
        return self._stated(MODIFIED, metas)

    def published(self, document: Document) -> str | None:
        """Return the date of the main entity, else of meta tags, a byline or the address."""
        names = [name for name in self._metas if not _NOT_PUBLISHED.search(name)]
        metas = (
            self._metas[n][0] for kind in (_PUBLISHED, _DATED) for n in filter(kind.search, names)
        )
        stated = self._stated(PUBLISHED, metas) or ""
        if len(stated) >= len("2024-03-09"):
            return stated
        path = _IN_PATH.search(document.url) and _IN_PATH.search(urlsplit(document.url).path)
        in_path = [dates.written("-".join(path.groups()))] if path else []
        found = filter(None, chain(self._bylines(document.blocks), in_path))
        return next((one for one in found if one.startswith(stated)), stated or None)

    def _named(self, names: Iterable[str]) -> Iterator[str]:
        return (self._metas[name][0] for name in names if name in self._metas)

    def _stated(self, properties: Sequence[str], metas: Iterable[str]) -> str | None:
        """Return the first date of these properties and meta tags, in its best spelling."""
        own, embedded = (
            chain(*(one.dates(properties, are_embedded) for one in self._data))
            for are_embedded in (False, True)
        )
        values = chain(own, metas, embedded)
        stated = list(islice(filter(None, (dates.stated(v, self.language) for v in values)), 4))
        # The same moment in the publisher's own time zone has the day that readers see.
        local = (one for one in stated if _LOCAL.search(one) and dates.is_same(one, stated[0]))
        exact = (one for one in stated if one.startswith(stated[0]))
        return next(local, None) or max(exact, key=len, default=None)

    def _bylines(self, blocks: Sequence[Block]) -> Iterator[str]:
        """Yield the date of the likeliest byline, unless it is a comment's or one of a list."""
        foreign = {value[:10] for one in self._data for value in one.other_dates()}
        for line in _near_heading_and_end(blocks):
            if (found := self._date_of(line)) and found[:10] not in foreign:
                others = [b for b in blocks if b.place == line.place and not b.zone][:AROUND]
                if len(set(filter(None, map(self._date_of, others)))) < LISTED:
                    yield found
                return

    def _date_of(self, line: Block) -> str | None:
        if len(line.text) > LONGEST_BYLINE or line.kind in _NO_BYLINE:
            return None
        values = (value for text, value in self._times if text[3:] and text in line.text)
        found = next(filter(None, (dates.stated(value, self.language) for value in values)), None)
        is_sentence = len(line.text.split()) > 12 and line.text.endswith(".")
        found = found or (None if is_sentence else dates.written(line.text, self.language))
        return found if found and found >= FIRST_BYLINE else None


def _near_heading_and_end(blocks: Sequence[Block]) -> list[Block]:
    """Return the lines where a byline may stand, the likeliest first."""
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


def _by_name(tags: Iterable[_Element]) -> dict[str, list[str]]:
    """Return the contents of meta tags. The dates and authors of microdata belong to its items."""
    found: dict[str, list[str]] = {}
    for tag in tags:
        if content := " ".join(tag.get("content", "").split()):
            for attribute in _NAMED_BY:
                name = tag.get(attribute)
                if name and (attribute != "itemprop" or name == "description"):
                    found.setdefault(name.lower(), []).append(content)
    return found


def _language(value: str | None) -> str | None:
    """Return a language tag in its usual case, or None if the value is not one tag.

    >>> _language(" EN_gb "), _language("zh-hant"), _language("English"), _language("de, en")
    ('en-GB', 'zh-Hant', None, None)
    """
    if not _LANGUAGE.fullmatch(tag := (value or "").strip().lower().replace("_", "-")):
        return None
    first, *rest = parts = tag.split("-")
    cased = {2: str.upper, 4: str.capitalize}
    own = takewhile(lambda part: len(part) > 1, rest if len(first) > 1 else ())
    head = [first, *(cased.get(len(part), str.lower)(part) for part in own)]
    return "-".join(head + parts[len(head) :])
