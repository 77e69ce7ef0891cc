"""How fast one site may be asked."""

from __future__ import annotations

from dataclasses import dataclass

MAX_PAUSE = 900.0
"""Seconds. A longer Crawl-delay or Retry-After counts as this much."""
FIRST_BACKOFF, MAX_BACKOFF = 0.5, 15.0
"""Seconds of a pause, which doubles. Longer is gentler, and notices later that a site is back."""
MIN_BACKOFFS = 3
"""The fewest pauses before a site is given up, however long they were."""
IN_TRANSIT = 1.0
"""Seconds that a dead worker's request is given to arrive."""


@dataclass(slots=True)
class Pace:
    delay: float = 0
    """Seconds between an answer and the next request, as robots.txt asks."""
    ready_at: float = 0
    fetching: int = 0
    asked_at: float = 0
    """When its latest request had its turn."""
    backoffs: int = 0
    troubled_since: float = 0
    answered: bool = False

    def has_room(self, now: float, concurrency: int) -> bool:
        """Whether a request may go. Only one does at a time, until the site has answered well."""
        calm = self.delay or self.backoffs or not self.answered
        return now >= self.ready_at and self.fetching < (1 if calm else concurrency)

    def is_paused(self, now: float) -> bool:
        return self.backoffs > 0 and now < self.ready_at

    def finish(self, now: float, is_well: bool) -> None:
        self.answered = True
        if is_well and now >= self.ready_at:
            self.recover()
        if self.delay:
            self.ready_at = max(self.ready_at, now + self.delay)

    def recover(self) -> None:
        self.backoffs = 0

    def take_over(self, now: float, least_delay: float) -> None:
        """Wait for the last request of the site's previous worker, which may be on its way."""
        delay = max(self.delay, least_delay)
        self.ready_at = max(self.ready_at, now + delay + min(delay, IN_TRANSIT))

    def is_last_try(self, wait: float) -> bool:
        """Whether the pauses have used up the seconds that a site is waited for."""
        return self.backoffs >= MIN_BACKOFFS and self.ready_at - self.troubled_since >= wait

    def has_waited(self, now: float, wait: float) -> bool:
        """Whether the time to wait for a site is over. One retry that hangs may use it all up."""
        has_hung = self.backoffs > 0 and now - self.asked_at > max(wait, MAX_BACKOFF)
        return has_hung or self.is_last_try(wait)

    def count_failure(self, now: float) -> None:
        self.troubled_since = self.troubled_since if self.backoffs else now
        self.backoffs += 1

    def pause(self, now: float, wait: float, asked: float | None, tries: int) -> None:
        """Pause a site that is busy, down or walled, for longer each time.

        `asked` is its Retry-After, and `tries` how often the URL has failed before.
        """
        own = min(
            MAX_BACKOFF, wait / 4, FIRST_BACKOFF * 2 ** min(10, max(self.backoffs - 1, tries))
        )
        self.ready_at = max(self.ready_at, now + max(own, min(asked or 0, MAX_PAUSE)))
