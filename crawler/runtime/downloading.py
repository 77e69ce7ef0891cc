"""Downloads that bypass the scheduler, such as those of robots.txt and of a login's form."""

from __future__ import annotations

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.engine.events import Redirect
from crawler.engine.frontier.links import origin_of
from crawler.responses.answers import redirect_of

MAX_HOPS = 10
"""Redirects. RFC 9309 asks for five on the way to robots.txt, and a login may take a few more."""
UNARCHIVED = "dustcrawl_unarchived"
"""Meta key that keeps a response out of the archive: it is no page, or may hold a secret."""
FOR_ROBOTS = "dustcrawl_for_robots"
"""Meta key of the request for robots.txt, and of its redirects."""
META = {
    "dont_obey_robotstxt": True,
    "dont_retry": True,
    "dont_redirect": True,
    "allow_offsite": True,
}


class Unavailable(OSError):
    """The site is down for now. Scrapy retries the request, as after any OSError."""


def is_outage(response: Response) -> bool:
    return response.status >= 500 or response.status == 429


async def download(crawler: Crawler, request: Request) -> Response:
    """Follow redirects and return the last response. No body or password goes to another origin."""
    request.meta.update(META)
    for _ in range(MAX_HOPS):
        response = await crawler.engine.download_async(request.copy())
        if not isinstance(redirect := redirect_of(response, request.url), Redirect):
            return response
        is_local = origin_of(redirect.target) == origin_of(request.url)
        request = request.replace(url=redirect.target)
        if not is_local:
            request.headers.pop("Authorization", None)
        if request.method != "GET" and not (is_local and response.status in (307, 308)):
            request = request.replace(method="GET", body=b"", headers={})
    raise IgnoreRequest(f"more than {MAX_HOPS} redirects")
