"""What kind of file a response is, by its `Content-Type` and its first bytes."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from crawler.responses.received import HeaderValues
from fingerprints.document import HTML, TEXT
from fingerprints.reading.pdf import PDF
from fingerprints.reading.word import WORD

if TYPE_CHECKING:
    from scrapy.http import Headers

SNIFFED = 1024
"""Bytes at the start of a body from which its type is guessed."""
HTML_TYPES = (HTML, "application/xhtml+xml")
TEXT_TYPES = (TEXT, "text/markdown")

_VAGUE = re.compile(r"|\*/\*|.*(octet-?stream|download|unknown|binary|x-pdf|/pdf|acrobat).*")
_TYPE = re.compile(r"""([\w*.+-]+/[\w*.+-]+)((?:"[^"]*"|[^,])*)""")
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]+)""")
_PAGE = re.compile(
    rb"(?is)(?:\xef\xbb\xbf|\s|<\?xml.*?>|<!--.*?-->)*+"
    rb"<(!doctype html|html|head|body|title|meta|script|div|h1|p|a)[\s>]"
)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")


def declared(headers: Headers | HeaderValues) -> tuple[str, str]:
    """Return the media type and the charset. Of several, the last holds, as in a browser.

    >>> declared(HeaderValues({"content-type": [b"Text/HTML; charset=koi8-r", b"text/html, */*"]}))
    ('text/html', 'koi8-r')
    """
    return _declared(*headers.getlist("Content-Type"))


@lru_cache(maxsize=256)
def _declared(*values: bytes) -> tuple[str, str]:
    kind = charset = ""
    for value in values:
        for essence, parameters in _TYPE.findall(value.decode("latin-1").lower()):
            if essence != "*/*":
                named = _CHARSET.search(parameters)
                kind, charset = essence, named[1] if named else charset * (essence == kind)
    return kind, charset


@lru_cache(maxsize=256)
def is_vague(kind: str) -> bool:
    """Whether a declared type, such as `application/octet-stream`, leaves the real one open."""
    return _VAGUE.fullmatch(kind) is not None


def media_type(kind: str, start: bytes, url: str) -> str:
    """Return the type to read a body as, given its declared `kind` and its first bytes."""
    if start.lstrip().startswith(b"%PDF-") or (
        is_vague(kind) and b"%PDF-" in start and not _PAGE.match(start)
    ):
        return PDF
    if not is_vague(kind):
        return kind
    if start.startswith(b"PK\3\4"):
        is_named = url.partition("?")[0].lower().endswith(".docx")
        return (
            WORD if is_named or re.search(rb"\[Content_Types\]\.xml|word/|_rels/", start) else kind
        )
    if _PAGE.match(start):
        return HTML
    return (
        TEXT
        if not kind and not _BINARY.search(start) and not start.lstrip().startswith((b"<", b"{"))
        else kind
    )


def is_readable(kind: str, documents: bool) -> bool:
    return kind in HTML_TYPES or (documents and kind in (*TEXT_TYPES, PDF, WORD))
