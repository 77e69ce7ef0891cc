"""How fast one site may be asked."""

from __future__ import annotations

from dataclasses import dataclass

MAX_PAUSE = 900.0
"""Seconds. A longer Crawl-delay or Retry-After counts as this much."""
FIRST_BACKOFF, MAX_BACKOFF = 0.5, 30.0
MAX_BACKOFFS = 12
"""After so many in a row, the site's URLs are left for a resumed crawl."""
IN_TRANSIT = 1.0
"""Seconds that a dead worker's request is given to arrive."""


@dataclass(slots=True)
class Pace:
    delay: float = 0
    """Between an answer and the next request, as robots.txt asks."""
    ready_at: float = 0
    fetching: int = 0
    backoffs: int = 0
    answered: bool = False

    @property
    def given_up(self) -> bool:
        return self.backoffs > MAX_BACKOFFS

    def has_room(self, now: float, concurrency: int) -> bool:
        """One request at a time until robots.txt is known, and while the site asks for calm."""
        calm = self.delay or self.backoffs or not self.answered
        return now >= self.ready_at and self.fetching < (1 if calm else concurrency)

    def finish(self, now: float, status: int | None) -> None:
        self.answered = True
        if status not in (None, 429, 503) and now >= self.ready_at:
            self.backoffs = 0
        if self.delay:
            self.ready_at = max(self.ready_at, now + self.delay)

    def take_over(self, now: float, least_delay: float) -> None:
        """Another worker had the site, and its last request may still be on the way there."""
        delay = max(self.delay, least_delay)
        self.ready_at = max(self.ready_at, now + delay + min(delay, IN_TRANSIT))

    def back_off(self, now: float, asked: float | None, tries: int = 0) -> None:
        """The site answered 429 or 503.

        Answers to requests that were under way count once. A URL that fails again may just be
        broken, so that does not count against the site.
        """
        if now >= self.ready_at and not (tries and self.backoffs):
            self.backoffs += 1
        own = min(
            MAX_BACKOFF, FIRST_BACKOFF * 2 ** min(MAX_BACKOFFS, max(self.backoffs - 1, tries))
        )
        self.ready_at = max(self.ready_at, now + max(own, min(asked or 0, MAX_PAUSE)))
