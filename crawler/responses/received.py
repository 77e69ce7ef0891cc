"""A response as plain data, which a process that has not imported Scrapy can read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from propcache import cached_property
from w3lib.encoding import html_to_unicode


class HeaderValues(dict[str, list[bytes]]):
    """By names in lower case."""

    def getlist(self, name: str) -> Sequence[bytes]:
        return self.get(name.lower(), ())


@dataclass(frozen=True)
class Received:
    """What it shares with Scrapy's `TextResponse` has the same name and meaning."""

    url: str
    status: int
    headers: HeaderValues
    body: bytes
    flags: Sequence[str]
    kind: str
    """The media type that it is read as."""
    encoding: str

    @cached_property
    def text(self) -> str:
        return html_to_unicode(f"charset={self.encoding}", self.body)[1]
