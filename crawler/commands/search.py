from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from scrapy.exceptions import UsageError

from crawler.output.terminal import note, printable, write_rows
from crawler.tools import command

MAX_LIMIT = 1000
"""The most results. Each loads its page, and is compared with all those before it."""


class Command(command.Command):
    """Search the kept pages of one or more stores."""

    usage = "[options] WORDS"
    shared_options = ("--crawl", "--format", "--limit")

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        stores = "search this store instead of DUSTCRAWL_DB; may be repeated"
        parser.add_argument("--store", action="append", metavar="DB", help=stores)

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.store.database import opened
        from crawler.tools.search.index import SearchIndex
        from crawler.tools.search.ranking import phrases_of
        from crawler.tools.search.results import Result, search

        if not 1 <= opts.limit <= MAX_LIMIT:
            raise UsageError(f"the limit must be from 1 to {MAX_LIMIT}")
        sought, indexes = phrases_of(" ".join(args)), []
        with ExitStack() as stack:
            for address in dict.fromkeys(opts.store or [self.options.db]):
                connection = stack.enter_context(opened(address))
                indexes.append(SearchIndex(connection, crawls.find(connection, opts.crawl)))
                indexes[-1].update()
            results = search(indexes, sought, opts.limit)
        if not results:
            note("No kept page has any of these words.")
        if opts.format != "table":
            write_rows(Result._fields, results, opts.format)
            return
        for result in results:
            print(printable(f"{result.score:.2f}  {result.url}  {result.title}"))
            for line in filter(None, [result.snippet, *(f"also at {u}" for u in result.copies)]):
                print(printable(f"      {line}"))
