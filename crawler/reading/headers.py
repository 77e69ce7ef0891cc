"""A response's headers as text."""

from __future__ import annotations

import string
import time
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from scrapy.http import Response


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1").replace("\0", "") if value else None


def escaped_headers(response: Response, name: str) -> list[str]:
    """Each value of a header that holds URLs, with bytes beyond ASCII escaped as a browser does."""
    return [quote(value, string.punctuation + " ") for value in response.headers.getlist(name)]


def retry_after(response: Response) -> float | None:
    """The seconds that a site asks for, given as a number or as a date."""
    value = header(response, "Retry-After") or ""
    if value.strip().isdecimal():
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
