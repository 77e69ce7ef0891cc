"""Rules and their evidence, which outlast a crawl."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, case, func, or_, select, update

from crawler.engine.causes import Cause
from crawler.engine.leaving.kin import key_of
from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source, cited
from crawler.engine.url import State
from crawler.store import urls as url_rows
from crawler.store.schema import crawls, marks, reports, rules, urls
from dust.rules import notation
from fingerprints.storing.statements import insert

_FIELDS = [field.name for field in fields(RuleRecord) if field.name != "rule"]
_EVIDENCE = ("source", "support", "checks", "examples")


def save(connection: Connection, records: Iterable[RuleRecord]) -> None:
    """Add or update rules. This disables or enables none, and a pinned one keeps its evidence."""
    rows = [
        {name: getattr(record, name) for name in ("id", *_FIELDS)}
        | {"notation": notation.to_table(record.rule)}
        for record in sorted(records, key=lambda record: record.id)
    ]
    if rows:
        statement = insert(connection.dialect.name, rules)
        new, old = statement.excluded, rules.c
        is_users = or_(old.state == RuleState.DISABLED.value, new.state == RuleState.DISABLED.value)
        is_pinned = and_(new.source == Source.WRITTEN.value, old.source != Source.WRITTEN.value)
        values: dict[str, Any] = {name: new[name] for name in _FIELDS}
        values |= {name: case((is_pinned, old[name]), else_=new[name]) for name in _EVIDENCE}
        values["state"] = case((is_users, old.state), else_=new.state)
        upsert = statement.on_conflict_do_update(index_elements=["id"], set_=values)
        connection.execute(upsert, rows)


def load(connection: Connection, *where: ColumnElement[bool]) -> list[RuleRecord]:
    """Return stored rules in the order in which they apply."""
    query = select(rules).where(*where).order_by(rules.c.site, rules.c.place, rules.c.id)
    records = []
    for row in connection.execute(query).mappings():
        record = RuleRecord(
            rule=notation.from_table(row["notation"]), **{n: row[n] for n in _FIELDS}
        )
        record.source, record.state = Source(record.source), RuleState(record.state)
        records.append(record)
    return records


def of_site(connection: Connection, site: str) -> list[RuleRecord]:
    return load(connection, rules.c.site == site)


def disabled_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(rules.c.id).where(rules.c.state == RuleState.DISABLED)))


def requeue_skips(connection: Connection, record: RuleRecord, crawl: int | None) -> int:
    """Requeue what a rule has skipped, by default in its site's last crawl. Return how many."""
    met = select(urls.c.key).where(urls.c.crawl == crawls.c.id, urls.c.site == record.site)
    crawl = crawl or connection.scalar(select(func.max(crawls.c.id)).where(met.exists()))
    skipped = (urls.c.state == State.SKIPPED, urls.c.rules.contains(record.id))
    return url_rows.requeue(connection, crawl, *skipped) if crawl else 0


def skip_again(connection: Connection, record: RuleRecord) -> Sequence[int]:
    """Undo `requeue_skips` where no crawl, mark or rule has stepped in. Return each URL's crawl."""
    row = urls.c
    is_marked = select(marks.c.key).where(marks.c.site == row.site, marks.c.key == row.key).exists()
    others = (~row.rules.contains(other) for other in disabled_ids(connection))
    requeued = row.crawl.in_(select(crawls.c.id)), row.state == State.NEW, row.status.is_(None)
    where = *requeued, row.rules.contains(record.id), row.original.is_not(None), ~is_marked, *others
    changed: list[int] = []
    for ids in connection.scalars(select(row.rules).where(*where).distinct()).all():
        used = sorted(load(connection, rules.c.id.in_(ids.split())), key=lambda r: ids.find(r.id))
        skipped = url_rows.columns_of(State.SKIPPED.because(Cause.RULE, rules=cited(used)))
        again = update(urls).where(*where, row.rules == ids).values(skipped)
        changed += connection.scalars(again.returning(row.crawl))
    for crawl in set(changed):
        url_rows.close_again(connection, crawl)
    return changed


def set_state(connection: Connection, record: RuleRecord, state: RuleState) -> None:
    """Disable or enable a rule. One that was retired must be proven anew before it skips."""
    is_unproven = rules.c.is_unproven | (rules.c.state == RuleState.RETIRED.value)
    ours = update(rules).where(rules.c.id == record.id)
    connection.execute(ours.values(state=state, is_unproven=is_unproven))
    if state is RuleState.DISABLED:  # Other sites must not take it over from this one.
        told = update(reports).where(reports.c.site == record.site)
        connection.execute(told.where(reports.c.key == key_of(record.rule)).values(is_refuted=True))
