"""Reconnects to the store, and finds what a rebuilt engine must take over from the old one."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from crawler.engine.events import (
    FETCHED_AGAIN,
    Answered,
    Event,
    Fate,
    Outcome,
    Requested,
    Robots,
    Stopped,
)
from crawler.engine.url import PENDING, Entry
from crawler.engine.worker import Worker
from crawler.store import urls

logger = logging.getLogger(__name__)

LEAST_WAIT = 30
"""Seconds that a database server is given to come back, however low DUSTCRAWL_WAIT is."""


def reconnect(connection: Connection, wait: float) -> None:
    """Wait until the database answers again, or raise its error once the time is up."""
    logger.warning("The connection to the store was lost; waiting for it to come back")
    deadline = time.monotonic() + max(wait, LEAST_WAIT)
    while True:
        try:
            connection.rollback()
            connection.execute(select(1))
            return
        except DBAPIError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.25)


def what_holds(
    connection: Connection, crawl: int, cut: Outcome, events: Sequence[Event]
) -> Outcome:
    """Return the part of an interrupted batch's outcome that was committed to the store."""

    def is_stored(url: str, fate: object) -> bool:
        stored = urls.find(connection, crawl, url)
        if not (isinstance(fate, Fate) and stored and stored.state is fate.state):
            return False
        return fate.is_pending or not stored.awaits_sample

    answered = (event.entry for event in events if isinstance(event, Answered))
    outcome = Outcome(dict.fromkeys(answered, FETCHED_AGAIN), wake_in=0)
    outcome.replies |= {e: f for e, f in cut.replies.items() if e.is_repeat or is_stored(e.url, f)}
    outcome.released = [one for one in cut.released if is_stored(one.url, one.fate)]
    return outcome


def unanswered(
    connection: Connection, crawl: int, old: Worker, events: Sequence[Event]
) -> Iterator[Event]:
    """Yield what only the old engine knew: a spider's open requests, and robots.txt."""
    requests: dict[Entry, object] = {entry: entry.request for entry in old.frontier.unsent()}
    for entry in (event.entry for event in events if isinstance(event, Answered)):
        stored = urls.find(connection, crawl, entry.url)
        request = old.walls.watch(old.sites[entry.site]).requests.get(entry)
        if request and (stored is None or stored.state in PENDING):
            requests.setdefault(entry, request)
    for entry, request in requests.items():
        yield Requested(entry.url, request, entry.parent, entry.depth, int(entry.priority))
    carried = set(map(id, requests.values()))
    for event in events:
        if isinstance(event, Robots | Stopped) or (
            isinstance(event, Requested) and id(event.request) not in carried
        ):
            yield event
