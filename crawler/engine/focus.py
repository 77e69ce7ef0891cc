"""What the engine asks of a topic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crawler.engine.events import Page
from crawler.engine.url import Entry

if TYPE_CHECKING:
    from lxml.etree import _Element

    from fingerprints import Document


class Rating(NamedTuple):
    relevance: float
    fields: Mapping[str, Any]
    priorities: Mapping[str, float]
    """For the page's links, and for any other waiting URL."""
    reopened: Sequence[str] = ()
    """URLs that the focus refused, and now wants after all."""


class Focus(Protocol):
    """Steers a crawl, and rates its pages."""

    topic: str

    def observe(self, tree: _Element) -> Any:
        """Return a page's `context`. Only this method is not called on the engine's thread."""

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating: ...

    def is_open(self, url: str) -> bool:
        """Whether a page's relevance may yet be revised."""

    def revised(self, at_once: bool = False) -> Mapping[str, float]:
        """Return the relevances that have changed since the last call. `at_once` rates all anew."""

    def learn(self, url: str, document: Document, is_on: bool) -> None:
        """Take in what the user says of a page."""

    def unlearn(self, url: str) -> None: ...

    def choose(self, urls: Sequence[str]) -> Mapping[str, float]:
        """Return the URLs of a sitemap that are candidates, with their priorities."""

    def sitemap_priority(self) -> float:
        """Return the priority of one more sitemap."""

    def refusal(self, entry: Entry, taken: int) -> str | None:
        """Return why a link is not to be fetched, now that `taken` pages of its site have been."""
