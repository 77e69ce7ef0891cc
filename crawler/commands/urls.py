from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.engine.url import State
from crawler.output.addresses import searchable
from crawler.output.terminal import write_rows
from crawler.tools import command

COLUMNS = ("state", "url", "status", "title", "original", "reason", "depth", "parent")


class Command(command.Command):
    """List every URL of a crawl with its state, or those whose URL or title has some text."""

    usage = "[options] [TEXT]"
    shared_options = ("--crawl", "--format", "--site")

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--state", choices=[*map(str, State)], type=str.lower)

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls, urls
        from crawler.tools.typed import typed_site

        if len(args) > 1:
            raise UsageError("put the text to search for in quotes")
        wanted, shown = searchable(*args), COLUMNS[:4] if opts.format == "table" else COLUMNS
        with self.store() as connection:
            query = urls.with_titles(crawls.find(connection, opts.crawl).id)
            row = query.selected_columns
            query = query.where(row.site == typed_site(opts.site)) if opts.site else query
            query = query.where(row.state == opts.state) if opts.state else query
            rows = connection.execute(query.order_by(row.url).execution_options(yield_per=1000))
            found = (one._mapping for one in rows if wanted in searchable(one.url, one.title))
            write_rows(shown, ([one[name] for name in shown] for one in found), opts.format)
