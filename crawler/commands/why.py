from __future__ import annotations

from argparse import Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import printable
from crawler.tools import command


class Command(command.Command):
    """Tell what became of a URL, and why."""

    usage = "[options] URL"
    shared_options = ("--crawl",)

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.review.story import story
        from crawler.tools.typed import typed_url
        from dust import RuleSet

        if len(args) != 1:
            raise UsageError("give one URL")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl).id if opts.crawl else None
            files = RuleSet(self.options.rule_files())
            for line in story(connection, typed_url(connection, args[0], crawl), crawl, files):
                print(printable(line))
