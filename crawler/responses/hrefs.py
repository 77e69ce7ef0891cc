"""The links of a response as they are written, in its markup and in its headers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import quote

from lxml import etree

from crawler.engine.causes import Cause
from crawler.engine.frontier.links import target
from crawler.engine.url import Links
from crawler.responses import spelled
from crawler.responses.acting import signs_of
from crawler.responses.headers import escaped_headers
from crawler.responses.received import Received
from dust.url import resolve, without_anchor

_REFRESH = re.compile(r"""(?i)\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(["']?)(.+)""")
_AT_ONCE = re.compile(r"\s*0*[0-5](\.\d*)?[\s;,]")
"""A refresh within five seconds."""
_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^"<])*)')
_ALL_TEXT = partial(etree.tostring, method="text", encoding=str, with_tail=False)


class Outgoing(NamedTuple):
    links: Links
    canonical: str | None
    """The URL that the response names as its own."""
    translations: tuple[str, ...]
    labels: Mapping[str, str] = {}
    """The text of the first link with each of `links.hrefs`."""
    sent_to: str | None = None
    """The href of a meta tag that sends the visitor on at once."""


def refresh(response: Received) -> list[str]:
    """Return the URLs to which the Refresh header leads."""
    hrefs = (href for value in escaped_headers(response, "Refresh") for href in _refreshed(value))
    return [url for href in hrefs if (url := resolve(href, response.url))]


def in_headers(response: Received) -> Outgoing:
    """Return the links in headers, resolved, since a page's `base` does not hold for them."""
    if "link" not in response.headers and "refresh" not in response.headers:
        return Outgoing(Links(), None, ())
    related = [
        _parameters(parameters) | {"href": resolve(href, response.url)}
        for value in escaped_headers(response, "Link")
        for href, parameters in _LINK.findall(value)
    ]
    hrefs = [*refresh(response), *_to_pages(related)]
    return Outgoing(
        Links("", _cleaned(hrefs, "utf-8")), _canonical(related), _translations(related)
    )


def in_page(
    tree: etree._Element, response: Received, nofollow: bool, is_logged_in: bool = False
) -> Outgoing:
    """Return the links in a page and its headers. `nofollow` leaves out those that say so."""
    headers = in_headers(response)
    hrefs: list[str | None] = [*headers.links.hrefs]
    base, related, texts, sent_to = "", [], dict[str, str](), list[str]()
    for element in tree.iter("a", "area", "link", "base", "meta", "frame", "iframe"):
        tag = element.tag
        if tag == "a" or tag == "area":
            if not (nofollow and "nofollow" in element.get("rel", "").lower()):
                hrefs.append(href := element.get("href"))
                if href and href not in texts:
                    texts[href] = element.text or _ALL_TEXT(element)
        elif tag == "link":
            related.append(dict(element.items()))
        elif tag == "base":
            base = base or element.get("href", "").strip()
        elif tag != "meta":
            hrefs.append(element.get("src"))
        elif element.get("http-equiv", "").lower() == "refresh":
            hrefs += (refreshed := _refreshed(content := element.get("content", "")))
            sent_to += refreshed if _AT_ONCE.match(content) else ()
    hrefs += _to_pages(related)
    named = _canonical(related)
    canonical = named and resolve(named, resolve(base, response.url) or response.url)
    acting = _acting(tree, response.encoding) if is_logged_in else ()
    links = Links(base, _cleaned(hrefs, response.encoding), acting)
    guesses = _cleaned(spelled.in_page(tree, texts), response.encoding)
    links = with_guesses(links, guesses, is_logged_in)
    translations = headers.translations + _translations(related, response.encoding)
    labels = {_clean(href, response.encoding): text for href, text in reversed(texts.items())}
    return Outgoing(links, headers.canonical or canonical, translations, labels, *sent_to[:1])


def with_guesses(links: Links, guesses: Iterable[str], is_logged_in: bool) -> Links:
    """Add addresses that are only spelled out. With a login they may act, and are marked so."""
    known = set(links.hrefs) if guesses else set()
    more = tuple(href for href in dict.fromkeys(guesses) if href not in known)
    if not is_logged_in:
        return links._replace(guesses=more)
    acting = (*links.acting, *((href, Cause.ONLY_SPELLED) for href in more))
    return Links(links.base, links.hrefs + more, acting)


def stub_target(tree: etree._Element, found: Outgoing, page_url: str, base: str) -> str | None:
    """Return the URL to which a page sends its visitor at once, if it links to nothing else."""
    if found.links.hrefs[2:] or not (href := found.sent_to or spelled.redirect(tree)):
        return None
    url, *others = (target(one, base) for one in (href, *found.links.hrefs))
    return url[0] if url and url[0] != page_url and {url}.issuperset(others) else None


def _acting(tree: etree._Element, encoding: str) -> tuple[tuple[str, Cause], ...]:
    anchors = tree.iter("a", "area")
    linked = ((href, one) for one in anchors for href in _cleaned([one.get("href")], encoding))
    return tuple(signs_of(linked).items())


def _parameters(text: str) -> dict[str, Any]:
    (message := Message())["Content-Type"] = f"link{text.rstrip(', ')}"
    return {name.lower(): collapse_rfc2231_value(value) for name, value in message.get_params([])}


def _refreshed(value: str) -> list[str]:
    """Return the href in a refresh's value, if it has one.

    >>> _refreshed("0; url=/o'brien"), _refreshed("5,URL='/a b' x"), _refreshed("60")
    (["/o'brien"], ['/a b'], [])
    """
    if not (match := _REFRESH.match(value)):
        return []
    quotes, href = match.groups()
    return [href.partition(quotes)[0] if quotes else href]


def _to_pages(related: Iterable[Mapping[Any, Any]]) -> list[str | None]:
    """Return the hrefs of the next and the previous page, and of translations."""
    return [
        link.get("href") for link in related if _rel(link) & {"next", "prev"} or _translates(link)
    ]


def _translations(related: Iterable[Mapping[Any, Any]], encoding: str = "utf-8") -> tuple[str, ...]:
    return _cleaned((link.get("href") for link in related if _translates(link)), encoding)


def _translates(link: Mapping[Any, Any]) -> bool:
    return "hreflang" in link and "alternate" in _rel(link)


def _canonical(related: Iterable[Mapping[Any, Any]]) -> str | None:
    return next((link.get("href") for link in related if "canonical" in _rel(link)), None)


def _rel(link: Mapping[Any, Any]) -> set[str]:
    return set(link.get("rel", "").lower().split())


def _cleaned(hrefs: Iterable[str | None], encoding: str) -> tuple[str, ...]:
    distinct = dict.fromkeys([_clean(href, encoding) for href in dict.fromkeys(hrefs) if href])
    distinct.pop("", None)
    return tuple(distinct)


@lru_cache(maxsize=8192)  # Menus repeat, and a page asks twice for each of its links.
def _clean(href: str, encoding: str) -> str:
    """Return an href without its anchor, and with its query in the page's encoding.

    Browsers send a query so, and a path always in UTF-8.
    """
    href = (without_anchor(href) if "#" in href else href).strip()
    if href.isascii() or encoding.startswith("utf"):
        return href
    path, asks, query = href.partition("?")
    escaped = re.sub(r"[^\0-~]+", lambda m: quote(m[0], "", encoding, "xmlcharrefreplace"), query)
    return path + asks + escaped
