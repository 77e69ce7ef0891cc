"""The record that every kind of crawl log is read into."""

from __future__ import annotations

from typing import NamedTuple

ALGORITHMS = ("md5", "sha1", "sha256", "sha512")
REVISIT = "revisit"
"""The status of a record that only refers to an earlier one with the same digest."""


class Capture(NamedTuple):
    url: str
    status: str
    digest: str
    stated: str = ""
    """The digest that the archive states, by which revisits name it. It may differ from ours."""
    is_revisit: bool = False
