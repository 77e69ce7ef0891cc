"""What a site shows about its shells, beyond what one page's markup suggests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crawler.engine.events import KnownShells, Page
from crawler.engine.url import Entry
from crawler.engine.walls.likeness import of_document
from dust.shapes import skeleton

SHELLS = 3
"""Unlike URLs with one short text and scripts, from which they are taken for shells."""
SIBLINGS = 2
"""Pages of one skeleton that came with their content, from which the server renders those."""


class Shells:
    def __init__(self) -> None:
        self._known: frozenset[int] = frozenset()
        self._filled: Counter[str] = Counter()

    def note(self, entry: Entry, page: Page) -> None:
        is_plain = not (page.document.shell or page.is_rendered)
        if is_plain and (name := skeleton(entry.url)) != entry.url:
            self._filled[name] += 1

    def recognize(self, likeness: int, group: Sequence[Entry], own: Sequence[Entry]) -> bool:
        """Take in sparse pages that stay the same. Return whether that is news of shells.

        `own` are those whose URL promises a page of its own. A soft 404 has real siblings.
        """
        ((commonest, count),) = Counter(entry.cluster for entry in group).most_common(1)
        if likeness in self._known or 2 * count <= len(group):  # The server has filled in numbers.
            return False
        sizes = Counter(skeleton(entry.url) for entry in group)
        names = (skeleton(e.url) for e in own if not e.is_original and e.cluster == commonest)
        alone = sum(self._filled[name] < sizes[name] + SIBLINGS for name in names)
        if is_new := alone + 1 >= SHELLS:
            self._known |= {likeness}
        return is_new

    def known_for(self, entry: Entry) -> KnownShells:
        name = skeleton(entry.url)
        is_filled = self._filled[name] >= SIBLINGS and skeleton(entry.parent or "") == name
        return KnownShells(self._known, is_filled)


def corrected(page: Page, known: KnownShells) -> Page:
    """Return the page as a shell or not, going by what its site has shown."""
    document = page.document
    if document.shell:
        is_shell = not known.has_full_siblings
    else:
        is_shell = bool(known.likenesses) and of_document(document) in known.likenesses
    if is_shell == document.shell:
        return page
    return replace(page, document=replace(document, shell=is_shell), etag=None, modified=None)
