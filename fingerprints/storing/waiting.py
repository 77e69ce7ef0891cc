"""When a site's held documents are judged again, counted in that site's pages."""

from __future__ import annotations

from dataclasses import dataclass, field

PATIENCE = 200
"""Pages that a held document waits for, and that a template is learned from at once. More
recognize rarer advertisements, and delay more pages."""

FIRST_REVIEW = 8
"""Pages until the first review. The wait then doubles, so that reviews cost little a page."""


@dataclass
class Wait:
    pages: int = 0
    next_review: int = FIRST_REVIEW
    held_since: dict[int, int] = field(default_factory=dict)
    """By document id."""

    @property
    def is_due(self) -> bool:
        return bool(self.held_since) and self.pages >= self.next_review

    def hold(self, id: int) -> None:
        self.held_since.setdefault(id, self.pages)

    def may_go_on(self, id: int) -> bool:
        return self.pages - self.held_since.get(id, self.pages) < PATIENCE

    def reviewed(self, still_held: list[int]) -> None:
        self.held_since = {id: self.held_since.get(id, self.pages) for id in still_held}
        self.next_review = self.pages + max(FIRST_REVIEW, min(self.pages, PATIENCE))
