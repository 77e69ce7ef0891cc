"""The summary of a crawl: what it lacks, what it fetched and what it saved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rich.filesize import decimal
from sqlalchemy import ColumnElement, Connection, func, select

from crawler.changes import listing, stale
from crawler.engine.causes import Cause
from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.output import counts
from crawler.output.shared_rules import in_brief, merged
from crawler.output.terminal import at_most, counted, printable
from crawler.output.warnings import RESUME, warnings_of
from crawler.store import crawls, programs, rules
from crawler.store.database import name_of
from crawler.store.schema import rules as rule_table
from crawler.store.schema import urls
from crawler.store.urls import has_cause
from dust.audit import error_bound, share_ruled_out
from fingerprints.storing.schema import documents
from fingerprints.verdict import Basis

WARNINGS, RULES, EXAMPLES = 50, 8, 3
"""The most that a summary prints of each."""
COLUMNS = (
    *("crawl", "name", "spider", "started", "outcome", "kept", "dropped", "skipped", "waiting"),
    *("seeds", "seconds", "sites", "fetched", "probes", "unchanged", "flagged", "off_topic"),
    *("trapped", "barren", "walled", "failed", "refused", "stale", "shells", "warnings"),
)
"""The keys of `Summary.row`."""


class Summary:
    """A crawl's counts and warnings, as its store has them now."""

    def __init__(self, connection: Connection, crawl: crawls.Crawl) -> None:
        self._connection, self.crawl = connection, crawl
        by_site, count = counts.by_site(connection, crawl.id), Counter[str]()
        for of_site in by_site.values():
            count.update(of_site)
        count["sites"] = sum(bool(one["seeds"] or one["pages"]) for one in by_site.values())
        count["probes"], count["fetched"] = crawl.probes, count["answered"] + crawl.probes
        count["stale"] = stale.count(connection, crawl)
        self.count, self.warnings = count, warnings_of(connection, crawl, by_site)

    def row(self) -> dict[str, Any]:
        """Return the summary for programs."""
        crawl = self.crawl
        about = crawl._asdict() | {
            "crawl": crawl.id,
            "started": datetime.fromtimestamp(crawl.started).isoformat(" ", "seconds"),
            "outcome": crawl.outcome or "unfinished",
            "seconds": crawl.ended and round(crawl.ended - crawl.started, 1),
            "warnings": list(map(str, self.warnings)),
        }
        return {name: about.get(name, self.count[name]) for name in COLUMNS}

    def text(self, risk: float) -> str:
        """Return the summary for people. `risk` is the crawl's DUSTCRAWL_RISK."""
        is_used = rule_table.c.crawl == self.crawl.id, rule_table.c.skipped > 0
        used = rules.load(self._connection, *is_used)
        lines = list(map(str, self.warnings[:WARNINGS]))
        if more := len(self.warnings[WARNINGS:]):
            lines.append(f"`dustcrawl crawls --format jsonl` has {counted(more, 'more warning')}")
        store = name_of(self._connection.engine.url)
        lines.append(f"Crawl {self.crawl.id} {self.crawl.ending}; its store is {store}")
        lines += [*self._moves(), *self._figures(), *self._audit(used, risk), *self._series()]
        return "\n".join(map(printable, [*lines, *self._changes(), *_savings(used)]))

    def _moves(self) -> Iterator[str]:
        query = select(urls.c.url, urls.c.original).where(self._ours(Cause.MOVED)).limit(RULES)
        for old, new in self._connection.execute(query).all():
            yield f"The seed {old} redirects to {new}, so that site was crawled"

    def _figures(self) -> Iterator[str]:
        count, skipped = self.count, self.count["skipped"]
        share = skipped / (skipped + count["fetched"] or 1)
        size = decimal(skipped * count["bytes"] // (count["pages"] or 1))
        unchanged = f"{count['unchanged']:,} unchanged and not output" * bool(count["unchanged"])
        listed = "; `dustcrawl duplicates --state {}` lists them".format
        notes = {
            "fetched": "",
            "probes": "of these: second fetches, which show what changes by itself",
            "kept": unchanged,
            "of these": "copies whose items differ; see DUSTCRAWL_IGNORE_FIELDS",
            "dropped": "duplicates",
            "flagged": "duplicates, output with duplicate_of",
            "off topic": "`dustcrawl relevance` lists the near misses",
            "skipped": f"aliases: {share:.0%} of the fetches and about {size} saved",
            "trapped": f"not fetched, in endless series{listed('trapped')}",
            "barren": f"not fetched, like others that brought nothing new{listed('barren')}",
            "walled": f"gave only a login, error or block page{listed('walled')}",
            "no page": self._troubles(),
            "stale": "not fetched this time; `dustcrawl export` has their last version",
            "shells": "pages whose text scripts would build",
            "waiting": RESUME,
        }
        others = {"of these": self._other_items(), "no page": count["failed"] + count["refused"]}
        for name, note in notes.items():
            if (number := others.get(name, count[name.replace(" ", "_")])) or name == "kept":
                yield f"  {name:<9}{number:>9,}  {note}".rstrip()

    def _other_items(self) -> int:
        """Count the pages that are kept only since a spider's own items differ."""
        is_kept = documents.c.corpus == self.crawl.id, documents.c.basis == Basis.OTHER_ITEMS
        return self._connection.scalar(select(func.count()).where(*is_kept)) or 0

    def _troubles(self) -> str:
        """Return the commonest reasons for which URLs failed or were refused."""
        query = select(urls.c.reason, func.count()).where(
            urls.c.crawl == self.crawl.id, counts.NO_PAGE
        )
        query = query.group_by(urls.c.reason).order_by(func.count().desc()).limit(EXAMPLES)
        return "; ".join(f"{reason} ({n:,})" for reason, n in self._connection.execute(query))

    def _audit(self, used: list[RuleRecord], risk: float) -> Iterator[str]:
        """Say how many URLs were left on the crawl's own evidence, and how sure that is."""
        audited = {r.id for r in used if not (r.source is Source.WRITTEN or r.only_reorders)}
        query = select(urls.c.rules, func.count()).where(self._ours(Cause.RULE))
        rows = self._connection.execute(query.group_by(urls.c.rules))
        skipped = sum(n for ids, n in rows if not audited.isdisjoint((ids or "").split()))
        left = self.count["put_aside"] + skipped
        if left and self.crawl.has_finished:
            is_shared = programs.has_shared(self._connection, self.crawl.id)
            yield (
                f"Left {counted(left, 'URL')} unfetched; with 95% confidence, under "
                f"{share_ruled_out(risk) * 100:g}% of all that were put aside"
                f"{' on sites with this software' * is_shared} hold anything new"
            )
        elif left:
            yield f"Put {counted(left, 'URL')} aside; they are checked when the crawl is finished"

    def _series(self) -> Iterator[str]:
        """Name the pages whose links are trapped: the last of each series, and one of a maze."""
        parent = urls.c.parent
        ends = select(parent).distinct().where(self._ours(Cause.ECHOES)).order_by(parent)
        mazes = select(func.min(parent)).where(self._ours(Cause.MAZE)).group_by(urls.c.site)
        if found := [u for query in (ends, mazes) for u in self._connection.scalars(query) if u]:
            yield f"Stopped following {len(found):,} series that stayed empty, after:"
            yield from (f"  {url}" for url in found[:EXAMPLES])

    def _changes(self) -> Iterator[str]:
        if self.crawl.seeds and (earlier := crawls.before(self._connection, self.crawl)):
            changes = listing.between(self._connection, earlier, self.crawl)
            kinds = Counter(change.kind for change in changes)
            told = ", ".join(f"{kinds[kind]:,} {kind}" for kind in listing.Kind)
            yield f"Since crawl {earlier.id}: {told}; `dustcrawl changes` lists them"
            for reason, count in Counter(c.reason for c in changes if c.reason).items():
                yield f"  {count:,} of the changed: {reason}"

    def _ours(self, cause: Cause) -> ColumnElement[bool]:
        return (urls.c.crawl == self.crawl.id) & has_cause(cause)


def _savings(used: list[RuleRecord]) -> Iterator[str]:
    """Yield the lines on the rules that have saved the most fetches."""
    if active := merged(rule for rule in used if rule.state is RuleState.ACTIVE):
        yield f"{counted(len(active), 'rule')} saved fetches:"
    for rule in sorted(active, key=lambda rule: -rule.skipped)[:RULES]:
        yield f"  {rule.id}  {in_brief(rule.site)}: {rule.in_words}"
        yield f"{'':14}{rule.source}, skipped {rule.skipped:,}, {_evidence(rule)}"
    if len(active) > RULES:
        yield "  `dustcrawl rules list` has the others"


def _evidence(rule: RuleRecord) -> str:
    if not rule.checks:
        return "unchecked"
    bound = f"error below {at_most(error_bound(rule.checks))}"
    return f"support {rule.support:,}, {counted(rule.checks, 'check')} passed, {bound}"
