"""What every kind of crawl log is read into."""

from __future__ import annotations

from typing import NamedTuple

REVISIT = "revisit"
"""The status of a record that only refers to an earlier one with the same digest."""


class Capture(NamedTuple):
    url: str
    status: str
    digest: str
