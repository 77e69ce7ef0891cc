"""The files that a page or a style sheet needs in order to be shown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import tinycss2.bytes
from lxml.etree import _Element
from more_itertools import unique_everseen

from crawler.responses import css
from dust.url import resolve
from fingerprints.reading.pictures import candidates, source_of

MAX_ASSETS = 10_000
"""Files that are taken from one page or style sheet."""
MAX_CSS = 4 * 2**20
"""Bytes of a style sheet that are searched."""

_SOURCES = ("src", "data-src", "poster", "background")
_BY_TAG = {"object": ("data",), "image": ("href", "xlink:href"), "use": ("href", "xlink:href")}
_RELATIONS = re.compile(r"(?i)stylesheet|icon|preload|manifest")


def in_page(tree: _Element, base: str) -> tuple[str, ...]:
    """Return the URLs of a page's pictures, scripts, styles and media."""
    return _resolved((href for element in tree.iter() for href in _of_element(element)), base)


def in_style_sheet(body: bytes, url: str) -> tuple[str, ...]:
    """Return the URLs that a style sheet names.

    >>> in_style_sheet(b'@import "b.css"; /* url(c) */ p { x: url( d\\\\ e ) }', "http://a.test/")
    ('http://a.test/b.css', 'http://a.test/d%20e')
    """
    text, _ = tinycss2.bytes.decode_stylesheet_bytes(body[:MAX_CSS])
    return _resolved(css.addresses(text), url)


def _resolved(hrefs: Iterable[str], base: str) -> tuple[str, ...]:
    distinct = unique_everseen(href for href in map(str.strip, hrefs) if href[:1] not in ("", "#"))
    return tuple(filter(None, (resolve(href, base) for href in islice(distinct, MAX_ASSETS))))


def _of_element(element: _Element) -> Iterator[str]:
    tag, get = element.tag, element.get
    if tag == "style":
        yield from css.addresses(element.text or "")
    if not element.attrib or tag in ("iframe", "frame"):  # Those are followed as links.
        return
    yield from (get(name, "") for name in (*_SOURCES, *_BY_TAG.get(tag, ())))
    for name in ("srcset", "data-srcset", "imagesrcset"):
        yield from (address for address, _ in candidates(get(name, "")))
    if tag == "img":
        yield source_of(element)
    if tag == "link" and _RELATIONS.search(get("rel", "")):
        yield get("href", "")
    if "(" in (style := get("style", "")):
        yield from css.addresses(style)
