"""Shells: pages that scripts would build, and that all look alike until they have."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import Block, Kind

BESIDE_MOUNT, BESIDE_EMPTY_BOX = 400, 60
"""Characters of text that a shell may have beside an empty element of a kind that frameworks fill,
and beside any other with an id. Higher protects more shells, and keeps more short duplicates."""

_PLACEHOLDER = re.compile(r"javascript|loading", re.IGNORECASE)
_HAS_EMPTY_BOX = etree.XPath("boolean(//div[@id][not(*)][not(normalize-space())])")
_HAS_MOUNT = etree.XPath(
    "boolean(//*[self::main or @role='main' or contains(name(), '-root') or @id='app' or @id='root'"
    " or @id='content' or @id='main' or starts-with(@id, '__')]"
    "[not(.//img)][string-length(normalize-space()) < 20])"
)


def has_script(tree: _Element) -> bool:
    return any("ld+json" not in script.get("type", "") for script in tree.iter("script"))


def is_shell(tree: _Element, blocks: Iterable[Block]) -> bool:
    """Whether a page that has scripts also has next to no text, and a place for them to fill."""
    length = 0
    for block in blocks:
        if block.zone or block.kind <= Kind.HEADING or _PLACEHOLDER.search(block.text, 0, 80):
            continue
        length += BESIDE_EMPTY_BOX if block.kind == Kind.PICTURE else len(block.text)
        if length >= BESIDE_MOUNT:
            return False
    return bool(
        not length or _HAS_MOUNT(tree) or (length < BESIDE_EMPTY_BOX and _HAS_EMPTY_BOX(tree))
    )
