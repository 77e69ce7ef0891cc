"""A page or file, reduced to what comparing it needs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self
from urllib.parse import unquote, urljoin, urlsplit

import numpy as np
from lxml import etree
from lxml.etree import _Element
from propcache import cached_property  # in Python 3.11, that of functools has one lock for all

from fingerprints.blocks import TITLE_PLACE, Block, Kind, Unreadable, Zone
from fingerprints.packing import Packed, pack, unpack
from fingerprints.reading.extraction import extract
from fingerprints.reading.markup import TOO_DEEP, parse_html
from fingerprints.reading.pdf import PDF, read_pdf
from fingerprints.reading.text import clean, text_blocks
from fingerprints.reading.word import WORD, read_word
from fingerprints.sketches import SAMPLES, minhashes, simhash
from fingerprints.words import (
    Hashes,
    distinct,
    hashes,
    shingles,
    signed_hash,
    without,
    word_hashes,
    words,
)

HTML, TEXT = "text/html", "text/plain"

_CANONICAL = etree.XPath("string(head/link[@rel='canonical']/@href)")
_COSTLY = ("shingles", "simhash", "gist", "headline", "packed")


@dataclass(frozen=True)
class Document:
    """Made by `from_html`, `from_tree`, `from_text` or `from_file`.

    Documents of one `site` are judged strictly. By default it is the host name less `www.`.

    >>> page = Document.from_html("<nav>Home</nav><h1>Tea</h1>Boil water.", url="//www.a.test")
    >>> page.site, page.text
    ('a.test', 'Tea\\nBoil water.')
    """

    url: str
    site: str
    title: str
    blocks: tuple[Block, ...]
    media_type: str = HTML
    unreadable: str | None = None
    """Why there is no text, or not all of it: encrypted, scanned, broken, past a limit."""
    shell: bool = False
    """Whether this is a page with next to no text, which scripts would build."""
    fields: tuple[tuple[str, str], ...] = ()
    """Named values that were taken from it. Documents that differ in one are no duplicates."""
    hrefs: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The links of a PDF or Word file. They are not stored with it."""
    canonical: str | None = field(default=None, compare=False)
    """The URL that it names as its canonical."""

    @classmethod
    def from_tree(
        cls, tree: _Element, *, url: str = "", site: str | None = None, selector: str | None = None
    ) -> Self:
        """Read a tree from `parse_html`, which is used up. `selector` is CSS for the content."""
        canonical = _CANONICAL(tree)
        title, blocks, shell = extract(tree, selector)
        unreadable = "nested too deeply" if tree.get(TOO_DEEP) is not None else None
        made = cls._made(url, site, title, blocks, HTML, unreadable, shell)
        return replace(made, canonical=clean(resolved(url, str(canonical)))) if canonical else made

    @classmethod
    def from_html(
        cls, html: str, *, url: str = "", site: str | None = None, selector: str | None = None
    ) -> Self:
        return cls.from_tree(parse_html(html), url=url, site=site, selector=selector)

    @classmethod
    def from_text(
        cls, text: str, *, url: str = "", site: str | None = None, title: str = ""
    ) -> Self:
        return cls._made(url, site, title, text_blocks(clean(text)), TEXT)

    @classmethod
    def from_file(
        cls, body: bytes, *, media_type: str, url: str = "", site: str | None = None
    ) -> Self:
        """Read a PDF or .docx file. One that gives no text is `unreadable`; nothing is raised."""
        read = {PDF: read_pdf, WORD: read_word}.get(media_type)
        try:
            if read is None:
                raise Unreadable("neither PDF nor Word")
            title, blocks, links = read(body)
        except Unreadable as error:
            return cls.without_text(str(error), url=url, site=site)
        return replace(
            cls._made(url, site, title, blocks, media_type), hrefs=tuple(map(clean, links))
        )

    @classmethod
    def without_text(cls, reason: str, *, url: str = "", site: str | None = None) -> Self:
        """Return a document for what could not be read. It is kept, and is nothing's original."""
        return cls._made(url, site, "", (), TEXT, reason)

    @classmethod
    def _made(
        cls,
        url: str,
        site: str | None,
        title: str,
        blocks: Iterable[Block],
        media_type: str,
        unreadable: str | None = None,
        shell: bool = False,
    ) -> Self:
        site = _host(url) if site is None else site
        url, site, title = map(clean, (url, site, " ".join(title.split())))
        return cls(url, site, title, tuple(blocks), media_type, unreadable, shell)

    @classmethod
    def unpacked(cls, url: str, site: str, body: bytes) -> Self:
        (title, media_type, unreadable, shell, *rest), blocks = unpack(body)
        canonical = rest.pop() if rest and isinstance(rest[-1], str) else None
        fields = tuple(map(tuple, rest))
        return cls(url, site, title, blocks, media_type, unreadable, shell, fields, (), canonical)

    def with_fields(self, fields: tuple[tuple[str, str], ...]) -> Self:
        return replace(self, fields=tuple((clean(name), clean(value)) for name, value in fields))

    @cached_property
    def packed(self) -> Packed:
        head = [self.title, self.media_type, self.unreadable, self.shell, *self.fields]
        return pack([*head, self.canonical] if self.canonical else head, self.blocks)

    def prepare(self) -> None:
        """Do on this thread the work that is otherwise done when it is first needed."""
        for name in _COSTLY:
            getattr(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it in its stored form, which is far quicker than block by block."""
        known = {name: value for name, value in vars(self).items() if name in (*_COSTLY, "hrefs")}
        known["packed"] = self.packed
        return type(self).unpacked, (self.url, self.site, self.packed.body), known

    @cached_property
    def main(self) -> list[Block]:
        return [block for block in self.blocks if not block.zone]

    @cached_property
    def text(self) -> str:
        """The main text, one block a line. Code keeps its own lines."""
        picture = Kind.PICTURE
        return "\n".join([block.text for block in self.main if block.kind is not picture])

    @cached_property
    def terms(self) -> Hashes:
        """The hash of each word of the text, in order."""
        return word_hashes(self.text)

    @cached_property
    def shingles(self) -> Hashes:
        """The set of the text's shingles, sorted."""
        return distinct(shingles(self.terms))

    @cached_property
    def simhash(self) -> int:
        """64 bits over the set of its words. Counting repeats would let stop words decide."""
        return simhash(self._distinct_terms)

    @cached_property
    def headline(self) -> frozenset[bytes]:
        """The words of the main heading. Of several, it is the one that the title repeats."""
        title, main = set(words(self.title)), Kind.TITLE
        headings = [block for block in self.blocks if block.kind is main]
        said = (frozenset(words(h.text)) for h in sorted(headings, key=lambda h: h.zone))
        return max(said, key=lambda heading: len(heading & title), default=frozenset())

    @cached_property
    def url_words(self) -> frozenset[bytes]:
        return frozenset(words(unquote(self.url)))

    @cached_property
    def lines(self) -> list[Block]:
        """The title and the blocks as they are compared. A picture is a link without text."""
        picture, title = Kind.PICTURE, Block(self.title, Kind.LINE, Zone.FRAME, TITLE_PLACE)
        return [title] + [
            b._replace(text="", hrefs=f"{b.text}\n{b.hrefs}".strip()) if b.kind is picture else b
            for b in self.blocks
        ]

    @cached_property
    def samples(self) -> Hashes:
        return minhashes(self.shingles, SAMPLES)

    @cached_property
    def sketch(self) -> bytes:
        """A byte of each MinHash sample."""
        return self.samples.astype(np.uint8).tobytes()

    @cached_property
    def gist(self) -> int:
        """A signed 64-bit hash of what the content says beyond its headings, title and URL.

        Pages that only announce themselves ("Page 17: nothing found") share a few gists.
        """
        headings = [block.text for block in self.main if block.kind <= Kind.HEADING]
        announced = {*self.url_words, *words(" ".join([self.title, *headings]))}
        numbers = {int(word) for word in announced if word.isdigit() and len(word) < 20}
        near = (_near(number, b"%d" % number in self.url_words) for number in numbers)
        pictures = [block.text.encode() for block in self.main if block.kind == Kind.PICTURE]
        said = self._distinct_terms
        if pictures or self.fields:
            values = (word_hashes(value) for _, value in self.fields)
            said = distinct(np.concatenate([said, hashes(pictures), *values]))
        return signed_hash(without(said, np.concatenate([hashes(announced), *near])).tobytes())

    @cached_property
    def _distinct_terms(self) -> Hashes:
        return distinct(self.terms)


_PAGE_SIZES = (5, 10, 12, 15, 20, 24, 25, 30, 50, 100)


@lru_cache(maxsize=1024)
def _near(number: int, may_be_page: bool) -> Hashes:
    """Return the hashes of the numbers that a page with this one in its title may also name."""
    near = {number - 1, number, number + 1, *(_item_numbers(number) if may_be_page else ())}
    return hashes([*map(b"%d".__mod__, near), *(b"%02d" % n for n in near if n < 10)])


def _item_numbers(page: int) -> list[int]:
    """Return the item numbers that a pager may show: "51 to 60" on page 5, or at offset 50."""
    edges = [n * size for n in (page - 1, page, page + 1) for size in _PAGE_SIZES]
    edges += [page + size for size in _PAGE_SIZES]
    return edges + [edge + 1 for edge in edges]


def resolved(url: str, href: str) -> str:
    """Return where a link on the page at `url` leads. One that is no URL stays as it is."""
    try:
        return urljoin(url, href.strip())
    except ValueError:
        return href


def _host(url: str) -> str:
    """Return a URL's host name less `www.`, for a document whose site is not given."""
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""
