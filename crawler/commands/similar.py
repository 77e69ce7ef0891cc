from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler import command
from crawler.output.terminal import counted, printable, write_rows

SHOWN = 3
"""Passages of each page that the table shows."""


class Command(command.Command):
    """Find stored pages that share passages with a file, or with another stored page."""

    def syntax(self) -> str:
        return "[options] FILE_OR_URL"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        command.add_crawl(parser)
        command.add_format(parser)
        parser.add_argument("--limit", type=int, default=10, help="pages to list (default: 10)")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.overlap import similar
        from crawler.store import crawls

        if len(args) != 1 or opts.limit < 1:
            raise UsageError("give one file or URL, and a limit of at least 1")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl).id
            document = similar.sought(connection, crawl, args[0])
            if new := similar.unindexed(connection, crawl):
                print(f"Indexing {counted(len(new), 'page')}, once…", file=sys.stderr)
                similar.index(connection, crawl, new)
            matches = similar.search(connection, crawl, document, opts.limit)
        if not matches:
            print(f"No page of crawl {crawl} shares a passage with it.", file=sys.stderr)
        if opts.format != "table":
            spell = list if opts.format == "jsonl" else " … ".join
            rows = ((p.url, p.title, round(s.share, 3), spell(s.passages)) for p, s in matches)
            write_rows(("url", "title", "share", "passages"), rows, opts.format)
            return
        for page, (share, passages) in matches:
            print(printable(f"{share:4.0%}  {page.url}  {page.title}"))
            for passage in passages[:SHOWN]:
                print(printable(f"      “{passage[:200]}{'…' * (len(passage) > 200)}”"))
            if len(passages) > SHOWN:
                print(f"      and {len(passages) - SHOWN:,} more; --format jsonl has them all")
