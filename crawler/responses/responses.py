"""From Scrapy's responses to what the readers take."""

from __future__ import annotations

from scrapy.http import HtmlResponse, Response, TextResponse

from crawler.responses.media_types import HTML_TYPES, SNIFFED, TEXT_TYPES, declared, media_type
from crawler.responses.received import HeaderValues, Received
from fingerprints.document import HTML


def received(response: Response) -> Received:
    return typed(response)[0]


def typed(response: Response) -> tuple[Received, Response]:
    """Return a response as plain data, and in the class and encoding of its real type."""
    headers = HeaderValues(
        (name.decode("latin-1").lower(), values) for name, values in response.headers.items()
    )
    kind, charset = declared(headers)
    read_as = media_type(kind, response.body[:SNIFFED], response.url)
    if not headers and isinstance(response, HtmlResponse):
        read_as = HTML
    encoding = ""
    if read_as in (*HTML_TYPES, *TEXT_TYPES):
        wanted = HtmlResponse if read_as in HTML_TYPES else TextResponse
        is_single = b"," not in b",".join(headers.getlist("Content-Type"))
        if not (is_single and isinstance(response, wanted)):
            mended = response.headers.copy()
            mended["Content-Type"] = f"{read_as}; charset={charset}" if charset else read_as
            fresh = {"encoding": None} if isinstance(response, TextResponse) else {}
            response = response.replace(cls=wanted, headers=mended, **fresh)
        encoding = response.encoding
    url, status, body, flags = response.url, response.status, response.body, response.flags
    return Received(url, status, headers, body, flags, read_as, encoding), response
