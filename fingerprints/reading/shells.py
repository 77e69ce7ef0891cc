"""Shells: pages whose text scripts would build, and that all look alike until they have."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import Block, Kind
from fingerprints.reading.markup import text_of

BESIDE_MOUNT, IN_CONTENT, BESIDE_EMPTY_BOX = 400, 150, 60
"""Characters of text that a shell may have: beside an empty element of a kind that frameworks fill,
the same if the text is marked up as the page's content, and beside any other empty element. Higher
protects more shells, and keeps more short duplicates."""
LONGEST_PLACEHOLDER = 120
"""Characters. A longer line that mentions JavaScript is about it."""

_PLACEHOLDER = re.compile(r"\b(javascript|loading)\b", re.IGNORECASE)
_LISTED = (Kind.ITEM, Kind.STEP, Kind.ROW, Kind.CODE)
_CONTENT = "self::main or @role='main' or @id='content' or @id='main'"
_FRAME = "self::nav or self::header or self::footer or self::aside"
_HIDDEN = "@hidden or contains(translate(@style, ' ', ''), 'display:none')"
_SHOWN = f"[not(ancestor-or-self::*[{_FRAME} or {_HIDDEN}])]"
_CONTENT_BOXES: Any = etree.XPath(f"//*[{_CONTENT} or self::article or @class='content']{_SHOWN}")
_HAS_MOUNT = etree.XPath(
    "boolean(//*[contains(name(), '-root') or @id='app' or @id='root' or starts-with(@id, '__')"
    f" or ({_CONTENT}) and not(.//*[self::h1 or self::h2])]"
    "[not(.//img)][string-length(normalize-space()) < 20])"
)
_HAS_EMPTY_BOX = etree.XPath(f"boolean(.//div[@id][not(*)][not(normalize-space())]{_SHOWN})")
_HAS_GAP = etree.XPath(
    "not(*) or boolean(.//*[self::div or self::section or contains(name(), '-')"
    " or (self::ul or self::ol or self::tbody or self::p) and @*][not(normalize-space())])"
)
_HAS_FORM = etree.XPath(
    "boolean(//form[translate(@method, 'POST', 'post')='post' or .//*[@type='password']]"
    f"[.//textarea or .//input[not(@type='hidden')]]{_SHOWN})"
)


def has_script(tree: _Element) -> bool:
    return any("json" not in script.get("type", "") for script in tree.iter("script"))


def is_shell(tree: _Element, blocks: Iterable[Block]) -> bool:
    """Whether a page that has scripts also has next to no text, and a place for them to fill."""
    if (text := _little_text(tree, blocks)) is None:
        return False
    if _HAS_MOUNT(tree):
        return not (text.is_content and (text.is_filled_in or text.length >= IN_CONTENT))
    if text.is_filled_in or text.length >= BESIDE_EMPTY_BOX:
        return False
    boxes = _CONTENT_BOXES(tree)
    if text.length:
        return any(map(_HAS_EMPTY_BOX, boxes or [tree]))
    return text.has_placeholder or not boxes or any(map(_HAS_GAP, boxes))


def is_sparse(tree: _Element, blocks: Iterable[Block]) -> bool:
    """Whether a page says so little that it may be a shell, if unlike URLs all give it."""
    if (text := _little_text(tree, blocks)) is None or text.is_filled_in:
        return False
    boxes = _CONTENT_BOXES(tree)
    if boxes and not any(text_of(box) or _HAS_GAP(box) for box in boxes):
        return False  # The server has sent an empty list.
    return text.length < (BESIDE_EMPTY_BOX if text.is_content else IN_CONTENT)


class _Text(NamedTuple):
    length: int
    """Without headings and placeholders."""
    has_placeholder: bool
    is_content: bool
    """Whether it has a main heading or fills an element such as `main`, unlike a cookie notice."""
    is_filled_in: bool
    """Whether the server has sent a list, a table, code or a form, however short."""


def _little_text(tree: _Element, blocks: Iterable[Block]) -> _Text | None:
    """Describe a page's main text, or return None if no shell has so much."""
    length, has_placeholder, is_listed, has_title = 0, False, False, False
    unscripted = " ".join(map(text_of, tree.iter("noscript")))
    if len(unscripted) >= BESIDE_MOUNT:  # It is the page, for those who run no scripts.
        unscripted = ""
    for block in blocks:
        has_title |= block.kind is Kind.TITLE and not block.zone
        if block.zone or block.kind <= Kind.HEADING:
            continue
        is_short = len(block.text) < LONGEST_PLACEHOLDER
        if block.text in unscripted or (is_short and _PLACEHOLDER.search(block.text)):
            has_placeholder = True
            continue
        length += BESIDE_EMPTY_BOX if block.kind is Kind.PICTURE else len(block.text)
        is_listed |= block.kind in _LISTED
        if length >= BESIDE_MOUNT:
            return None
    is_content = has_title or any(
        len(text_of(box)) >= BESIDE_EMPTY_BOX for box in _CONTENT_BOXES(tree)
    )
    return _Text(length, has_placeholder, is_content, is_listed or bool(_HAS_FORM(tree)))
