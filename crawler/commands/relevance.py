from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import note, write_rows
from crawler.tools import command

COLUMNS = ("relevance", "state", "url", "title")


class Command(command.Command):
    """List a topic crawl's weakest kept pages and its near misses, or set its threshold."""

    usage = "[options] [THRESHOLD]"
    shared_options = ("--crawl", "--format")

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--limit", type=int, default=10, help="pages of each kind; 0 lists all (default: 10)"
        )

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls, topics
        from crawler.tools.review import steering
        from crawler.tools.typed import typed_threshold

        if len(args) > 1 or opts.limit < 0:
            raise UsageError("give at most one threshold, such as 0.3, and a limit of 0 or more")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl)
            least = topics.require(crawl)
            told = f"The threshold is {least:g}; `dustcrawl relevance 0.3` sets another"
            if args:
                least = typed_threshold(args[0], may_be_zero=True)
                told = steering.set_threshold(connection, crawl.id, least).text
            kept, missed = (
                connection.execute(topics.ranked(crawl.id, is_kept).limit(opts.limit or None)).all()
                for is_kept in (True, False)
            )
        write_rows(COLUMNS, (row[:4] for row in [*reversed(kept), *missed]), opts.format)
        note(told)
