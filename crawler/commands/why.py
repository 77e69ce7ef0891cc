from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler import command
from crawler.output.terminal import printable


class Command(command.Command):
    """Tell what became of a URL, and why."""

    def syntax(self) -> str:
        return "[options] URL"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        command.add_crawl(parser)

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.review.story import address, story
        from crawler.store import crawls

        if len(args) != 1:
            raise UsageError("give one URL")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl).id if opts.crawl else None
            for line in story(connection, address(connection, args[0]), crawl):
                print(printable(line))
