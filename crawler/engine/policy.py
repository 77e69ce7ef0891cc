"""How a crawl is run: the settings that the engine heeds."""

from __future__ import annotations

from dataclasses import dataclass

from dust.audit import DEFAULT_RISK


@dataclass(frozen=True)
class Policy:
    concurrency: int = 2
    """Requests to one site at a time."""
    total_concurrency: int = 16
    least_delay: float = 0
    """Seconds between two requests to a site, which the downloader keeps."""
    may_run_ahead: bool = False
    """Whether a site without duplicates may be handed more URLs than it fetches at a time."""
    starts_slowly: bool = False
    """Whether a site gets more requests at a time only as its pages grow in number."""
    risk: float = DEFAULT_RISK
    seed: int = 0
    learns: bool = True
    incremental: bool = False
    keeps_urls: bool = False
    """Whether there is a last crawl, whose pages go first so that they keep their URLs."""
    traps: bool = True
    families: bool = True
    sitemaps: bool = False
    archives: bool = False
    """Whether every link is fetched, also one that leads to no page."""
    depth_priority: float = 0
    wait: float = 120
    """Seconds that a site which is down or walled is waited for."""
    threshold: float | None = None
    duplicates: str = "drop"
    flagging: bool = False
    """Whether items have the field `duplicate_of`."""
    fields: frozenset[str] = frozenset()
    """The optional fields of the items."""
    reading: tuple[object, ...] = ()
    """The settings that decide what is made of a response."""
