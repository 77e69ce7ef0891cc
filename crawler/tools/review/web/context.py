"""What every view needs: the store, the crawl that it is about, and that crawl's snapshot."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from flask import current_app, g
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.options import Options
from crawler.store import crawls
from crawler.store.changes import Change
from crawler.store.database import opened
from crawler.tools.review.web.refresher import Refresher
from crawler.tools.review.web.snapshot import Snapshot


class Review(NamedTuple):
    options: Options
    refresher: Refresher
    changes: dict[object, list[Change]]
    """The last list that was asked for."""


def review() -> Review:
    found: Review = current_app.extensions["review"]
    return found


@contextmanager
def store() -> Iterator[Connection]:
    """Open the store, and set `g.crawl` if the address names one."""
    with opened(review().options.db) as connection:
        if g.wanted is not None:
            known = {crawl.id: crawl for crawl in crawls.every(connection)}
            if g.wanted not in known:
                raise UserError(f"the store holds no crawl {g.wanted}")
            g.crawl = known[g.wanted]
        yield connection


def snapshot() -> Snapshot:
    g.snapshot = found = review().refresher.latest(g.crawl.id)
    return found
