from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.output.terminal import write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from sqlalchemy import Connection

COUNTED = ("kept", "dropped", "skipped", "waiting")
IN_TABLE = ("crawl", "name", "spider", "started", "seconds", *COUNTED)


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
    from crawler.output.summary import COLUMNS, Summary
    from crawler.store import crawls

    summaries = (Summary(connection, crawl) for crawl in crawls.every(connection))
    if format == "table":
        rows = (
            [*map(one.row().get, IN_TABLE), len(one.warnings), one.crawl.ending, one.crawl.seeds]
            for one in summaries
        )
        write_rows((*IN_TABLE, "warnings", "outcome", "seeds"), rows, format)
    else:
        write_rows(COLUMNS, ([*one.row().values()] for one in summaries), format)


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
