"""Two pages of one site, and what they are to each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from fingerprints.blocks import Kind, Zone
from fingerprints.document import Document, resolved
from fingerprints.judging.addresses import Address, Parts, address_of, parts_of
from fingerprints.judging.differences import Difference
from fingerprints.judging.edits import words_of

VIEW_WORDS = 200
"""A view may be twice as long as its page, plus these words. Longer ones are not compared."""

Referrers = Callable[[str], Sequence[str]]
"""Returns the page on which a URL was found, and then that page's original if it is a copy."""


class Pair:
    """A page, `here`, and the one that it may duplicate, `there`."""

    def __init__(self, here: Document, there: Document, referrers: Referrers) -> None:
        self.here, self.there, self._referrers = here, there, referrers
        self.ours, self.theirs = address_of(here.url), address_of(there.url)

    @cached_property
    def base(self) -> Address | None:
        """The address that the page's own is a variant of, if it is a view of the other page.

        A view has the other page's heading. It names that page as its canonical, or its address
        adds to one of that page's, and that page or another view links to it.
        """
        is_larger = len(self.here.terms) > 2 * len(self.there.terms) + VIEW_WORDS
        if is_larger or _heading(self.here) != _heading(self.there):
            return None
        found_on = [address_of(url) for url in self._referrers(self.here.url)]
        if self.ours.adds_to(self.theirs):
            is_reached = any(on.url == self.there.url or on.adds_to(self.theirs) for on in found_on)
            if is_reached or self._is_linked():
                return self.theirs
        elif found_on[1:] and found_on[1].url == self.there.url and self.ours.adds_to(found_on[0]):
            return found_on[0]
        return self.theirs if self.here.canonical == self.there.url else None

    @cached_property
    def is_side_by_side(self) -> bool:
        """Whether both were found on one page, such as a list, that is no view of either."""
        ours, theirs = (self._referrers(one.url)[:1] for one in (self.here, self.there))
        return bool(ours) and ours == theirs and not address_of(ours[0]).adds_to(self.theirs)

    @cached_property
    def has_own_links(self) -> bool:
        """Whether one was found on a page with its own path, as a pager's or a permalink's is."""
        found_on = ((one, self._referrers(one.url)[:1]) for one in (self.ours, self.theirs))
        return any(address_of(url).parts[:2] == one.parts[:2] for one, on in found_on for url in on)

    @cached_property
    def has_other_frame(self) -> bool:
        """Whether one lacks most of the other's frame, as a print view does."""
        ours, theirs = (
            {line.place for line in one.blocks if line.zone is Zone.FRAME}
            for one in (self.here, self.there)
        )
        return 2 * len(ours & theirs) <= len(ours | theirs) > 0

    @cached_property
    def their_words(self) -> set[str]:
        return set(words_of(" ".join(line.text for line in self.there.lines)))

    def is_page(self, target: Parts) -> bool:
        """Whether a link leads to a page of the site, by its host and its extension."""
        is_local = self.ours.is_local(target) or self.theirs.is_local(target)
        of_pages = "", self.ours.parts.extension, self.theirs.parts.extension
        return is_local and target.extension in of_pages

    def links_to_pages(self, difference: Difference) -> bool:
        """Whether all links of the differing lines lead to pages of the site."""
        sides = zip((self.here, self.there), (difference.here, difference.there), strict=True)
        return all(
            self.is_page(parts_of(resolved(page.url, href)))
            for page, line in sides
            for href in (line.links[not line.text :] if line else ())
        )

    def _is_linked(self) -> bool:
        """Whether the other page links to this one."""
        url, tail = self.here.url, self.here.url.rstrip("/")[-3:]
        links = (href for line in self.there.blocks if line.hrefs for href in line.links)
        return any(tail in href and resolved(self.there.url, href) == url for href in links)


def _heading(page: Document) -> list[str]:
    """Return the words of the first heading of the text, or else of the page, or of its title."""
    headings = [line for line in page.blocks if line.kind <= Kind.HEADING]
    first = min(headings, key=lambda line: (line.kind, line.zone), default=None)
    return words_of(first.text if first else page.title)
