"""One URL of one crawl: its record, its states, and the allowed transitions between them."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from crawler.engine.causes import ACTING, Cause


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
    """Fetched, but not a page: a sitemap, or data that a spider asked for."""
    REDIRECTED = "redirected"
    SKIPPED = "skipped"
    TRAPPED = "trapped"
    BARREN = "barren"
    """Never fetched, since a sample of its family brought nothing new."""
    REFUSED = "refused"
    """Turned down by robots.txt or a limit, or for not being a page."""
    FAILED = "failed"
    WALLED = "walled"
    """It gave only what many other URLs gave, such as a login page or a notice."""

    def because(self, cause: Cause, original: str | None = None, **details: object) -> Decision:
        """Return the decision for this state. The `details` fill in the cause's sentence."""
        return Decision(self, cause, original, details)


UNFETCHED = (State.SKIPPED, State.TRAPPED, State.BARREN)
"""The states of URLs that the crawl chose not to fetch. A user can overrule that."""
PAGES = (State.KEPT, State.DROPPED, State.FLAGGED, State.HELD, State.OFF_TOPIC)
OUTPUT = (State.KEPT, State.FLAGGED)
ALIASES = (State.DROPPED, State.FLAGGED, State.SKIPPED, State.REDIRECTED)
PENDING = (State.NEW, State.WAITING, State.FETCHING)

_AGAIN = (State.WAITING, State.WALLED)
TRANSITIONS: dict[State, frozenset[State]] = {
    State.NEW: frozenset({State.WAITING, State.REFUSED}),
    State.WAITING: frozenset({State.WAITING, State.FETCHING, State.REFUSED, State.FAILED}),
    State.FETCHING: frozenset(State) - {State.NEW, State.FETCHING, State.WALLED},
    **dict.fromkeys(PAGES, frozenset({*_AGAIN, *PAGES})),
    State.WALLED: frozenset({*_AGAIN, *PAGES, State.REFUSED}),
    **{state: frozenset({*_AGAIN, state}) for state in (*UNFETCHED, State.FAILED)},
    **dict.fromkeys((State.READ, State.REFUSED), frozenset({*_AGAIN, State.REFUSED})),
    State.REDIRECTED: frozenset({*_AGAIN, State.REFUSED, State.FAILED}),
}
"""The states that may follow each state. Any answer may turn out to have come from a wall."""


class Decision(NamedTuple):
    """A URL's next state. Only `Frontier.apply` carries it out."""

    state: State
    cause: Cause | None = None
    original: str | None = None
    details: Mapping[str, object] = {}

    @property
    def reason(self) -> str | None:
        """The cause as a sentence."""
        words = self.cause and self.cause.value.format(original=self.original, **self.details)
        return words and sys.intern(words)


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
"""The kinds that may be on any host, and are never skipped."""
UNLINKED = (Kind.GUESS, Kind.ASSET)
"""The kinds that no link leads to, so that their answers say nothing about the site's pages."""


class News(IntEnum):
    """What a page has shown that its site had not. The values are stored."""

    NONE = 0
    ARRANGEMENT = 1
    """Known lines in a new combination, or the names of chosen filters and a count of results."""
    CONTENT = 2


FROM_ANSWER = (
    *("document", "cluster", "gist", "likeness", "is_notice", "similarity", "size", "template"),
)
"""The fields of an entry that are forgotten when its URL is to be fetched anew."""


@dataclass(slots=True, eq=False)
class Entry:
    # How it was found
    url: str
    site: str
    kind: Kind = Kind.LINK
    parent: str | None = None
    depth: int = 0
    priority: float = 0
    roles: Sequence[int] | None = None
    """Hashes of the place and the text of the first few links to it."""
    sitemap: str | None = None
    """The URL of a sitemap that lists it."""
    lastmod: float | None = None
    """The latest time at which a sitemap says that it may have changed."""
    is_translation: bool | None = None
    """Whether a page names it with `hreflang`."""
    is_guess: bool | None = None
    """Whether pages only spell it out, and none links to it."""
    is_direct: bool = False
    """Whether a page with new content links to it."""
    request: Any = None
    """The spider's request for it, until that is answered."""

    # The last decision on it
    state: State = State.NEW
    cause: Cause | None = None
    reason: str | None = None
    """For display only."""
    original: str | None = None
    rules: str | None = None
    """The ids of the rules that skipped it, or that it was fetched to check."""
    output: int | None = None
    """The document that this crawl has output for it, even if that has been taken back since."""

    # What it has answered
    status: int | None = None
    answered_at: float = 0
    tries: int = 0
    size: int | None = None
    document: int | None = None
    cluster: int | None = None
    """Entries with one cluster have one content. None until that is known."""
    similarity: float | None = None
    gist: int | None = None
    """A hash of its text without headings, or of its data."""
    news: int | None = None
    """A value of `News`, if it is known."""
    likeness: int | None = None
    """A hash that answers share if they look the same. A shell has none."""
    length: int | None = None
    """The characters of its main text."""
    is_notice: bool | None = None
    """Whether its page is the site's answer for pages that it does not give."""
    may_grow: bool | None = None
    """Whether its page has a list that ends in a button, and was not rendered."""
    relevance: float | None = None
    template: int | None = None
    """That of its page, if the page is in the template's sample."""

    def forget_answer(self) -> None:
        for name in (*FROM_ANSWER, "status", "rules"):
            setattr(self, name, None)

    def brings(self, least: News) -> bool:
        """Whether it has given a page with such news, which is not known to copy an earlier one."""
        is_first = self.document is not None and self.document <= (self.cluster or 0)
        return (is_first or self.may_be_duplicate) and (self.news is None or self.news >= least)

    @property
    def is_declared(self) -> bool:
        """Whether the site marks it as a page of its own."""
        return bool(self.sitemap or self.is_translation)

    @property
    def is_left(self) -> bool:
        """Whether it is unfetched on the crawl's own judgement, or by a rule."""
        return self.state in UNFETCHED or self.cause in (Cause.FILE_TYPE, Cause.LIKE_GUESSES)

    @property
    def is_repeat(self) -> bool:
        """Whether it is a second request for a URL. Only the first entry is stored."""
        return self.kind is Kind.PROBE or self.kind is Kind.REPEAT

    @property
    def is_sitemap(self) -> bool:
        return self.kind in SITEMAPS

    @property
    def is_accessory(self) -> bool:
        return self.kind in ACCESSORIES

    @property
    def is_original(self) -> bool:
        """Whether it has given a page that repeats no other."""
        return self.document is not None and self.cluster == self.document

    @property
    def is_copy(self) -> bool:
        """Whether it has given a page that repeats another, or seems to."""
        return self.document is not None and self.cluster != self.document

    @property
    def may_be_duplicate(self) -> bool:
        """Whether it is held until the judge knows more."""
        return self.state is State.HELD and self.cause is Cause.VERDICT

    @property
    def may_be_off_topic(self) -> bool:
        """Whether it is held for its relevance alone."""
        return self.cause is Cause.MAY_BE_OFF_TOPIC

    @property
    def is_withheld(self) -> bool:
        """Whether it is held although its verdict is to output it."""
        return self.cause is Cause.WITHHELD

    @property
    def awaits_sample(self) -> bool:
        """Whether it is kept, and its item waits to be compared with the site's other pages."""
        return self.cause is Cause.AWAITS_SAMPLE

    @property
    def was_released(self) -> bool:
        """Whether its items are past waiting: they are output, or known to be unchanged."""
        return self.state in OUTPUT and not self.awaits_sample

    @property
    def acts(self) -> bool:
        """Whether it was refused since its link may change something on the site."""
        return self.cause in ACTING


class Links(NamedTuple):
    """A page's links as they were written, so that they can be resolved from another address."""

    base: str = ""
    hrefs: tuple[str, ...] = ()
    acting: tuple[tuple[str, Cause], ...] = ()
    """The hrefs whose markup says that they act. Only a logged-in crawl looks for that."""
    guesses: tuple[str, ...] = ()
    """Addresses that it spells out without a link, as in a script or a form."""

    @property
    def harmless(self) -> Links:
        """The links without those that act."""
        acting = dict(self.acting)
        return Links(self.base, tuple(h for h in self.hrefs if h not in acting)) if acting else self
