"""What a crawl fetched and what it saved."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from crawler.frontier.entry import PAGES, PENDING, Kind, State
from crawler.frontier.record import RuleRecord, RuleState
from crawler.store import crawls, rules
from crawler.store.database import name_of
from crawler.store.schema import rules as rule_table
from crawler.store.schema import urls
from crawler.terminal import counted, printable
from dust.audit import error_bound
from dust.wording import tidy

SHOWN = 8
"""Rules, and reasons for failures, that a summary lists."""


@dataclass(frozen=True)
class Summary:
    crawl: int
    store: str
    outcome: str
    tally: Counter[State]
    answers: int
    bytes: int
    rules: list[RuleRecord]
    troubles: list[tuple[str, int]]
    """Why URLs failed or were refused, the commonest first."""
    shells: int
    unchanged: int
    seed: str
    """What became of the first seed."""

    @property
    def pages(self) -> int:
        return sum(self.tally[state] for state in PAGES)

    def lines(self) -> list[str]:
        tally, skipped = self.tally, self.tally[State.SKIPPED]
        ended = "finished" if self.outcome == crawls.FINISHED else f"stopped ({self.outcome})"
        saved = f"{skipped / (skipped + self.answers or 1):.0%} of the fetches"
        megabytes = skipped * self.bytes / (self.pages or 1) / 1e6
        rows = [
            ("fetched", self.answers, ""),
            (
                "kept",
                tally[State.KEPT],
                f"{self.unchanged:,} unchanged and not output" * bool(self.unchanged),
            ),
            ("dropped", tally[State.DROPPED], "duplicates"),
            ("marked", tally[State.MARKED], "duplicates, output with duplicate_of"),
            ("off topic", tally[State.OFF_TOPIC], ""),
            ("skipped", skipped, f"aliases: {saved} and about {megabytes:,.1f} MB saved"),
            (
                "trapped",
                tally[State.TRAPPED],
                "in endless series; see `scrapy duplicates --state trapped`",
            ),
            (
                "no page",
                tally[State.FAILED] + tally[State.REFUSED],
                "; ".join(f"{n:,} {why}" for why, n in self.troubles),
            ),
            ("shells", self.shells, "pages that need rendering; see DUSTCRAWL_RENDER"),
            ("waiting", sum(tally[state] for state in PENDING), "-s DUSTCRAWL_RESUME=1 continues"),
        ]
        lines = [f"Crawl {self.crawl} {ended}; its ledger is {self.store}"]
        lines += [
            f"  {name:<9}{n:>9,}  {note}".rstrip() for name, n, note in rows if n or name == "kept"
        ]
        if self.rules:
            lines.append(f"{counted(len(self.rules), 'rule')} saved fetches:")
        for rule in self.rules[:SHOWN]:
            lines.append(f"  {rule.id}  {rule.site}: {tidy(rule.rule).describe()}")
            lines.append(f"{'':14}{_evidence(rule)}")
        if len(self.rules) > SHOWN:
            lines.append("  `scrapy rules list` has the others")
        return [printable(line) for line in lines]


def summarize(connection: Connection, crawl: int, outcome: str) -> Summary:
    ours, url = urls.c.crawl == crawl, urls.c
    counts = select(
        func.count(url.status),
        func.coalesce(func.sum(url.size), 0),
        func.count().filter(url.reason.contains("needs rendering")),
        func.count().filter(url.reason.endswith("unchanged since the last crawl")),
    )
    answers, size, shells, unchanged = connection.execute(counts.where(ours)).one()
    missed = select(url.reason, func.count()).where(
        ours, url.state.in_((State.FAILED, State.REFUSED))
    )
    missed = missed.group_by(url.reason).order_by(func.count().desc()).limit(3)
    used = (
        rule_table.c.crawl == crawl,
        rule_table.c.skipped > 0,
        rule_table.c.state == RuleState.ACTIVE,
    )
    seeds = select(url.url, url.state, url.reason, url.original).where(ours, url.kind == Kind.SEED)
    seed = connection.execute(seeds.order_by(url.reason.is_(None)).limit(1)).first()
    return Summary(
        crawl,
        name_of(connection.engine.url),
        outcome,
        crawls.tally(connection, crawl),
        answers,
        int(size),
        sorted(rules.load(connection, *used), key=lambda record: -record.skipped),
        [(reason or "", count) for reason, count in connection.execute(missed)],
        shells,
        unchanged,
        _told(*seed) if seed else "",
    )


def _evidence(rule: RuleRecord) -> str:
    saved = f"{rule.source}, skipped {rule.skipped:,}"
    if not rule.checks:
        return f"{saved}, unchecked"
    bound = f"error below {error_bound(rule.checks):.1%}"
    return f"{saved}, support {rule.support:,}, {counted(rule.checks, 'check')} passed, {bound}"


def _told(url: str, state: str, reason: str | None, original: str | None) -> str:
    if state == State.REDIRECTED and reason:
        return f"{url} redirects to {original}, outside the crawl; start there or add -a hosts=…"
    return f"{url}: {reason or state}"
