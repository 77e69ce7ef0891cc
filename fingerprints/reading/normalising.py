"""Rewrite what only a style sheet or a script makes readable into markup that reads in order.

The lines of a page and its Markdown are both made from the rewritten tree.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice

from lxml.etree import _Element

from fingerprints.reading import formulas, listings, tabs
from fingerprints.reading.elements import (
    STRUCK,
    detach,
    is_blank,
    joined,
    make_literal,
    outermost,
    prepend,
)
from fingerprints.reading.icons import ICON

ADMONITION = re.compile(
    r"(?:^| )(?:(?:theme-)?admonition(?:block)?|callout|custom-block|(?:markdown-)?alert|notecard"
    r"|starlight-aside|note|tip|hint|important|warning|caution|danger)(?: |$)"
)
"""The classes of a note or a warning within a text."""

_DONE = "Normalised"
"""An attribute of the root. No page can set it, since the parser writes names in lower case."""


def normalise(root: _Element) -> None:
    """Rewrite a tree in place, unless that has been done."""
    if root.get(_DONE) is not None:
        return
    root.set(_DONE, "")
    # From the end, since a MathJax script replaces the drawing before it, with its MathML.
    for element in reversed(outermost(root, "script", "mjx-container", *formulas.MATHML)):
        if element.tag == "mjx-container":
            formulas.from_container(element)
        elif element.tag in formulas.MATHML:
            formulas.from_mathml(element)
        elif element.get("type", "").startswith("math/"):
            formulas.from_script(element)
    strips = []
    for element in list(root.iter("ul", *_STEPS)):
        if step := _STEPS.get(tag := element.tag):  # An earlier step may have replaced it.
            step(element)
        if tag in ("ul", "label"):
            strips.append(element if tag == "ul" else element.getparent())
    tabs.label_panes(root, [one for one in strips if one is not None and tabs.is_strip(one)])


def _order_rows(table: _Element) -> None:
    """Put a table's head first and its foot last, as a browser shows them."""
    for part in list(table.iterchildren("tfoot")):
        table.append(part)
    head, body = table.find("thead"), next(table.iterchildren("tbody", "tr"), None)
    if head is not None and body is not None and table.index(head) > table.index(body):
        body.addprevious(head)


def _tidy_table(table: _Element) -> None:
    _order_rows(table)
    listings.unnumber_table(table)


def _tidy_listing(pre: _Element) -> None:
    """Remove a listing's line numbers, and turn a badge that names its language into an icon."""
    listings.unnumber_listing(pre)
    badge, box = pre.getprevious(), pre.getparent()
    if box is None or badge is None or badge.tag != "span" or len(badge):
        return
    if f"language-{badge.text}" in box.get("class", "").split():
        badge.set("name", joined(badge.text))
        badge.tag, badge.text = ICON, None


def _mark_task(box: _Element) -> None:
    """Write a checkbox that starts a list item as `[x]` or `[ ]`, unless it is a form's control."""
    if box.get("type", "").lower() != "checkbox":
        return
    is_control = box.get("disabled") is None and set(box.keys()) - {"type", "checked"}
    if is_control and "task" not in box.get("class", ""):
        return
    inner = box
    for outer in islice(box.iterancestors(), 3):
        if inner.getprevious() is not None or not is_blank(outer.text):
            return
        if outer.tag == "li":
            make_literal(box, "[ ] " if box.get("checked") is None else "[x] ")
            after = inner.getnext() if is_blank(inner.tail) and inner is box else None
            if after is not None and after.tag in ("p", "div"):
                detach(box)
                prepend(after, box)
            return
        inner = outer


def _part_from_next(element: _Element) -> None:
    """Put a space between two labels, and between struck text and what replaces it."""
    if element.tail or (after := element.getnext()) is None:
        return
    if element.tag in STRUCK or after.tag in (STRUCK if element.tag == "ins" else ("label",)):
        element.tail = " "


def _keep_admonition(aside: _Element) -> None:
    """Keep a note within the text from being taken for a sidebar."""
    if ADMONITION.search(aside.get("class", "")):
        aside.tag = "div"


_STEPS: dict[str, Callable[[_Element], None]] = {
    "img": formulas.from_picture,
    "pre": _tidy_listing,
    "table": _tidy_table,
    "input": _mark_task,
    **dict.fromkeys((*STRUCK, "ins", "label"), _part_from_next),
    "aside": _keep_admonition,
}
