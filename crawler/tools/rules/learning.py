"""`dustcrawl rules learn`: rules from logs or from a stored crawl."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import count

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.terminal import counted, write_rows
from crawler.store import crawls, urls
from crawler.store import rules as stored
from crawler.store.database import opened
from crawler.tools.rules import known
from dust import RuleSet
from dust.learning.batch import forms_of, learn_from_forms
from dust.learning.evaluation import evaluate
from dust.learning.validation import content_under
from dust.logs.reading import LogError, read_logs
from dust.url import site_of, split

COMPARED_SITES = 100
"""The comparison learns each site a second time, which is too slow for thousands of them."""


def learn(options: Options, logs: list[str], crawl: str | None, dry_run: bool) -> None:
    rules, earlier = known.rule_set(options), known.stored_records(options)
    pages = _from_logs(logs, rules) if logs else _from_store(options, crawl, rules)
    _set_apart(pages, [record for record in earlier if record.state is RuleState.DISABLED])
    distinct = counted(len(set(pages.values())), "distinct page")
    print(f"Read {counted(len(pages), 'URL')} that no known rule merges, with {distinct}.")
    _compare(pages, rules)

    retired = {record.id for record in earlier if record.state is RuleState.RETIRED}
    records = [r for r in _learned(pages, rules, from_log=bool(logs)) if r.id not in retired]
    if not dry_run:
        with opened(options.db, create=True) as connection:
            stored.save(connection, records)
    done = "Found, and did not store," if dry_run else "Stored"
    print(f"\n{done} {counted(len(records), 'new rule')}, learned from all the clusters.")
    if records:
        rows = [(r.id, r.site, r.support, r.in_words) for r in records]
        write_rows(("id", "site", "support", "rule"), rows, "table")


def _from_logs(logs: list[str], rules: RuleSet) -> dict[str, Hashable]:
    try:
        pages = forms_of(read_logs(logs), rules)
    except LogError as error:
        raise UserError(str(error)) from None
    if not pages:
        wanted = "an http(s):// URL with a digest and, if there is a status, 200"
        raise UserError(f"{', '.join(logs)}: no record has {wanted}")
    return pages


def _from_store(options: Options, crawl: str | None, rules: RuleSet) -> dict[str, Hashable]:
    with opened(options.db) as connection:
        return forms_of(urls.clusters(connection, crawls.find(connection, crawl).id), rules)


def _set_apart(pages: dict[str, Hashable], disabled: list[RuleRecord]) -> None:
    """Take the URLs that a disabled rule merges for different pages, so it is not learned anew."""
    vetoes = defaultdict(list)
    for record in disabled:
        vetoes[record.site].append(record.rule)
    for url in pages if vetoes else ():
        if of_site := vetoes.get(site_of(url)):
            pages[url] = content_under(of_site, split(url), pages[url])


def _learned(pages: dict[str, Hashable], rules: RuleSet, from_log: bool) -> list[RuleRecord]:
    source, places = Source.LOG if from_log else Source.LEARNED, count(time.time(), 0.001)
    return [
        RuleRecord(site, f.rule, source, place=next(places), support=f.support, examples=f.examples)
        for site, findings in learn_from_forms(pages, rules).items()
        for f in findings
    ]


def _compare(pages: dict[str, Hashable], rules: RuleSet) -> None:
    """Print how well rules that half of the clusters give do on the other half."""
    sizes, scope = Counter(map(site_of, pages)), ""
    if len(sizes) > COMPARED_SITES:
        largest = dict(sizes.most_common(COMPARED_SITES))
        pages = {url: digest for url, digest in pages.items() if site_of(url) in largest}
        scope = f" of the {COMPARED_SITES} largest sites"
    print(f"\nOn a half of the clusters{scope}, with the rules that the other half gives:")
    scores = evaluate(pages, rules)
    rows = [
        ["URLs", *(f"{one.fetched:,}" for one in scores)],
        ["distinct pages", *(f"{one.found:,}" for one in scores)],
        ["reduction", *(f"{one.reduction:.1%}" for one in scores)],
        ["duplicates avoided", *(f"{one.avoided:.1%}" for one in scores)],
        ["false-positive rate", *(f"{one.false_positive_rate:.2%}" for one in scores)],
        ["new rules", *(str(one.rules) for one in scores)],
    ]
    write_rows(("", "before", "after"), rows, "table")
