"""Parse HTML, and flatten its tree into lines and the elements that span them."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import DATA_PLACE, Block, Kind, Zone
from fingerprints.reading import streams
from fingerprints.reading.attributes import note_absent
from fingerprints.reading.elements import INLINE, STRUCK, joined, outermost
from fingerprints.reading.elements import text_of as text_of
from fingerprints.reading.icons import ICON, icon_of, mark_icons
from fingerprints.reading.normalising import normalise
from fingerprints.reading.pictures import source_of
from fingerprints.reading.roles import ROLE_TAGS
from fingerprints.reading.text import clean

TOO_DEEP = "data-nested-too-deep"
"""The attribute that `parse_html` sets on the root of a page that it could not read to the end."""

LONGEST_ROW = 400
"""Characters. A longer row in a table without header cells is taken for a layout."""

# Not all of <head>: without a <body> tag, the parser leaves HTML5 elements there.
UNREAD = (
    "title",
    "meta",
    "link",
    "script",
    "style",
    "svg",
    "select",
    "datalist",
    "template",
    "rt",
)
_IN_LINE = {"a", "img", "video", "audio", "source", "iframe", "frame", "embed", "object", ICON}
_NO_CHILDREN: Iterator[_Element] = iter(())
_NO_PLACE = re.compile(r"\d+|\s.*", re.DOTALL)
_FIGURES = re.compile(r"[0-9+\-−]+")
_SCRIPTS = {
    "sup": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    "sub": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}
_CELLS = {"td", "th"}
_GAUGES = {"meter", "progress"}
_IN_CELL = {"p", "div", "br", "ul", "li"}
_SIGNS = {"¶", "#", "§", "🔗", "⚓", "↩", "∞", "\uf0c1", ""}
_KINDS = {
    "h1": Kind.TITLE,
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), Kind.HEADING),
    **dict.fromkeys(("p", "blockquote", "td", "th", "dt", "dd"), Kind.PARAGRAPH),
    **dict.fromkeys(("pre", "textarea", "xmp"), Kind.CODE),
    "li": Kind.ITEM,
    "tr": Kind.ROW,
}


def parse_html(text: str) -> _Element:
    """Return the root of a page, whatever its markup.

    The parser stops at 2,048 levels of nesting. The root then has the attribute `TOO_DEEP`, and a
    document made from it is `unreadable`.
    """
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    source = text.encode(errors="replace").replace(b"\0", b"")
    if (end := source.find(b"</html>")) >= 0:  # browsers read on, the parser would not
        source = source[:end] + source[end:].replace(b"</html>", b"")
    if streamed := streams.is_streamed(source):
        source = streams.without_stand_ins(source)
    root: _Element | None = etree.fromstring(source, parser)
    if root is None:
        root = etree.Element("html")
    note_absent(root, source)
    if streamed:
        streams.fill_gaps(root)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        root.set(TOO_DEEP, "")
    return root


def structured_data(root: _Element) -> list[Block]:
    """Return a page's JSON-LD as blocks, with sorted keys and single spaces."""
    found = []
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "") and (text := " ".join((script.text or "").split())):
            with suppress(ValueError, RecursionError):
                text = clean(json.dumps(json.loads(text), ensure_ascii=False, sort_keys=True))
            found.append(Block(text, Kind.DATA, Zone.MARGIN, DATA_PLACE))
    return found


@dataclass(slots=True)
class Span:
    """An element, which holds the lines from `start` up to `end`."""

    element: _Element
    tag: str
    classes: str
    place: int
    start: int
    end: int

    def __contains__(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end


class Outline(NamedTuple):
    """One entry a line in each list but `spans`, where an element comes after those within it."""

    texts: list[str]
    kinds: list[Kind]
    places: list[int]
    links: list[int]
    """How many of a line's characters are in links."""
    hrefs: list[str]
    icons: list[str]
    """Those that stand between two lines belong to the first."""
    owners: list[_Element]
    """The innermost element around a line that breaks lines, or the picture itself."""
    spans: list[Span]


def outline(root: _Element, wanted: Collection[_Element] = ()) -> Outline:
    """Flatten a tree, which is changed on the way. Each `wanted` element gets a span.

    Much of a crawl's time passes in this loop. So lxml dissolves the inline elements beforehand,
    and an element with one line and nothing to say about it gets no span.
    """
    normalise(root)
    for element in wanted:
        element.tag = element.tag if element.tag in _KINDS else "div"
        element.set("data-wanted", "")
    mark_icons(root)
    etree.strip_elements(root, *UNREAD, with_tail=False)
    for element in outermost(root, *STRUCK):
        _strike(element)
    tables = []
    for element in root.iter("sup", "sub", "iframe", "table"):
        if element.tag == "table":
            tables.append(element)
        else:  # The text of a frame is markup that no browser shows.
            element.text = None if element.tag == "iframe" else joined(raised(element))
    etree.strip_tags(root, *INLINE)
    for table in tables:
        _flatten_cells(table)

    page = Outline([], [], [], [], [], [], [], [])
    texts, kinds, places, links, hrefs, icons, owners, spans = page
    pieces: list[str] = []  # of the line being read, of which `linked` characters are in links
    targets: list[str] = []
    drawn: list[str] = []
    late: dict[int, list[str]] = {}  # by line, the icons that follow it
    linked = open_links = 0
    owner, box, place, kind = root, "html", 0, Kind.LINE  # the innermost element that breaks lines
    code = Kind.CODE

    def end_line() -> None:
        nonlocal linked
        raw = "".join(pieces)
        if text := raw.strip("\r\n").rstrip() if kind is code else " ".join(raw.split()):
            texts.append(text)
            kinds.append(kind)
            places.append(place)
            links.append(linked and min(linked, len(text)))
            hrefs.append("\n".join(targets) if targets else "")
            icons.append("\n".join(drawn) if drawn else "")
            owners.append(owner)
            targets.clear()
        elif drawn and texts:
            late.setdefault(len(texts) - 1, []).extend(drawn)
        drawn.clear()
        pieces.clear()
        linked = 0

    children: Iterator[_Element] = iter(root)
    stack: list[tuple[Any, ...]] = []
    while True:
        if (child := next(children, None)) is not None:
            tag, text = child.tag, child.text
            if tag == "a" and (href := child.get("href", "").partition("#")[0]):
                targets.append(href.replace("\n", "").strip())
            if tag == "a" and not len(child):
                if text and (len(text) > 3 or not is_permalink(child, text)):
                    pieces.append(text)
                    linked += len(text)
                text = child.tail
            elif tag in _IN_LINE or (tag in _CELLS and _is_plain_cell(child)):
                if tag == "a":
                    open_links += 1
                elif tag in _CELLS:
                    pieces.append(" ")
                    if not len(child) and (not text or text.isspace()):
                        drawn.append(icon_of(child, tag, is_empty=True))
                elif tag == ICON:
                    drawn.append(child.get("name", ""))
                elif address := _address(child):
                    texts.append(address)
                    kinds.append(Kind.PICTURE)
                    places.append(place + 1)
                    links.append(len(address) if open_links else 0)
                    hrefs.append(targets.pop() if open_links and targets else "")
                    icons.append("")
                    owners.append(child)
                stack.append((children, child, tag, None))
                children = iter(child)
            else:
                if pieces or drawn:
                    end_line()
                classes = child.get("class", "")
                is_leaf = not len(child)
                is_empty = is_leaf and (not text or text.isspace())
                if (is_empty or tag in _GAUGES or (classes and tag == "li")) and (
                    icon := icon_of(child, tag, is_empty)
                ):
                    drawn.append(icon)
                stack.append((children, child, tag, (classes, len(texts), owner, box, place, kind)))
                name = child.get("id", "") if tag == "div" and not classes else classes
                step, kind = _step(tag, name, box, kind)
                place = crc32(step, place)
                children, owner, box = _NO_CHILDREN if is_leaf else iter(child), child, tag
        elif stack:
            children, element, tag, outer = stack.pop()
            if outer:
                if pieces or drawn:
                    end_line()
                inner, (classes, start, owner, box, place, kind) = place, outer
                count = len(texts) - start
                if count > 1 or tag in ROLE_TAGS or (count and element.keys()):
                    spans.append(Span(element, tag, classes, inner, start, start + count))
            elif tag == "a":
                open_links -= 1
            text = element.tail
        else:
            end_line()
            for n, names in late.items():
                icons[n] = "\n".join(filter(None, [icons[n], *names]))
            spans.append(Span(root, "html", "", 0, 0, len(texts)))
            return page
        if text and (pieces or kind is code or not text.isspace()):
            pieces.append(text)
            if open_links:
                linked += len(text.strip())


@lru_cache(maxsize=8192)
def _step(tag: str, names: str, parent: str, kind: Kind) -> tuple[bytes, Kind]:
    """Return what an element adds to its parent's place, and its kind given its parent's."""
    # Further classes, numbers, and the body's classes tend to name the page, not the place.
    name = "" if tag == "body" else _NO_PLACE.sub("", names.strip())
    if kind not in (Kind.CODE, Kind.TITLE) and (kind, tag) != (Kind.HEADING, "button"):
        kind = Kind.STEP if (parent, tag) == ("ol", "li") else _KINDS.get(tag, Kind.LINE)
    return f"/{tag}.{name}".encode(), kind


def raised(element: _Element) -> str:
    """Return the text of a `sup` or `sub` element, with a number in raised or lowered digits."""
    text = element.text or ""
    return text.translate(_SCRIPTS[element.tag]) if _FIGURES.fullmatch(text) else text


def is_permalink(link: _Element, text: str) -> bool:
    """Whether a link is a mere sign that leads to its own place, as after a heading."""
    return text.strip(" \n\u200b\ufe0e\ufe0f") in _SIGNS and "#" in link.get("href", "")


def _strike(element: _Element) -> None:
    """Put `~~` around each line of struck text, except in a listing."""
    lines: list[list[tuple[_Element, str]]] = [[]]
    for event, part in etree.iterwalk(element, ("start", "end")):
        if part.tag not in INLINE and part.tag not in _IN_LINE:
            lines.append([])
        side = "text" if event == "start" else "tail"
        if (getattr(part, side) or "").strip() and (part, side) != (element, "tail"):
            lines[-1].append((part, side))
    for texts in filter(None, lines) if next(element.iterancestors("pre"), None) is None else ():
        text = getattr(*texts[0])
        setattr(*texts[0], joined(text.removesuffix(text.lstrip()), "~~", text.lstrip()))
        text = getattr(*texts[-1])
        setattr(*texts[-1], joined(text.rstrip(), "~~", text.removeprefix(text.rstrip())))


def _flatten_cells(table: _Element) -> None:
    """Dissolve the paragraphs in a table of data, so that each row is one line."""
    rows = [row for part in table for row in ([part] if part.tag == "tr" else part)]
    is_headed = any(cell.tag == "th" for row in rows[:2] for cell in row)
    for row in rows if len(rows) > 1 else ():
        within = (one for cell in row for one in cell.iterdescendants() if one.tag not in _IN_LINE)
        inner = list(islice(within, 4 * len(row) + 1))
        is_simple = all(one.tag in _IN_CELL and one.get("data-wanted") is None for one in inner)
        if not (inner and is_simple and len(row) > 1):
            continue
        is_brief = len(inner) <= len(row) and len(text_of(row)) < LONGEST_ROW
        if is_brief or (is_headed and len(inner) <= 4 * len(row)):
            for one in inner:
                one.tag, one.text, one.tail = "span", joined(" ", one.text), joined(" ", one.tail)
            etree.strip_tags(row, "span")


def _is_plain_cell(cell: _Element) -> bool:
    """Whether a cell is part of its row's line, and not a box of a layout."""
    return all(child.tag in _IN_LINE for child in cell) and cell.get("data-wanted") is None


def _address(media: _Element) -> str:
    is_choice = media.tag == "source" and media.get("src") is None  # All its sizes are compared.
    address = (is_choice and " ".join(media.get("srcset", "").split())) or source_of(media)
    if not address or (media.get("height") in ("0", "1") and address == media.get("src")):
        return ""
    return f"data:{crc32(address.encode()):x}" if address.startswith("data:") else address
