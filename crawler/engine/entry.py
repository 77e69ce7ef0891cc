"""One URL of one crawl."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from crawler.engine.yields.family import Family


class State(StrEnum):
    NEW = "new"
    """Found, and not yet seen by the worker that has its site."""
    WAITING = "waiting"
    FETCHING = "fetching"
    """Only in memory. The store says WAITING until the answer is stored, so a crash loses none."""
    KEPT = "kept"
    DROPPED = "dropped"
    FLAGGED = "flagged"
    """A duplicate that is in the output all the same, because the user asked for that."""
    HELD = "held"
    OFF_TOPIC = "off topic"
    READ = "read"
    """Fetched, and no page: a sitemap, or data that a spider asked for."""
    REDIRECTED = "redirected"
    SKIPPED = "skipped"
    TRAPPED = "trapped"
    BARREN = "barren"
    """Never fetched, since a sample of its family brought nothing new."""
    REFUSED = "refused"
    """By robots.txt, by a limit, or for being no page."""
    FAILED = "failed"
    WALLED = "walled"
    """It gave only what many other URLs gave, such as a login page or a notice."""


UNFETCHED = (State.SKIPPED, State.TRAPPED, State.BARREN)
"""Left out on our own judgement, which a user can overrule."""
PAGES = (State.KEPT, State.DROPPED, State.FLAGGED, State.HELD, State.OFF_TOPIC)
OUTPUT = (State.KEPT, State.FLAGGED)
ALIASES = (State.DROPPED, State.FLAGGED, State.SKIPPED, State.REDIRECTED)
PENDING = (State.NEW, State.WAITING, State.FETCHING)

UNCHANGED = "unchanged since the last crawl"
"""Ends the reason of a page that an incremental crawl does not output."""
WITHHELD = "it may be a wall's notice, or have changed only by noise"
"""Ends the reason of a page that is held although its verdict is to output it."""
DOUBTFUL = "it may be off the topic"
"""Ends the reason of a page that is held for its relevance alone."""


class Sign(StrEnum):
    """Why a link is taken to act, in the words of the reason for which it is refused."""

    TOKEN = "a link that acts: it carries a token of the session"
    CONFIRMATION = "a link that acts: it asks for confirmation"
    METHOD = "a link that acts: it names a method other than GET"
    TEXT = "a link that acts: its text says so"
    ADDRESS = "a link that acts: its address says so"
    LOGOUT = "a link that acts: it ends the session of the login"


OF_ONE_LINK = (Sign.METHOD, Sign.TEXT)
"""A script may act on a page's own address, so an ordinary link to the URL overrides these."""
_SIGNS = {sign.value: sign for sign in Sign}


class Kind(StrEnum):
    SEED = "seed"
    LINK = "link"
    SITEMAP = "sitemap"
    GUESS = "guess"
    """The usual address of a sitemap, which nothing names."""
    ASSET = "asset"
    """A style sheet, script or picture that a page needs, fetched for the archive."""
    FORM = "normal form"
    """Requested in place of its parent, although no page links to it."""
    REQUEST = "request"
    """A spider asked for it, and the frontier cannot fetch it without that request."""
    REPEAT = "repeat"
    """A spider asked for it again."""
    PROBE = "probe"
    """A page that is fetched again, only to see whether it has changed."""


SITEMAPS = (Kind.SITEMAP, Kind.GUESS)
ACCESSORIES = (*SITEMAPS, Kind.ASSET)
"""They may be on any host, and no rule, trap or family concerns them."""
UNLINKED = (Kind.GUESS, Kind.ASSET)
"""No link leads to them, so their answers say nothing about the site's pages."""
READABLE = "an asset that could be read as a page"
NO_SITEMAP = "tried for a sitemap, and none"


@dataclass(slots=True, eq=False)
class Entry:
    url: str
    site: str
    kind: Kind = Kind.LINK
    parent: str | None = None
    depth: int = 0
    priority: float = 0
    state: State = State.NEW
    reason: str | None = None
    original: str | None = None
    similarity: float | None = None
    rules: str | None = None
    status: int | None = None
    size: int | None = None
    document: int | None = None
    cluster: int | None = None
    """Entries with one cluster have one content. None until that is known."""
    gist: int | None = None
    likeness: int | None = None
    """Of pages, only a shell has none."""
    length: int | None = None
    """Of its main text, in characters."""
    roles: Sequence[int] | None = None
    """Hashes of the place and the text of the first few links to it."""
    sitemap: str | None = None
    """One that lists it."""
    lastmod: float | None = None
    """The latest time at which a sitemap says that it may have changed."""
    is_notice: bool | None = None
    """Whether its page is the site's answer for pages that it does not give."""
    relevance: float | None = None
    output: int | None = None
    """The document that this crawl has output for it, even if that has been taken back since."""
    is_direct: bool = False
    """Whether a page with new content links to it."""
    family: Family | None = None
    answered_at: float = 0
    tries: int = 0
    request: Any = None
    """The spider's request for it, until that is answered."""

    @property
    def is_repeat(self) -> bool:
        """Whether its URL has another entry, which is the one in the store."""
        return self.kind is Kind.PROBE or self.kind is Kind.REPEAT

    @property
    def is_sitemap(self) -> bool:
        return self.kind in SITEMAPS

    @property
    def is_accessory(self) -> bool:
        return self.kind in ACCESSORIES

    @property
    def sign(self) -> Sign | None:
        """Why it is left as a link that acts, if it is."""
        return _SIGNS.get(self.reason or "")

    @property
    def is_withheld(self) -> bool:
        return self.state is State.HELD and (self.reason or "").endswith(WITHHELD)

    @property
    def is_doubtful(self) -> bool:
        return self.state is State.HELD and (self.reason or "").endswith(DOUBTFUL)

    @property
    def is_in_doubt(self) -> bool:
        """Whether it may yet turn out to be a duplicate, or none."""
        return self.state is State.HELD and not (self.is_withheld or self.is_doubtful)


class Links(NamedTuple):
    """A page's links as they were written, so that they can be resolved from another address."""

    base: str = ""
    hrefs: tuple[str, ...] = ()
    acting: tuple[tuple[str, Sign], ...] = ()
    """The hrefs whose markup says that they act. Only a logged-in crawl looks for that."""

    @property
    def harmless(self) -> Links:
        acting = dict(self.acting)
        return Links(self.base, tuple(h for h in self.hrefs if h not in acting)) if acting else self
