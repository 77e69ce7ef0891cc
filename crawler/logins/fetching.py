"""Sends the requests that log in and that test a session."""

from __future__ import annotations

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.logins.form import LoginError
from crawler.logins.jar import ONLY_RENEWS
from crawler.responses.failures import in_words
from crawler.runtime.downloading import META, UNARCHIVED, Unavailable, download, is_outage

OWN = "dustcrawl_session"
"""Meta key of these requests. The login middleware lets them pass without a session."""
TEST = META | {UNARCHIVED: True, ONLY_RENEWS: True}
"""The meta of a page that is fetched again as a test. It adds no cookie to the session, since one
that came with a refusal could outlast the next login."""


async def fetch_once(crawler: Crawler, request: Request) -> Response:
    """Return the site's first response, without following a redirect or retrying."""
    request.meta.update({OWN: True, "dont_cache": True, "dont_retry": True, "dont_redirect": True})
    return await crawler.engine.download_async(request)


async def fetch_form(crawler: Crawler, request: Request) -> Response:
    """Fetch or send the login's form, and follow its redirects."""
    request.meta.update({OWN: True, UNARCHIVED: True, "dont_cache": True})
    try:
        response = await download(crawler, request)
    except IgnoreRequest as error:
        raise LoginError(in_words(error)) from None
    except Exception as error:
        raise Unavailable(f"the login failed: {in_words(error)}") from None
    if is_outage(response):
        raise Unavailable(f"the login answers HTTP {response.status}")
    return response
