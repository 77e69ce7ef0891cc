"""Propose the actions that would give the URLs of one cluster the same normal form.

Whatever the URLs share is generalized at once. Validation later finds where an action holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, product, takewhile
from string import ascii_lowercase
from urllib.parse import unquote

from dust.learning.alignment import Column, Consensus, align, consensus
from dust.learning.tokens import is_word, tokenize
from dust.rules.actions import (
    PATH_PARAM,
    Action,
    Drop,
    Keep,
    Lowercase,
    Repeated,
    Rewrite,
    Sort,
    Unescape,
)
from dust.rules.patterns import is_literal
from dust.url import Url, cleanliness

MAX_TOKENS = 200
"""Alignment is quadratic, so longer paths and values are compared only as a whole."""
MANY_NAMES = 4
"""From so many parameters that differ, keeping only the others is proposed too."""

_RESPELLINGS = (
    *(Sort(), Repeated("set"), Repeated("last"), Repeated("first")),
    *(Unescape(), Lowercase("path"), Lowercase("query"), Lowercase("all")),
)
_Names = Iterator[str]


def from_alignment(urls: Sequence[Url]) -> list[Action]:
    """Return actions that ignore whatever varies among the aligned URLs of a cluster."""
    actions = list(_on_params(urls))
    same_origin = [url.segments for url in urls if url.origin == urls[0].origin]
    if max(map(len, same_origin)) <= MAX_TOKENS:
        actions += _blanks(align(same_origin))
    return list(dict.fromkeys(actions))


def from_pair(one: Url, other: Url, directed: bool = False) -> list[Action]:
    """Return actions that turn one URL into the cleaner one or, if `directed`, into `other`."""
    target, source = (other, one) if directed else sorted((one, other), key=cleanliness)
    for respelling in _RESPELLINGS:
        if respelling.apply(source) == respelling.apply(target):
            return [respelling]
    actions: list[Action] = []
    if _address(source) == _address(target):
        actions += _on_params([source, target])
    if len(tokenize(f"{source}{target}")) <= 2 * MAX_TOKENS:
        if source.origin == target.origin and source.params == target.params:
            actions += _rewrites(source, target)
            actions += _blanks(align([source.segments, target.segments]))
        elif _address(source) != _address(target) or _renames(source, target):
            actions += _rewrites(source, target)
    return [action for action in dict.fromkeys(actions) if action.apply(source) != source]


def _address(url: Url) -> str:
    return url.origin + PATH_PARAM.sub("", url.path)


def _renames(source: Url, target: Url) -> bool:
    """Return whether a value moves from one parameter to another."""
    gone = {value for name, value in source.params if not target.values(name)}
    return any(value and value in gone for name, value in target.params if not source.values(name))


def _on_params(urls: Sequence[Url]) -> Iterator[Action]:
    """Yield actions that ignore the parameters that vary, or the varying part of their values."""
    rows: list[dict[str, list[str | None]]] = [{} for _ in urls]
    for row, url in zip(rows, urls, strict=True):
        for name, value in (*url.params, *PATH_PARAM.findall(url.path)):
            row.setdefault(name, []).append(value)
    names = sorted({name for row in rows for name in row})
    varying = [name for name in names if any(row.get(name) != rows[0].get(name) for row in rows)]
    if not varying or not all(map(_is_writable, names)):
        return
    yield Drop(tuple(varying))
    if len(varying) >= MANY_NAMES or all(
        row.get(n, [None]) == [None] for row in rows for n in varying
    ):
        yield Keep(tuple(name for name in names if name not in varying))
    if len(varying) <= 2 and all(len(u.values(n)) == 1 for u in urls for n in varying):
        fresh = _fresh_names()
        choices = [
            [
                f"{name}={part}"
                for part in _shared_ends([u.values(name)[0] for u in urls], fresh, True)
            ]
            or [f"{name}=*"]
            for name in varying
        ]
        for cells in product(*choices):
            if not is_literal((query := "?" + "&".join(cells)).replace("*", "")):
                yield Rewrite(query, query)


def _shared_ends(texts: Sequence[str], names: _Names, in_value: bool = False) -> Iterator[str]:
    """Yield patterns that keep the tokens with which all the texts start and end."""
    rows = [tokenize(text) for text in texts]
    if max(map(len, rows)) > MAX_TOKENS or not all(map(is_literal, texts)):
        return
    columns = align(rows)
    head = _invariant_run(columns)
    tail = _invariant_run(columns[len(head) :][::-1])[::-1]
    while head and is_word(head[-1]):
        head.pop()
    while tail and is_word(tail[0]):
        tail.pop(0)
    if not any(map(is_word, head + tail)):
        return
    if in_value and head and not any(head[-1] in row[len(head) :] for row in rows):
        yield f"{{{next(names)}...}}{head[-1]}*"
    yield f"{_generalized(head, names)}*{_generalized(tail, names)}"


def _generalized(tokens: list[str], names: _Names) -> str:
    """Return tokens as a pattern, with wildcards for the numbers or, without any, the words."""
    text = "".join(tokens)
    if any(token.isdigit() for token in tokens):
        return "".join(f"{{{next(names)}:digits}}" if t.isdigit() else t for t in tokens)
    return re.sub(
        r"%[0-7].|([A-Za-z0-9%]+)", lambda m: f"{{{next(names)}}}" if m[1] else m[0], text
    )


def _invariant_run(columns: list[Column]) -> list[str]:
    """Return the tokens of the leading columns in which all rows agree."""
    return [
        column[0] or ""
        for column in takewhile(lambda c: consensus(c) is Consensus.INVARIANT, columns)
    ]


def _blanks(columns: list[Column]) -> Iterator[Action]:
    """Yield rewrites that put a star for segments that vary, and remove those that some lack."""
    if all(consensus(column) is Consensus.INVARIANT for column in columns):
        return
    for deep in (True, False):
        names = _fresh_names()
        cells = [_blank(column, names, deep) for column in columns]
        target = [
            None if None in column else cell for column, cell in zip(columns, cells, strict=True)
        ]
        for row in range(len(columns[0])):
            source = [
                None if c[row] is None else cell for c, cell in zip(columns, cells, strict=True)
            ]
            if any(cell and "*" in cell for cell in source):
                yield from (Rewrite(*pair) for pair in _paths(columns, source, target))


def _blank(column: Column, names: _Names, deep: bool) -> str:
    """Return the pattern for one column. If `deep`, it keeps the segments' shared ends."""
    texts = list(dict.fromkeys(text for text in column if text is not None))
    if consensus(column) is Consensus.INVARIANT:
        return f"{{{next(names)}}}"
    return next(_shared_ends(texts, names), "*") if deep and len(texts) > 1 else "*"


def _rewrites(source: Url, target: Url) -> Iterator[Action]:
    """Yield rewrites from one URL to the other, which carry over the tokens that they share."""
    columns, names = align([source.segments, target.segments]), _fresh_names()
    sides: list[dict[int | str, list[str]]] = [{}, {}]
    for row, (url, other) in enumerate(((source, target), (target, source))):
        for place, column in enumerate(columns):
            if consensus(column) is not Consensus.INVARIANT and (text := column[row]) is not None:
                sides[row][place] = tokenize(text)
        for name, value in url.params:
            if (name, value) not in other.params:
                if value is None or not _is_writable(name):
                    return
                sides[row][name] = tokenize(value)
    if any(token in "{}?" for side in sides for tokens in side.values() for token in tokens):
        return
    while _name_shared_run(sides[0], sides[1], names):
        pass
    shared = {
        n: f"{{{next(names)}}}"
        for n, c in enumerate(columns)
        if consensus(c) is Consensus.INVARIANT
    }
    literal, to = ({key: "".join(tokens) for key, tokens in side.items()} for side in sides)
    blanked = {key: _blanked(text) for key, text in literal.items()}
    origins = (source.origin, target.origin) if source.origin != target.origin else ("", "")
    # A target that spells out a number or a slug leads to one page only, and explains no other.
    generated = any(
        map(_looks_generated, (text for key, text in to.items() if isinstance(key, str)))
    )
    for cells in () if generated else (literal, blanked):
        rows = [[side.get(n, shared.get(n)) for n in range(len(columns))] for side in (cells, to)]
        for one, other_path in _paths(columns, *rows):
            yield Rewrite(origins[0] + one + _query(cells), origins[1] + other_path + _query(to))


def _name_shared_run(
    source: dict[int | str, list[str]], target: dict[int | str, list[str]], names: _Names
) -> bool:
    """Replace the longest run of tokens on both sides by a wildcard. Return False if none."""
    runs = []
    for one in source.values():
        for other in target.values():
            masked = [None if token[0] == "{" else token for token in other]
            i, j, size = SequenceMatcher(None, one, masked, autojunk=False).find_longest_match()
            words = [n for n in range(size) if is_word(one[i + n])]
            if words:
                runs.append((words[-1] - words[0] + 1, one, i + words[0], other, j + words[0]))
    if not runs:
        return False
    size, one, i, other, j = max(runs, key=lambda run: run[0])
    name = next(names)
    one[i : i + size] = [f"{{{name}:digits}}" if size == 1 and one[i].isdigit() else f"{{{name}}}"]
    other[j : j + size] = [f"{{{name}}}"]
    return True


def _paths(
    columns: list[Column], source: list[str | None], target: list[str | None]
) -> Iterator[tuple[str, str]]:
    """Yield source and target patterns for the segments: at their own depth, and at any depth."""
    head = len(_invariant_run(columns))
    if head == len(columns):
        yield "/{rest...}", "/{rest...}"
        return
    tail = len(_invariant_run(columns[::-1]))
    middle = slice(head, len(columns) - tail)
    rest = "/{rest...}" if tail else ""
    starts = [_joined(source[:head])]
    if is_literal("".join(filter(None, source[middle]))) or not tail:
        starts.append("{start...}")
    for start in starts:
        one, other = (start + _joined(cells[middle]) + rest or "/" for cells in (source, target))
        yield one, other


def _joined(cells: list[str | None]) -> str:
    return "".join(f"/{cell}" for cell in cells if cell is not None)


def _query(cells: dict[int | str, str]) -> str:
    pairs = [f"{name}={value}" for name, value in cells.items() if isinstance(name, str)]
    return "?" + "&".join(pairs) if pairs else ""


def _blanked(cell: str) -> str:
    """Return a pattern with stars for the text that looks generated, as in `{a:digits}-*`."""
    if is_literal(cell):
        return "*" if _looks_generated(cell) else cell
    pieces = re.split(r"(\{.*?\})", cell)
    for place, piece in enumerate(pieces):
        if _looks_generated(piece):
            tokens = tokenize(piece)
            before = tokens[0] if place and not is_word(tokens[0]) else ""
            after = tokens[-1] if place + 1 < len(pieces) and not is_word(tokens[-1]) else ""
            pieces[place] = f"{before}*{after}"
    return "".join(pieces)


def _looks_generated(text: str) -> bool:
    """Return whether text looks like a slug, a number or a session id, and not a fixed word."""
    return is_literal(text) and bool(re.search(r"\d|[-_+].*[-_+]", unquote(text)))


def _is_writable(name: str) -> bool:
    return is_literal(name) and not re.search("[,?&]", name)


def _fresh_names() -> _Names:
    return (f"{letter}{lap or ''}" for lap in count() for letter in ascii_lowercase)
