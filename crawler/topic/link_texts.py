"""What a page says of each of its links."""

from __future__ import annotations

from typing import NamedTuple

from lxml import etree

REACH = 100
"""Characters that are read of a link's text, and on each side of it."""


class Anchor(NamedTuple):
    text: str = ""
    around: str = ""


def read_anchors(tree: etree._Element) -> dict[str, Anchor]:
    """By each link as it is written, less its fragment. Of several, the longest text counts.

    >>> read_anchors(etree.HTML('<p>See <a href="a#b">the <b>owl</b></a> hunt.</p>'))
    {'a': Anchor(text='the owl', around='See   hunt.')}
    """
    anchors: dict[str, Anchor] = {}
    for link in tree.iter("a"):
        href = link.get("href", "").partition("#")[0].strip()
        text = _text(link).strip() or str(link.xpath("string(@title|.//img/@alt)"))
        if href not in anchors or len(text) > len(anchors[href].text):
            anchors[href] = Anchor(text[:REACH], _around(link))
    return anchors


def _around(link: etree._Element) -> str:
    parent, previous = link.getparent(), link.getprevious()
    before = previous.tail if previous is not None else parent is not None and parent.text
    return f"{(before or '')[-REACH:]} {(link.tail or '')[:REACH]}"


def _text(element: etree._Element) -> str:
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""
