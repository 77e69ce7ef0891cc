"""`scrapy rules disable`, `enable` and `pin`"""

from __future__ import annotations

from crawler.options import Options
from crawler.output.terminal import counted, printable
from crawler.store import rules as stored
from crawler.store.database import opened
from crawler.tools.rules import pinning


def disable(options: Options, ids: list[str]) -> None:
    with opened(options.db) as connection:
        records = [stored.find(connection, id) for id in ids]
        requeued = sum(stored.disable(connection, record) for record in records)
    print(f"Disabled {', '.join(record.id for record in records)}.")
    if requeued:
        resume = "run the crawl again with -s DUSTCRAWL_RESUME=1 to fetch"
        print(f"Requeued {counted(requeued, 'skipped URL')}; {resume} what was skipped.")


def enable(options: Options, ids: list[str]) -> None:
    with opened(options.db) as connection:
        records = [stored.find(connection, id) for id in ids]
        for record in records:
            stored.enable(connection, record)
    print(f"Enabled {', '.join(record.id for record in records)}.")


def pin(options: Options, ids: list[str]) -> None:
    with opened(options.db) as connection:
        records = [stored.find(connection, id) for id in ids]
    for record in records:
        print(printable(pinning.pin(options, record)))
