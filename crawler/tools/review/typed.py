"""URLs and sites as people type them."""

from __future__ import annotations

from sqlalchemy import Connection

from crawler.engine.links import target
from crawler.errors import UserError
from crawler.store import urls


def typed_url(connection: Connection, text: str) -> str:
    """As the store spells it. Without a scheme, it has the one that a crawl met."""
    text = text.strip()
    spellings = [text] if "://" in text else [f"https://{text}", f"http://{text}"]
    found = [link[0] for spelling in spellings if (link := target(spelling))]
    if not found:
        raise UserError(f"{text!r} is not an http or https URL")
    return next((url for url in found if urls.history(connection, url)), found[0])


def typed_site(text: str) -> str:
    """
    >>> typed_site(" WWW.Example.org:8080 "), typed_site("https://example.org/a")
    ('example.org', 'example.org')
    """
    text = text.strip()
    if not (link := target(text if "://" in text else f"http://{text}")):
        raise UserError(f"{text!r} is not a host name")
    return link[1]
