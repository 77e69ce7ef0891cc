"""What a user's change to the store has done, and how to take it back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

RESUME = "A running crawl does the fetching; otherwise crawl again with -s DUSTCRAWL_RESUME=1"

Action = Mapping[str, str]
"""The name of an `action`, and its arguments."""


class Done(NamedTuple):
    text: str
    undo: Action | None = None
    """None if nothing has changed."""
