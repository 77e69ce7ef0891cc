"""Soft 404s: a page is one if the site gives it for a made-up URL too."""

from __future__ import annotations

import re
from collections import Counter

from more_itertools import map_reduce

from crawler.engine.events import Answer, Page
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import origin_of
from crawler.engine.frontier.queue import lot
from crawler.engine.probes import Probes, Purpose
from crawler.engine.url import OUTPUT, Entry, Kind
from crawler.engine.walls.likeness import likeness_of
from crawler.engine.walls.looks import NOTICE
from crawler.engine.walls.suspects import section
from crawler.engine.walls.watch import Watch

MADE_UP = 3
"""The most made-up URLs that one site is asked for."""


class Notices:
    def __init__(self, frontier: Frontier, probes: Probes) -> None:
        self._frontier, self._probes = frontier, probes

    def ask(self, watch: Watch) -> None:
        """Queue a made-up URL beside each suspect page."""
        site, frontier = watch.site, self._frontier
        suspects = [page for page in site.pages if _is_suspect(watch, page) and not page.is_notice]
        if not (suspects and frontier.scope.has_site(site.name)):
            return
        longer = (p for p in site.pages if p.is_original and (p.length or 0) >= NOTICE)
        full = Counter(section(page.url) for page in longer)
        paths = map_reduce(
            site.pages, lambda page: page.cluster, lambda p: p.url.partition("?")[0], set
        )
        for page in suspects:
            # Elsewhere the last part of the address may not matter.
            is_varied = full[section(page.url)] > 1 or len(paths[page.cluster]) > 1
            where = section(page.url) if is_varied else ""
            if where not in watch.made_up and len(watch.made_up) < min(
                MADE_UP, max(1, site.allowance)
            ):
                like = page.url if is_varied else f"{origin_of(page.url)}/"
                url = _made_up(like, lot(page, frontier.policy.seed))
                self._probes.refetch(Entry(url, site.name), Purpose.MADE_UP)
                watch.made_up.add(where)

    def note(self, watch: Watch, answer: Answer) -> None:
        """Take in what a made-up URL has given."""
        if isinstance(answer, Page):
            likeness = likeness_of(answer)
            for page in watch.site.pages:
                if page.likeness == likeness and _is_suspect(watch, page):
                    self.mark(page)

    def mark(self, page: Entry) -> None:
        page.is_notice = True
        self._frontier.changed.add(page)


def _is_suspect(watch: Watch, page: Entry) -> bool:
    """Whether a page is short and stayed so when asked again, or has 404 in its title."""
    if page.kind is Kind.SEED or not (page.state in OUTPUT or page.is_withheld):
        return False
    is_odd = page.likeness in watch.lasting and (page.length or 0) < NOTICE
    return page.likeness is not None and (is_odd or page in watch.looks.titled_404)


def _made_up(like: str, number: int) -> str:
    """
    >>> _made_up("http://a.test/p/7.html", 99), _made_up("http://a.test/?id=7&v=x", 99)
    ('http://a.test/p/no-such-page-99.html', 'http://a.test/?id=90000099&v=no-such-page-99')
    """
    address, mark, query = like.partition("?")
    name = f"no-such-page-{number}"
    if mark:
        values = re.sub(
            r"=([^&]*)", lambda m: f"=9{number % 10**7:07}" if m[1].isdigit() else f"={name}", query
        )
        return f"{address}?{values}"
    folder, _, last = (address if address.count("/") == 3 else address.rstrip("/")).rpartition("/")
    ending = re.search(r"\.[a-z]{2,5}$", last)
    return f"{folder}/{name}{ending[0] if ending else ''}"
