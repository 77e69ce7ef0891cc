"""Decides which pages need the browser, by rendering a few of each template and comparing."""

from __future__ import annotations

from dataclasses import dataclass

from cachetools import LRUCache

from crawler.engine.events import Page
from crawler.engine.frontier.links import targets
from crawler.engine.walls.suspects import section
from dust.shapes import shape_of
from dust.url import site_of, split

SAMPLES, EVERY = 3, 20
"""A template is static after so many pages that scripts add nothing to. One in EVERY is checked."""
LEAST_TEXT = 100
"""Characters of main text that scripts must add. Fewer may be a clock or a button's label."""
REMEMBERED = 10_000


@dataclass
class _Template:
    pages: int = 0
    due: str = ""
    """The URL that was last picked to check whether the template is still static."""
    static: int = 0
    is_built: bool = False
    """Whether scripts have added text or links to any of its pages."""


class Templates:
    """A template is the pages of one folder or script whose URLs have one shape."""

    def __init__(self) -> None:
        self._known: LRUCache[tuple[str, str], _Template] = LRUCache(REMEMBERED)
        self._linked: LRUCache[str, None] = LRUCache(REMEMBERED)
        """URLs that scripts have linked to. A menu that they build counts only the first time."""

    def take_turn(self, page: Page) -> bool:
        """Count a page that has scripts, and return whether it is to be rendered."""
        template = self._of(page.url)
        template.pages += 1
        template.due = template.due if template.pages % EVERY else page.url
        return self.needs_browser(page)

    def needs_browser(self, page: Page) -> bool:
        template = self._of(page.url)
        return template.is_built or template.static < SAMPLES or template.due == page.url

    def compare(self, plain: Page, rendered: Page) -> bool:
        """Take in both versions of a page, and return whether the rendered one is to be used."""
        template, site = self._of(plain.url), site_of(plain.url)
        known = {block.text for block in plain.document.blocks}
        added = sum(len(b.text) for b in rendered.document.main if b.text not in known)
        before, after = (targets(one.links, plain.url) for one in (plain, rendered))
        links = [u for u in after.keys() - before.keys() if after[u] == site]
        has_more = added >= LEAST_TEXT or any(url not in self._linked for url in links)
        self._linked.update(dict.fromkeys(links))
        template.is_built |= has_more
        template.static += not has_more
        return template.is_built

    def _of(self, url: str) -> _Template:
        return self._known.setdefault((section(url), shape_of(split(url))), _Template())
