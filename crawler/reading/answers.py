"""What a response says, short of reading a page: a redirect, a failure or a sitemap."""

from __future__ import annotations

from scrapy.http import Response

from crawler.engine.entry import Entry, Kind, State
from crawler.engine.events import Answer, NoPage, Redirect, Unchanged
from crawler.engine.links import target
from crawler.reading.headers import escaped_headers
from crawler.reading.hrefs import refresh
from crawler.reading.sitemaps import is_html, read_sitemap

_REDIRECTS = (300, 301, 302, 303, 307, 308)


def other_answer(response: Response, entry: Entry, redirects: bool) -> Answer | None:
    """None if the response is to be read as a page."""
    url, status = entry.url, response.status
    if redirects and (redirect := redirect_of(response, url)):
        return redirect
    if status == 304:
        return Unchanged(url, status)
    if not 200 <= status < 300:
        return NoPage(url, status, reason=f"HTTP {status}")
    if entry.kind is Kind.SITEMAP and not is_html(response):
        return read_sitemap(response, url)
    if not response.body.strip() and "download_stopped" not in response.flags:
        reason = "no page: an empty body"
        return NoPage(url, status, state=State.REFUSED, reason=reason, pages=refresh(response))
    return None


def redirect_of(response: Response, url: str) -> Redirect | NoPage | None:
    if response.status not in _REDIRECTS or not response.headers.get("Location"):
        return None
    if link := target(escaped_headers(response, "Location")[-1], response.url):
        return Redirect(url, response.status, target=link[0])
    return NoPage(url, response.status, state=State.REFUSED, reason="redirects to no http(s) URL")
