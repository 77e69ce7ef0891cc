"""The key under which a replay looks a URL up: its Sort-friendly URI Reordering Transform (SURT).

Spellings of a URL that archives take for the same have one key. It must equal pywb's to the
letter, oddities included, or pywb does not find the page.
"""

from __future__ import annotations

import re
import string
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNESCAPED = string.punctuation.replace("#", "").replace("%", "")
_WWW = re.compile(r"^www\d*\.")

# The group of each pattern is the last identifier of its kind. Those in a path are ASP.NET's.
_SESSION_FOLDERS = [
    re.compile(rf".*/(\({session}\)/)[^?]+\.aspx")
    for session in (r"(?:[a-z]\([0-9a-z]{24}\))+", "[0-9a-z]{24}")
]
_SESSION_PARAMETERS = [
    re.compile(f".*({session}(?:&|$))")
    for session in (
        *(f"{name}=[0-9a-z]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]+&cftoken=[^&]+",
    )
]


def key_of(url: str) -> str:
    """Return a URL's key. One that cannot be parsed, as in another tool's file, stands for itself.

    >>> key_of("https://www.Example.org:8443/a//B/?z=1&a=%7E#top")
    'org,example:8443)/a/b?a=~&z=1'
    >>> key_of("http://example.org/?PHPSESSID=0123456789abcdef0123456789abcdef")
    'org,example)/'
    """
    try:
        parts = urlsplit(url)
        host = _host(parts.hostname or "")
        port = "" if parts.port in (None, 0, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    except ValueError:
        host = ""
    if not host:
        return url.replace(" ", "%20")
    query = _query(parts.query)
    return f"{host}{port}){_path(parts.path)}{'?' if query else ''}{query}"


def _host(name: str) -> str:
    dotted = ".".join(filter(None, name.split(".")))
    in_ascii = dotted if dotted.isascii() else dotted.encode("idna").decode()
    return ",".join(reversed(_WWW.sub("", _respelled(in_ascii)).split(".")))


def _path(path: str) -> str:
    folders: list[str] = []
    for segment in _respelled(path).split("/")[1:]:
        if segment == ".." and folders:
            folders.pop()
        elif segment != ".":
            folders.append(segment)
    return _without("/" + "/".join(filter(None, folders)), _SESSION_FOLDERS)


def _query(query: str) -> str:
    parameters = _without(_respelled(query), _SESSION_PARAMETERS).split("&")
    return "&".join(sorted(parameters, key=lambda parameter: parameter.split("=", 1)))


def _respelled(text: str) -> str:
    """Return text in lower case, with all levels of escaping undone and only the needed redone."""
    raw = text.encode()
    while (unescaped := unquote_to_bytes(raw)) != raw:
        raw = unescaped
    return quote_from_bytes(raw, _UNESCAPED).lower()


def _without(text: str, sessions: list[re.Pattern[str]]) -> str:
    for pattern in sessions:
        if found := pattern.match(text):
            text = text[: found.start(1)] + text[found.end(1) :]
    return text
