"""Findings on links, redirects and sitemaps."""

from __future__ import annotations

from collections.abc import Iterator

from more_itertools import map_reduce

from crawler.engine.statuses import MISSING
from crawler.engine.url import ALIASES, Entry, Kind, State
from crawler.tools.report import finding
from crawler.tools.report.finding import Finding
from crawler.tools.report.survey import Survey, redirects


def findings(survey: Survey) -> Iterator[Finding]:
    ways = {
        url: survey.hops(entry)
        for url, entry in survey.entries.items()
        if (entry.state is State.FAILED or redirects(entry))
        and entry.kind not in (Kind.GUESS, Kind.FORM)
    }
    broken = {url: _outcome(hops) for url, hops in ways.items() if _is_broken(survey, hops[-1])}
    for url, error in survey.were_broken.items():
        broken[url] = f"{error} when last fetched; not checked in this crawl"
    chains = {url: hops for url, hops in ways.items() if hops[2:] and hops[-1] not in hops[:-1]}
    linking = survey.linking_to({*broken, *chains}) if broken or chains else {}
    passed = {hop.url for hops in ways.values() for hop in hops[1:]}

    def sources(url: str) -> list[str]:
        entry = survey.entries[url]
        is_named = entry.kind in (Kind.ASSET, Kind.SITEMAP) and url not in passed
        return sorted(linking.get(url) or [entry.parent or ""] * is_named)

    for url, detail in broken.items():
        if (pages := sources(url)) or survey.entries[url].kind is Kind.SEED:
            yield Finding(finding.Kind.BROKEN_LINK, url, detail, pages)
    for url, (_, *hops) in chains.items():
        if (pages := sources(url)) or url not in passed:
            detail = f"{len(hops)} hops: {' → '.join(hop.url for hop in hops)}"
            yield Finding(finding.Kind.REDIRECT_CHAIN, url, detail, pages)
    yield from _in_sitemaps(survey)
    yield from _traps(survey)


def _is_broken(survey: Survey, last: Entry) -> bool:
    """Whether a link's last hop is an error, or the start of a loop."""
    return redirects(last) or survey.fails(last)


def _outcome(hops: list[Entry]) -> str:
    last = hops[-1]
    if redirects(last):
        return "redirects in a loop"
    return f"redirects to {last.url}: {last.reason}" if hops[1:] else last.reason or ""


def _in_sitemaps(survey: Survey) -> Iterator[Finding]:
    for entry in (entry for entry in survey.entries.values() if entry.sitemap):
        hops, where = survey.hops(entry), [entry.sitemap or ""]
        if hops[-1].status in MISSING:
            yield Finding(finding.Kind.SITEMAP_MISSING, entry.url, _outcome(hops), where)
        elif entry.is_notice or (entry.state is State.WALLED and entry.original):
            yield Finding(
                finding.Kind.SITEMAP_MISSING, entry.url, "gives only an error or login page", where
            )
        elif entry.state in ALIASES and _is_lesser(survey, entry):
            told = "redirects to" if entry.state is State.REDIRECTED else "repeats"
            yield Finding(finding.Kind.SITEMAP_ALIAS, entry.url, f"{told} {entry.original}", where)


def _is_lesser(survey: Survey, alias: Entry) -> bool:
    """Whether the site prefers the original to this alias. The crawl's own choice is chance."""
    original = survey.entries.get(alias.original or "")
    if alias.state is State.REDIRECTED or original is None:
        return True
    head = survey.heads.get(alias.document or original.document)
    if head and head.canonical:
        return head.canonical != alias.url
    return bool(original.sitemap) or len(original.url) < len(alias.url)


def _traps(survey: Survey) -> Iterator[Finding]:
    trapped = (entry for entry in survey.entries.values() if entry.state is State.TRAPPED)
    by_trap = map_reduce(trapped, lambda e: (e.site, e.reason))
    for group in by_trap.values():
        yield Finding(
            finding.Kind.TRAP, group[0].url, group[0].reason or "", [e.url for e in group]
        )
