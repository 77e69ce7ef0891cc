"""What dustcrawl's commands have in common."""

from __future__ import annotations

import os
import sys
from abc import abstractmethod
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.output.terminal import FORMATS, note, printable

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from crawler.options import Options

SHARED_OPTIONS: dict[str, dict[str, Any]] = {
    "--crawl": {"metavar": "CRAWL", "help": "number or name (default: the latest)"},
    "--format": {"choices": FORMATS, "default": "table", "type": str.lower},
    "--limit": {"type": int, "default": 10, "help": "pages to list (default: 10)"},
    "--site": {"help": "a host name"},
}


class Command(ScrapyCommand):
    """A command that does not crawl. Its docstring's first line is its description."""

    requires_project = True
    requires_crawler_process = False
    usage = "[options]"
    shared_options: tuple[str, ...] = ()
    """The keys of SHARED_OPTIONS that it takes."""

    @abstractmethod
    def work(self, args: list[str], opts: Namespace) -> None:
        """Do the job, or raise UserError."""

    def syntax(self) -> str:
        return self.usage

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        name_program(parser)
        for name in self.shared_options:
            parser.add_argument(name, **SHARED_OPTIONS[name])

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
            silence_stdout()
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


def name_program(parser: ArgumentParser) -> None:
    """Have the usage line say `dustcrawl`, if that is what the user has typed."""
    if parser.usage and parser.prog.startswith("dustcrawl"):
        parser.usage = parser.usage.replace("scrapy", "dustcrawl", 1)


def silence_stdout() -> None:
    """Discard further output once its reader has gone, or Python would complain at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def report(error: object) -> int:
    """Print an error, and return the exit status for it."""
    note(f"error: {error}")
    return 1
