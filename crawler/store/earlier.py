"""What earlier crawls have for the URLs of a site."""

from __future__ import annotations

from collections.abc import Iterator

from sqlalchemy import Connection, or_, select

from crawler.engine.causes import Cause
from crawler.engine.frontier.revisits import KEPT, Fetched, Last
from crawler.engine.statuses import INCONCLUSIVE, PAUSING
from crawler.engine.url import OUTPUT, PENDING, Entry, Kind, State
from crawler.store import crawls, schema
from crawler.store.crawls import Crawl
from crawler.store.schema import responses, stale_pages, urls

_ALIASES = (State.DROPPED, State.SKIPPED)
_url = urls.c


def of_site(connection: Connection, last: Crawl, site: str) -> Iterator[tuple[str, Last]]:
    """Yield what a crawl has for each URL. Of two for one URL, the later holds."""
    for crawl in reversed(crawls.back_to_whole(connection, last)):
        # These know the aliases that the last did not reach.
        aliases = select(_url.url, _url.original).where(_url.crawl == crawl.id, _url.site == site)
        for url, original in connection.execute(aliases.where(_url.state.in_(_ALIASES))):
            yield url, Last(False, original=original)
    columns = _url["url", "state", "cause", "document", "original", "lastmod"]
    query = select(*columns, responses.c.fetched)
    query = query.outerjoin_from(urls, responses, responses.c.document == _url.document)
    query = query.where(_url.crawl == last.id, _url.site == site, _url.state.not_in(PENDING))
    for url, state, cause, document, original, *times in connection.execute(query).all():
        original = original if state in _ALIASES else None
        document = None if state == State.WALLED else document
        is_output = state in OUTPUT and cause != Cause.AWAITS_SAMPLE.name
        yield url, Last(is_output, state == State.REDIRECTED, document, original, *times)
    stale = stale_pages.c
    kept_on = select(stale.url, stale.document).where(stale.crawl == last.id, stale.site == site)
    for url, document in connection.execute(kept_on).all():
        yield url, Last(True, document=document)


def kept(connection: Connection, last: Crawl) -> Iterator[Entry]:
    """Yield a crawl's pages, for a later one that would not find them all by their links."""
    query = select(*_url["url", "site", "kind", "parent", "depth"]).where(_url.crawl == last.id)
    query = query.where(_url.state == State.KEPT, _url.kind != Kind.REQUEST)
    for row in connection.execute(query).all():
        yield Entry(row.url, row.site, Kind(row.kind), row.parent, row.depth, priority=KEPT)


def fetched(connection: Connection, crawl: int, site: str) -> Fetched:
    """Return what a site's URLs last answered before a crawl. An outage is no answer."""
    before = select(schema.crawls.c.id).where(schema.crawls.c.id < crawl)
    query = select(*_url["url", "state", "status", "original", "reason"]).order_by(_url.crawl)
    is_answered = or_(_url.status.is_not(None), _url.document.is_not(None))
    query = query.where(_url.crawl.in_(before), _url.site == site, is_answered)
    rows = {row.url: row for row in connection.execute(query) if row.status not in PAUSING}
    broken = {}
    for url, last in rows.items():
        passed = {url}
        while last.state in (State.REDIRECTED, State.WALLED) and last.original not in passed:
            passed.add(last.original)
            last = rows.get(last.original, last)
        if last.state == State.FAILED and last.status not in INCONCLUSIVE:
            broken[url] = last.reason
    return Fetched(set(rows), {url for url, row in rows.items() if row.state == State.KEPT}, broken)
