"""Code listings: their text, and the line numbers that highlighters put beside it.

Numbers are taken out only if they are consecutive and stand beside code. Where data could look the
same, as in a table of error codes, the markup must also set them apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from lxml import etree
from lxml.etree import _Element

from fingerprints.reading.elements import detach, is_blank, joined, text_of
from fingerprints.reading.icons import ICON

WRAPPERS = 3
"""Levels of elements that may lie between a listing and the element beside its numbers."""

_ROWS = ("div", "p", "li", "tr")
_UNSHOWN = ("script", "style", "svg", "template", "button")
_NUMBER = re.compile(r"\s*([0-9]{1,7})[.:]?\s*")
_SET_APART = re.compile(
    r"(?i)lines?[-_ ]?n[ou]|(?<![a-z])(lnt?|gutter|nums|L\d+)(?![a-z])|blob-num|select-none"
    r"|user-select|aria-hidden=true"
)
_GOES_ON_AS_DATA = re.compile(r"[\s,;:.|)=+*/-]|$")


def code_of(listing: _Element) -> str:
    """Return the text of a listing, whose lines may be elements."""
    return re.sub("\r\n?", "\n", "".join(text for _, text in _pieces(listing))).strip("\n").rstrip()


def unnumber_listing(pre: _Element) -> None:
    """Remove the numbers that start the lines of a `pre`, or that stand in a column beside it."""
    if _holds(pre, "pre"):
        return
    if numbers := _line_starts(pre):
        _note_start(pre, _run(numbers[0])[0])
        for number in numbers:
            detach(number)
        return
    code = pre[-1] if len(pre) > 1 and pre[-1].tag == "code" else pre
    for box in (code, *islice(code.iterancestors(), WRAPPERS)):
        if box.tag in ("td", "body"):
            return
        before, after = box.getprevious(), box.getnext()
        for column in (before, after):
            if column is None or not (run := _run(column)):
                continue
            # A program's input or output may be such a run, in a `pre` of its own.
            is_plain = column is before and run[1:] and next(column.iter("pre"), None) is None
            if _are_line_numbers(column, run, code, bool(is_plain)):
                _note_start(pre, run[0])
                detach(column)
                return


def unnumber_table(table: _Element) -> None:
    """Reduce a table of numbers and code, in one row or in a row for each line, to the code."""
    parts = (part for part in table if part.tag != "thead")
    rows = [row for part in parts for row in ([part] if part.tag == "tr" else part) if len(row) > 1]
    if not rows or len(rows[0]) > 3 or _holds(table, "table"):
        return
    if not all(is_blank(text_of(c)) for c in list(rows[0])[1:-1]):
        return
    if len(rows) == 1 and (run := _run(rows[0][0])):
        column, code = rows[0][0], rows[0][-1]
        is_code = run[1:] and (_holds(code, "pre") or _holds(code, "code"))
        is_headed = len(table.findall("thead/tr/*")) > 1
        if _are_line_numbers(column, run, code, bool(is_code) and not is_headed):
            detach(column)
            if (pre := next(code.iter("pre"), None)) is None:
                pre = _as_listing(code)
            _note_start(pre, run[0])
    elif (run := _consecutive(_row_number(row[0]) for row in rows)) and _are_code(rows):
        _join_rows(rows)
        _note_start(rows[0][0][0], run[0])


def _holds(element: _Element, tag: str) -> bool:
    return next(element.iterdescendants(tag), None) is not None


def _pieces(listing: _Element) -> Iterator[tuple[_Element | None, str]]:
    """Yield each text of a listing, with the element that holds it and nothing else, if any."""
    walk, last = etree.iterwalk(listing, ("start", "end")), "\n"
    opened = None  # the outermost element that has had no text yet
    for event, element in walk:
        text = element.text if event == "start" else None
        if event == "start":
            opened = element if opened is None and _is_further_row(element) else opened
            if element.tag in _UNSHOWN:
                walk.skip_subtree()
                continue
        elif element is not listing:
            ends_line = element.tag in _ROWS and not last.endswith("\n")
            text = "\n" * (ends_line or element.tag == "br" or element is opened)
            if not (element.tag in _ROWS and is_blank(element.tail)):
                text += element.tail or ""
        if text:
            yield element if event == "start" and not len(element) else None, text
            last, opened = text, None


def _is_further_row(element: _Element) -> bool:
    """Whether an element is a line after another of its kind, and so counts even if it is empty."""
    before = element.getprevious() if element.tag in _ROWS else None
    return before is not None and (before.tag, _name(before)) == (element.tag, _name(element))


def _name(element: _Element) -> str:
    return element.get("class", "").partition(" ")[0]


def _line_starts(pre: _Element) -> list[_Element]:
    """Return the elements that number the lines of a listing from within it."""
    numbers: list[_Element] = []
    is_line_start, is_after_number, is_unlike_data = True, False, False
    for element, text in _pieces(pre):
        is_like = element is not None and (not numbers or _name(element) == _name(numbers[0]))
        if is_line_start and element is not None and is_like and _NUMBER.fullmatch(text):
            numbers.append(element)
            is_line_start, is_after_number = False, True
            is_unlike_data |= text.endswith(" ") or element.tag in _ROWS
            continue
        if is_line_start and text.strip() and not is_after_number:
            return []
        is_unlike_data |= is_after_number and not _GOES_ON_AS_DATA.match(text)
        is_after_number &= text == "\n" and numbers[-1].tag in _ROWS if numbers else False
        is_line_start = "\n" in text and is_blank(text.rpartition("\n")[2])
        if "\n" in text.strip():
            return []
    if not _consecutive(number.text or "" for number in numbers):
        return []
    return numbers if (is_unlike_data and numbers[1:]) or _is_set_apart(numbers[0]) else []


def _consecutive(texts: Iterable[str]) -> list[str]:
    """Return the texts if each is a number and one more than the last, else nothing."""
    run, last = [], None
    for text in texts:
        if not (match := _NUMBER.fullmatch(text)) or last not in (None, int(match[1]) - 1):
            return []
        run.append(match[1])
        last = int(match[1])
    return run


def _run(column: _Element) -> list[str]:
    """Return the consecutive numbers that are all the text of an element."""
    return _consecutive(word for text in column.itertext() for word in str(text).split())


def _are_line_numbers(column: _Element, run: Sequence[str], code: _Element, is_usual: bool) -> bool:
    """Whether a column's run numbers some code. `is_usual` says that it stands where gutters do."""
    if not ((is_set_apart := _is_set_apart(column)) or is_usual) or not (text := code_of(code)):
        return False
    fits = 0 <= len(run) - len(text.split("\n")) <= 2  # The first and last line may be empty.
    return fits or (is_set_apart and len(run) > 1)


def _is_set_apart(numbers: _Element) -> bool:
    """Whether the markup calls an element line numbers, or keeps it from being copied or read."""
    parent = numbers.getparent()
    around = [parent] if parent is not None and len(parent) == 1 and parent.tag == "span" else []
    attributes = (pair for one in (*around, *islice(numbers.iter(), 3)) for pair in one.items())
    return any(_SET_APART.search(f"{name!s}={value!s}") for name, value in attributes)


def _row_number(cell: _Element) -> str:
    """Return a cell's text, or the number that a style sheet draws in it."""
    drawn = (one.get("data-line-number") for one in islice(cell.iter(), 3))
    return next(filter(None, drawn), None) or text_of(cell)


def _are_code(rows: Sequence[_Element]) -> bool:
    """Whether numbered rows are the lines of a listing, and not a ranking or a list of steps."""
    if any(len(a) != len(b) for a, b in pairwise(rows)):
        return False
    if any(text_of(cell) for row in rows for cell in list(row)[1:-1]):
        return False
    lines = [code_of(row[-1]) for row in rows]
    if _is_set_apart(rows[0][0]) or next(rows[0].iterancestors("pre"), None) is not None:
        return True
    return any(line.startswith(("  ", "\t")) for line in lines) and "\n" not in "".join(lines)


def _join_rows(rows: Sequence[_Element]) -> None:
    """Leave one row, whose one cell has a `pre` with the last cell of each."""
    cell = etree.Element("td")
    pre = etree.SubElement(cell, "pre")
    for row in rows:
        line = row[-1]
        if not (text := code_of(line)):
            line.clear()
        # Layout around a line's own element is no part of the code.
        elif len(line) == 1 and line[0].tag in ("pre", "div", "code") and "\n" in (line.text or ""):
            line = line[0] if text_of(line[0]) == text_of(line) else line
        for part in line.iter("td", "th", "pre", "br", *_ROWS):
            part.tag = "span"
        line.tail = "" if text and "".join(map(str, line.itertext())).endswith("\n") else "\n"
        pre.append(line)
    rows[0][:] = [cell]
    for row in rows[1:]:
        detach(row)


def _as_listing(cell: _Element) -> _Element:
    """Put all that is in a cell into a new `pre`."""
    pre = etree.Element("pre")
    pre.text, cell.text = joined(cell.text), None
    pre.extend(list(cell))
    cell.append(pre)
    return pre


def _note_start(pre: _Element, first: str) -> None:
    """Keep a first number other than 1 as an icon, so that equal excerpts still differ."""
    if int(first) != 1:
        etree.SubElement(pre, ICON, name=f"from line {first}")
