"""What a spider wants crawled, and how."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crawler.engine.entry import Entry
from crawler.engine.events import Page
from crawler.engine.scope import Scope
from dust.audit import DEFAULT_RISK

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
        """A page's `context`. Only this is not called on the engine's thread."""

    def rate(self, entry: Entry, page: Page, is_duplicate: bool) -> Rating: ...

    def is_open(self, url: str) -> bool:
        """Whether a page's relevance may yet be revised."""

    def revised(self, at_once: bool = False) -> Mapping[str, float]:
        """The pages that were rated anew since the last call. `at_once` has all rated anew."""

    def learn(self, url: str, document: Document, is_on: bool) -> None:
        """Take in what the user says of a page."""

    def unlearn(self, url: str) -> None: ...

    def choose(self, urls: Sequence[str]) -> Mapping[str, float]:
        """The URLs of a sitemap that are candidates, with their priorities."""

    def sitemap_priority(self) -> float:
        """For one more sitemap."""

    def refusal(self, entry: Entry, taken: int) -> str | None:
        """Why a link is not to be fetched, now that so many pages of its site have been."""


@dataclass(frozen=True)
class Job:
    """The links that the frontier follows by itself. By default it follows none."""

    seeds: Sequence[str] = ()
    scope: Scope = field(default_factory=Scope)
    authorizations: Mapping[str, bytes] = field(default_factory=dict)
    """By origin."""
    focus: Focus | None = None
    aim: str = ""
    """What, beside its seeds, makes two crawls of a spider the same crawl."""


@dataclass(frozen=True)
class Policy:
    concurrency: int = 2
    """Requests to one site at a time."""
    total_concurrency: int = 16
    least_delay: float = 0
    """Seconds between two requests to a site, which the downloader keeps."""
    may_run_ahead: bool = False
    starts_slowly: bool = False
    """Whether a site gets more requests at a time only as its pages grow in number."""
    risk: float = DEFAULT_RISK
    seed: int = 0
    learns: bool = True
    incremental: bool = False
    traps: bool = True
    families: bool = True
    sitemaps: bool = False
    archives: bool = False
    """Whether every link is fetched, also one that leads to no page."""
    lists_aliases: bool = False
    depth_priority: float = 0
    wait: float = 120
    """Seconds that a site which is down or walled is waited for."""
