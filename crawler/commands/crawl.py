"""Scrapy's `crawl`, which also takes URLs, and whose exit status tells whether it worked."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.output.destinations import OutputCommand
from crawler.output.terminal import printable
from crawler.runtime import compat, launch
from crawler.tools.command import name_program, report, silence_stdout

ARGUMENTS = """\
arguments for -a, with spaces between several values:
  url=URL          where to start; the same as giving the URL alone
  seeds=FILE       a file with one such URL a line; the same as giving the file alone
  sites=HOST       take the seeds from the rule files of these sites, or of all with '*'
  hosts=HOST       further hosts to crawl, such as '*.example.org'
  include=PATTERN  follow only the links that match, such as '/docs/**'
  exclude=PATTERN  never follow the links that match, such as '/search'
  topic=WORDS      keep only the pages on this topic, and look for them first
  examples=URL     pages, files or folders that are on the topic
  avoid=WORDS      words that count against a page

examples:
  dustcrawl crawl https://example.org/ -O pages.jsonl
  dustcrawl crawl https://example.org/ -a topic=owls -s CLOSESPIDER_PAGECOUNT=500 -O owls/
"""


class Command(OutputCommand):
    requires_project = True

    def syntax(self) -> str:
        return "[SPIDER] [URL...] [options]"

    def short_desc(self) -> str:
        return "Crawl the sites of some URLs, or run a spider"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.epilog, parser.formatter_class = ARGUMENTS, RawDescriptionHelpFormatter
        name_program(parser)

    def process_options(self, args: list[str], opts: Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        launch.tune(self.settings)

    def run(self, args: list[str], opts: Namespace) -> None:
        process = self.crawler_process
        assert process is not None
        spiders, arguments = process.spider_loader.list(), opts.spargs
        named = args.pop(0) if args and args[0] in spiders else None
        if not (named or args or arguments):
            raise UsageError(f"give a URL, or one of the spiders {', '.join(sorted(spiders))}")
        for word in args:
            if word.startswith("-"):
                raise UsageError(f"unknown option {printable(word)}")
            if "://" not in word and "seeds" not in arguments and Path(word).is_file():
                arguments["seeds"] = word
            elif "." in word or ":" in word or word.startswith("localhost"):
                arguments["url"] = f"{arguments.get('url', '')} {word}".strip()
            else:
                known = ", ".join(sorted(spiders))
                raise UsageError(f"{printable(word)} is no URL, and none of the spiders {known}")
        crawler = compat.create_crawler(self, named or launch.spider_for(arguments))
        try:
            launch.run(process, crawler, arguments)
        except UserError as error:
            self.exitcode = report(error)
        except BrokenPipeError:
            silence_stdout()
