"""When a site's held documents are judged again, counted in that site's pages."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field

HELD_PAGES = 1000
"""Pages that a held document waits for. More prove rarer banners, and delay more pages."""
FEW_HELD = 20
"""Up to this many wait ten times as long, since the variants that bring proof come last."""

FIRST_WAIT = 8
"""Pages until the first new judgement. The wait then doubles, so that they cost little a page."""


@dataclass
class Wait:
    """One site's held documents, and when they are next judged."""

    pages: int = 0
    due_at: int = FIRST_WAIT
    held_since: dict[int, int] = field(default_factory=dict)
    """By document id, the site's number of pages when it was first held."""
    is_urgent: bool = False
    """Whether new evidence has come since they were last judged."""

    @property
    def is_due(self) -> bool:
        return bool(self.held_since) and (self.is_urgent or self.pages >= self.due_at)

    def hold(self, id: int) -> None:
        self.held_since.setdefault(id, self.pages)

    def may_go_on(self, id: int) -> bool:
        """Whether a document may be held for longer."""
        patience = HELD_PAGES * (10 if len(self.held_since) <= FEW_HELD else 1)
        return self.pages - self.held_since.get(id, self.pages) < patience

    def release(self, id: int) -> None:
        self.held_since.pop(id, None)

    def start_round(self, held: Container[int]) -> None:
        """Note that the documents are being judged again, and forget those no longer `held`."""
        self.held_since = {id: at for id, at in self.held_since.items() if id in held}
        self.due_at = self.pages + max(FIRST_WAIT, min(self.pages, HELD_PAGES // 4))
        self.is_urgent = False
