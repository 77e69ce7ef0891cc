"""What a page's item leaves out of its text and Markdown, because the site's other pages say it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from crawler.engine.fields import digest_of
from fingerprints import Document
from fingerprints.blocks import Zone
from fingerprints.words import words

_RENAMED = ("text", "markdown", "digest", "simhash")
_PART = re.compile(
    r"(?:[ >]|[-*+] (?:\[[ x]\] )?|\d+[.)] )*+"  # what quotes and lists put before a line
    r"(?:(`{3,})[^`\n]*\n(?P<fenced>(?s:.*?))\n[ >]*\1|(?P<line>.*))\n"
)
_PICTURE = re.compile(r"!\[(?:\\.|[^\\\[\]])*\]\([^()]*\)")
_ADDRESS = re.compile(r"(?<!\\)\]\([^()]*\)")


class Omission(NamedTuple):
    lines: tuple[int, ...] = ()
    """Their numbers in the main text."""
    title: str | None = None
    """The heading that stands in for a title which is the site's."""

    def shown(self, page: Document) -> Document:
        """Return a page as its item shows it. The omitted lines move to its margin."""
        if self == NOTHING:
            return page
        blocks, in_main = list(page.blocks), [n for n, b in enumerate(page.blocks) if not b.zone]
        for n in map(in_main.__getitem__, self.lines):
            blocks[n] = blocks[n]._replace(zone=Zone.MARGIN)
        return replace(page, title=self.title or page.title, blocks=tuple(blocks))

    def carried(self, page: Document, to: Document) -> Omission:
        """Return the same omission for another version of a page."""
        texts = {page.main[n].text for n in self.lines}
        return self._replace(lines=tuple(n for n, b in enumerate(to.main) if b.text in texts))

    def of_markdown(self, markdown: str, page: Document) -> str:
        """Return a page's Markdown without the lines whose words are those of an omitted one."""
        if not self.lines:
            return markdown
        gone = {_letters(page.main[n].text) for n in self.lines}
        gone -= {b"", *(_letters(block.text) for block in self.shown(page).main)}
        return "".join(_without(f"{markdown}\n", gone)).strip("\n")


NOTHING = Omission()


class Revision(NamedTuple):
    """A field of the usual item, before and after its page's omission."""

    name: str
    old: str
    new: str


def revisions_of(
    document: Document, details: Mapping[str, Any], omission: Omission, wanted: Collection[str]
) -> list[Revision]:
    """Return the fields of a page's usual item that an omission changes."""
    found = [Revision("title", document.title, omission.title)] if omission.title else []
    if omission.lines:
        shown = omission.shown(document)
        found.append(Revision("text", document.text, shown.text))
        found.append(Revision("digest", digest_of(document), digest_of(shown)))
        if markdown := details.get("markdown"):
            found.append(Revision("markdown", markdown, omission.of_markdown(markdown, document)))
        if "simhash" in wanted:
            found.append(Revision("simhash", *(f"{d.simhash:016x}" for d in (document, shown))))
    return found


def revised(item: Mapping[str, Any], revisions: Iterable[Revision]) -> dict[str, str]:
    """Return the new values of an item's fields. A spider may have renamed any but the title."""
    return {
        name: one.new
        for one in revisions
        for name, value in item.items()
        if isinstance(value, str) and value == one.old and one.name in (name, *_RENAMED)
    }


def _without(markdown: str, gone: Collection[bytes]) -> Iterator[str]:
    """Yield the lines and fenced blocks that stay, and no two empty lines in a row."""
    is_after_gap = True
    for part in _PART.finditer(markdown):
        text = part["fenced"] or _plain(part["line"] or "")
        is_gone = _letters(text) in gone and not text.startswith("|")
        if not (is_gone or (is_after_gap and not part[0].strip("> \n"))):
            is_after_gap = part[0] == "\n"
            yield part[0]


def _plain(markdown: str) -> str:
    return _ADDRESS.sub("", _PICTURE.sub("", markdown))


def _letters(text: str) -> bytes:
    return b"".join(words(text))
