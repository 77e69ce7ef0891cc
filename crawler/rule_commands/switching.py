"""`scrapy rules disable` and `scrapy rules enable`"""

from __future__ import annotations

from crawler.errors import UserError
from crawler.frontier.record import RuleState
from crawler.options import Options
from crawler.store import rules as stored
from crawler.store.database import opened
from crawler.terminal import counted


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
            if record.state not in (RuleState.DISABLED, RuleState.ACTIVE):
                advice = "to use it all the same, write it in a rule file"
                raise UserError(f"rule {record.id} is {record.state}, not disabled; {advice}")
            stored.set_state(connection, record, RuleState.ACTIVE)
    print(f"Enabled {', '.join(record.id for record in records)}.")
