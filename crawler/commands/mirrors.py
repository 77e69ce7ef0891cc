from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from crawler.output.terminal import counted, note, printable, write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from crawler.tools.overlap.mirrors import Mirror

LISTS = {
    "differing": "Differing",
    "only_in_copy": "Only in the copy",
    "only_in_source": "Only in the source",
}
COLUMNS = ("copy", "source", "overlap", "same", "skipped", *LISTS, "rule")
SHOWN = 5
"""URLs of each list that the table shows."""


class Command(command.Command):
    """Find hosts and folders that replicate each other, and propose rules for them."""

    shared_options = ("--crawl", "--format")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.overlap.graph import find_mirrors

        if args:
            raise UsageError("mirrors takes only options")
        with self.store() as connection:
            crawl = crawls.find(connection, opts.crawl).id
            mirrors, skipped = find_mirrors(connection, crawl)
        if not mirrors:
            note(f"Crawl {crawl} has no mirrors.")
        rows = [_row(mirror, skipped) for mirror in mirrors]
        if opts.format == "table":
            for line in (line for row in rows for line in _lines(row)):
                print(printable(line))
            return
        if opts.format == "csv":
            rows = [row | {name: len(row[name]) for name in LISTS} for row in rows]
        write_rows(COLUMNS, ([row[name] for name in COLUMNS] for row in rows), opts.format)


def _row(mirror: Mirror, skipped: set[str]) -> dict[str, Any]:
    from dust.rules.files import format_rule

    rule = mirror.rule()
    return mirror.roots._asdict() | {
        "overlap": round(mirror.overlap, 3),
        "same": len(mirror.same),
        "skipped": sum(not skipped.isdisjoint(pair) for pair in mirror.same),
        "differing": [url for url, _ in mirror.differing],
        "only_in_copy": mirror.only_in_copy,
        "only_in_source": mirror.only_in_source,
        "rule": rule and format_rule(rule).strip(),
    }


def _lines(row: dict[str, Any]) -> Iterator[str]:
    yield f"{row['copy']} replicates {row['source']}"
    unfetched = f", {row['skipped']:,} of them skipped and not fetched" * bool(row["skipped"])
    yield f"  Overlap {row['overlap']:.1%}: {counted(row['same'], 'page')} the same{unfetched}"
    for name, label in LISTS.items():
        if urls := row[name]:
            yield f"  {label}: {len(urls):,}"
            yield from (f"    {url}" for url in urls[:SHOWN])
            yield from ["    …"] * (len(urls) > SHOWN)
    if row["rule"]:
        yield "  For the rule file of the copy's site:"
        yield from (f"    {line}" for line in row["rule"].splitlines())
    else:
        yield "  No rule is proposed: too many pages differ or have other names."
    yield ""
