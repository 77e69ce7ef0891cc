"""Rules and their evidence, which outlast a crawl."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields

from sqlalchemy import ColumnElement, Connection, case, func, select, update

from crawler.engine.aliases.record import RuleRecord, RuleState, Source
from crawler.engine.entry import State
from crawler.errors import UserError
from crawler.store import urls as url_rows
from crawler.store.database import insert
from crawler.store.schema import crawls, rules, urls
from dust.rules import notation
from dust.rules.ruleset import RuleSet, SiteRules

_FIELDS = [field.name for field in fields(RuleRecord) if field.name != "rule"]


def save(connection: Connection, records: Iterable[RuleRecord]) -> None:
    """Add or update rules. One that the user has disabled stays so."""
    rows = [
        {name: getattr(record, name) for name in ("id", *_FIELDS)}
        | {"notation": notation.to_table(record.rule)}
        for record in sorted(records, key=lambda record: record.id)
    ]
    if rows:
        statement = insert(connection.dialect.name, rules)
        disabled = rules.c.state == RuleState.DISABLED.value
        values = {name: statement.excluded[name] for name in _FIELDS}
        state = case((disabled, rules.c.state), else_=statement.excluded.state)
        upsert = statement.on_conflict_do_update(
            index_elements=["id"], set_={**values, "state": state}
        )
        connection.execute(upsert, rows)


def load(connection: Connection, *where: ColumnElement[bool]) -> list[RuleRecord]:
    """Rules in the order in which they apply."""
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


def find(connection: Connection, id: str) -> RuleRecord:
    """A rule by its id, or by a start of it that no other has."""
    found = load(connection, rules.c.id.startswith(id.lower(), autoescape=True))
    if len(found) != 1:
        problem = "several rules have ids that start with" if found else "no rule has the id"
        raise UserError(f"{problem} {id}; see `scrapy rules list`")
    return found[0]


def rule_set(connection: Connection, written: Iterable[SiteRules]) -> RuleSet:
    """The written rules, and the stored ones that are in force."""
    learned = defaultdict(list)
    for record in load(connection, rules.c.state == RuleState.ACTIVE):
        if record.source is not Source.WRITTEN:
            learned[record.site].append(record.rule)
    return RuleSet(written, learned)


def disabled_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(rules.c.id).where(rules.c.state == RuleState.DISABLED)))


def disable(connection: Connection, record: RuleRecord) -> int:
    """Disable a rule, and requeue what it skipped in the site's last crawl. Returns how many."""
    if record.source is Source.WRITTEN:
        raise UserError(f"rule {record.id} is written in a rule file; remove it there")
    set_state(connection, record, RuleState.DISABLED)
    met = select(urls.c.key).where(urls.c.crawl == crawls.c.id, urls.c.site == record.site)
    crawl = connection.scalar(select(func.max(crawls.c.id)).where(met.exists()))
    skipped = (urls.c.state == State.SKIPPED, urls.c.rules.contains(record.id))
    return url_rows.requeue(connection, crawl, *skipped) if crawl else 0


def enable(connection: Connection, record: RuleRecord) -> None:
    if record.state not in (RuleState.DISABLED, RuleState.ACTIVE):
        advice = "to use it all the same, write it in a rule file"
        raise UserError(f"rule {record.id} is {record.state}, not disabled; {advice}")
    set_state(connection, record, RuleState.ACTIVE)


def set_state(connection: Connection, record: RuleRecord, state: RuleState) -> None:
    connection.execute(update(rules).where(rules.c.id == record.id).values(state=state))
