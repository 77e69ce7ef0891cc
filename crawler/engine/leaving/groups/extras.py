"""URLs that stock Scrapy never fetches: guesses, and links named like pictures or archives.

Most give nothing, but wikis and code browsers serve pages under such names.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from crawler.engine.causes import Cause
from crawler.engine.leaving.groups.group import LAST, Group
from crawler.engine.url import Decision, Entry, News, State
from dust.shapes import shape_of
from dust.url import split

TRIES = 3
"""Fetches that give nothing before the rest are put aside."""


@dataclass(eq=False)
class Extras(Group):
    """One site's files and guesses. A pattern leaves the group once it has given a page."""

    state = State.REFUSED
    least_news = News.CONTENT

    extensions: frozenset[str] = frozenset()
    with_pages: set[str | None] = field(default_factory=set)

    @property
    def patience(self) -> int:
        return TRIES

    @property
    def rank(self) -> int:
        """The last rank, so that a page is met under its linked address first."""
        return LAST + 1

    def has(self, entry: Entry) -> bool:
        return (like := self.pattern(entry)) is not None and like not in self.with_pages

    def note_page(self, entry: Entry) -> bool:
        """Take in a URL that has given a page. Return whether that has set its pattern free."""
        if is_freed := self.has(entry) and (not entry.is_guess or entry.brings(News.CONTENT)):
            self.with_pages.add(self.pattern(entry))
        return is_freed

    def pattern(self, entry: Entry) -> str | None:
        if entry.is_guess:
            return f"guesses like {shape_of(split(entry.url))}"
        folder, _, name = entry.url.partition("?")[0].rpartition("/")
        _, dot, extension = name.lower().rpartition(".")
        if not dot or extension not in self.extensions:
            return None
        top = re.sub(r"\d+", "*", "/".join(["", *folder.split("/")[3:5]]))
        return f"{top}/**.{extension}"

    def put_aside(self, entry: Entry) -> Decision:
        cause = Cause.LIKE_GUESSES if entry.is_guess else Cause.FILE_TYPE
        return self.state.because(cause, pattern=self.pattern(entry))
