"""Read the text of each of a page's links, and the text around it."""

from __future__ import annotations

from typing import NamedTuple

from lxml import etree

REACH = 100
"""Characters that are read of a link's text, and on each side of it."""


class LinkText(NamedTuple):
    text: str = ""
    around: str = ""


def read_link_texts(tree: etree._Element) -> dict[str, LinkText]:
    """Return the texts by each href, less its fragment. Of several, the longest counts.

    >>> read_link_texts(etree.HTML('<p>See <a href="a#b">the <b>owl</b></a> hunt.</p>'))
    {'a': LinkText(text='the owl', around='See   hunt.')}
    """
    link_texts: dict[str, LinkText] = {}
    for link in tree.iter("a"):
        href = link.get("href", "").partition("#")[0].strip()
        text = _text(link).strip() or str(link.xpath("string(@title|.//img/@alt)"))
        if href not in link_texts or len(text) > len(link_texts[href].text):
            link_texts[href] = LinkText(text[:REACH], _around(link))
    return link_texts


def _around(link: etree._Element) -> str:
    parent, previous = link.getparent(), link.getprevious()
    before = previous.tail if previous is not None else parent is not None and parent.text
    return f"{(before or '')[-REACH:]} {(link.tail or '')[:REACH]}"


def _text(element: etree._Element) -> str:
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""
