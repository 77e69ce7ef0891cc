"""What a response says, short of reading a page: a redirect, a failure or a sitemap."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from crawler.engine.causes import Cause
from crawler.engine.events import Answer, NoPage, Redirect, Unchanged
from crawler.engine.frontier.links import target
from crawler.engine.statuses import ACCEPTED, MISSING
from crawler.engine.url import Decision, Entry, Kind, State
from crawler.responses.headers import escaped_headers, header
from crawler.responses.hrefs import in_headers, refresh
from crawler.responses.media_types import is_readable
from crawler.responses.received import Received
from crawler.responses.sitemaps import is_html, is_sitemap, read_sitemap

if TYPE_CHECKING:
    from scrapy.http import Response

_REDIRECTS = (300, 301, 302, 303, 307, 308)
_TEMPORARY = (302, 303, 307)
"""A challenge that redirects is followed, since a cookie may be all that it asks for."""
_FIREWALL = re.compile(r"-(mitigated|waf-action|captcha)$")
_CHALLENGES = (b"challenge", b"captcha", b"block", b"deny")


def other_answer(response: Received, entry: Entry, redirects: bool) -> Answer | None:
    """Return what a response means if it is no page, or None if it is to be read as one."""
    url, status = entry.url, response.status
    if status not in _TEMPORARY and entry.kind is not Kind.GUESS and _is_challenge(response):
        # Whatever its status, it must not pass for word that the page has gone or is unchanged.
        refusal = status if status == ACCEPTED or (status > 400 and status not in MISSING) else 403
        return NoPage.failed(url, refusal, f"HTTP {status}: a bot challenge")
    if redirects and (redirect := redirect_of(response, url)):
        return redirect
    if status == 304:
        etag, modified = header(response, "ETag"), header(response, "Last-Modified")
        return Unchanged(url, status, etag=etag, modified=modified, headers=page_headers(response))
    if (
        entry.kind is Kind.GUESS
        and status < 500
        and status != 429
        and not (status == 200 and is_sitemap(response))
    ):
        return NoPage(url, status, decision=Decision(State.READ, Cause.NO_SITEMAP))
    if not 200 <= status < 300 or status == ACCEPTED:
        return NoPage.failed(url, status, f"HTTP {status}")
    if status == 206 and not _is_whole(response):
        return NoPage.failed(url, status, "HTTP 206: only a part of the page")
    if entry.kind is Kind.ASSET:
        cause = Cause.READABLE_ASSET if is_readable(response.kind, documents=True) else Cause.ASSET
        return NoPage(url, status, decision=Decision(State.READ, cause))
    if (entry.is_sitemap and not is_html(response)) or (
        entry.kind is Kind.SEED and is_sitemap(response)
    ):
        return read_sitemap(response, url)
    if not response.body.strip() and "download_stopped" not in response.flags:
        return NoPage.refused(url, status, "no page: an empty body", refresh(response))
    return None


def page_headers(response: Received) -> dict[str, Any]:
    """Return what the headers add to a page's item or its links. Absent headers are left out."""
    names = ("X-Robots-Tag", "Content-Language", "Refresh")
    found: dict[str, Any] = {n: values for n in names if (values := escaped_headers(response, n))}
    if header(response, "Link"):  # Hints to preload files may differ in each response.
        links, canonical, *_ = in_headers(response)
        found["Link"] = [canonical, *links.hrefs]
    return found


def _is_challenge(response: Received) -> bool:
    """Whether a header such as `cf-mitigated: challenge` says that a firewall has answered."""
    return any(
        _FIREWALL.search(name) and value.strip().lower() in _CHALLENGES
        for name, values in response.headers.items()
        for value in values
    )


def _is_whole(response: Received) -> bool:
    part = re.fullmatch(
        r"(?i)\s*bytes[ =]0-(\d{1,18})/(\d{1,18})\s*", header(response, "Content-Range") or ""
    )
    return part is not None and int(part[1]) + 1 >= int(part[2])


def redirect_of(response: Response | Received, url: str) -> Redirect | NoPage | None:
    if response.status not in _REDIRECTS or not header(response, "Location"):
        return None
    if link := target(escaped_headers(response, "Location")[-1], response.url):
        return Redirect(url, response.status, target=link[0])
    return NoPage.refused(url, response.status, "redirects to no http(s) URL")
