"""Disabling, enabling, pinning and unpinning a learned rule."""

from __future__ import annotations

from sqlalchemy import Connection

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.shared_rules import members_of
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
    if not (members := [one for one in members_of(record) if one.source is not Source.WRITTEN]):
        raise UserError(f"rule {record.id} is written in a rule file; remove it there, or unpin it")
    requeued = sum(rules.requeue_skips(connection, one, crawl) for one in members)
    if all(one.state is RuleState.DISABLED for one in members) and not requeued:
        return Done(f"Rule {record.id} is disabled already.")
    for one in members:
        rules.set_state(connection, one, RuleState.DISABLED)
    more = f" Requeued {counted(requeued, 'skipped URL')}. {RESUME}." if requeued else ""
    return Done(f"Disabled {record.id}.{more}", {"action": "enable", "rule": record.id})


def _enable(connection: Connection, record: RuleRecord) -> Done:
    disabled = [one for one in members_of(record) if one.state is RuleState.DISABLED]
    if not disabled and record.state is RuleState.ACTIVE:
        return Done(f"Rule {record.id} is in force already.")
    if not disabled:
        advice = "to use it all the same, write it in a rule file"
        raise UserError(f"rule {record.id} is {record.state}, not disabled; {advice}")
    for one in disabled:
        rules.set_state(connection, one, RuleState.ACTIVE)
    again = sum(rules.skip_again(connection, one) for one in disabled)
    more = f" It skips {counted(again, 'requeued URL')} again." if again else ""
    return Done(f"Enabled {record.id}.{more}", {"action": "disable", "rule": record.id})
