"""What a response tells robots, in `X-Robots-Tag` headers and in meta tags."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from lxml.etree import _Element

from crawler.responses.headers import escaped_headers
from crawler.responses.received import Received

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

_WITH_VALUE = ("max-image-preview", "max-snippet", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*([a-z_][\w-]*)\s*:(.*)", re.DOTALL)


def agent_of(settings: BaseSettings | Mapping[str, str]) -> str:
    """Return the product token of the user agent, by which sites address a crawler.

    >>> [agent_of({"USER_AGENT": x}) for x in ("Ada/1 (on Bob)", "Mozilla/5 (compatible; Cy/2)")]
    ['ada', 'cy']
    """
    user_agent = settings.get("ROBOTSTXT_USER_AGENT") or settings.get("USER_AGENT") or ""
    named = re.match(r"(?:Mozilla/.*?\bcompatible;)?\s*([A-Za-z_-]*)", user_agent)
    return named[1].lower() if named else ""


def directives(response: Received, metas: Iterable[_Element], agent: str) -> set[str]:
    """Return the directives for all robots, and for the one with this product token."""
    found = {
        one for value in escaped_headers(response, "X-Robots-Tag") for one in _for(agent, value)
    }
    for meta in metas:
        if meta.get("name", "").strip().lower() in ("robots", agent or "robots"):
            found.update(_for(agent, meta.get("content", "")))
    return found | {"noindex", "nofollow"} if "none" in found else found


def _for(agent: str, value: str) -> Iterator[str]:
    """Yield the directives that apply to an agent. Those after `name:` are for that robot only.

    >>> list(_for("ada", "noarchive, max-image-preview:none, bob: nofollow, Ada: noindex"))
    ['noarchive', 'noindex']
    """
    is_ours = True
    for part in re.split("[,;]", value.lower()):
        if (named := _NAMED.match(part)) and named[1] not in _WITH_VALUE:
            is_ours, part = named[1] == agent, named[2]
        yield from re.sub(r"\S+\s*:\s*\S*", "", part).split() if is_ours else ()
