from __future__ import annotations

from argparse import Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import counted, note, printable, write_rows
from crawler.tools import command

SHOWN = 3
"""Passages of each page that the table shows."""
LENGTH = 200
"""Characters that it shows of each."""


class Command(command.Command):
    """Find stored pages that share passages with a file, or with another stored page."""

    usage = "[options] FILE_OR_URL"
    shared_options = ("--crawl", "--format", "--limit")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.overlap import similar

        if len(args) != 1 or opts.limit < 1:
            raise UsageError("give one file or URL, and a limit of at least 1")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl).id
            document = similar.sought(connection, crawl, args[0])
            if new := similar.unindexed(connection, crawl):
                note(f"Indexing {counted(len(new), 'page')}, once…")
                similar.index(connection, crawl, new)
            overlaps = similar.search(connection, crawl, document, opts.limit)
        if not overlaps:
            note(f"No page of crawl {crawl} shares a passage with it.")
        if opts.format != "table":
            spell = list if opts.format == "jsonl" else " … ".join
            rows = ((p.url, p.title, round(s.share, 3), spell(s.passages)) for p, s in overlaps)
            write_rows(("url", "title", "share", "passages"), rows, opts.format)
            return
        for page, (share, passages) in overlaps:
            print(printable(f"{share:4.0%}  {page.url}  {page.title}"))
            for passage in passages[:SHOWN]:
                print(printable(f"      “{passage[:LENGTH]}{'…' * (len(passage) > LENGTH)}”"))
            if len(passages) > SHOWN:
                print(f"      and {len(passages) - SHOWN:,} more; --format jsonl has them all")
