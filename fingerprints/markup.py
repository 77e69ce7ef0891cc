"""Parse HTML, and flatten its tree into lines and the elements that span them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import Kind

TOO_DEEP = "data-nested-too-deep"
"""The attribute that `parse_html` sets on the root of a page that it could not read to the end."""

_UNREAD = ("head", "script", "style", "svg", "select", "datalist", "template", "rt")
_INLINE = """abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark math mi
    mn mo mrow nobr picture q ruby s samp small span strike strong sub sup time tt u var wbr"""
_MEDIA = frozenset({"img", "video", "audio", "source", "iframe", "frame", "embed", "object"})
_IN_LINE = _MEDIA | {"a"}
_KINDS = {
    "h1": Kind.TITLE,
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), Kind.HEADING),
    **dict.fromkeys(("p", "blockquote", "td", "th", "dt", "dd"), Kind.PARAGRAPH),
    **dict.fromkeys(("pre", "textarea", "xmp"), Kind.CODE),
    "li": Kind.ITEM,
    "tr": Kind.ROW,
}


def parse_html(text: str) -> _Element:
    """The root of a page, whatever its markup.

    The parser stops at 2,048 levels of nesting. The root then has the attribute `TOO_DEEP`, and a
    document made from it is `unreadable`.
    """
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    source = text.replace("\0", "").encode(errors="replace")
    if (end := source.find(b"</html>")) >= 0:  # browsers read on, the parser would not
        source = source[:end] + source[end:].replace(b"</html>", b"")
    root: _Element | None = etree.fromstring(source, parser)
    if root is None:
        root = etree.Element("html")
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        root.set(TOO_DEEP, "")
    return root


@dataclass(slots=True)
class Span:
    """An element, which holds the lines from `start` up to `end`."""

    element: _Element
    tag: str
    classes: str
    parent: Span | None
    place: int
    kind: Kind
    start: int
    end: int = 0

    def __contains__(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Span]:
        span = self
        while span.parent:
            yield (span := span.parent)


@dataclass(slots=True)
class Outline:
    """One entry a line in each list but `spans`, where children come before their parent."""

    texts: list[str] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    links: list[int] = field(default_factory=list)
    """How many of a line's characters are in links."""
    spans: list[Span] = field(default_factory=list)

    def add(self, text: str, kind: Kind, place: int, links: int) -> None:
        self.texts.append(text)
        self.kinds.append(kind)
        self.places.append(place)
        self.links.append(links)


def outline(root: _Element, wanted: Collection[_Element] = ()) -> Outline:
    """Flatten a tree, which is changed on the way. Each `wanted` element gets a span."""
    for element in wanted:
        if element.tag not in _KINDS:
            element.tag = "div"
    etree.strip_elements(root, *_UNREAD, with_tail=False)
    etree.strip_tags(root, *_INLINE.split())

    page = Outline()
    pieces: list[str] = []
    links = anchors = 0

    def end_line() -> None:
        nonlocal links
        raw = "".join(pieces)
        pieces.clear()
        if text := raw.strip("\r\n").rstrip() if span.kind is Kind.CODE else " ".join(raw.split()):
            page.add(text, span.kind, span.place, min(links, len(text)))
        links = 0

    span = Span(root, "html", "", None, 0, Kind.LINE, 0)
    stack: list[tuple[_Element, str, Iterator[_Element]]] = [(root, "html", iter(root))]
    while stack:
        for element in stack[-1][2]:
            tag = element.tag
            if tag == "a":
                anchors += 1
            elif tag in _MEDIA:
                if address := _address(element):
                    page.add(address, Kind.PICTURE, span.place + 1, len(address) if anchors else 0)
            elif tag in ("td", "th") and element not in wanted and _is_plain_cell(element):
                pieces.append(" ")
            elif isinstance(tag, str):
                if pieces:
                    end_line()
                classes = element.get("class", "")
                place, kind = _position(tag, classes, span.tag, span.place, span.kind)
                span = Span(element, tag, classes, span, place, kind, len(page.texts))
            text = element.text if isinstance(tag, str) else None
            stack.append((element, tag, iter(element)))
            break
        else:
            element, tag, _ = stack.pop()
            if tag == "a":
                anchors -= 1
            elif element is span.element:
                if pieces:
                    end_line()
                span.end = len(page.texts)
                if span.end > span.start or not stack or tag == "form":
                    page.spans.append(span)
                span = span.parent or span
            text = element.tail
        if text and (pieces or span.kind is Kind.CODE or not text.isspace()):
            pieces.append(text)
            if anchors:
                links += len(text.strip())
    return page


@lru_cache(maxsize=8192)
def _position(tag: str, classes: str, parent: str, place: int, kind: Kind) -> tuple[int, Kind]:
    """The place and kind of an element, from those of its parent."""
    # Further classes, numbers, and the body's classes tend to name the page, not the place.
    name = "" if tag == "body" else re.sub(r"\d+|\s.*", "", classes.strip(), flags=re.DOTALL)
    if kind not in (Kind.CODE, Kind.TITLE):
        kind = Kind.STEP if (parent, tag) == ("ol", "li") else _KINDS.get(tag, Kind.LINE)
    return crc32(f"/{tag}.{name}".encode(), place), kind


def _is_plain_cell(cell: _Element) -> bool:
    """Whether a cell is part of its row's line, and not a box of a layout."""
    return all(child.tag in _IN_LINE for child in cell)


def _address(media: _Element) -> str:
    address = media.get("data-src") or media.get("src") or media.get("data") or media.get("srcset")
    if not address or media.get("height") in ("0", "1"):
        return ""
    return f"data:{crc32(address.encode()):x}" if address.startswith("data:") else address.strip()
