"""What `-o` and `-O` take beyond Scrapy's own: `-`, a compressed file, and a folder."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path, PurePath

from scrapy.commands import BaseRunSpiderCommand

FOLDER = "folder:"
"""The scheme of a feed with one Markdown file for each item."""
_COMPRESSIONS = {".gz": "Gzip", ".bz2": "Bz2", ".xz": "LZMA"}


class OutputCommand(BaseRunSpiderCommand):
    """A command that writes items to feeds."""

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        kinds = "FILE.jsonl, .json, .csv or .xml, perhaps with .gz; FOLDER/ for Markdown files"
        told = f"add the pages to {kinds}; - for standard output"
        parser.add_argument("-o", "--output", metavar="FILE", action="append", help=told)
        told = "the same, but replace the file"
        parser.add_argument("-O", "--overwrite-output", metavar="FILE", action="append", help=told)

    def process_options(self, args: list[str], opts: Namespace) -> None:
        settings = self.settings
        assert settings is not None
        typed = [*(opts.output or ()), *(opts.overwrite_output or ())]
        has_folder = any(map(_is_folder, typed))
        if has_folder:
            settings["FEED_STORAGES_BASE"]["folder"] = "crawler.output.folder.FolderStorage"
            settings["FEED_EXPORTERS_BASE"]["markdown"] = "crawler.output.folder.MarkdownExporter"
        for outputs in filter(None, (opts.output, opts.overwrite_output)):
            outputs[:] = map(_with_format, outputs)
        super().process_options(args, opts)
        for uri, options in settings.getdict("FEEDS").items():
            if uri == "stdout:":
                options.pop("overwrite", None)
            elif uri in typed and (name := _COMPRESSIONS.get(PurePath(uri).suffix)):
                options["postprocessing"] = [f"scrapy.extensions.postprocessing.{name}Plugin"]
                options["gzip_compresslevel"] = 6  # Scrapy's 9 takes twice as long.
        if has_folder:
            fields = [*settings.getlist("DUSTCRAWL_FIELDS"), "markdown"]
            settings.set("DUSTCRAWL_FIELDS", fields, "cmdline")


def _is_folder(typed: str) -> bool:
    return "://" not in typed and (typed.endswith(("/", "\\")) or Path(typed).is_dir())


def _with_format(typed: str) -> str:
    """Return an output as Scrapy takes it.

    >>> [_with_format(typed) for typed in ("-", "a.csv.gz", "out/", "a.json", "a.gz:xml")]
    ['-:jsonl', 'a.csv.gz:csv', 'folder:out/:markdown', 'a.json', 'a.gz:xml']
    """
    if typed == "-":
        return "-:jsonl"
    if _is_folder(typed):
        return f"{FOLDER}{typed}:markdown"
    *others, last = PurePath(typed).suffixes or [""]
    return f"{typed}:{others[-1][1:]}" if others and last in _COMPRESSIONS else typed
