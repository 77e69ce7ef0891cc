"""A page's main content as CommonMark with tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from lxml.etree import _Element, iterwalk

from crawler.responses.inline import Piece, Style, fence, line
from fingerprints import Document
from fingerprints.blocks import Kind
from fingerprints.reading.markup import INLINE, UNREAD, is_permalink, raised, text_of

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
_LINE_NUMBERS = re.compile(r"\b(linenos?|linenodiv|line-numbers-rows|gutter|rouge-gutter)(?: |$)")


class _Block(NamedTuple):
    text: str
    is_list: bool = False
    """Whether it is a list that may follow a paragraph without an empty line."""


def of_tree(
    root: _Element, main: Mapping[_Element, bool], absolute: Callable[[str], str | None]
) -> str:
    """`main` is from `main_elements`, and `absolute` gives a link's URL if it is to be kept."""
    writer = _Writer(main, absolute)
    return _joined(writer.blocks(root, Style(), main.get(root, False), 0))


def of_document(document: Document) -> str:
    """For a file that has no markup."""
    blocks = (block for block in document.main if block.kind is not Kind.PICTURE)
    return "\n\n".join(
        _fenced(block.text, "") if block.kind is Kind.CODE else line([Piece(block.text)])
        for block in blocks
    )


class _Writer:
    def __init__(
        self, main: Mapping[_Element, bool], absolute: Callable[[str], str | None]
    ) -> None:
        self._main, self._absolute = main, absolute

    def blocks(self, element: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        """What is within an element."""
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
        """Text, the blocks of an element that breaks the paragraph, or None for a line's end."""
        if depth > MAX_DEPTH:
            if is_main or any(map(self._main.get, element.iter())):
                yield Piece(text_of(element), style)
            return
        if is_main and element.text:
            yield Piece(raised(element) if element.tag in ("sup", "sub") else element.text, style)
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
                yield Piece(child.tail, style)

    def _style(self, element: _Element, outer: Style) -> Style:
        if element.tag == "a":
            return outer._replace(link=self._absolute(element.get("href", "")))
        if element.tag in _STARS:
            return outer._replace(stars=outer.stars | _STARS[element.tag])
        return outer._replace(is_code=True) if element.tag in _CODE else outer

    def _picture(self, image: _Element, style: Style) -> Iterator[Piece]:
        source = image.get("data-src") or image.get("src") or image.get("srcset", "").split(" ")[0]
        if self._main.get(image) and (url := self._absolute(source)):
            yield Piece(image.get("alt", ""), style._replace(picture=url))

    def _block(self, element: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        tag = element.tag
        if tag in _PREFORMATTED:
            code = _code(element) if any(map(self._main.get, element.iter())) else ""
            return [_Block(_fenced(code, _language(element)))] if code.strip() else []
        if (
            tag in ("td", "div")
            and _LINE_NUMBERS.search(element.get("class", ""))
            and not text_of(element).strip("0123456789 ")
        ):
            return []
        if tag in ("ul", "ol") and len(element) and not (element.text or "").strip():
            return self._list(element, style, is_main, depth)
        if tag == "table" and (table := self._table(element, style, is_main, depth)):
            return table
        if tag in _HEADINGS and not _has_structure(element):
            text = re.sub(r"(?<= )#(?=#*$)", r"\\#", self._cell(element, style, is_main, depth))
            return [_Block(f"{'#' * _HEADINGS[tag]} {text}")] if text else []
        blocks = self.blocks(element, style, is_main, depth)
        if tag == "blockquote" and blocks:
            return [
                _Block("\n".join(f"> {one}" if one else ">" for one in _joined(blocks).split("\n")))
            ]
        return blocks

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
        first, texts = _number(element, "start", 10**8), []
        for number, item in enumerate(filter(None, items), first):
            marker = f"{number}. " if element.tag == "ol" else "- "
            text = item[0].text + "".join("\n" * (2 - b.is_list) + b.text for b in item[1:])
            texts.append(marker + re.sub(r"\n(?=[^\n])", "\n" + " " * len(marker), text))
        return [_Block("\n".join(texts), is_list=first == 1)] if texts else []

    def _table(self, table: _Element, style: Style, is_main: bool, depth: int) -> list[_Block]:
        """Nothing for a layout."""
        rows = (
            [[cell for cell in row if cell.tag in ("td", "th")] for row in table.iter("tr")]
            if not _is_layout(table)
            else []
        )
        grid: list[list[str]] = []
        below: dict[int, int] = {}  # for a column, the last row that a cell above reaches
        for number, row in enumerate(filter(None, rows)):
            cells: list[str] = []
            for cell in row:
                while below.get(len(cells), -1) >= number:
                    cells.append("")
                above = (
                    self._main[one] for one in (cell, *cell.iterancestors()) if one in self._main
                )
                text = self._cell(cell, style, next(above, is_main), depth).replace("|", "\\|")
                width = _number(cell, "colspan", MAX_COLUMNS - len(cells))
                for column in range(len(cells), min(MAX_COLUMNS, len(cells) + width)):
                    below[column] = number + _number(cell, "rowspan", len(rows)) - 1
                cells += [text, *[""] * (width - 1)]
            is_header = not number and all(cell.tag == "th" or not text_of(cell) for cell in row)
            grid += [[]] * (not number and not is_header) + [cells] * (any(cells) or is_header)
        if not any(map(any, grid)):
            return []
        width = max(map(len, grid))
        grid[:1] = [*grid[0], *[""] * (width - len(grid[0]))], ["---"] * width
        captions = (
            self._block(c, style, self._main.get(c, is_main), depth) for c in table.iter("caption")
        )
        return [*next(captions, ()), _Block("\n".join(f"| {' | '.join(row)} |" for row in grid))]

    def _cell(self, element: _Element, style: Style, is_main: bool, depth: int) -> str:
        """All that is within an element, on one line."""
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
    """Whether it holds what a line cannot."""
    return next(element.iterdescendants("table", *_PREFORMATTED, *_HEADINGS), None) is not None


def _number(element: _Element, name: str, most: int) -> int:
    value = element.get(name, "").strip()
    return max(1, min(most, int(value))) if re.fullmatch("[0-9]{1,9}", value) else 1


def _code(pre: _Element) -> str:
    """Highlighters make lines of elements, and may number them."""
    parts, walk = list[str](), iterwalk(pre, ("start", "end"))
    for event, element in walk:
        if event == "end":
            ends_line = element.tag in ("div", "p", "li") and parts and not parts[-1].endswith("\n")
            parts += ["\n"] * bool(element.tag == "br" or ends_line)
            parts += [element.tail] if element is not pre and element.tail else []
        elif element is not pre and (
            element.tag in (*_SKIPPED, "button") or _LINE_NUMBERS.search(element.get("class", ""))
        ):
            walk.skip_subtree()
        elif element.text:
            parts.append(element.text)
    return re.sub("\r\n?", "\n", "".join(parts)).strip("\n").rstrip()


def _language(pre: _Element) -> str:
    for element in (*islice(pre.iter("code"), 1), pre, *islice(pre.iterancestors(), 3)):
        stated = element.get("data-language") or element.get("data-lang")
        found = _LANGUAGE.search(f"lang-{stated}" if stated else element.get("class", ""))
        if found:
            return "" if found[1] in ("default", "none") else found[1].lower()
    return ""


def _fenced(code: str, language: str) -> str:
    ticks = fence(code, 3)
    return f"{ticks}{language}\n{code}\n{ticks}"


def _joined(blocks: Iterable[_Block]) -> str:
    return "\n\n".join(block.text for block in blocks)
