"""Requests that the crawl makes for itself, outside the frontier."""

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
"""In the meta of a request whose answer is not the page of its URL, or may hold a secret."""
FOR_ROBOTS = "dustcrawl_for_robots"
"""In the meta of the request for robots.txt, and of its redirects."""
META = {
    "dont_obey_robotstxt": True,
    "dont_retry": True,
    "dont_redirect": True,
    "allow_offsite": True,
}


async def download(crawler: Crawler, request: Request) -> Response:
    """Follows redirects whatever REDIRECT_ENABLED says. A body never leaves its origin."""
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
