from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import note, write_rows
from crawler.tools import command


class Command(command.Command):
    """List the pages that were added, changed, removed or moved since an earlier crawl."""

    shared_options = ("--crawl", "--format")

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--since", metavar="CRAWL", help="(default: the one before it)")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.changes import listing
        from crawler.store import crawls

        if args:
            raise UsageError("name the crawls with --crawl and --since")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl)
            before = crawls.before(connection, crawl, opts.since)
            found = listing.between(connection, before, crawl)
        if not crawl.has_finished:
            note(f"Crawl {crawl.id} is unfinished, so more may have changed")
        if before is None:
            note(f"Crawl {crawl.id} is the first of its seeds, so all its pages are added")
        rows = ((*change[:3], change.reason) for change in found)
        write_rows(("change", "url", "old_url", "reason"), rows, opts.format)
