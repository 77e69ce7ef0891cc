from __future__ import annotations

from argparse import ArgumentParser, Namespace
from datetime import datetime
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.output.terminal import write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from sqlalchemy import Connection

COUNTED = ("kept", "dropped", "skipped", "waiting")


class Command(command.Command):
    """List the store's crawls, or prune old ones.

    Pruning deletes a crawl's URLs and pages. Rules and marks stay.
    """

    usage = "[list] | prune CRAWL... | prune --keep N"
    shared_options = ("--format",)

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--keep", type=int, metavar="N", help="keep the last N of the same seeds"
        )

    def work(self, args: list[str], opts: Namespace) -> None:
        listing = args in ([], ["list"]) and opts.keep is None
        pruning = args[:1] == ["prune"] and bool(args[1:]) == (opts.keep is None)
        if not (listing or pruning) or (opts.keep or 0) < 0:
            raise UsageError(f"use {self.syntax()}")
        with self.store() as connection:
            if listing:
                _list(connection, opts.format)
            else:
                _prune(connection, args[1:], opts.keep)


def _list(connection: Connection, format: str) -> None:
    from crawler.engine.url import State
    from crawler.store import crawls

    rows = []
    for crawl in crawls.every(connection):
        tally = crawls.tally(connection, crawl.id)
        tally[State.WAITING] += tally[State.NEW]
        started = datetime.fromtimestamp(crawl.started).isoformat(" ", "seconds")
        about = (crawl.id, crawl.name, crawl.spider, started, crawl.outcome or "unfinished")
        rows.append((*about, *(tally[State(name)] for name in COUNTED), crawl.seeds))
    write_rows(("crawl", "name", "spider", "started", "outcome", *COUNTED, "seeds"), rows, format)


def _prune(connection: Connection, named: list[str], keep: int | None) -> None:
    from crawler.store import crawls, sites

    chosen = [crawls.find(connection, name) for name in named]
    if keep is not None:
        chosen = crawls.all_but_last(connection, keep)
    for crawl in chosen:
        with sites.joined(connection, crawl.id, alone=True):
            crawls.prune(connection, crawl.id)
            connection.commit()
        print(f"pruned crawl {crawl.id}")
    if not chosen:
        print("nothing to prune")
