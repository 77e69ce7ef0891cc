"""What a spider wants crawled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from crawler.engine.focus import Focus
from crawler.engine.frontier.scope import Scope

if TYPE_CHECKING:
    pass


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
