"""What Scrapy's side of a crawl tells the engine, and what it hears back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.omission import Revision
from crawler.engine.url import Decision, Entry, Links, State

if TYPE_CHECKING:
    from dust.rules.rule import Rule
    from fingerprints import Document

Clock = Callable[[], float]
"""Tells the seconds since 1970."""


@dataclass(frozen=True)
class Answer:
    """The end of a request. Every request that the engine lets go gets exactly one."""

    url: str
    status: int | None = None
    lets_in: bool = field(default=False, kw_only=True)
    """Whether it has set a cookie that is now sent with all requests."""
    assets: Sequence[str] = field(default=(), kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Page(Answer):
    document: Document
    links: Links = field(default_factory=Links)
    labels: Mapping[str, str] = field(default_factory=dict)
    """The text of the first link with each href."""
    translations: Sequence[str] = ()
    """The hrefs that it names with `hreflang`."""
    size: int = 0
    canonical: str | None = None
    etag: str | None = None
    modified: str | None = None
    hints: Sequence[Rule] = ()
    context: Any = None
    """What a topic crawl has noted about its links."""
    items: str | None = None
    """What the spider made of it, as JSON. None stands for the usual item."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """The fields of its usual item that the document lacks, and what it was made from."""
    fetched: float | None = None
    is_stored: bool = False
    """Whether it comes from the store, so that no callback has made its items."""
    is_scripted: bool = False
    is_sparse: bool = False
    """Whether it has scripts, and says so little that they may build its text."""
    may_grow: bool = False
    """Whether it has a list that ends in a button."""
    is_rendered: bool = False


@dataclass(frozen=True, kw_only=True)
class Unchanged(Answer):
    """The answer to a conditional request, which may update the page's headers."""

    etag: str | None = None
    modified: str | None = None
    headers: Mapping[str, Any] = field(default_factory=dict)
    """What they say about the page, as under `headers` in a page's details."""


@dataclass(frozen=True, kw_only=True)
class Redirect(Answer):
    target: str


@dataclass(frozen=True, kw_only=True)
class NoPage(Answer):
    decision: Decision
    may_pass: bool = False
    """Whether it is a failure of the network, which may be temporary."""
    digest: int | None = None
    """A hash of a body that only the spider can read, such as JSON."""
    pages: Sequence[str] = ()
    sitemaps: Sequence[str] = ()
    """What it lists, if it is a sitemap."""
    lastmods: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def failed(cls, url: str, status: int | None, error: str, may_pass: bool = False) -> NoPage:
        decision = State.FAILED.because(Cause.ERROR, error=error)
        return cls(url, status, decision=decision, may_pass=may_pass)

    @classmethod
    def refused(cls, url: str, status: int | None, fault: str, pages: Sequence[str] = ()) -> NoPage:
        decision = State.REFUSED.because(Cause.UNUSABLE, fault=fault)
        return cls(url, status, decision=decision, pages=pages)


@dataclass(frozen=True)
class Retry(Answer):
    """The request has failed, and is to be sent again."""

    error: str = ""


@dataclass(frozen=True)
class Unsent(Retry):
    """It still waited in the downloader when its site was paused."""


class Robots(NamedTuple):
    url: str
    text: str
    delay: float = 0
    sitemaps: Sequence[str] = ()
    likeness: int | None = None
    """The likeness of the answer, if it was an HTML page instead of a robots.txt."""


class Busy(NamedTuple):
    """A site answered 429, 502, 503 or 504."""

    url: str
    status: int
    retry_after: float | None
    tries: int


class Stopped(NamedTuple):
    """The site of a URL cannot be crawled, so its URLs are left for a resumed crawl."""

    url: str
    reason: str


class Requested(NamedTuple):
    """A spider has made a request of its own."""

    url: str
    request: object
    parent: str | None = None
    depth: int = 0
    priority: int = 0
    dont_filter: bool = False


class Answered(NamedTuple):
    entry: Entry
    answer: Answer


Event = Answered | Robots | Busy | Stopped | Requested


POSTPONED = Decision(State.WAITING)


class KnownShells(NamedTuple):
    """What a site has shown about its shells, as far as it concerns one URL."""

    likenesses: frozenset[int] = frozenset()
    """The likenesses of pages that are shells although their markup does not say so."""
    has_full_siblings: bool = False
    """Whether the URL is a further page of a series that the server fills."""


class Turn(NamedTuple):
    """A URL whose site is ready for it, with all that Scrapy's thread may know of it."""

    entry: Entry
    etag: str | None = None
    modified: str | None = None
    with_cookies: bool = False
    """Whether the cookies that the site has offered go with it, as they may get it past a wall."""
    is_fresh: bool = False
    """Whether no cache may answer it."""
    meets_wall: bool = False
    found_on_page: bool = False
    was_sent_here: bool = False
    """Whether another URL has redirected to it."""
    is_restored: bool = False
    shells: KnownShells = KnownShells()


class Fate(NamedTuple):
    """What becomes of a page's items."""

    state: State
    is_output: bool
    reason: str = ""
    fields: Mapping[str, Any] = {}
    revisions: Sequence[Revision] = ()
    """For the items that were made before the page's omission was known."""
    is_pending: bool = False
    """Whether a `Release` will bring the items' last fate."""


UNJUDGED = Fate(State.KEPT, True)
"""A page that gets no verdict is output rather than lost."""
FETCHED_AGAIN = Fate(State.WAITING, False, "it is fetched again, as the store was away")


class Release(NamedTuple):
    """A page whose fate is decided apart from its arrival, with its stored items."""

    url: str
    fate: Fate
    items: Sequence[dict[str, Any]]


class Progress(NamedTuple):
    rules: int = 0
    """How many are in use."""
    finished_sites: int = 0
    sites: int = 0


@dataclass
class Outcome:
    """The engine's reply to a batch of events, once that is stored."""

    replies: dict[Entry, Decision | Fate] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)
    released: list[Release] = field(default_factory=list)
    tally: Counter[State] = field(default_factory=Counter)
    progress: Progress | None = None
    """The figures for the progress line, which are counted once a second."""
    backlog: int = 0
    """The number of the spider's own requests that will have their turn soon."""
    paused: Container[str] = ()
    """The sites whose URLs have had their turn, and that are not to be asked just now."""
    done: bool = False
    """Whether nothing is left to do, unless more events come."""
    wake_in: float = 1
    batch: int = 1
    """The number of events to collect for the next batch, while other requests are under way."""
    is_ahead: bool = False
    """Whether every site has been handed URLs ahead, so that none waits for the batch."""
