"""Find attributes that few pages have. A search of the source first spares a walk of the tree."""

from __future__ import annotations

import re
from typing import Any

from lxml import etree
from lxml.etree import _Element

_STARTS = dict.fromkeys(("onclick", "data-href", "data-url", "data-link", "itemprop"), "")
_STARTS["role"] = "tab"
"""The attributes that can be asked for, each with how the values of interest start."""
_SPELLED = {
    name: re.compile(rf"""{name}\s*=\s*["']?{start}""".encode()) for name, start in _STARTS.items()
}
_PATHS = {name: etree.XPath(f"descendant::*/@{name}") for name in _STARTS}
_ABSENT = "Absent"
"""An attribute of the root. No page can set it, since the parser writes names in lower case."""


def note_absent(root: _Element, source: bytes) -> None:
    """Record which of the rare attributes a page's source lacks."""
    source, absent = source.lower(), []
    for name, spelled in _SPELLED.items():
        first = source.find(name.encode())  # Far quicker than the expression.
        if first < 0 or not spelled.search(source, first):
            absent.append(name)
    root.set(_ABSENT, " ".join(absent))


def rare(root: _Element, name: str) -> list[Any]:
    """Return the values of a rare attribute in a tree. `getparent` gives a value's element."""
    values: Any = [] if name in root.get(_ABSENT, "").split() else _PATHS[name](root)
    return [value for value in values if value.startswith(_STARTS[name])]
