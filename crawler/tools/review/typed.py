"""URLs and sites as people type them."""

from __future__ import annotations

from sqlalchemy import Connection, select

from crawler.engine.links import origin_of, target
from crawler.errors import UserError
from crawler.store import crawls, urls
from crawler.store.schema import sites
from crawler.store.schema import urls as url_table

MAX_SITES = 100
"""Of a crawl, on which a bare path is sought."""


def typed_url(connection: Connection, text: str, crawl: int | None = None) -> str:
    """As the store spells it. A crawl supplies the scheme, or all but the path."""
    text = text.strip()
    spellings = [text] if "://" in text else [f"https://{text}", f"http://{text}"]
    found = [link[0] for spelling in spellings if (link := target(spelling))]
    is_path = text.startswith(("/", "?")) and not text.startswith("//")
    if not is_path and (met := next((u for u in found if urls.history(connection, u)), None)):
        return met
    host = text.lstrip("/").partition("/")[0].partition("?")[0]
    if is_path or (text and "://" not in text and not {*".:["} & {*host} and host != "localhost"):
        return _on_a_site(connection, text, crawl or crawls.find(connection).id)
    if not found:
        raise UserError(f"{text!r} is not an http or https URL")
    return found[0]


def _on_a_site(connection: Connection, path: str, crawl: int) -> str:
    names = select(sites.c.site).where(sites.c.crawl == crawl).order_by(sites.c.id)
    row, origins = url_table.c, dict[str, None]()
    for name in connection.scalars(names.limit(MAX_SITES)).all():
        some = select(row.url).where(row.crawl == crawl, row.site == name).limit(200)
        origins |= dict.fromkeys(map(origin_of, connection.scalars(some)))
    found = [link[0] for origin in origins if (link := target(path, f"{origin}/"))]
    found = [url for url in found if urls.find(connection, crawl, url)] or found
    if len(found) != 1:
        such_as = f", such as {found[0]}" if found else ""
        raise UserError(
            f"{path!r} is only a path, and its site is unclear; give the whole URL{such_as}"
        )
    return found[0]


def typed_site(text: str) -> str:
    """
    >>> typed_site(" WWW.Example.org:8080 "), typed_site("https://example.org/a")
    ('example.org', 'example.org')
    """
    text = text.strip()
    if not (link := target(text if "://" in text else f"http://{text}")):
        raise UserError(f"{text!r} is not a host name")
    return link[1]
