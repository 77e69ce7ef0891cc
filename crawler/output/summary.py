"""What a crawl fetched and what it saved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rich.filesize import decimal
from sqlalchemy import Connection, func, select

from crawler.engine.aliases.record import RuleRecord, RuleState, Source
from crawler.engine.entry import PAGES, PENDING, UNCHANGED, Kind, State
from crawler.engine.redirects import MOVED
from crawler.engine.watch import NOTICE
from crawler.output.terminal import at_most, counted, printable
from crawler.store import changes, crawls, rules, stale
from crawler.store.database import name_of
from crawler.store.schema import rules as rule_table
from crawler.store.schema import urls
from dust.audit import error_bound
from fingerprints.judging.judge import NEEDS_RENDERING
from fingerprints.storing.index import OTHER_ITEMS

SHOWN = 8
"""Rules, and reasons for failures, that a summary lists."""


@dataclass(frozen=True)
class Summary:
    crawl: int
    store: str
    outcome: str
    tally: Counter[State]
    answers: int
    probes: int
    bytes: int
    rules: list[RuleRecord]
    troubles: list[tuple[str, int]]
    """Why URLs failed or were refused, the commonest first."""
    shells: int
    short: int
    unchanged: int
    other_items: int
    """Pages that are kept only since a spider's own items differ."""
    seed: str
    """What became of the first seed."""
    walled: str
    """The same for one of the walled URLs."""
    stops: Sequence[str]
    moves: list[str]
    doubted: list[RuleRecord]
    """Written rules under which pages have differed."""
    stale: int
    since: int | None
    changes: Counter[changes.Kind]

    @property
    def pages(self) -> int:
        return sum(self.tally[state] for state in PAGES)

    @property
    def is_unfinished(self) -> bool:
        """Whether it ran out of patience with a site, rather than being stopped."""
        return self.outcome == crawls.UNAVAILABLE

    def lines(self) -> list[str]:
        ended = "finished" if self.outcome == crawls.FINISHED else f"stopped ({self.outcome})"
        lines = [*self._lacks(), f"Crawl {self.crawl} {ended}; its store is {self.store}"]
        lines += self.moves
        for name, count, note in self._figures():
            if count or name == "kept":
                lines.append(f"  {name:<9}{count:>9,}  {note}".rstrip())
        if self.since:
            told = ", ".join(f"{self.changes[kind]:,} {kind}" for kind in changes.Kind)
            lines.append(f"Since crawl {self.since}: {told}; `scrapy changes` lists them")
        if self.rules:
            lines.append(f"{counted(len(self.rules), 'rule')} saved fetches:")
        for rule in self.rules[:SHOWN]:
            lines.append(f"  {rule.id}  {rule.site}: {rule.in_words}")
            lines.append(f"{'':14}{_evidence(rule)}")
        if len(self.rules) > SHOWN:
            lines.append("  `scrapy rules list` has the others")
        return [printable(line) for line in lines]

    def _lacks(self) -> list[str]:
        lines = [f"STOPPED: {cause}" for cause in self.stops]
        for rule in self.doubted[:SHOWN]:
            lines += [
                f"PAGES MAY BE MISSING: with your rule to {rule.in_words}, these pages are merged:",
                f"  {' and '.join(rule.counter_example or ())}; see `scrapy rules test`",
            ]
        if self.is_unfinished and not self.stops:
            missing = sum(self.tally[state] for state in (*PENDING, State.FAILED, State.WALLED))
            lines.append(f"UNFINISHED: {self.outcome}, and {counted(missing, 'URL')} gave no page.")
            lines.append("  -s DUSTCRAWL_RESUME=1 continues; DUSTCRAWL_WAIT sets how long to wait")
        if walled := self.tally[State.WALLED]:
            lines += [
                f"PAGES MAY BE MISSING: {counted(walled, 'URL')} met a wall or a soft 404, such as",
                f"  {self.walled}",
                "  If a browser shows more there, a login or a higher DOWNLOAD_DELAY may help.",
            ]
        if self.pages == self.short == 1 and not self.shells:
            lines.append("PAGES MAY BE MISSING: the only page is short, and may be a wall")
        if self.shells:
            shells = counted(self.shells, "page")
            lines.append(f"TEXT MAY BE MISSING: scripts would build {shells}; see DUSTCRAWL_RENDER")
        return lines

    def _figures(self) -> list[tuple[str, int, str]]:
        tally, skipped = self.tally, self.tally[State.SKIPPED]
        share = skipped / (skipped + self.answers or 1)
        size = decimal(skipped * self.bytes // (self.pages or 1))
        unchanged = f"{self.unchanged:,} unchanged and not output" if self.unchanged else ""
        troubles = "; ".join(f"{reason} ({count:,})" for reason, count in self.troubles)
        return [
            ("fetched", self.answers, ""),
            ("probes", self.probes, "of these: second fetches, which show what is noise"),
            ("kept", tally[State.KEPT], unchanged),
            (
                "of these",
                self.other_items,
                "copies whose items differ; see DUSTCRAWL_IGNORE_FIELDS",
            ),
            ("dropped", tally[State.DROPPED], "duplicates"),
            ("flagged", tally[State.FLAGGED], "duplicates, output with duplicate_of"),
            ("off topic", tally[State.OFF_TOPIC], "`scrapy relevance` lists the near misses"),
            ("skipped", skipped, f"aliases: {share:.0%} of the fetches and about {size} saved"),
            ("trapped", tally[State.TRAPPED], "see `scrapy duplicates --state trapped`"),
            ("barren", tally[State.BARREN], "see `scrapy duplicates --state barren`"),
            ("walled", tally[State.WALLED], "see `scrapy duplicates --state walled`"),
            ("no page", tally[State.FAILED] + tally[State.REFUSED], troubles),
            ("stale", self.stale, "not fetched this time; `scrapy export` has their last version"),
            ("shells", self.shells, "pages that need rendering"),
            ("waiting", sum(tally[state] for state in PENDING), "-s DUSTCRAWL_RESUME=1 continues"),
        ]


def summarize(
    connection: Connection, crawl: int, outcome: str, stops: Sequence[str] = ()
) -> Summary:
    ours, url = urls.c.crawl == crawl, urls.c
    counts = select(
        func.count(url.status),
        func.coalesce(func.sum(url.size), 0),
        func.count().filter(url.reason.contains(NEEDS_RENDERING)),
        func.count().filter(url.length < NOTICE),
        func.count().filter(url.reason.endswith(UNCHANGED)),
        func.count().filter(url.reason.startswith(OTHER_ITEMS)),
    )
    answers, size, shells, short, unchanged, other_items = connection.execute(
        counts.where(ours)
    ).one()
    missed = select(url.reason, func.count()).where(
        ours, url.state.in_((State.FAILED, State.REFUSED))
    )
    missed = missed.group_by(url.reason).order_by(func.count().desc()).limit(3)
    used = (
        rule_table.c.crawl == crawl,
        rule_table.c.skipped > 0,
        rule_table.c.state == RuleState.ACTIVE,
    )
    fates = select(url.url, url.state, url.reason).where(ours)
    seeds = fates.where(url.kind == Kind.SEED)
    walled = connection.execute(fates.where(url.state == State.WALLED).limit(1)).first()
    seed = connection.execute(
        seeds.order_by(url.state == State.REDIRECTED, url.reason.is_(None)).limit(1)
    ).first()
    moved = select(url.url, url.original).where(
        ours, url.state == State.REDIRECTED, url.reason == MOVED
    )
    moves = connection.execute(moved.limit(SHOWN)).all()
    ended = crawls.by_id(connection, crawl)
    probes, earlier = ended.probes, crawls.before(connection, ended) if ended.seeds else None
    changed = changes.between(connection, earlier, ended) if earlier else ()
    return Summary(
        crawl,
        name_of(connection.engine.url),
        outcome,
        crawls.tally(connection, crawl),
        answers + probes,
        probes,
        int(size),
        sorted(rules.load(connection, *used), key=lambda record: -record.skipped),
        [(reason or "", count) for reason, count in connection.execute(missed)],
        shells,
        short,
        unchanged,
        other_items,
        _told(*seed) if seed else "",
        _told(*walled) if walled else "",
        stops,
        [f"The seed {old} redirects to {new}, so that site was crawled" for old, new in moves],
        [
            r
            for r in rules.load(connection, used[0], rule_table.c.source == Source.WRITTEN)
            if r.counter_example
        ],
        stale.count(connection, ended),
        earlier.id if earlier else None,
        Counter(change.kind for change in changed),
    )


def _evidence(rule: RuleRecord) -> str:
    saved = f"{rule.source}, skipped {rule.skipped:,}"
    if not rule.checks:
        return f"{saved}, unchecked"
    bound = f"error below {at_most(error_bound(rule.checks))}"
    return f"{saved}, support {rule.support:,}, {counted(rule.checks, 'check')} passed, {bound}"


def _told(url: str, state: str, reason: str | None) -> str:
    return f"{url}: {reason or state}"
