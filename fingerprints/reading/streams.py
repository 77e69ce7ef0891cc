"""Put the parts of a streamed page in their places, as its scripts would.

React sends a page with gaps, `<template id="B:1">`, and later what fills each of them, in
`<div hidden id="S:1">`.
"""

from __future__ import annotations

import re

from lxml.etree import _Element

from fingerprints.reading.elements import joined

_PART = re.compile(rb' id="[\w-]*S:[0-9a-f]+"')
_GAP_ID = re.compile(r"([\w-]*)[BP](:[0-9a-f]+)")
_STAND_IN = re.compile(
    rb"<!--\$\?-->(<template [^<>]*></template>)(?:[^<]++|<(?!!--/?\$))*+<!--/\$-->"
)


def is_streamed(source: bytes) -> bool:
    return b'<template id="' in source and _PART.search(source) is not None


def without_stand_ins(source: bytes) -> bytes:
    """Return a page's source without what it shows in a gap meanwhile, such as "Loading"."""
    return _STAND_IN.sub(rb"\1", source)


def fill_gaps(root: _Element) -> None:
    """Move each part into its gap."""
    parts = {
        part.get("id"): part for part in root.iterfind(".//*[@id]") if ":" in part.attrib["id"]
    }
    for gap in list(root.iter("template")):
        name = _GAP_ID.fullmatch(gap.get("id", ""))
        part = parts.pop(f"{name[1]}S{name[2]}", None) if name else None
        if part is not None and part not in gap.iterancestors():
            gap.tag, gap.text, part.text = "span", joined(part.text), None
            gap.extend(list(part))
