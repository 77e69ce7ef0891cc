"""The large fields of an item, which are made only on request."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any

from ada_url import join_url
from lxml.etree import _Element

from crawler.engine.frontier.links import without_login
from crawler.responses import markdown
from crawler.responses.media_types import HTML_TYPES
from crawler.responses.received import Received
from fingerprints import Document
from fingerprints.reading.elements import text_of
from fingerprints.reading.extraction import main_elements
from fingerprints.reading.normalising import normalise

LONGEST_LINK_TEXT = 1000
"""Characters. A link that is never closed would otherwise hold the whole page."""


def of_page(
    tree: _Element, response: Received, base: str, wanted: Collection[str]
) -> dict[str, Any]:
    """Return the `links` and the `html` of a page, if they are `wanted`."""
    absolute = partial(_absolute, base)
    details: dict[str, Any] = {}
    if "links" in wanted:
        found = ((absolute(a.get("href", "")), a) for a in tree.iter("a", "area"))
        links = dict.fromkeys((url, _text(a)) for url, a in found if url)
        details["links"] = [{"url": url, "text": text} for url, text in links]
    if "html" in wanted:
        details["html"] = response.text if response.kind in HTML_TYPES else None
    return details


def markdown_of(tree: _Element, base: str, selector: str | None) -> str:
    """Return the main text of a page as Markdown. Its tree is normalised."""
    normalise(tree)
    return markdown.of_tree(tree, main_elements(tree, selector), partial(_absolute, base))


def of_file(document: Document, hrefs: Collection[str], wanted: Collection[str]) -> dict[str, Any]:
    """Return the `wanted` large fields of a PDF, Word or text file."""
    details: dict[str, Any] = {name: None for name in ("html",) if name in wanted}
    if "markdown" in wanted:
        details["markdown"] = markdown.of_document(document)
    if "links" in wanted:
        details["links"] = [{"url": url, "text": ""} for url in hrefs]
    return details


def _absolute(base: str, href: str) -> str | None:
    try:
        url: str = join_url(base, href) if href.strip() else ""
    except ValueError:
        return None
    return without_login(url) if url.startswith(("http://", "https://", "mailto:")) else None


def _text(link: _Element) -> str:
    labels = (one.get("alt") or one.get("aria-label") or one.get("title") for one in link.iter())
    text = text_of(link) or next(filter(None, labels), "")
    return " ".join(text[:LONGEST_LINK_TEXT].split())
