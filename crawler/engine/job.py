"""What a spider wants crawled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crawler.engine.focus import Focus
from crawler.engine.frontier.scope import Scope


@dataclass(frozen=True)
class Job:
    """The seeds and the scope of a SiteSpider. For other spiders it is empty."""

    seeds: Sequence[str] = ()
    scope: Scope = field(default_factory=Scope)
    authorizations: Mapping[str, bytes] = field(default_factory=dict)
    """The Authorization header for each origin whose seed has a password."""
    focus: Focus | None = None
    aim: str = ""
    """The topic's arguments. Crawls are compared only if they share these and their seeds."""
