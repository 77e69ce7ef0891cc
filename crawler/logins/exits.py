"""Which links end a session. One is a suspect if it was fetched just before a session was lost."""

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
        """
        >>> Link.of("http://a.test/u/7/?do=out&back=Tea&t=9f", "http://a.test/Tea").kind
        'a.test/u/*/?back&do=out&t'
        """
        parts, source = urlsplit(url), unquote(referer)
        pairs = parse_qsl(parts.query, keep_blank_values=True)
        verbs = (f"{n}={v}" if v.isalpha() and v not in source else n for n, v in sorted(pairs))
        path = re.sub("[^/]*[0-9][^/]*", "*", parts.path)
        return cls(url, f"{parts.netloc}{path}?{'&'.join(verbs)}")


class Exits:
    def __init__(self) -> None:
        self._recent: deque[Link] = deque(maxlen=WINDOW)
        self._suspects: set[str] = set()
        self._harmless: set[str] = set()
        self._found: set[str] = set()
        """The exits: whole kinds, and single URLs of the kinds that are harmless otherwise."""

    def sent(self, link: Link) -> None:
        self._recent.append(link)

    def lost(self) -> None:
        self._suspects |= {link.kind for link in self._recent} - self._harmless
        self._recent.clear()

    def is_suspect(self, link: Link) -> bool:
        return link.kind in self._suspects

    def is_exit(self, link: Link) -> bool:
        return link.kind in self._found or link.url in self._found

    def mark_harmless(self, link: Link) -> None:
        """A test has shown that the link leaves the session alive."""
        self._suspects.discard(link.kind)
        self._harmless.add(link.kind)

    def mark_exit(self, link: Link, is_alone: bool) -> None:
        """A test has shown that it ends the session. `is_alone` says that its kind does not."""
        self._suspects.discard(link.kind)
        self._found.add(link.url if is_alone or link.kind in self._harmless else link.kind)
