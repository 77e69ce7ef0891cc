"""`dustcrawl why`: what became of one URL, in sentences."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection

from crawler.engine.url import Entry, Kind, State
from crawler.errors import UserError
from crawler.store import marks, rules, urls
from crawler.store.schema import rules as rule_table
from crawler.tools.rules import known
from dust import RuleSet
from fingerprints import Document
from fingerprints.blocks import Block
from fingerprints.judging.differences import Aspect, differences
from fingerprints.judging.wording import quoted
from fingerprints.storing.store import load_document

MAX_HOPS = 5
"""Originals and redirects that a story follows."""
SHOWN = 5
"""Differences, and aliases, that are listed."""

_FOUND = {
    Kind.SEED: "A seed",
    Kind.LINK: "Found on {parent}, at depth {depth}",
    Kind.REQUEST: "Requested from {parent}, at depth {depth}",
    Kind.SITEMAP: "A sitemap, named by {parent}",
    Kind.GUESS: "Tried for a sitemap, by way of {parent}",
    Kind.ASSET: "An asset of {parent}",
    Kind.FORM: "Requested as the normal form of {parent}",
}
_FATES = {
    State.NEW: "Waiting to be fetched",
    State.WAITING: "Waiting to be fetched",
    State.KEPT: "Kept",
    State.DROPPED: "Dropped as a duplicate of {original}",
    State.FLAGGED: "Output, flagged as a duplicate of {original}",
    State.HELD: "Held until more of the site is known",
    State.OFF_TOPIC: "Not kept, being off the topic",
    State.READ: "Fetched, and not a page",
    State.REDIRECTED: "Redirects to {original}",
    State.SKIPPED: "Skipped, never fetched, as an alias of {original}",
    State.TRAPPED: "Not fetched",
    State.BARREN: "Not fetched",
    State.REFUSED: "Refused",
    State.FAILED: "Failed",
    State.WALLED: "Gave no page of its own",
}
_EXEMPTIONS = {State.TRAPPED: "never_trap", State.BARREN: "never_barren"}


def story(connection: Connection, url: str, crawl: int | None, files: RuleSet) -> Iterator[str]:
    """Yield lines on what a crawl did with a URL (by default the last), and what others did."""
    history = urls.history(connection, url)
    told = next((one for one in history if crawl in (None, one[0])), None)
    if told is None:
        who = f"crawl {crawl} never" if crawl else "no crawl has"
        why = "no fetched page links to it, or it lies outside the hosts or the depth limit"
        raise UserError(f"{who} met {url}: {why}")
    crawl, at, entry = told
    yield url
    yield f"  Crawl {crawl}, {datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}"
    yield from (f"  {line}" for line in _in_crawl(connection, crawl, entry, files))
    for _ in range(MAX_HOPS):
        if not (further := entry.original and urls.find(connection, crawl, entry.original)):
            break
        entry = further
        yield f"  In turn, {entry.url}: {fate_in_words(entry)}"
    for other, _, entry in history:
        if other != crawl:
            yield f"  In crawl {other}: {fate_in_words(entry)}"


def _in_crawl(connection: Connection, crawl: int, entry: Entry, files: RuleSet) -> Iterator[str]:
    if entry.parent or entry.kind is Kind.SEED:
        yield _FOUND[entry.kind].format(parent=entry.parent, depth=entry.depth)
    if entry.status:
        yield f"Fetched: HTTP {entry.status}" + (f", {entry.size:,} bytes" if entry.size else "")
    yield fate_in_words(entry)
    if entry.relevance is not None:
        yield f"Its relevance to the topic is {entry.relevance:g}"
    if entry.document is not None and entry.cluster not in (None, entry.document):
        yield from _differences(connection, entry)
    for record in rules.load(connection, rule_table.c.id.in_((entry.rules or "").split())):
        role = "Rule" if entry.state is State.SKIPPED else "It was a check of rule"
        file = known.file_of(files, record)
        source = f"written in {file.file}" if file else record.source
        id_ = known.as_written(files, record).id
        yield f"{role} {id_} ({source}, {record.state}): {record.in_words}"
    if key := _EXEMPTIONS.get(entry.state):
        yield f"To follow it, list it under {key} in the site's rule file"
    if entry.acts:
        yield "If it is only a page, `dustcrawl overrule restore` has it fetched"
    marked = marks.of_sites(connection, [entry.site])[entry.site]
    if entry.url in marked:
        same_as = marked[entry.url]
        yield f"Marked as the same as {same_as}" if same_as else "Marked as no duplicate"
    if entry.state is State.KEPT:
        copies = urls.standing_for(connection, crawl, entry, SHOWN + 1)
        yield from (f"It stands for {copy.url} ({copy.state})" for copy in copies[:SHOWN])
        if len(copies) > SHOWN:
            yield "… and for more, which `dustcrawl duplicates` lists"


def _differences(connection: Connection, entry: Entry) -> Iterator[str]:
    page, original = (load_document(connection, n or 0) for n in (entry.document, entry.cluster))
    is_alike = (page.site, page.media_type) == (original.site, original.media_type)
    found = differences(*(one.lines if is_alike else _text(one) for one in (page, original)))
    found.sort(key=lambda one: (one.aspect is Aspect.LINK, one.line.zone))
    yield from (f"It differs in {quoted(one)}" for one in found[:SHOWN])
    if found[SHOWN:]:
        yield f"… and in {len(found) - SHOWN:,} more places"


def _text(page: Document) -> list[Block]:
    """Return the lines of the main text, without the markup that other sites and formats lack."""
    return [Block(""), *map(Block, page.text.splitlines())]


def fate_in_words(entry: Entry) -> str:
    fate = _FATES[entry.state].format(original=entry.original)
    if entry.reason and not (entry.state is State.SKIPPED and entry.rules):
        fate += f": {entry.reason}"
    if entry.original and entry.similarity is not None:
        fate += f" (similarity {entry.similarity:.2f})"
    return fate
