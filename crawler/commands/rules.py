from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import FORMATS, printable
from crawler.tools import command

EXPORT_FORMATS = ("toml", "clean-param", "duplicate-url-discarder")

_OPTIONS = {
    "list": ("site", "format"),
    "learn": ("crawl", "dry_run"),
    "apply": (),
    "test": ("crawl", "site"),
    "export": ("site", "format", "output"),
    "import": (),
    "disable": ("crawl",),
    "enable": (),
    "pin": (),
    "unpin": (),
}


class Command(command.Command):
    """List, learn, apply, test, export, import, disable, enable or pin URL rules.

    `list` shows each rule with its evidence. `learn [LOG...]` learns from crawl logs, or from a
    crawl in the store. `apply [URL...]` prints the normal form of each URL, or of each line of
    standard input. `test` tries the written rules on a crawl's pages, and fails if one merges pages
    that differ. `export` prints the rules. `import FILE...` makes rule files from our own export,
    duplicate-url-discarder JSON or Nutch XML. `disable ID...` stops using learned rules and
    requeues what they skipped, and `enable ID...` undoes that. `pin ID...` appends learned rules
    to their sites' rule files, and `unpin ID...` takes them out.
    """

    usage = f"{'|'.join(_OPTIONS)} [options]"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        formats = f"list: {', '.join(FORMATS)}; export: {', '.join(EXPORT_FORMATS)}"
        parser.add_argument("--format", type=str.lower, help=formats)
        parser.add_argument("--site", help="list, test, export: only this site's rules")
        parser.add_argument("--output", metavar="FOLDER", help="export: write a file for each site")
        parser.add_argument(
            "--crawl", help="learn, test, disable: number or name (default: the latest)"
        )
        parser.add_argument("--dry-run", action="store_true", help="learn: store nothing")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.tools.rules import applying, exchanging, learning, listing, testing

        verb, *rest = args or ["list"]
        _check_options(verb, opts)
        match verb, rest:
            case "list", []:
                listing.show(self.options, opts.site, _format(opts, FORMATS))
            case "learn", _ if not (rest and opts.crawl):
                learning.learn(self.options, rest, opts.crawl, opts.dry_run)
            case "apply", _:
                applying.apply(self.options, rest)
            case "test", []:
                testing.test(self.options, opts.crawl, opts.site)
            case "export", []:
                format = _format(opts, EXPORT_FORMATS)
                exchanging.export(self.options, opts.site, format, opts.output)
            case "import", [_, *_]:
                exchanging.import_files(self.options, rest)
            case "disable" | "enable" | "pin" | "unpin", [_, *_]:
                self._switch(verb, rest, opts.crawl)
            case _, []:
                raise UsageError(f"rules {verb} needs an argument")
            case _:
                raise UsageError(f"rules {verb} does not take {printable(rest[0])} here")

    def _switch(self, verb: str, ids: list[str], wanted: str | None) -> None:
        from crawler.store import crawls
        from crawler.tools.rules import known, switching

        with self.store() as connection:
            crawl = crawls.find(connection, wanted).id if wanted else None
            every = known.records(options := self.options)
            records = [known.find(every, id) for id in ids]
            done = [switching.switch(verb, connection, options, one, crawl) for one in records]
        print(*(printable(one.text) for one in done), sep="\n")


def _check_options(verb: str, opts: Namespace) -> None:
    if verb not in _OPTIONS:
        raise UsageError(f"expected one of {', '.join(_OPTIONS)}, not {printable(verb)}")
    for name in {name for names in _OPTIONS.values() for name in names} - set(_OPTIONS[verb]):
        if getattr(opts, name):
            raise UsageError(f"rules {verb} does not take --{name.replace('_', '-')}")


def _format(opts: Namespace, allowed: tuple[str, ...]) -> str:
    if opts.format not in (None, *allowed):
        raise UsageError(f"--format must be one of {', '.join(allowed)}")
    return opts.format or allowed[0]
