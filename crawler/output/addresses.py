"""URLs as people read them, and search for them."""

from __future__ import annotations

import re
import unicodedata
from urllib.parse import unquote, unquote_plus

_ESCAPES = re.compile(r"(?i)(?<=[/.])(xn--[a-z\d-]+)(?=[.:/])|(?:%[89a-f][\da-f]|%2[02])+")


def displayed(url: str) -> str:
    """Return a URL as a browser shows it. Escaped delimiters and invalid UTF-8 stay.

    >>> displayed("http://xn--bcher-kva.test/caf%C3%A9%20noir%2F?q=%E9")
    'http://bücher.test/café noir%2F?q=%E9'
    """
    return _ESCAPES.sub(_unescaped, url) if "%" in url or "xn--" in url else url


def _unescaped(match: re.Match[str]) -> str:
    try:
        return match[0].encode().decode("idna") if match[1] else unquote(match[0], errors="strict")
    except UnicodeError:
        return match[0]


def searchable(*texts: str | None) -> str:
    """Return a form for searching, which is the same for a URL as it is sent, shown or typed.

    >>> searchable("/Caf%C3%A9+noir") == searchable("/CAFÉ noir")
    True
    """
    text = "\n".join(unquote_plus(displayed(text)) for text in texts if text)
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()
