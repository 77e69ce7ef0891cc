"""The counts of a crawl's URLs, by site."""

from __future__ import annotations

from collections import Counter

from sqlalchemy import ColumnElement, Connection, func, select

from crawler.engine.causes import ACTING, Cause
from crawler.engine.url import PAGES, PENDING, Kind, State
from crawler.engine.walls.looks import NOTICE
from crawler.store.schema import urls
from crawler.store.urls import MAY_PASS, has_cause

_url = urls.c
NO_PAGE = _url.state.in_((State.FAILED, State.REFUSED))
_OF_STATES = (
    *(State.KEPT, State.DROPPED, State.FLAGGED, State.OFF_TOPIC, State.SKIPPED, State.TRAPPED),
    *(State.BARREN, State.WALLED, State.FAILED, State.REFUSED),
)

KINDS: dict[str, ColumnElement[bool]] = {
    **{state.name.lower(): _url.state == state for state in _OF_STATES},
    "answered": _url.status.is_not(None),
    "waiting": _url.state.in_(PENDING),
    "pages": _url.state.in_(PAGES),
    "unchanged": has_cause(Cause.UNCHANGED),
    "seeds": _url.kind == Kind.SEED,
    "failed_seeds": (_url.kind == Kind.SEED) & NO_PAGE,
    "unavailable": MAY_PASS,
    # Each page's "Reply" leads to one login page, which hides nothing.
    "hidden": (_url.state == State.WALLED) & _url.cause.is_distinct_from(Cause.SAME_LINK.name),
    "acting": has_cause(*ACTING),
    "put_aside": has_cause(Cause.PUT_ASIDE, Cause.BARREN_FAMILY),
    "short": _url.length < NOTICE,
    "shells": _url.state.in_(PAGES) & _url.length.is_not(None) & _url.likeness.is_(None),
    "routes": has_cause(Cause.ROUTE),
    "growing": _url.may_grow & (_url.state == State.KEPT),
}
"""What is counted, each with the condition that a URL meets."""


def by_site(connection: Connection, crawl: int) -> dict[str, Counter[str]]:
    """Return each site's number of URLs of each of the KINDS, and the `bytes` of its pages."""
    counts = (func.count().filter(condition) for condition in KINDS.values())
    query = select(_url.site, *counts, func.coalesce(func.sum(_url.size), 0))
    rows = connection.execute(query.where(_url.crawl == crawl).group_by(_url.site))
    names = (*KINDS, "bytes")
    return {site: Counter(dict(zip(names, map(int, row), strict=True))) for site, *row in rows}


def example(connection: Connection, crawl: int, site: str, kind: str) -> str:
    """Return one of a site's URLs of a kind, with the reason for its state."""
    query = select(_url.url, _url.reason).where(_url.crawl == crawl, _url.site == site, KINDS[kind])
    first = connection.execute(query.order_by(_url.depth, _url.url).limit(1)).one()
    return f"{first.url} ({first.reason})"
