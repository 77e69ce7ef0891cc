"""The kinds of finding, each with its remedy."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

GRAVE = 10
"""A fault that costs a visitor or hides a page counts as so many wasted fetches."""


class Kind(Enum):
    BROKEN_LINK = (
        "broken link", GRAVE, "Linked from",
        "Correct or remove the link, or redirect its address to the page that replaces it.",
    )  # fmt: skip
    FALSE_CANONICAL = (
        "false canonical", GRAVE, "Its canonical",
        "Name the page's own address. Search engines leave out a page that names another.",
    )  # fmt: skip
    SOFT_404 = (
        "soft 404", GRAVE, "URLs",
        "Answer with status 404 or 410, and correct the links to these URLs.",
    )  # fmt: skip
    SITEMAP_MISSING = (
        "sitemap entry missing", GRAVE, "Listed in",
        "Take it out of the sitemap, or bring the page back.",
    )  # fmt: skip
    REDIRECT_CHAIN = (
        "redirect chain", 2, "Linked from",
        "Redirect straight to the last address, and link to that.",
    )  # fmt: skip
    SITEMAP_ALIAS = ("sitemap entry is an alias", 2, "Listed in", "List the original in its place.")
    TRAP = (
        "trap", 2, "URLs",
        "Stop linking onward where there is nothing more, or disallow the URLs in robots.txt.",
    )  # fmt: skip
    NEEDLESS_PARAMETER = (
        "needless parameter", 1, "URLs",
        "Leave it out of links, or name the URL without it as the canonical.",
    )  # fmt: skip
    NO_CANONICAL = (
        "duplicates without a canonical", 1, "Copies",
        "Redirect the copies to the original, or have them name it with rel=canonical.",
    )  # fmt: skip
    REPEATED_TITLE = ("repeated title", 1, "Pages", "Give each page a title of its own.")

    def __init__(self, label: str, weight: int, role: str, remedy: str) -> None:
        """`role` says what a finding's further URLs are."""
        self.label, self.weight, self.role, self.remedy = label, weight, role, remedy


class Finding(NamedTuple):
    kind: Kind
    url: str
    detail: str
    urls: Sequence[str]

    @property
    def cost(self) -> int:
        return self.kind.weight * max(1, len(self.urls))

    def row(self) -> dict[str, object]:
        kind, facts = self.kind, {"url": self.url, "detail": self.detail, "cost": self.cost}
        return {"finding": kind.label, **facts, "remedy": kind.remedy, "urls": list(self.urls)}
