"""Findings on what pages say: canonicals, titles, soft 404s, and copies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import parse_qsl

from more_itertools import all_unique, map_reduce

from crawler.engine.url import OUTPUT, Entry, State
from crawler.engine.walls.suspects import section
from crawler.output.terminal import counted
from crawler.tools.report.finding import Finding, Kind
from crawler.tools.report.survey import Survey
from fingerprints.words import jaccard

NEARLY_EQUAL = 0.9
"""The similarity from which a page may name another as its canonical, as a variant does."""
UNLIKE_URLS = 3
"""A page that so many unlike URLs give is taken for a soft 404. Fewer also flag aliases."""

_COPIES = (State.DROPPED, State.FLAGGED)

Clusters = dict[Entry, list[Entry]]
"""Each original, with the URLs that gave its page or were skipped for it."""


def findings(survey: Survey) -> Iterator[Finding]:
    copies = (
        e for e in survey.entries.values() if e.state in (*_COPIES, State.SKIPPED, State.WALLED)
    )
    clusters = map_reduce(copies, lambda entry: survey.entries.get(entry.original or ""))
    real: Clusters = {
        page: clusters.get(page, []) for page in survey.pages if page.state not in _COPIES
    }
    for found in list(_soft_404s(survey, real)):
        del real[survey.entries[found.url]]
        yield found
    yield from _false_canonicals(survey, real)
    yield from _needless_parameters(real)
    yield from _without_canonical(survey, real)
    yield from _repeated_titles(survey, real)


def _soft_404s(survey: Survey, clusters: Clusters) -> Iterator[Finding]:
    folders = map_reduce(clusters, lambda p: section(p.url), lambda p: _folder(p.url), set)
    for page, copies in clusters.items():
        # A redirect to a login is a wall of another kind.
        urls = [page.url, *(copy.url for copy in copies if copy.status in (None, 200))]
        title = survey.heads[page.document].title
        told = f"{counted(len(urls), 'URL')} with status 200 and the page “{title}”"
        if page.is_notice:
            yield Finding(Kind.SOFT_404, page.url, told, urls)
        elif len(folders[section(page.url)]) == 1 and _are_unlike(urls):
            yield Finding(Kind.SOFT_404, page.url, f"probably: {told}", urls)


def _are_unlike(urls: list[str]) -> bool:
    """Whether URLs are in one folder and have unrelated names, as those of a soft 404 do."""
    paths = {url.partition("?")[0].rstrip("/").lower() for url in urls}
    names = {path.rpartition("/")[2].partition(".")[0].partition(";")[0] for path in paths}
    common = min(names, key=len)
    is_varied = len(names) >= UNLIKE_URLS and not all(name.startswith(common) for name in names)
    return is_varied and len(set(map(_folder, paths))) == 1


def _folder(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[0]


def _false_canonicals(survey: Survey, clusters: Clusters) -> Iterator[Finding]:
    for page in clusters:
        named = survey.entries.get(survey.heads[page.document].canonical or "")
        if named is None or named is page:
            continue
        last, detail = survey.hops(named)[-1], None
        if last.state is State.SKIPPED:
            last = survey.entries.get(last.original or "", last)
        if survey.fails(last) and last.status:
            detail = f"its canonical answers HTTP {last.status}"
        elif last.document is not None and last.cluster != page.cluster:
            similarity = jaccard(*(survey.document(one).shingles for one in (page, last)))
            if similarity < NEARLY_EQUAL:
                common = f"{similarity:.0%} of the text in common"
                detail = f"its canonical is another page, with {common}"
        if detail:
            yield Finding(Kind.FALSE_CANONICAL, page.url, detail, [named.url])


def _needless_parameters(clusters: Clusters) -> Iterator[Finding]:
    """Yield the parameters in which copies differ, and which tell no real pages apart."""
    users: dict[tuple[str, frozenset[str]], list[Entry]] = defaultdict(list)
    for page, copies in clusters.items():
        address, own = _parts(page.url)
        for copy in copies:
            if (parts := _parts(copy.url))[0] == address and parts[1] != own:
                users[copy.site, frozenset(name for name, _ in parts[1] ^ own)].append(copy)
    scripts = map_reduce((_parts(page.url) for page in clusters), lambda p: p[0], lambda p: p[1])
    for (_, names), copies in users.items():
        needless = []
        for address, some in map_reduce(copies, lambda copy: _parts(copy.url)[0]).items():
            rests = [
                frozenset(p for p in params if p[0] not in names) for params in scripts[address]
            ]
            if all_unique(rests):
                needless += [copy.url for copy in some]
        if len(needless) > 1:
            detail = f"{len(needless):,} URLs repeat pages; parameters: {', '.join(sorted(names))}"
            yield Finding(Kind.NEEDLESS_PARAMETER, needless[0], detail, needless)


def _parts(url: str) -> tuple[str, frozenset[tuple[str, str]]]:
    """Split a URL into its address and its parameters, also those after a semicolon in the path."""
    address, _, query = url.partition("?")
    address, _, attached = address.partition(";")
    return address, frozenset(parse_qsl(f"{attached}&{query}".replace(";", "&"), True))


def _without_canonical(survey: Survey, clusters: Clusters) -> Iterator[Finding]:
    for page, copies in clusters.items():
        heads = {copy.url: survey.heads[copy.document] for copy in copies if copy.state in _COPIES}
        own = survey.heads[page.document].canonical or page.url
        bare = [
            url
            for url, head in heads.items()
            if head.noindex is False and url != own and head.canonical in (None, url)
        ]
        if bare:
            detail = f"{counted(len(bare), 'copy', 'copies')} without a canonical link to this page"
            yield Finding(Kind.NO_CANONICAL, page.url, detail, bare)


def _repeated_titles(survey: Survey, clusters: Clusters) -> Iterator[Finding]:
    titled = defaultdict(list)
    for page in (page for page in clusters if page.state in OUTPUT):
        head = survey.heads[page.document]
        if head.title and not head.noindex and head.canonical in (None, page.url):
            titled[page.site, head.title].append(page.url)
    for (_, title), urls in titled.items():
        if len(urls) > 1:
            yield Finding(Kind.REPEATED_TITLE, urls[0], f"{len(urls):,} pages are “{title}”", urls)
