"""Small questions about elements, and edits of a tree that keep the text around them."""

from __future__ import annotations

import re

from lxml import etree
from lxml.etree import _Element

LITERAL = "Literal"
"""The tag of an inline element whose text is already in Markdown's notation, such as `$x^2$`.
No page can have one, since the parser writes all tags in lower case."""

_INLINE = """abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr
    picture q ruby s samp small span strike strong sub sup time tt u var wbr"""
INLINE = frozenset({*_INLINE.split(), LITERAL})
STRUCK = ("del", "s", "strike")

_TITLE = etree.XPath("string(descendant::title[1]/text())")  # Unlike `find`, it stops there.
_WITHOUT_TEXT = ("table", "tbody", "tr", "ul", "ol")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def title_of(root: _Element) -> str:
    """Return a page's title, with single spaces."""
    return " ".join(str(_TITLE(root)).split())


def text_of(element: _Element) -> str:
    """Return all text within an element, with single spaces."""
    return " ".join(etree.tostring(element, method="text", encoding=str, with_tail=False).split())


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def joined(*texts: str | None) -> str:
    """Join texts so that a tree accepts them. lxml parses control characters, but sets none."""
    whole = "".join(filter(None, texts))
    return _NOT_IN_XML.sub(lambda match: " " if match[0].isspace() else "\ufffd", whole)


def make_literal(element: _Element, text: str) -> None:
    """Replace an element, and all within it, by a `LITERAL`."""
    element.clear(keep_tail=True)  # type: ignore[call-arg]
    element.tag, element.text = LITERAL, joined(text)


def detach(element: _Element) -> None:
    """Take an element out of its tree, and leave the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and not (parent.tag in _WITHOUT_TEXT and element.tail.isspace()):
        # Adding it to the text before would copy that text again for each element.
        element.addprevious(rest := etree.Element("span"))
        rest.tail = joined(element.tail)
    element.tail = None
    parent.remove(element)


def outermost(root: _Element, *tags: str) -> list[_Element]:
    """Return the elements with these tags that are not within another of them."""
    found, within = [], set[_Element]()
    for element in root.iter(*tags):
        if element not in within:
            found.append(element)
            within.update(element.iterdescendants(*tags))
    return found


def prepend(parent: _Element, child: _Element) -> None:
    """Put a detached element before all that is in `parent`, its text too."""
    child.tail, parent.text = joined(parent.text), None
    parent.insert(0, child)
