from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import FORMATS, counted, note, write_rows
from crawler.tools import command

TABLE_COLUMNS = ("finding", "cost", "url", "detail")


class Command(command.Command):
    """Tell a site's owner what to mend: broken links, false canonicals, soft 404s and more."""

    shared_options = ("--crawl",)

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--format", choices=(*FORMATS, "html"), default="table", type=str.lower)

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.report import report

        if args:
            raise UsageError("report takes only options; write a file with > report.html")
        with self.store() as connection:
            told = report.of_crawl(connection, crawls.find(connection, opts.crawl).id)
        (print if opts.format == "table" else note)(told.coverage)
        if not told.crawl.has_finished:
            note(f"Crawl {told.crawl.id} is unfinished, so its sites may have more to mend")
        if opts.format == "html":
            sys.stdout.buffer.write(told.as_html().encode())
        else:
            shown = TABLE_COLUMNS if opts.format == "table" else report.COLUMNS
            rows = (one.row() for one in told.findings)
            write_rows(shown, ([row[name] for name in shown] for row in rows), opts.format)
        is_abridged = told.findings and opts.format == "table"
        advice = "; --format html has their pages and remedies" if is_abridged else ""
        note(f"{counted(len(told.findings), 'finding')}{advice}")
