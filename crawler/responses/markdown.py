"""A page's main content as CommonMark with tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from math import inf
from typing import NamedTuple

from lxml.etree import _Element

from crawler.responses.inline import Piece, Style, fence, line
from crawler.responses.typeset import Typeset
from fingerprints import Document
from fingerprints.blocks import Kind
from fingerprints.reading.elements import INLINE, LITERAL, STRUCK, text_of
from fingerprints.reading.listings import code_of
from fingerprints.reading.markup import UNREAD, is_permalink, raised
from fingerprints.reading.normalising import ADMONITION
from fingerprints.reading.pictures import source_of

MAX_DEPTH = 120
"""Levels of elements. What lies deeper is written as plain text."""
MAX_COLUMNS = 100
"""Up to this column, cells that span others are padded."""
LONGEST_CELL = 6
"""Paragraphs. A table with a longer cell is a layout."""

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_STARS = {"em": 1, "i": 1, "strong": 2, "b": 2}
_CODE, _PREFORMATTED = ("code", "kbd", "samp", "tt"), ("pre", "textarea", "xmp")
_SKIPPED = frozenset({*UNREAD, "iframe"})
_LANGUAGE = re.compile(
    r"(?:^| )(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]+)"
)
_TABLE_PARTS = ("td", "tr", "tbody", "table")
_ALERTS = {
    **dict.fromkeys(("note", "info"), "NOTE"),
    **dict.fromkeys(("tip", "hint"), "TIP"),
    "important": "IMPORTANT",
    **dict.fromkeys(("warning", "attention"), "WARNING"),
    **dict.fromkeys(("caution", "danger", "error"), "CAUTION"),
}
"""The kinds of admonition, and the nearest of those that GitHub's Markdown has."""
_TITLE = re.compile(r"(?i)title|head")


class _Block(NamedTuple):
    text: str
    is_list: bool = False
    """Whether it is a list that may follow a paragraph without an empty line."""


def of_tree(
    root: _Element, main: Mapping[_Element, bool], absolute: Callable[[str], str | None]
) -> str:
    """Return the main text of a normalised tree.

    `main` is from `main_elements`, and `absolute` gives a link's URL if it is to be kept.
    """
    writer = _Writer(main, absolute, Typeset(root))
    return _joined(writer.blocks(root, Style(), main.get(root, False), 0))


def of_document(document: Document) -> str:
    """Return the text of a file that has no markup, as paragraphs and code."""
    blocks = (block for block in document.main if block.kind is not Kind.PICTURE)
    return "\n\n".join(
        _fenced(block.text, "") if block.kind is Kind.CODE else line([Piece(block.text)])
        for block in blocks
    )


class _Writer:
    def __init__(
        self, main: Mapping[_Element, bool], absolute: Callable[[str], str | None], typeset: Typeset
    ) -> None:
        self._main, self._absolute, self._typeset = main, absolute, typeset
        self._titles: set[_Element | None] = set()  # of admonitions
        self._pictures: set[str] = set()

    def blocks(self, element: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        """Return the blocks within an element."""
        blocks: list[_Block] = []
        lines: list[list[Piece]] = [[]]
        for part in (*self._parts(element, style, is_main, depth), []):
            if isinstance(part, Piece):
                lines[-1].append(part)
            elif part is None:
                lines.append([])
            else:
                text = "  \n".join(map(line, lines)) if lines != [[]] else ""
                blocks += (_Block(one.strip()) for one in text.split("\n  \n") if one.strip())
                blocks += part
                lines = [[]]
        return blocks

    def _parts(
        self, element: _Element, style: Style, is_main: bool, depth: int, is_flat: bool = False
    ) -> Iterator[Piece | list[_Block] | None]:
        """Yield text, the blocks of a child that breaks the paragraph, or None at a line's end."""
        if depth > MAX_DEPTH:
            if is_main or any(map(self._main.get, element.iter())):
                yield Piece(text_of(element), style)
            return
        if is_main and element.text:
            text = raised(element) if element.tag in ("sup", "sub") else element.text
            yield from self._text(text, element, style)
        for child in element:
            tag, inside = child.tag, self._main.get(child, is_main)
            if tag == "br":
                yield None
            elif tag == "img":
                yield from self._picture(child, style)
            elif tag in _SKIPPED or (tag == "a" and is_permalink(child, text_of(child))):
                pass
            elif (is_inline := tag in INLINE or tag == "a") or is_flat:
                yield from [None] * (not is_inline)
                yield from self._parts(child, self._style(child, style), inside, depth + 1, is_flat)
                yield from [None] * (not is_inline)
            else:
                yield self._block(child, self._style(child, style), inside, depth + 1)
            if is_main and child.tail:
                yield from self._text(child.tail, element, style)

    def _text(self, text: str, parent: _Element, style: Style) -> Iterator[Piece]:
        """Yield a text, and apart from it the formulas that a script would draw."""
        is_plain = style.is_code or style.is_literal
        for part, is_formula in [(text, False)] if is_plain else self._typeset.split(text, parent):
            yield Piece(part, style._replace(is_literal=True) if is_formula else style)

    def _style(self, element: _Element, outer: Style) -> Style:
        tag = element.tag
        if tag == "a":
            return outer._replace(link=self._absolute(element.get("href", "")))
        if tag in _STARS or element in self._titles:
            return outer._replace(stars=outer.stars | _STARS.get(tag, 2))
        if tag in STRUCK:
            return outer._replace(is_struck=True)
        if tag == LITERAL:
            return outer._replace(is_literal=True)
        return outer._replace(is_code=True) if tag in _CODE else outer

    def _picture(self, image: _Element, style: Style) -> Iterator[Piece]:
        if self._main.get(image) and (url := self._absolute(source_of(image))):
            is_spare = next(image.iterancestors("noscript"), None) is not None
            if not (is_spare and url in self._pictures):
                self._pictures.add(url)
                yield Piece(image.get("alt", ""), style._replace(picture=url))

    def _block(self, element: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        tag = element.tag
        if tag in _PREFORMATTED:
            code = code_of(element) if any(map(self._main.get, element.iter())) else ""
            return [_Block(_fenced(code, _language(element)))] if code.strip() else []
        if _is_admonition(element):
            return self._admonition(element, style, is_main, depth)
        if tag in ("ul", "ol") and len(element) and not (element.text or "").strip():
            return self._list(element, style, is_main, depth)
        if tag == "table" and (table := self._table(element, style, is_main, depth)):
            return table
        if tag in _HEADINGS and not _has_structure(element):
            text = re.sub(r"(?<= )#(?=#*$)", r"\\#", self._cell(element, style, is_main, depth))
            return [_Block(f"{'#' * _HEADINGS[tag]} {text}")] if text else []
        blocks = self.blocks(element, style, is_main, depth)
        return _quoted(_joined(blocks)) if tag == "blockquote" else blocks

    def _admonition(self, box: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        """Write a quotation with a bold title, and with its kind unless the title says that."""
        title = next((one for one in islice(box.iterdescendants(), 4) if _is_title(one)), None)
        self._titles.add(title)
        blocks = self.blocks(box, style, is_main, depth)
        named = "" if title is None else text_of(title).lower()
        kinds = [word for word in re.findall("[a-z]+", box.get("class", "")) if word in _ALERTS]
        if blocks and kinds and not any(kind in named for kind in kinds):
            return _quoted(f"[!{_ALERTS[kinds[0]]}]\n{_joined(blocks)}")
        return _quoted(_joined(blocks))

    def _list(self, element: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        items: list[list[_Block]] = []
        for child in element:
            if child.tag == "li" or not items:
                items.append([])
            if child.tag not in _SKIPPED:
                inner, inside = self._style(child, style), self._main.get(child, is_main)
                items[-1] += self._block(child, inner, inside, depth + 1)
            if is_main and (tail := line([Piece(child.tail or "", style)])):
                items[-1].append(_Block(tail))
        markers = _markers(element) if element.tag == "ol" else ["- "] * len(items)
        markers = ["- "] * (len(items) - len(markers)) + markers  # for what precedes the first item
        texts = []
        for marker, item in zip(markers, items, strict=True):
            if item:
                text = item[0].text + "".join("\n" * (2 - b.is_list) + b.text for b in item[1:])
                indent = " " * (marker.index(" ") + 1)
                texts.append(marker + re.sub(r"\n(?=[^\n])", f"\n{indent}", text))
        return [_Block("\n".join(texts), texts[0].startswith(("- ", "1. ")))] if texts else []

    def _table(self, table: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        """Write a table of data. Return nothing for one that is a layout."""

        def written(cell: _Element | None) -> str:
            if cell is None:
                return ""
            above = (self._main[one] for one in (cell, *cell.iterancestors()) if one in self._main)
            return self._cell(cell, style, next(above, is_main), depth).replace("|", "\\|")

        rows = [] if _is_layout(table) else list(filter(None, _slots(table)))
        grid = [list(map(written, row)) for row in rows]
        if not any(map(any, grid)):
            return []
        head = grid.pop(0) if _is_header([one for one in rows[0] if one is not None]) else []
        width = max(map(len, rows))
        grid = [[*head, *[""] * (width - len(head))], ["---"] * width, *filter(any, grid)]
        captions = (
            self._block(c, style, self._main.get(c, is_main), depth) for c in table.iter("caption")
        )
        return [*next(captions, ()), _Block("\n".join(f"| {' | '.join(row)} |" for row in grid))]

    def _cell(self, element: _Element, style: Style, is_main: bool, depth: int) -> str:
        """Return all that is within an element, on one line."""
        parts = self._parts(element, style, is_main, depth, is_flat=True)
        return line(part if isinstance(part, Piece) else Piece(" ", style) for part in parts)


def _is_layout(table: _Element) -> bool:
    if table.get("role") == "presentation" or _has_structure(table):
        return True
    rows = list(table.iter("tr"))
    if next(table.iter("th"), None) is None and (len(rows) < 2 or max(map(len, rows)) < 2):
        return True
    if any(one.tag not in ("td", "th", *_SKIPPED) for row in rows for one in row):
        return True
    breaks = (islice(cell.iter("p", "div", "br"), LONGEST_CELL, None) for cell in table.iter("td"))
    return any(next(more, None) is not None for more in breaks)


def _has_structure(element: _Element) -> bool:
    """Whether an element holds a table, code or a heading, which one line cannot."""
    return next(element.iterdescendants("table", *_PREFORMATTED, *_HEADINGS), None) is not None


def _slots(table: _Element) -> Iterator[list[_Element | None]]:
    """Yield each row's cells by column, with None where another cell reaches in."""
    for _, group in groupby(table.iter("tr"), lambda row: row.getparent()):
        below: dict[int, float] = {}  # for a column, the last row that a cell above reaches
        for number, row in enumerate(group):
            cells: list[_Element | None] = []
            for cell in row.iterchildren("td", "th"):
                while below.get(len(cells), -1) >= number:
                    cells.append(None)
                width = max(1, min(_integer(cell, "colspan", 1), MAX_COLUMNS - len(cells)))
                height = _integer(cell, "rowspan", 1) or inf  # 0 is the rest of the group
                for column in range(len(cells), min(MAX_COLUMNS, len(cells) + width)):
                    below[column] = max(below.get(column, 0), number + height - 1)
                cells += [cell, *[None] * (width - 1)]
            yield cells


def _is_header(cells: Sequence[_Element]) -> bool:
    is_in_head = next(cells[0].iterancestors("thead", "table")).tag == "thead"
    return is_in_head or all(cell.tag == "th" or not text_of(cell) for cell in cells)


def _markers(ordered: _Element) -> list[str]:
    """Return what stands before each item of an `ol`. Markdown has no negative numbers."""
    items, step = ordered.findall("li"), 1 if ordered.get("reversed") is None else -1
    number, markers = _integer(ordered, "start", 1 if step > 0 else len(items)), []
    for item in items:
        number = _integer(item, "value", number)
        markers.append(f"{number}. " if 0 <= number < 10**9 else f"- {number}\\. ")
        number += step
    return markers


def _integer(element: _Element, name: str, default: int) -> int:
    """Return the number that an attribute starts with, as browsers read it."""
    match = re.match(r"\s*([+-]?[0-9]{1,18})", element.get(name, ""))
    return int(match[1]) if match else default


def _is_admonition(element: _Element) -> bool:
    is_box = element.tag in ("div", "details", "section", "blockquote")
    return is_box and (
        element.get("role") == "note" or bool(ADMONITION.search(element.get("class", "")))
    )


def _is_title(element: _Element) -> bool:
    return element.tag == "summary" or bool(_TITLE.search(element.get("class", "")))


def _quoted(text: str) -> list[_Block]:
    lines = (f"> {one}" if one else ">" for one in text.split("\n"))
    return [_Block("\n".join(lines))] if text else []


def _language(pre: _Element) -> str:
    """Return the language that a listing's markup names, or ""."""
    around = (one for one in islice(pre.iterancestors(), 9) if one.tag not in _TABLE_PARTS)
    for element in (*islice(pre.iter("code"), 1), pre, *islice(around, 3)):
        stated = element.get("data-language") or element.get("data-lang")
        names = element.get("class", "")
        names = names.replace("highlight ", "lang-") if element.tag == "figure" else names  # Hexo
        found = _LANGUAGE.search(f"lang-{stated}" if stated else names)
        if found:
            return "" if found[1] in ("default", "none") else found[1].lower()
    return ""


def _fenced(code: str, language: str) -> str:
    ticks = fence(code, 3)
    return f"{ticks}{language}\n{code}\n{ticks}"


def _joined(blocks: Iterable[_Block]) -> str:
    return "\n\n".join(block.text for block in blocks)
