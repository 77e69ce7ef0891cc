"""Whether a page shows a line, a picture or a file that its site has not shown before."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from crawler.engine.url import News
from dust.shapes import choices
from fingerprints import Document
from fingerprints.blocks import TITLE_PLACE, Block, Kind, Zone
from fingerprints.document import HTML
from fingerprints.words import words

REMEMBERED = 200_000
"""The fewest hashes that a site remembers. A forgotten line only seems new again."""
ENOUGH = 8
"""New lines after which the rest of a page is remembered as it stands, which is far quicker."""
COUNTS = 3
"""Lines of a list that may have new numbers, such as "17 results". A table of figures has more."""

FILE = re.compile(r"(?i).*\.(?!html?\b|php|[aj]sp|cgi)[a-z][a-z\d]{1,4}(?=[?&]|$)")
"""An href up to the name of a file."""


class Novelty:
    """The hashes of what one site has shown."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._older: set[int] = set()

    def read(self, document: Document, lines: Sequence[Block], is_list: bool | None) -> News:
        """Take in a page's `lines`, which are without proven noise, and return what they bring.

        `is_list` is None unless the page is one of many combinations of a filter.
        """
        shown = dict(_things(document, lines))
        echoes = {word for word in document.url_words if self._has(hash(word))}
        unseen = (text for text in shown if not self._has(hash(text)))
        fresh = list(islice((t for t in unseen if shown[t] or self._is_new(t, echoes)), ENOUGH))
        self._add(map(hash, (*shown, *document.url_words)))
        # A version that only lacks a paragraph has no new line, and is a page of its own.
        own = [line.text for line in lines[1:] if not (line.zone or line.linked)]
        is_new_whole = self._is_first((lines[0].text, frozenset(own)))
        if not (fresh or is_new_whole or document.shell):
            return News.NONE
        self._add(hash((word, "find")) for word in document.url_words)
        if is_list is None:
            is_content = bool(fresh)
        elif document.media_type != HTML:  # Its rows run together, so each order makes new lines.
            is_content = sum(map(self._is_first, document.terms.tolist())) > 0
        else:
            is_content = len(fresh) == ENOUGH or self._says_more(document, fresh, is_list)
        return News.CONTENT if is_content else News.ARRANGEMENT

    def knows(self, url: str) -> bool:
        """Whether each word of an address has been in the address of a page with news."""
        said = (word for _, value in choices(url) for word in words(value))
        return all(self._has(hash((word, "find"))) for word in said)

    def _is_new(self, text: str, echoes: set[bytes]) -> bool:
        """Whether an unseen line does more than repeat the page's address at a usual place."""
        said = words(text)
        rest = tuple(word for word in said if word not in echoes)
        return bool(rest) and (self._is_first(rest) or len(rest) == len(said))

    def _says_more(self, document: Document, fresh: list[str], is_list: bool) -> bool:
        """Whether new lines do more than name the chosen filters and count the results."""
        labels = (word for block in document.blocks if block.linked for word in words(block.text))
        echoes = document.url_words.union(word for word in labels if not word.isdigit())
        news = counts = 0
        for text in fresh:
            rest = frozenset(words(text)) - echoes
            wording = frozenset(word for word in rest if not word.isdigit())
            is_count = is_list and not (wording and self._is_first((wording,)))
            if rest and self._is_first(rest):
                news, counts = news + (not is_count), counts + is_count
        return news > 0 or counts > COUNTS

    def _is_first(self, thing: object) -> bool:
        """Remember a thing, and return whether it was unknown."""
        is_first = not self._has(key := hash(thing))
        self._seen.add(key)
        return is_first

    def _has(self, key: int) -> bool:
        return key in self._seen or key in self._older

    def _add(self, keys: Iterable[int]) -> None:
        self._seen.update(keys)
        if len(self._seen) > REMEMBERED:
            self._older, self._seen = self._seen, set()


def leads_away(href: str, site: str) -> bool:
    """Whether an href names another site, to judge by its text."""
    return "//" in href[:8] and site not in href.partition("?")[0]


def _things(document: Document, lines: Sequence[Block]) -> Iterator[tuple[str, bool]]:
    """Yield a page's lines, and the addresses of its pictures and of what the crawl leaves alone.

    Each comes with whether it is part of the content, where an echo of the address counts too.
    A title is another thing than the link to its page. Other pages count when they arrive.
    """
    advert, frame, picture = Zone.ADVERT, Zone.FRAME, Kind.PICTURE
    hrefs: list[str] = []
    for line in lines:
        if line.zone is not advert:
            yield f"\0{line.text}" if line.place == TITLE_PLACE else line.text, not line.zone
            if line.hrefs and line.zone < frame:
                if line.kind is not picture:
                    hrefs.append(line.hrefs)
                    continue
                for n, href in enumerate(line.links):
                    if not n or leads_away(href, document.site):
                        yield href, True
                    else:
                        hrefs.append(href)
    for href in dict.fromkeys("\n".join(hrefs).split("\n")):
        if leads_away(href, document.site):
            yield href, False
        elif "." in href and (file := FILE.match(href)):
            yield file[0], True
    yield from ((f"{name} {value}", True) for name, value in document.fields)
