"""Which URLs belong to a crawl."""

from __future__ import annotations

from dataclasses import dataclass

from dust.rules.patterns import text_pattern, url_matches

FORBIDDEN = "forbidden by robots.txt"
_EXCLUDED, _NOT_INCLUDED = "excluded by", "matches no include pattern"


@dataclass(frozen=True)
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

    def has_site(self, site: str) -> bool:
        return site in self.sites or any(
            text_pattern(pattern).matches(host)
            for pattern in self.hosts
            for host in (site, f"www.{site}")
        )

    def refusal(self, url: str) -> str | None:
        """Why a link on one of the crawl's sites is not to be followed."""
        if 0 < self.max_length < len(url):
            return f"longer than {self.max_length:,} characters (URLLENGTH_LIMIT)"
        for pattern in self.exclude:
            if url_matches(pattern, url):
                return f"{_EXCLUDED} {pattern}"
        if self.include and not any(url_matches(pattern, url) for pattern in self.include):
            return _NOT_INCLUDED
        return None


def is_barred(reason: str | None) -> bool:
    """Whether a refusal is the will of the site or of the user, and so no accident."""
    return (reason or "").startswith((FORBIDDEN, _EXCLUDED, _NOT_INCLUDED))
