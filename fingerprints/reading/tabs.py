"""Move the label of each tab to the start of its pane, so that the panes read one after another."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from lxml import etree
from lxml.etree import _Element

from fingerprints.reading.attributes import rare
from fingerprints.reading.elements import INLINE, detach, joined, prepend, text_of

WRAPPERS = 3
"""Levels of elements that may lie around a strip of tabs, or around its panes."""

_TOGGLES: Any = etree.XPath(
    "(*/*/@data-toggle | */*/@data-bs-toggle | */@data-toggle | */@data-bs-toggle)"
    "[. = 'tab' or . = 'pill']/.."
)
_IDS: Any = etree.XPath("descendant::*/@id")
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "href")
_NAMED = re.compile(r"(?i)(?<![a-z])(tab|tabs|tabbed|pills)(?![a-z])")


def is_strip(element: _Element) -> bool:
    """Whether an element's class says that it may hold the labels of tabs."""
    names = element.get("class")
    return bool(names and ("tab" in names or "pills" in names) and _NAMED.search(names))


def label_panes(root: _Element, strips: Iterable[_Element]) -> None:
    """Pair tabs and panes by their ids, or else by their order.

    Tabs are the elements with that role, and the toggles, links and labels in `strips`.
    """
    roles = [(str(role), role.getparent()) for role in rare(root, "role")]
    groups: dict[_Element, list[_Element]] = defaultdict(list)
    for tab in (element for role, element in roles if role == "tab"):
        groups[_strip_of(tab)].append(tab)
    for strip in strips:
        if strip not in groups:
            groups[strip] = _TOGGLES(strip) or strip.findall("label") or strip.findall("li/a")
    if not any(groups.values()):
        return
    by_id = {str(name): name.getparent() for name in reversed(_IDS(root))}
    by_label = {pane.get("aria-labelledby"): pane for role, pane in roles if role == "tabpanel"}
    by_label.pop(None, None)
    for strip, tabs in groups.items():
        named = [_pane_of(tab, by_id, by_label) for tab in tabs]
        panes = named if any(pane is not None for pane in named) else _in_order(strip, tabs)
        for tab in tabs:  # Those that stay must not run together.
            tab.tail = joined(tab.tail or " ")
        # Of several tabs that share a pane, the selected one tells what it shows.
        pairs = sorted(zip(panes, tabs, strict=False), key=lambda pair: _is_selected(pair[1]))
        numbers = {tab: str(number) for number, tab in enumerate(tabs, 1)}
        for pane, tab in dict(pairs).items():
            is_dot = text_of(tab) in ("", numbers[tab])  # of a slide show
            if pane is not None and not is_dot and _is_apart(tab, pane):
                _move(tab, pane)


def _strip_of(tab: _Element) -> _Element:
    around = list(islice(tab.iterancestors(), WRAPPERS))
    strips = (one for one in around if one.get("role") == "tablist" or one.tag in ("ul", "ol"))
    return next(strips, around[0])


def _is_selected(tab: _Element) -> bool:
    return tab.get("aria-selected") == "true"


def _pane_of(
    tab: _Element, by_id: dict[str, _Element], by_label: dict[str | None, _Element]
) -> _Element | None:
    names = (one.get(pointer, "") for one in (tab, *tab.findall("a")) for pointer in _POINTERS)
    panes = (by_id.get(name.removeprefix("#")) for name in names)
    return next((pane for pane in panes if pane is not None), by_label.get(tab.get("id")))


def _in_order(strip: _Element, tabs: Sequence[_Element]) -> Sequence[_Element]:
    """Return the boxes after a strip, if there are as many as it has tabs."""
    if len(tabs) < 2 or any(tab.get("href", "#")[:1] != "#" for tab in tabs):
        return []
    following = [tab.getnext() for tab in tabs]
    if len(between := [one for one in following if one is not None and _is_box(one)]) == len(tabs):
        return between
    outer = (one for one in (strip, *islice(strip.iterancestors(), WRAPPERS - 1)))
    last = next((one for one in outer if one.getnext() is not None), strip)
    boxes = list(islice(filter(_is_box, islice(last.itersiblings(), 99)), len(tabs) + 1))
    for _ in range(WRAPPERS):
        panels = [box for box in boxes if box.get("role") == "tabpanel"]
        # Other tabs, such as filters, may stand before as many boxes by chance.
        is_sure = tabs[0].tag == "label" or all(map(is_strip, boxes))
        if len(panes := panels or boxes * is_sure) == len(tabs):
            return panes
        if len(boxes) != 1:
            break
        boxes = list(filter(_is_box, boxes[0]))
    return []


def _is_box(element: _Element) -> bool:
    return element.tag in ("div", "section", "pre") and element.get("role") != "tab"


def _is_apart(tab: _Element, pane: _Element) -> bool:
    """Whether a tab is neither within nor around its pane, nor the heading of an accordion."""
    if pane is tab or pane in tab.iterancestors() or tab in pane.iterancestors():
        return False
    return tab.tag == "label" or tab.getnext() is not pane


def _move(tab: _Element, pane: _Element) -> None:
    detach(tab)
    for part in tab.iter("a", "button", "li", "label"):
        if part.get("href", "#")[:1] == "#":
            part.tag = "span"
    label = etree.Element("p" if tab.tag in INLINE or tab.tag == "a" else "div")
    etree.SubElement(label, "b").append(tab)
    for name in ("class", "id", "role"):  # They tell of a menu, which it no longer is in.
        tab.attrib.pop(name, "")
    if pane.tag in ("div", "section", "li"):
        prepend(pane, label)
    else:
        pane.addprevious(label)
