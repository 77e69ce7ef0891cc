"""The links of a response as they are written, in its markup and in its headers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from lxml import etree
from requests.utils import parse_header_links
from scrapy.http import Response, TextResponse

from crawler.fetching.headers import header
from crawler.frontier.entry import Links

_REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def refresh(response: Response) -> list[str]:
    """Where the Refresh header leads."""
    return _REFRESH.findall(header(response, "Refresh") or "")[:1]


def links_in(
    tree: etree._Element, response: TextResponse, nofollow: bool
) -> tuple[Links, str | None]:
    """The page's links, and what it names as its canonical URL."""
    hrefs: list[str | None] = [*refresh(response)]
    base, related = None, list(_in_link_headers(response))
    robots = header(response, "X-Robots-Tag") or ""
    for element in tree.iter("a", "area", "link", "base", "meta", "frame", "iframe"):
        tag = element.tag
        if tag == "a" or tag == "area":
            if not (nofollow and "nofollow" in element.get("rel", "").lower()):
                hrefs.append(element.get("href"))
        elif tag == "link":
            related.append(dict(element.attrib))
        elif tag == "base":
            base = base or element.get("href")
        elif tag != "meta":
            hrefs.append(element.get("src"))
        elif element.get("name", "").lower() == "robots":
            robots += f" {element.get('content')}"
        elif element.get("http-equiv", "").lower() == "refresh":
            hrefs += _REFRESH.findall(element.get("content", ""))[:1]
    hrefs += [link.get("href") for link in related if _leads_to_page(link)]
    canonical = next((link.get("href") for link in related if "canonical" in _rel(link)), None)
    if nofollow and re.search(r"\b(nofollow|none)\b", robots.lower()):
        hrefs = []
    return Links((base or "").strip(), _cleaned(hrefs, response.encoding)), canonical


def _in_link_headers(response: Response) -> Iterator[Mapping[Any, Any]]:
    for value in response.headers.getlist("Link"):
        for link in parse_header_links(value.decode("latin-1").replace("\0", "")):
            yield link | {"href": link["url"]}


def _leads_to_page(link: Mapping[Any, Any]) -> bool:
    """Whether a `link` names the next or previous page, or a translation."""
    relations = _rel(link)
    return bool(relations & {"next", "prev"}) or ("alternate" in relations and "hreflang" in link)


def _rel(link: Mapping[Any, Any]) -> set[str]:
    return set(link.get("rel", "").lower().split())


def _cleaned(hrefs: Iterable[str | None], encoding: str) -> tuple[str, ...]:
    distinct = dict.fromkeys([href.partition("#")[0].strip() for href in hrefs if href])
    distinct.pop("", None)
    if encoding.startswith("utf"):
        return tuple(distinct)
    return tuple(href if href.isascii() else _query_in(encoding, href) for href in distinct)


def _query_in(encoding: str, href: str) -> str:
    """Browsers send a query in the page's encoding, and a path always in UTF-8."""
    path, mark, query = href.partition("?")
    escaped = re.sub(r"[^\0-~]+", lambda m: quote(m[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + escaped
