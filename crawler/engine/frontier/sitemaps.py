"""Which sitemaps a crawl asks for, and which of the URLs that they list it takes in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from crawler.engine.events import NoPage, Robots
from crawler.engine.focus import Focus
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import origin_of, target
from crawler.engine.frontier.revisits import Revisits
from crawler.engine.frontier.site import Site
from crawler.engine.url import Entry, Kind, State
from dust.url import resolve, site_of


class Sitemaps:
    def __init__(self, frontier: Frontier, revisits: Revisits, focus: Focus | None) -> None:
        self._frontier, self._revisits, self._focus = frontier, revisits, focus

    def named(self, site: Site, robots: Robots) -> None:
        if self._are_sought(site):
            self._add(robots.sitemaps, Kind.SITEMAP, Entry(robots.url, site.name))
            site.has_sitemap |= bool(robots.sitemaps)

    def guess(self, site: Site, page: Entry) -> None:
        """Try the usual address, if nothing has named a sitemap by the site's first page."""
        if not site.has_sitemap and self._are_sought(site):
            site.has_sitemap = True
            self._add([f"{origin_of(page.url)}/sitemap.xml"], Kind.GUESS, None)

    def read(self, site: Site, entry: Entry, answer: NoPage) -> None:
        """Queue the pages and further sitemaps that a sitemap lists."""
        listed = self._add(answer.pages, Kind.LINK, entry)
        dated = {listed[href]: when for href, when in answer.lastmods.items() if href in listed}
        for page, when in dated.items():
            page.lastmod = when
        for page in listed.values() if entry.state is State.READ else ():
            page.sitemap = entry.url
        self._frontier.changed.update(listed.values())
        self._revisits.listed(dated)
        # An index may name sitemaps on its own host, or on those of the crawl.
        hosts = ((href, site_of(resolve(href, entry.url) or "")) for href in answer.sitemaps)
        has_site = self._frontier.scope.has_site
        self._add(
            [href for href, name in hosts if name == site.name or has_site(name)],
            Kind.SITEMAP,
            entry,
        )
        site.has_sitemap |= entry.kind is Kind.SEED and entry.state is State.READ

    def _are_sought(self, site: Site) -> bool:
        return self._frontier.policy.sitemaps and self._frontier.scope.has_site(site.name)

    def _add(self, hrefs: Sequence[str], kind: Kind, source: Entry | None) -> dict[str, Entry]:
        """Add URLs to the frontier, and return their entries. A focus takes only its candidates."""
        frontier, focus, depth = self._frontier, self._focus, 1 if kind is Kind.LINK else 0
        links = {
            href: link for href in hrefs if (link := target(href, source.url if source else href))
        }
        priorities: Mapping[str, float] = {}
        if focus and kind is Kind.LINK and links:
            priorities = focus.choose(
                [url for url, name in links.values() if frontier.scope.has_site(name)]
            )
            links = {
                href: link
                for href, link in links.items()
                if link[0] in priorities or frontier.find(link[0])
            }
        elif focus:
            priorities = {
                url: focus.sitemap_priority() for url, _ in links.values() if not frontier.find(url)
            }
        added = (
            (href, frontier.add(url, name, source, depth, kind, priorities.get(url, 0)))
            for href, (url, name) in links.items()
        )
        entries = {href: entry for href, entry in added if entry}
        for entry in entries.values():
            frontier.sites[entry.site].listed.append(entry)
        return entries
