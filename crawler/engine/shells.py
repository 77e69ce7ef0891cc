"""What a site shows about its shells, beyond what one page's markup suggests."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from crawler.engine.entry import Entry
from crawler.engine.events import Answer, Page
from crawler.engine.likeness import of_document
from crawler.engine.site import Site
from crawler.engine.suspects import Group, own
from crawler.engine.traps import skeleton

SHELLS = 3
"""Unlike URLs with one short text and scripts, from which they are taken for shells."""
SIBLINGS = 2
"""Pages of one skeleton that came with their content, from which the server renders those."""


class Shells:
    def __init__(self) -> None:
        self._known: set[tuple[str, int]] = set()
        self._rendered: Counter[str] = Counter()

    def note(self, entry: Entry, answer: Answer) -> None:
        is_plain = isinstance(answer, Page) and not (answer.document.shell or answer.is_rendered)
        if is_plain and (name := skeleton(entry.url)) != entry.url:
            self._rendered[name] += 1

    def recognize(self, site: Site, likeness: int, group: Group) -> bool:
        """Whether a group that stays the same is news of shells. A soft 404 has real siblings."""
        ((commonest, count),) = Counter(entry.cluster for entry in group).most_common(1)
        copies = [e for e in own(site, group) if e.document != e.cluster == commonest]
        if (site.name, likeness) in self._known or not site.watch.sparse.issuperset(group):
            return False
        if 2 * count <= len(group):  # They differ in numbers, so the server has filled them.
            return False
        sizes = Counter(skeleton(entry.url) for entry in group)
        alone = [
            e for e in copies if self._rendered[skeleton(e.url)] < sizes[skeleton(e.url)] + SIBLINGS
        ]
        if is_new := len(alone) + 1 >= SHELLS:
            self._known.add((site.name, likeness))
        return is_new

    def corrected(self, entry: Entry, page: Page) -> Page:
        """The page, as a shell or not by the site's evidence. Scrapy's thread calls this."""
        document = page.document
        if document.shell:
            name = skeleton(entry.url)
            is_paged = entry.parent is not None and skeleton(entry.parent) == name
            is_shell = not (is_paged and self._rendered[name] >= SIBLINGS)
        else:
            is_shell = bool(self._known) and (entry.site, of_document(document)) in self._known
        if is_shell == document.shell:
            return page
        return replace(page, document=replace(document, shell=is_shell), etag=None, modified=None)
