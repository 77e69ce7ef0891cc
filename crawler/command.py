"""What dustcrawl's commands have in common."""

from __future__ import annotations

import os
import sys
from abc import abstractmethod
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.output.terminal import FORMATS, printable

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from crawler.options import Options


class Command(ScrapyCommand):
    """A command that does not crawl. Its docstring's first line is its description."""

    requires_project = True
    requires_crawler_process = False

    @abstractmethod
    def work(self, args: list[str], opts: Namespace) -> None:
        """Do the job, or raise UserError."""

    def short_desc(self) -> str:
        return self.long_desc().partition("\n")[0].rstrip(".")

    def long_desc(self) -> str:
        return self.__doc__ or ""

    def run(self, args: list[str], opts: Namespace) -> None:
        if unknown := [arg for arg in args if arg.startswith("-") and arg != "-"]:
            raise UsageError(f"unknown option {printable(unknown[0])}")
        try:
            self.work(args, opts)
            sys.stdout.flush()
        except UserError as error:
            self.exitcode = report(error)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            self.exitcode = 130

    @property
    def options(self) -> Options:
        from crawler.options import Options

        assert self.settings is not None
        return Options.from_settings(self.settings)

    def store(self, create: bool = False) -> AbstractContextManager[Connection]:
        from crawler.store.database import opened

        return opened(self.options.db, create)


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="table", type=str.lower)


def add_crawl(parser: ArgumentParser) -> None:
    parser.add_argument("--crawl", metavar="CRAWL", help="number or name (default: the latest)")


def report(error: object) -> int:
    """Print an error, and return the exit status for it."""
    print(f"error: {printable(error)}", file=sys.stderr)
    return 1
