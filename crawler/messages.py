"""What passes between Scrapy's side of a crawl and the worker, which has a thread of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crawler.frontier.entry import Entry, Kind, Links, State
from crawler.frontier.scope import Scope

if TYPE_CHECKING:
    from dust.rules.rule import Rule
    from fingerprints import Document


@dataclass(frozen=True)
class Answer:
    """The end of a request. Every request that the worker hands out gets exactly one."""

    url: str
    status: int | None = None


@dataclass(frozen=True, kw_only=True)
class Visit(Answer):
    document: Document
    links: Links = field(default_factory=Links)
    size: int = 0
    canonical: str | None = None
    etag: str | None = None
    modified: str | None = None
    hints: Sequence[Rule] = ()
    context: Any = None
    """What a spider's Focus wants to know of the page beyond this."""


@dataclass(frozen=True)
class Unchanged(Answer):
    """The answer to a conditional request."""


@dataclass(frozen=True, kw_only=True)
class Redirect(Answer):
    target: str
    sets_cookie: bool = False


@dataclass(frozen=True, kw_only=True)
class NoPage(Answer):
    state: State
    reason: str | None = None
    pages: Sequence[str] = ()
    sitemaps: Sequence[str] = ()
    """What it lists, if it is a sitemap."""


@dataclass(frozen=True)
class Retry(Answer):
    pass


class Robots(NamedTuple):
    url: str
    text: str
    delay: float = 0
    sitemaps: Sequence[str] = ()


class Busy(NamedTuple):
    """A site answered 429 or 503."""

    url: str
    retry_after: float | None
    tries: int


class Offer(NamedTuple):
    """Another project's spider is about to request a URL."""

    url: str
    parent: str | None
    insists: bool


class Idle:
    """Another project's spider has nothing left to request."""


Event = Answer | Robots | Busy | Offer | Idle


class Fetch(NamedTuple):
    url: str
    kind: Kind
    parent: str | None
    depth: int
    tries: int
    etag: str | None = None
    modified: str | None = None


class Fate(NamedTuple):
    """What becomes of a page's items."""

    state: State
    is_output: bool
    reason: str = ""
    fields: Mapping[str, Any] = {}


UNJUDGED = Fate(State.KEPT, True)
"""A page that gets no verdict is output rather than lost."""


class Release(NamedTuple):
    """A page whose fate is decided after its arrival, with its document if it is output."""

    url: str
    fate: Fate
    document: Document | None


@dataclass
class Reaction:
    """What the worker made of a batch of events. All of it is in the store by now."""

    fetches: list[Fetch] = field(default_factory=list)
    admitted: list[bool] = field(default_factory=list)
    """For each offer in order, whether to request the URL."""
    fates: list[Fate] = field(default_factory=list)
    """For each visit in order."""
    released: list[Release] = field(default_factory=list)
    tally: Counter[State] = field(default_factory=Counter)
    rules: int | None = None
    """How many are in use, when they have been counted."""
    done: bool = False
    """Nothing is left to do, unless more events come."""
    wake_in: float = 1
    batch: int = 1
    """Events that are worth waiting for, since enough requests stay under way meanwhile."""


class Rating(NamedTuple):
    on_topic: bool
    reason: str
    fields: Mapping[str, Any]
    priorities: Mapping[str, float]
    """For the page's links, and for any other waiting URL."""
    reopened: Sequence[str] = ()
    """URLs that the focus refused, and now wants after all."""


class Focus(Protocol):
    """Steers a crawl. It is called on the worker's thread."""

    def rate(self, entry: Entry, visit: Visit, is_duplicate: bool) -> Rating: ...

    def refusal(self, entry: Entry, taken: int) -> str | None:
        """Why a link is not to be fetched, now that so many pages of its site have been."""


@dataclass(frozen=True)
class Plan:
    """What one of dustcrawl's own spiders wants crawled."""

    seeds: Sequence[str]
    scope: Scope
    focus: Focus | None = None
    aim: str = ""
    """What, beside its seeds, makes two crawls of a spider the same crawl."""
