"""Which crawl of the store a run is: a new one, a resumed one, or one that it shares by name."""

from __future__ import annotations

import logging

from sqlalchemy import Connection, or_

from crawler.errors import UserError
from crawler.frontier.entry import State
from crawler.messages import Plan
from crawler.options import Options
from crawler.store import crawls, urls
from crawler.store.crawls import Crawl
from crawler.store.schema import urls as url_table

logger = logging.getLogger(__name__)


def open_crawl(
    connection: Connection, spider: str, plan: Plan | None, options: Options, flagging: bool
) -> Crawl:
    if plan is None and (options.resume or options.incremental):
        raise UserError("DUSTCRAWL_RESUME and DUSTCRAWL_INCREMENTAL need dustcrawl's own spiders")
    seeds, aim = (plan.seeds, plan.aim) if plan else ((), "")
    identity = crawls.identity_of(spider + aim, seeds)
    crawl = None
    if options.resume and not options.crawl:
        crawl = crawls.last_unfinished(connection, identity)
        if crawl is None:
            logger.warning("There is no unfinished crawl of these seeds, so a new one begins")
    crawl = crawl or crawls.begin(connection, spider, seeds, identity, options.crawl, flagging)
    if crawl.outcome == crawls.FINISHED and plan:
        logger.warning(
            "The crawl %s has finished already; a new crawl needs a new name", crawl.name
        )
    return crawl


def retry_failures(connection: Connection, crawl: Crawl) -> None:
    """A resumed crawl asks again where the failure may have passed."""
    status = url_table.c.status
    passing = or_(status.is_(None), status >= 500, status.in_((408, 429)))
    urls.requeue(connection, crawl.id, url_table.c.state == State.FAILED, passing)
