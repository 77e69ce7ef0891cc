"""Which URLs belong to a crawl."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.engine.causes import Cause
from crawler.engine.url import Decision, State
from dust.rules.patterns import text_pattern, url_matches
from dust.rules.ruleset import SiteRules
from dust.url import site_of, without_route

_NO_PROFILE = SiteRules()


@dataclass
class Scope:
    sites: frozenset[str] = frozenset()
    hosts: tuple[str, ...] = ()
    """Patterns for further hosts."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_depth: int = 0
    max_length: int = 0
    max_redirects: int = 20
    media: frozenset[str] = frozenset()
    """File extensions that usually mean something other than a page."""
    written: Callable[[str], SiteRules] = lambda site: _NO_PROFILE
    is_logged_in: Callable[[str], bool] = lambda site: False
    render: bool = False
    """Whether a browser is used on the sites whose profile does not say."""
    moved: dict[str, str] = field(default_factory=dict)
    """The sites that seeds redirect to, each with such a seed."""
    visited: set[str] = field(default_factory=set)
    """Other sites, of which only sitemaps and assets are fetched."""

    def is_fetched(self, site: str) -> bool:
        """Whether the frontier fetches pages, sitemaps or assets of a site by itself."""
        return site in self.visited or self.has_site(site)

    def depth_of(self, site: str) -> int:
        """Return a site's depth limit. 0 is none."""
        return self.max_depth if (depth := self.written(site).depth) is None else depth

    def renders(self, site: str) -> bool:
        return self.render if (written := self.written(site).render) is None else written

    def reachable(self, url: str) -> str:
        """Return a URL, less its route if no browser is there to show that."""
        return url if "#" not in url or self.renders(site_of(url)) else without_route(url)

    def has_site(self, site: str) -> bool:
        return (
            site in self.sites
            or site in self.moved
            or any(
                text_pattern(pattern).matches(host)
                for pattern in self.hosts
                for host in (site, f"www.{site}")
            )
        )

    def refusal(self, url: str, is_asset: bool = False) -> Decision | None:
        """Return the refusal of a link on one of the crawl's sites, if it is not followed."""
        if 0 < self.max_length < len(url):
            return State.REFUSED.because(Cause.TOO_LONG, most=self.max_length)
        if self.reachable(url) != url:
            return State.REFUSED.because(Cause.ROUTE)
        profile = self.written(site_of(url))
        for pattern in (*self.exclude, *profile.exclude):
            if url_matches(pattern, url):
                return State.REFUSED.because(Cause.EXCLUDED, pattern=pattern)
        for include in () if is_asset else (self.include, profile.include):
            if include and not any(url_matches(pattern, url) for pattern in include):
                return State.REFUSED.because(Cause.NOT_INCLUDED)
        return None
