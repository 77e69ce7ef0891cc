"""URLs, sites and thresholds as people type them."""

from __future__ import annotations

from contextlib import suppress

from sqlalchemy import Connection, select

from crawler.engine.frontier.links import origin_of, target
from crawler.errors import UserError
from crawler.store import crawls, urls
from crawler.store.schema import sites
from crawler.store.schema import urls as url_table

MAX_SITES = 100
"""A bare path is sought on so many of a crawl's sites. Each costs a query."""
SAMPLE = 200
"""URLs of a site that are read for its schemes and ports. More may show a rare one."""


def typed_url(connection: Connection, text: str, crawl: int | None = None) -> str:
    """Return a typed URL as the store spells it, with any missing scheme or host filled in."""
    text = text.strip()
    spellings = [text] if "://" in text else [f"https://{text}", f"http://{text}"]
    found = [link[0] for spelling in spellings if (link := target(spelling))]
    is_path = text.startswith(("/", "?")) and not text.startswith("//")
    if not is_path and (met := next((u for u in found if urls.history(connection, u)), None)):
        return met
    host = text.lstrip("/").partition("/")[0].partition("?")[0]
    has_host = "://" in text or host == "localhost" or any(sign in host for sign in ".:[")
    if is_path or (text and not has_host):
        return _on_a_site(connection, text, crawl or crawls.find(connection).id)
    if not found:
        raise UserError(f"{text!r} is not an http or https URL")
    return found[0]


def _on_a_site(connection: Connection, path: str, crawl: int) -> str:
    names = select(sites.c.site).where(sites.c.crawl == crawl).order_by(sites.c.id)
    row, origins = url_table.c, dict[str, None]()
    for name in connection.scalars(names.limit(MAX_SITES)).all():
        some = select(row.url).where(row.crawl == crawl, row.site == name).limit(SAMPLE)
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


def typed_threshold(text: str, may_be_zero: bool = False) -> float:
    """Return a typed threshold. Only a relevance may be zero, which keeps every page.

    >>> typed_threshold("0.9"), typed_threshold("0,9"), typed_threshold("90 %")
    (0.9, 0.9, 0.9)
    """
    number = text.strip().replace(",", ".")
    with suppress(ValueError):
        threshold = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        if 0 < threshold <= 1 or (may_be_zero and threshold == 0):
            return threshold
    least = "at least 0" if may_be_zero else "above 0"
    raise UserError(f"a threshold is {least} and at most 1, such as 0.9, not {text!r}")
