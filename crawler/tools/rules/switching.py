"""Disabling, enabling, pinning and unpinning a learned rule."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import Connection

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.shared_rules import members_of
from crawler.output.terminal import counted
from crawler.store import crawls, rules
from crawler.tools.done import RESUME, Done
from crawler.tools.rules import known, pinning

VERBS = ("disable", "enable", "pin", "unpin")


def switch(
    verb: str, connection: Connection, options: Options, record: RuleRecord, crawl: int | None
) -> Done:
    """Do one of VERBS. Disabling requeues skips in `crawl`, by default in each site's last."""
    if verb in ("pin", "unpin"):
        return _pin(connection, options, record.id, verb == "pin")
    if verb == "disable":
        if not (members := [m for m in members_of(record) if m.source is not Source.WRITTEN]):
            advice = "remove it there, or unpin it"
            raise UserError(f"rule {record.id} is written in a rule file; {advice}")
        return _disable(connection, record.id, members, [crawl])
    if disabled := [one for one in members_of(record) if one.state is RuleState.DISABLED]:
        return _enable(connection, record.id, disabled)
    if record.state is RuleState.ACTIVE:
        return Done(f"Rule {record.id} is in force already.")
    advice = "to use it all the same, write it in a rule file"
    raise UserError(f"rule {record.id} is {record.state}, not disabled; {advice}")


def _pin(connection: Connection, options: Options, id: str, pins: bool) -> Done:
    record = known.find(known.records(options), id)
    if pinning.is_pinned(options, record) == pins:
        return Done(f"Rule {id} is in {'a rule file already' if pins else 'no rule file'}.")
    if pins:
        running = {crawl.id for crawl in crawls.every(connection) if crawl.outcome is None}
        if checking := running.intersection(one.crawl for one in members_of(record)):
            advice = "pin it when that has ended, since it may yet prove wrong"
            raise UserError(f"crawl {max(checking)} is still checking rule {id}; {advice}")
        text = f"Pinned rule {id} in {pinning.pin(options, record)}."
    else:
        text = f"Took rule {id} out of {pinning.unpin(options, record)}."
    return Done(text, partial(_pin, options=options, id=id, pins=not pins))


def _disable(
    connection: Connection, id: str, members: Sequence[RuleRecord], within: Collection[int | None]
) -> Done:
    requeued = sum(rules.requeue_skips(connection, m, crawl) for m in members for crawl in within)
    disabled = rules.disabled_ids(connection)
    if not (changed := [one for one in members if one.id not in disabled]) and not requeued:
        return Done(f"Rule {id} is disabled already.")
    for one in changed:
        rules.set_state(connection, one, RuleState.DISABLED)
    more = f" Requeued {counted(requeued, 'skipped URL')}. {RESUME}." if requeued else ""
    return Done(f"Disabled rule {id}.{more}", partial(_enable, id=id, members=changed or members))


def _enable(connection: Connection, id: str, members: Sequence[RuleRecord]) -> Done:
    for one in members:
        rules.set_state(connection, one, RuleState.ACTIVE)
    again = [crawl for one in members for crawl in rules.skip_again(connection, one)]
    more = f" It skips {counted(len(again), 'requeued URL')} again." if again else ""
    undo = partial(_disable, id=id, members=members, within=set(again))
    return Done(f"Enabled rule {id}.{more}", undo)
