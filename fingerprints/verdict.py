"""What is decided about a document, and why."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Decision(StrEnum):
    KEPT = "kept"
    DROPPED = "dropped"
    HELD = "held"
    """Not decided until more of the site is known."""


class Basis(StrEnum):
    """The kinds of reason that code needs to tell apart. `Verdict.reason` is for people."""

    EXACT_COPY = "exact copy"
    OTHER_ITEMS = "other items"
    """It is kept only since a spider has made other items of it."""
    RESTORED = "restored"
    PROTECTED = "protected"
    """It is kept unjudged, since the user has asked for that."""


@dataclass(frozen=True)
class Comparison:
    """How a document relates to one that came before it."""

    duplicate: bool
    reason: str
    similarity: float
    only_here: tuple[str, ...] = ()
    """The document's passages that the other lacks, those of its main text first."""
    only_there: tuple[str, ...] = ()
    doubtful: bool = False
    """Whether more pages of the site might yet show the difference to be noise."""


@dataclass(frozen=True)
class Verdict:
    """The decision on one stored document, with its reason."""

    id: int
    url: str
    decision: Decision
    reason: str
    original_id: int | None = None
    """What a dropped document duplicates. For a held one, the best guess if there is one."""
    original_url: str | None = None
    similarity: float | None = None
    """The similarity to the original, or else to the nearest look-alike if there is one."""
    only_here: tuple[str, ...] = ()
    only_there: tuple[str, ...] = ()
    basis: Basis | None = None
    is_provisional: bool = False
    """Whether this is a drop that later pages of the site may take back."""
