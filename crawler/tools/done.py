"""What a user's change to the store has done, and how to take it back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

RESUME = "A running crawl does the fetching; otherwise crawl again with -s DUSTCRAWL_RESUME=1"


class Done(NamedTuple):
    text: str
    undo: Callable[[Connection], Done] | None = None
    """Reverses the change in just the crawls that it has touched. None if nothing has changed."""
