"""Two pages of one site, as they are compared."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from fingerprints.blocks import Block, Kind, Zone
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of, words_of
from fingerprints.judging.evidence import Evidence, Variant
from fingerprints.judging.template import Template
from fingerprints.judging.volatility import MASK
from fingerprints.words import signed_hash

NOUNS = {
    Kind.TITLE: "another heading",
    Kind.HEADING: "a section of its own",
    Kind.ITEM: "other list items",
    Kind.STEP: "other list items",
    Kind.ROW: "other table rows",
    Kind.CODE: "other code",
    Kind.PICTURE: "another picture",
    Kind.DATA: "other structured data",
}


class Side:
    """One document of a pair, with MASK for what is volatile."""

    def __init__(self, document: Document, lines: list[Block]) -> None:
        self.document, self.address, self.lines = document, address_of(document.url), lines

    @cached_property
    def text(self) -> list[Block]:
        """With the rows of each table and list in one order."""
        runs = groupby(
            (line for line in self.lines if line.is_text and line.text != MASK),
            lambda line: (line.kind, line.kind == Kind.ITEM and line.place),
        )
        unordered = (Kind.ROW, Kind.ITEM)
        return [b for (kind, _), run in runs for b in (sorted(run) if kind in unordered else run)]

    @cached_property
    def beside(self) -> list[Block]:
        return [line for line in self.lines if not line.is_text and line.text != MASK]

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(" ".join(line.text for line in self.lines)))


class Pair:
    """A page, `here`, and the one that it may duplicate, `there`."""

    def __init__(self, document: Document, other: Document, evidence: Evidence) -> None:
        self.evidence, self.documents = evidence, (document, other)
        sections = {address_of(one.url).section for one in self.documents}
        masked = (evidence.volatility.masked(one.lines, sections) for one in self.documents)
        if document.site != other.site:  # A mirror has menus of its own.
            masked = ([_without_menu(line) for line in lines] for lines in masked)
        self.here, self.there = map(Side, self.documents, masked)
        self.has_links = document.has_links and other.has_links
        self.added: list[Block] = []
        """Lines of the text that only one of them has, and that may be a banner."""
        self.is_plainer = False
        """Whether the other document is this one with a banner."""

    @cached_property
    def template(self) -> Template:
        return self.evidence.learned()

    def echoes(self, place: int) -> bool:
        return self.template.echoes(place)

    def navigates(self, place: int) -> bool:
        return self.template.navigates(place)

    def claims(self, *kinds: object) -> bool:
        """Whether unlike pairs of pages differ in each of these ways too."""
        claims = [self.template.claim(kind, self.there.document) for kind in kinds]
        return None not in claims

    @cached_property
    def is_bare(self) -> bool:
        """Whether the page lacks most of the other's frame, as a print view does."""
        ours, theirs = (
            {b.place for b in s.beside if b.zone is Zone.FRAME} for s in (self.here, self.there)
        )
        return 2 * len(ours & theirs) < len(theirs) + 1

    @cached_property
    def family(self) -> list[str]:
        return sorted(line.text for line in self.there.text)


def _without_menu(line: Block) -> Block:
    if line.zone < Zone.FRAME:
        return line
    return line._replace(text=MASK if line.linked else line.text, hrefs="")


def joined(lines: Sequence[Block]) -> Block:
    hrefs = "\n".join(link for line in lines for link in line.links)
    return lines[0]._replace(text=" ".join(line.text for line in lines), hrefs=hrefs)


def variant_at(*parts: object) -> Variant:
    return Variant(*(signed_hash(repr(part).encode()) for part in parts))


def describe(line: Block) -> str:
    return NOUNS.get(line.kind) or f"a {'passage' if line.is_prose else 'line'} of its own"
