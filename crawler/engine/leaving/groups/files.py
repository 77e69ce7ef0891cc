"""Links named like pictures or archives. Wikis and code browsers serve pages under such names."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from crawler.engine.causes import Cause
from crawler.engine.leaving.groups.group import Group
from crawler.engine.url import Decision, Entry, State

TRIES = 3
"""Such links that give no page before the rest are put aside."""


@dataclass(eq=False)
class Files(Group):
    """One site's. An extension leaves it for a folder in which it has given a page."""

    state = State.REFUSED

    extensions: frozenset[str] = frozenset()
    with_pages: set[str | None] = field(default_factory=set)

    @property
    def patience(self) -> int:
        return TRIES

    def has(self, entry: Entry) -> bool:
        return (like := self.pattern(entry)) is not None and like not in self.with_pages

    def pattern(self, entry: Entry) -> str | None:
        folder, _, name = entry.url.partition("?")[0].rpartition("/")
        _, dot, extension = name.lower().rpartition(".")
        if not dot or extension not in self.extensions:
            return None
        top = re.sub(r"\d+", "*", "/".join(["", *folder.split("/")[3:5]]))
        return f"{top}/**.{extension}"

    def put_aside(self, entry: Entry) -> Decision:
        return self.state.because(Cause.FILE_TYPE, pattern=self.pattern(entry))
