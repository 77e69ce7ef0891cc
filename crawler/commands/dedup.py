"""`dustcrawl dedup`: the duplicate filter over files, without a crawl."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.output.terminal import counted, note, with_progress, write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from fingerprints import Document, Verdict


class Command(command.Command):
    """List the duplicates in folders, WARC files or JSON Lines files.

    Nothing is changed or deleted, and the store is not used.
    """

    usage = "[options] PATH..."
    shared_options = ("--format",)

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--method", type=str.lower, help="default: DUSTCRAWL_METHOD")
        parser.add_argument("--threshold", type=float, help="default: DUSTCRAWL_THRESHOLD")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--kept", action="store_true", help="list what is kept instead")
        instead.add_argument(
            "--estimate", action="store_true", help="count near-duplicate pairs by threshold"
        )

    def work(self, args: list[str], opts: Namespace) -> None:
        from fingerprints import InputError, estimate_pairs

        if not args:
            raise UsageError("name a folder, a WARC file or a JSON Lines file")
        documents = _read(args)
        try:
            if opts.estimate:
                write_rows(("threshold", "pairs"), estimate_pairs(documents).items(), opts.format)
            else:
                self._filter(documents, opts)
        except InputError as error:
            raise UserError(error) from error

    def _filter(self, documents: Iterable[Document], opts: Namespace) -> None:
        from sqlalchemy.exc import OperationalError

        from fingerprints import Filter

        method = opts.method or self.options.method
        threshold = self.options.threshold if opts.threshold is None else opts.threshold
        with TemporaryDirectory() as folder:
            try:
                duplicates = Filter(method, threshold, f"sqlite:///{folder}/index.db")
            except ValueError as error:
                raise UserError(error) from error
            try:
                with closing(duplicates):
                    _report(duplicates.judge(documents), opts.kept, opts.format)
            except OperationalError as error:
                raise UserError(f"cannot keep an index in {folder}: {error.orig}") from error


def _read(paths: list[str]) -> Iterator[Document]:
    """Yield the documents, with a progress bar on a terminal and a warning if one is unreadable."""
    from fingerprints import read

    count = 0
    for document in with_progress(chain(*map(read, paths)), "Documents"):
        if document.unreadable:
            note(f"warning: {document.url}: {document.unreadable}")
        count += 1
        yield document
    if not count:
        raise UserError(f"no HTML, text, PDF or Word document in {', '.join(paths)}")


def _report(verdicts: Iterable[Verdict], list_kept: bool, format: str) -> None:
    counts: Counter[str] = Counter()

    def rows() -> Iterator[tuple[object, ...]]:
        for verdict in verdicts:
            counts[verdict.decision] += 1
            if verdict.original_url is None:
                if list_kept:
                    yield (verdict.url,)
            elif not list_kept:
                similarity = round(verdict.similarity or 0, 2)
                yield verdict.url, verdict.original_url, similarity, verdict.reason

    columns = ("url",) if list_kept else ("url", "original", "similarity", "reason")
    write_rows(columns, rows(), format)
    total, kept, dropped = counted(counts.total(), "document"), counts["kept"], counts["dropped"]
    note(f"{total}: {kept:,} kept, {dropped:,} dropped")
