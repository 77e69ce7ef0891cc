"""The item of dustcrawl's own spiders."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fingerprints import Document


def page_item(document: Document) -> dict[str, Any]:
    return {"url": document.url, "title": document.title, "text": document.text}
