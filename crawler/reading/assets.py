"""The files that a page or a style sheet needs in order to be shown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import tinycss2.bytes
from lxml.etree import _Element

from dust.url import resolve

MAX_ASSETS = 10_000
"""Of one page or style sheet."""
MAX_CSS = 4 * 2**20
"""Bytes of a style sheet that are searched."""

_SOURCES = ("src", "data-src", "poster", "background")
_BY_TAG = {"object": ("data",), "image": ("href", "xlink:href"), "use": ("href", "xlink:href")}
_RELATIONS = re.compile(r"(?i)stylesheet|icon|preload|manifest")
_CANDIDATE = re.compile(r"[\s,]*(\S+?)(?:,+(?=\s|$)|\s[^,]*|$)")


def in_page(tree: _Element, base: str) -> tuple[str, ...]:
    return _resolved((href for element in tree.iter() for href in _of_element(element)), base)


def in_style_sheet(body: bytes, url: str) -> tuple[str, ...]:
    """
    >>> in_style_sheet(b'@import "b.css"; /* url(c) */ p { x: url( d\\\\ e ) }', "http://a.test/")
    ('http://a.test/b.css', 'http://a.test/d%20e')
    """
    return _resolved(_in_css(tinycss2.bytes.decode_stylesheet_bytes(body[:MAX_CSS])[0]), url)


def _resolved(hrefs: Iterable[str], base: str) -> tuple[str, ...]:
    distinct = dict.fromkeys(href.strip() for href in hrefs if href.strip()[:1] not in ("", "#"))
    return tuple(filter(None, (resolve(href, base) for href in islice(distinct, MAX_ASSETS))))


def _of_element(element: _Element) -> Iterator[str]:
    tag, get = element.tag, element.get
    if tag == "style":
        yield from _in_css(element.text or "")
    if not element.attrib or tag in ("iframe", "frame"):  # Those are followed as links.
        return
    yield from (get(name, "") for name in (*_SOURCES, *_BY_TAG.get(tag, ())))
    for name in ("srcset", "data-srcset", "imagesrcset"):
        yield from _CANDIDATE.findall(get(name, ""))
    if tag == "link" and _RELATIONS.search(get("rel", "")):
        yield get("href", "")
    if "(" in (style := get("style", "")):
        yield from _in_css(style)


def _in_css(text: str) -> Iterator[str]:
    waiting: list[tuple[Any, bool]] = [(tinycss2.parse_component_value_list(text, True), False)]
    while waiting:
        tokens, names_files = waiting.pop()
        is_import = False
        for token in (token for token in tokens if token.type != "whitespace"):
            if token.type == "url" or (token.type == "string" and (names_files or is_import)):
                yield token.value
            elif token.type == "function":
                waiting.append((token.arguments, token.lower_name.endswith(("url", "image-set"))))
            elif token.type.endswith("block"):
                waiting.append((token.content, False))
            is_import = token.type == "at-keyword" and token.lower_value == "import"
