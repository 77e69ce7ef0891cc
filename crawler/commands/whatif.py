from __future__ import annotations

from argparse import Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import counted, note, rounded_down, write_rows
from crawler.tools import command

COLUMNS = ("would_be", "url", "similarity", "reason")


class Command(command.Command):
    """List the pages that a plain similarity threshold would judge otherwise."""

    usage = "[options] THRESHOLD"
    shared_options = ("--crawl", "--format")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.review import whatif
        from crawler.tools.typed import typed_threshold

        if len(args) != 1:
            raise UsageError("give one threshold, such as 0.9")
        threshold = typed_threshold(args[0])
        with self.store() as connection:
            changes = whatif.changes(crawls.find(connection, opts.crawl).id, threshold)
            rows = (
                (would_be, page.url, rounded_down(page.similarity), page.reason)
                for would_be, pages in changes._asdict().items()
                for page in connection.execute(pages)
            )
            write_rows(COLUMNS, rows, opts.format)
            kept, dropped = (counted(whatif.count(connection, pages), "page") for pages in changes)
        note(f"It would keep {kept} now dropped, and drop {dropped} now kept.")
