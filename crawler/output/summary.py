"""What a crawl fetched and what it saved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.filesize import decimal
from sqlalchemy import Connection, Select, func, or_, select

from crawler.changes import listing, stale
from crawler.engine.causes import ACTING, Cause
from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.engine.url import PAGES, PENDING, Kind, State
from crawler.engine.walls.looks import NOTICE
from crawler.output.shared_rules import in_brief, merged
from crawler.output.terminal import at_most, counted, printable
from crawler.store import crawls, programs, rules
from crawler.store.database import name_of
from crawler.store.schema import rules as rule_table
from crawler.store.schema import urls
from crawler.store.urls import has_cause
from dust.audit import error_bound, share_ruled_out
from fingerprints.storing.schema import documents
from fingerprints.verdict import Basis

SHOWN = 8
"""Rules, and moved seeds, that a summary lists."""
ROUTES = 2
"""Routes that call for a warning. A single one is often a widget's."""
RENDER = "-s DUSTCRAWL_RENDER=1"
TROUBLES = 3
"""Reasons for failures, and series, that it lists."""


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
    acting: int
    """Links that a logged-in crawl has left, since they may change something."""
    shells: int
    growing: int
    """Pages with a list that ends in a button, which nobody has pressed."""
    routes: int
    """Links such as `#/setup`, on sites that were not rendered."""
    short: int
    """Pages that are short enough to be a notice."""
    unchanged: int
    other_items: int
    """Pages that are kept only since a spider's own items differ."""
    seed: str
    """What became of the first seed."""
    walled: int
    """URLs behind a wall that may be pages, unlike the target of each page's "Reply"."""
    first_walled: str
    audited: int
    """The URLs that were left unfetched on the crawl's own evidence."""
    is_shared: bool
    """Whether their audit rests on sites with the same software too."""
    risk: float
    series: list[str]
    """The last addresses of the series that were cut off."""
    stops: Sequence[str]
    moves: list[str]
    doubted: list[RuleRecord]
    """Written rules under which pages have differed."""
    stale: int
    since: int | None
    """The earlier crawl that `changes` refers to."""
    changes: Counter[listing.Kind]

    @property
    def pages(self) -> int:
        return sum(self.tally[state] for state in PAGES)

    @property
    def is_unfinished(self) -> bool:
        """Whether it ran out of patience with a site, rather than being stopped."""
        return self.outcome == crawls.UNAVAILABLE

    def lines(self) -> list[str]:
        ended = "finished" if self.outcome == crawls.FINISHED else f"stopped ({self.outcome})"
        lines = [*self._warnings(), f"Crawl {self.crawl} {ended}; its store is {self.store}"]
        lines += self.moves
        for name, count, note in self._figures():
            if count or name == "kept":
                lines.append(f"  {name:<9}{count:>9,}  {note}".rstrip())
        lines += self._left()
        if self.since:
            told = ", ".join(f"{self.changes[kind]:,} {kind}" for kind in listing.Kind)
            lines.append(f"Since crawl {self.since}: {told}; `scrapy changes` lists them")
        if self.rules:
            lines.append(f"{counted(len(self.rules), 'rule')} saved fetches:")
        for rule in self.rules[:SHOWN]:
            lines.append(f"  {rule.id}  {in_brief(rule.site)}: {rule.in_words}")
            lines.append(f"{'':14}{_evidence(rule)}")
        if len(self.rules) > SHOWN:
            lines.append("  `scrapy rules list` has the others")
        return [printable(line) for line in lines]

    def _warnings(self) -> list[str]:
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
        if walled := self.walled:
            lines += [
                f"PAGES MAY BE MISSING: {counted(walled, 'URL')} met a wall or a soft 404, such as",
                f"  {self.first_walled}",
                "  If a browser shows more there, a login or a higher DOWNLOAD_DELAY may help.",
            ]
        if self.acting:
            lines += [
                f"LINKS LEFT: {counted(self.acting, 'link')} may change something, or log out.",
                "  `scrapy duplicates --state refused --reason 'link that acts'` lists them",
            ]
        if self.pages == self.short == 1 and not self.shells:
            lines.append("PAGES MAY BE MISSING: the only page is short, and may be a wall")
        if self.routes >= ROUTES or 0 < self.shells == self.pages:
            what = f"{counted(self.routes, 'route')} (#/…)" if self.routes else "the site's links"
            lines.append(f"PAGES MAY BE MISSING: only a browser shows {what}; {RENDER} gets them")
        if self.growing:
            pages = counted(self.growing, "page")
            lines.append(
                f"PAGES MAY BE MISSING: on {pages}, a list ends in a button; {RENDER} tries it"
            )
        if self.shells:
            shells = counted(self.shells, "page")
            lines.append(f"TEXT MAY BE MISSING: scripts would build {shells}; see DUSTCRAWL_RENDER")
        return lines

    def _left(self) -> list[str]:
        lines, left = [], counted(self.audited, "URL")
        if self.audited and self.outcome == crawls.FINISHED:
            share = f"{share_ruled_out(self.risk) * 100:g}%"
            where = " on sites with this software" * self.is_shared
            lines.append(
                f"Left {left} unfetched; with 95% confidence, under {share} of all that "
                f"were put aside{where} hold anything new"
            )
        elif self.audited:
            lines.append(f"Put {left} aside; they are checked when the crawl is finished")
        if self.series:
            many = f"{len(self.series):,} series that stayed empty"
            lines.append(f"Stopped following {many}, after:")
            lines += [f"  {url}" for url in self.series[:TROUBLES]]
        if len(self.series) > TROUBLES:
            lines.append("  `scrapy duplicates --state trapped` has the others")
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
    connection: Connection, crawl: int, outcome: str, risk: float, stops: Sequence[str] = ()
) -> Summary:
    ours, url, ended = urls.c.crawl == crawl, urls.c, crawls.by_id(connection, crawl)
    is_shell = url.state.in_(PAGES) & url.length.is_not(None) & url.likeness.is_(None)
    is_walled = (url.state == State.WALLED) & url.cause.is_distinct_from(Cause.SAME_LINK.name)
    query = select(
        func.count(url.status).label("answers"),
        func.coalesce(func.sum(url.size), 0).label("bytes"),
        func.count().filter(has_cause(Cause.ROUTE)).label("routes"),
        func.count().filter(url.may_grow & (url.state == State.KEPT)).label("growing"),
        func.count().filter(is_shell).label("shells"),
        func.count().filter(has_cause(*ACTING)).label("acting"),
        func.count().filter(is_walled).label("walled"),
        func.count().filter(has_cause(Cause.PUT_ASIDE, Cause.BARREN_FAMILY)).label("barren"),
        func.count().filter(url.length < NOTICE).label("short"),
        func.count().filter(has_cause(Cause.UNCHANGED)).label("unchanged"),
    )
    counts = connection.execute(query.where(ours)).one()
    other_items = select(func.count()).where(
        documents.c.corpus == crawl, documents.c.basis == Basis.OTHER_ITEMS
    )
    fates = select(url.url, url.state, url.reason).where(ours)
    seeds = fates.where(url.kind == Kind.SEED)
    seeds = seeds.order_by(url.state == State.REDIRECTED, url.cause.is_(None))
    is_of_note = or_(rule_table.c.skipped > 0, rule_table.c.source == Source.WRITTEN)
    records = rules.load(connection, rule_table.c.crawl == crawl, is_of_note)
    used = (rule for rule in records if rule.skipped and rule.state is RuleState.ACTIVE)
    earlier = crawls.before(connection, ended) if ended.seeds else None
    changed = listing.between(connection, earlier, ended) if earlier else ()
    return Summary(
        crawl=crawl,
        store=name_of(connection.engine.url),
        outcome=outcome,
        tally=crawls.tally(connection, crawl),
        answers=counts.answers + ended.probes,
        probes=ended.probes,
        bytes=int(counts.bytes),
        rules=sorted(merged(used), key=lambda rule: -rule.skipped),
        troubles=_troubles(connection, crawl),
        acting=counts.acting,
        shells=counts.shells,
        routes=counts.routes,
        growing=counts.growing,
        short=counts.short,
        unchanged=counts.unchanged,
        other_items=connection.scalar(other_items) or 0,
        seed=_first_fate(connection, seeds),
        walled=counts.walled,
        first_walled=_first_fate(connection, fates.where(is_walled)),
        audited=counts.barren + _skipped_on_evidence(connection, crawl, records),
        is_shared=programs.has_shared(connection, crawl),
        risk=risk,
        series=_series(connection, crawl),
        stops=stops,
        moves=_moves(connection, crawl),
        doubted=[r for r in records if r.source is Source.WRITTEN and r.counter_example],
        stale=stale.count(connection, ended),
        since=earlier.id if earlier else None,
        changes=Counter(change.kind for change in changed),
    )


def _troubles(connection: Connection, crawl: int) -> list[tuple[str, int]]:
    url = urls.c
    query = select(url.reason, func.count()).group_by(url.reason).order_by(func.count().desc())
    query = query.where(url.crawl == crawl, url.state.in_((State.FAILED, State.REFUSED)))
    return [(reason or "", count) for reason, count in connection.execute(query.limit(TROUBLES))]


def _skipped_on_evidence(connection: Connection, crawl: int, records: list[RuleRecord]) -> int:
    """Count the skipped URLs that are part of the audit's pool."""
    audited = {r.id for r in records if not (r.source is Source.WRITTEN or r.only_reorders)}
    query = select(urls.c.rules, func.count()).group_by(urls.c.rules)
    rows = connection.execute(query.where(urls.c.crawl == crawl, has_cause(Cause.RULE)))
    return sum(count for ids, count in rows if not audited.isdisjoint((ids or "").split()))


def _series(connection: Connection, crawl: int) -> list[str]:
    """Return the pages whose links are trapped: each series' last, and one of a maze."""
    url = urls.c
    parents = select(url.parent).distinct().where(url.crawl == crawl).order_by(url.parent)
    mazes = select(func.min(url.parent)).where(url.crawl == crawl, has_cause(Cause.MAZE))
    queries = parents.where(has_cause(Cause.ECHOES)), mazes.group_by(url.site)
    return [last for query in queries for last in connection.scalars(query) if last]


def _moves(connection: Connection, crawl: int) -> list[str]:
    url = urls.c
    query = select(url.url, url.original).limit(SHOWN)
    query = query.where(url.crawl == crawl, has_cause(Cause.MOVED))
    moves = connection.execute(query)
    return [f"The seed {old} redirects to {new}, so that site was crawled" for old, new in moves]


def _first_fate(connection: Connection, fates: Select[Any]) -> str:
    first = connection.execute(fates.limit(1)).first()
    return f"{first.url}: {first.reason or first.state}" if first else ""


def _evidence(rule: RuleRecord) -> str:
    saved = f"{rule.source}, skipped {rule.skipped:,}"
    if not rule.checks:
        return f"{saved}, unchecked"
    bound = f"error below {at_most(error_bound(rule.checks))}"
    return f"{saved}, support {rule.support:,}, {counted(rule.checks, 'check')} passed, {bound}"
