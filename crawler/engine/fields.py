"""The fields of the usual item."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fingerprints import Document

ALWAYS = (
    "url",
    "title",
    "text",
    *("description", "language", "author", "published", "modified", "canonical"),
    *("content_type", "fetched", "digest"),
    "noindex",
    "soft_404",
)
LARGE = ("markdown", "links", "html")
"""The store has these only if the crawl was asked for them."""
OPTIONAL = (*LARGE, "simhash", "aliases")


def usual_item(
    document: Document, details: Mapping[str, Any], fetched: float | None, wanted: Collection[str]
) -> dict[str, Any]:
    """Return a page's item. `soft_404` and `aliases` get their values with its verdict."""
    item: dict[str, Any] = {"url": document.url, "title": document.title, "text": document.text}
    item |= {name: details.get(name) for name in ALWAYS[3:]}
    item["content_type"] = item["content_type"] or document.media_type
    item["fetched"] = fetched and _in_utc(int(fetched))
    item["digest"], item["soft_404"] = item["digest"] or digest_of(document), False
    for name in OPTIONAL if wanted else ():
        if name in wanted:
            item[name] = f"{document.simhash:016x}" if name == "simhash" else details.get(name)
    return item


@lru_cache(maxsize=16)
def _in_utc(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def digest_of(document: Document) -> str:
    return sha256(document.text.encode()).hexdigest()


def aliases_of(url: str, direct: Mapping[str, Iterable[str]]) -> list[str]:
    """Return a URL's aliases and theirs. `direct` has the URLs that name each as original."""
    found, queue = {url}, [url]
    while queue:
        fresh = set(direct.get(queue.pop(), ())) - found
        found |= fresh
        queue += fresh
    return sorted(found - {url})
