"""Disabling, enabling, pinning and unpinning a learned rule."""

from __future__ import annotations

from sqlalchemy import Connection

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.terminal import counted
from crawler.store import rules
from crawler.tools.done import RESUME, Done
from crawler.tools.rules import pinning


def switch(
    verb: str, connection: Connection, options: Options, record: RuleRecord, crawl: int | None
) -> Done:
    if verb in ("pin", "unpin"):
        return (pinning.pin if verb == "pin" else pinning.unpin)(options, record)
    return _disable(connection, record, crawl) if verb == "disable" else _enable(connection, record)


def _disable(connection: Connection, record: RuleRecord, crawl: int | None) -> Done:
    """What it has skipped in that crawl is requeued; by default, in its site's last."""
    if record.source is Source.WRITTEN:
        raise UserError(f"rule {record.id} is written in a rule file; remove it there, or unpin it")
    requeued = rules.requeue_skips(connection, record, crawl)
    if record.state is RuleState.DISABLED and not requeued:
        return Done(f"Rule {record.id} is disabled already.")
    rules.set_state(connection, record, RuleState.DISABLED)
    more = f" Requeued {counted(requeued, 'skipped URL')}. {RESUME}." if requeued else ""
    return Done(f"Disabled {record.id}.{more}", {"action": "enable", "rule": record.id})


def _enable(connection: Connection, record: RuleRecord) -> Done:
    if record.state is RuleState.ACTIVE:
        return Done(f"Rule {record.id} is in force already.")
    if record.state is not RuleState.DISABLED:
        advice = "to use it all the same, write it in a rule file"
        raise UserError(f"rule {record.id} is {record.state}, not disabled; {advice}")
    rules.set_state(connection, record, RuleState.ACTIVE)
    again = rules.skip_again(connection, record)
    more = f" It skips {counted(again, 'requeued URL')} again." if again else ""
    return Done(f"Enabled {record.id}.{more}", {"action": "disable", "rule": record.id})
