"""What a page shows without words: icons, checkboxes, gauges, empty cells and struck text."""

from __future__ import annotations

from zlib import crc32

from lxml import etree
from lxml.etree import _Element

from fingerprints.reading.elements import STRUCK

ICON = "dustcrawl-icon"
"""The tag of an element that stands for an icon. Its attribute `name` tells it from others."""

_CONTROLS = ("a", "button")
_STRIPES = frozenset({"odd", "even", "alt", "first", "last"})
_DRAWING = ("href", "xlink:href", "d", "points", "fill")


def mark_icons(root: _Element) -> None:
    """Give the tag ICON to the inline icons, except those that adorn a link or a button."""
    # Highlighted code has thousands of spans, and even asking for the tag of each is slow.
    blank = [one for one in root.iter("i", "span") if not (text := one.text) or text.isspace()]
    for element in (*root.iter("svg", *STRUCK), *(one for one in blank if not len(one))):
        tag = element.tag
        if tag in STRUCK:
            element.append(etree.Element(ICON, name=f"struck {_checksum(element.text or '')}"))
            continue
        if (parent := element.getparent()) is None or parent.tag in _CONTROLS:
            continue
        if name := _drawing(element) if tag == "svg" else _look(element):
            del element[:]
            element.tag, element.text = ICON, None if tag == "svg" else element.text
            element.set("name", _checksum(name))


def icon_of(element: _Element, tag: str, is_empty: bool) -> str:
    """Return a name for what a block element shows without words, or an empty string."""
    if tag == "input":
        if element.get("type", "").lower() in ("checkbox", "radio"):
            return "unchecked" if element.get("checked") is None else "checked"
        return "" if element.get("readonly") is None else " ".join(element.get("value", "").split())
    if tag in ("meter", "progress"):
        return " ".join(element.get("value", "").split())
    if tag == "li":  # A style sheet may draw a tick before it, or mark a menu's current link.
        if len(element) and (element[0].tag == "a" or next(element.iter("a"), None) is not None):
            return ""
        return " ".join(sorted(set(element.get("class", "").split()) - _STRIPES))
    if tag in ("td", "th"):
        row = element.getparent()
        return f"cell {row.index(element)} {_look(element)}" if is_empty and row is not None else ""
    return _look(element) if is_empty and tag in ("div", "dd") else ""


def _look(element: _Element) -> str:
    get = element.get
    names = f"{get('class', '')} {get('style', '')} {get('aria-label', '')} {get('data-icon', '')}"
    return " ".join(names.split())


def _drawing(svg: _Element) -> str:
    shapes = (part.get(name, "") for part in svg.iter() for name in _DRAWING)
    return f"{_look(svg)} {''.join(shapes)}"


def _checksum(text: str) -> str:
    return f"{crc32(text.encode()):x}"
