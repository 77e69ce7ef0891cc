from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.output.terminal import write_rows
from crawler.tools import command

STATES = ("dropped", "skipped", "flagged", "trapped", "barren", "walled")
OTHER_STATES = ("refused", "failed")
COLUMNS = ("state", "url", "original", "reason", "similarity", "rules")


class Command(command.Command):
    """List what a crawl dropped or skipped, and why."""

    shared_options = ("--crawl", "--format", "--site")

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--state", choices=STATES + OTHER_STATES, type=str.lower)
        parser.add_argument("--reason", metavar="TEXT", help="part of a reason or state, or a rule")

    def work(self, args: list[str], opts: Namespace) -> None:
        from sqlalchemy import ColumnElement, case, or_, select

        from crawler.output.shared_rules import shared_id
        from crawler.store import crawls
        from crawler.store import rules as stored
        from crawler.store.schema import urls
        from crawler.tools.typed import typed_site

        if args:
            raise UsageError("duplicates takes no URL; see `dustcrawl why`")
        row = urls.c
        where: list[ColumnElement[bool]] = [row.state.in_([opts.state] if opts.state else STATES)]
        if opts.site:
            where.append(row.site == typed_site(opts.site))
        # A page that was fetched as a check names its rule too, but that is not why it went.
        rules = case((row.state == "skipped", row.rules))
        query = select(row.state, row.url, row.original, row.reason, row.similarity, rules)
        with self.store() as connection:
            if reason := opts.reason:
                said = [one.icontains(reason, autoescape=True) for one in (row.reason, row.state)]
                if ids := [r.id for r in stored.load(connection) if shared_id(r) == reason.lower()]:
                    said.append(row.reason.regexp_match("|".join(ids)))
                where.append(or_(*said))
            query = query.where(row.crawl == crawls.find(connection, opts.crawl).id, *where)
            rows = connection.execute(query.order_by(row.url).execution_options(yield_per=1000))
            cells = ((*r[:4], r.similarity and round(r.similarity, 3), r[5]) for r in rows)
            shown = COLUMNS[:-1] if opts.format == "table" else COLUMNS
            write_rows(shown, (line[: len(shown)] for line in cells), opts.format)
