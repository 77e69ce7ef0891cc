"""Tracks the links that log out. Those fetched just before a session was lost are suspects."""

from __future__ import annotations

import re
from collections import deque
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

WINDOW = 16
"""Requests before a loss that may have caused it. Each kind among them costs a test."""


class Link(NamedTuple):
    url: str
    kind: str
    """The URL without what differs from page to page: numbers, tokens, the page to return to."""

    @classmethod
    def of(cls, url: str, referer: str = "") -> Link:
        """Return a URL with its kind.

        >>> Link.of("http://a.test/u/7/?do=out&back=Tea&t=9f", "http://a.test/Tea").kind
        'a.test/u/*/?back&do=out&t'
        """
        parts, source = urlsplit(url), unquote(referer)
        pairs = parse_qsl(parts.query, keep_blank_values=True)
        verbs = (f"{n}={v}" if v.isalpha() and v not in source else n for n, v in sorted(pairs))
        path = re.sub("[^/]*[0-9][^/]*", "*", parts.path)
        return cls(url, f"{parts.netloc}{path}?{'&'.join(verbs)}")


class Logouts:
    def __init__(self) -> None:
        self._recent: deque[Link] = deque(maxlen=WINDOW)
        self._suspects: set[str] = set()
        self._harmless: set[str] = set()
        self._found: set[str] = set()
        """What logs out: whole kinds of links, and single URLs of otherwise harmless kinds."""

    def sent(self, link: Link) -> None:
        self._recent.append(link)

    def lost(self) -> None:
        """Make suspects of the links that were sent last."""
        self._suspects |= {link.kind for link in self._recent} - self._harmless
        self._recent.clear()

    def is_suspect(self, link: Link) -> bool:
        return link.kind in self._suspects

    def is_logout(self, link: Link) -> bool:
        return link.kind in self._found or link.url in self._found

    def mark_harmless(self, link: Link) -> None:
        """Record that links of this kind leave the session alive."""
        self._suspects.discard(link.kind)
        self._harmless.add(link.kind)

    def mark_logout(self, link: Link, is_alone: bool) -> None:
        """Record that links of this kind log out or, if `is_alone`, that only this URL does."""
        self._suspects.discard(link.kind)
        self._found.add(link.url if is_alone or link.kind in self._harmless else link.kind)
