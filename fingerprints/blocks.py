"""A block is one line of a document: its text, what it is, and where it stands."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from functools import partial
from typing import NamedTuple

PROSE_LENGTH = 60
"""Bytes from which a block counts as a sentence. Lower protects shorter content that extraction
missed, and lets more of the frame delay a drop."""

TITLE_PLACE, DATA_PLACE = -1, -2


class Unreadable(Exception):
    """A file has no blocks to give; the message says why."""


class Kind(IntEnum):
    """The values are stored."""

    TITLE = 0  # a main heading
    HEADING = 1
    PARAGRAPH = 2
    LINE = 3  # text in an element that says nothing about it
    LABEL = 4  # a short line beside the element that holds the content
    ITEM = 5
    STEP = 6  # an item of a numbered list
    ROW = 7
    CODE = 8
    PICTURE = 9  # or a video or an embedded page; the text is its address
    DATA = 10  # JSON-LD


class Zone(IntEnum):
    """The values are stored."""

    MAIN = 0  # the document's text
    MARGIN = 1  # not part of the text, but perhaps the page's own: comments, captions
    FRAME = 2  # marked as the site's: menus, header, footer
    ADVERT = 3


class Block(NamedTuple):
    text: str
    kind: Kind = Kind.PARAGRAPH
    zone: Zone = Zone.MAIN
    place: int = 0
    """A hash of the path from the root of the page."""
    linked: bool = False
    """Whether most of the text is links."""
    hrefs: str = ""
    """Where its links lead, one a line."""
    icons: str = ""
    """Names of what it shows without words, one a line."""

    @classmethod
    def embedded(cls, checksum: int) -> Block:
        """Return the block of a picture within a file, which has no address."""
        return cls(f"embedded:{checksum:x}", Kind.PICTURE)

    @property
    def links(self) -> list[str]:
        return self.hrefs.split("\n") if self.hrefs else []

    @property
    def is_text(self) -> bool:
        """Whether it is part of the main text proper."""
        return not self.zone and self.kind is not Kind.LABEL

    @property
    def is_prose(self) -> bool:
        if self.linked or self.kind == Kind.PICTURE:
            return False
        return len(self.text.encode()) >= PROSE_LENGTH


def blocks_of(*columns: Iterable[object]) -> tuple[Block, ...]:
    """Return blocks from a column for each field, twice as fast as by calling `Block`."""
    return tuple(map(partial(tuple.__new__, Block), zip(*columns, strict=True)))
