"""A response's headers as text."""

from __future__ import annotations

import re
import string
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from crawler.responses.received import Received

if TYPE_CHECKING:
    from scrapy.http import Response


def header(response: Response | Received, name: str) -> str | None:
    values = response.headers.getlist(name)
    return values[-1].decode("latin-1").replace("\0", "") if values and values[-1] else None


def escaped_headers(response: Response | Received, name: str) -> list[str]:
    """Return each value of a header of URLs, with bytes beyond ASCII escaped as a browser does."""
    return [quote(value, string.punctuation + " ") for value in response.headers.getlist(name)]


def retry_after(response: Response) -> float | None:
    """Return the seconds of `Retry-After`, which is a number or a date by the site's clock."""
    value = header(response, "Retry-After") or ""
    if re.fullmatch(r"\s*[0-9]+(\.[0-9]*)?\s*", value):
        return float(value)
    until, now = _seconds(value), _seconds(header(response, "Date") or "")
    return until and until - (now or time.time())


def _seconds(date: str) -> float | None:
    """Return an HTTP date as a timestamp. It is in UTC, also where it does not say so."""
    try:
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
