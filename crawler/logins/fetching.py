"""The requests that a session makes for itself."""

from __future__ import annotations

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.logins.form import LoginError
from crawler.responses.failures import in_words
from crawler.runtime.downloading import UNARCHIVED, download

OWN = "dustcrawl_session"
"""In the meta of these requests, so that they do not wait for the session themselves."""


class Unavailable(OSError):
    """The site is down. Scrapy retries the request, as after any OSError."""


async def fetch_once(crawler: Crawler, request: Request) -> Response:
    """The site's first answer, also if it is a redirect or an error."""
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
    if response.status >= 500 or response.status == 429:
        raise Unavailable(f"the login answers HTTP {response.status}")
    return response
