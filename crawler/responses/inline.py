"""The text of one paragraph as CommonMark, in which crawled text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_BLOCK = re.compile(r"^(?:(\d+)([.)])(?= |$)|([#>+=|:-]))")
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")
_SPACE = re.compile(r"\s+")
_OPENS_IN_FORMULA = re.compile(r"<(?=[/!?]|[A-Za-z][\w+.-]*(?:[/>:@]|\s+[A-Za-z_:/>]))|\](?=[(:])")
"""Where a formula could start a tag or a link. TeX ignores the space that prevents it."""


class Style(NamedTuple):
    link: str | None = None
    stars: int = 0
    """1 for emphasis, 2 for strong emphasis, 3 for both."""
    is_code: bool = False
    picture: str | None = None
    is_struck: bool = False
    is_literal: bool = False
    """Whether the text is a formula or a task's box, which escaping would spoil."""


class Piece(NamedTuple):
    text: str
    style: Style = Style()


def line(pieces: Iterable[Piece]) -> str:
    r"""Return the pieces as one line. A style that runs over several is opened once.

    >>> print(line([Piece("1. <b>!"), Piece("Note: ", Style("http://a.test/(x)", stars=2))]))
    1\. \<b>\![**Note**:](http://a.test/%28x%29)
    """
    text = ""
    for link, run in groupby(pieces, lambda piece: piece.style.link):
        inner = _struck(run, is_linked=link is not None)
        if link and inner.strip():
            before, after = (" " * (edge == " ") for edge in (inner[0], inner[-1]))
            inner = f"{before}[{inner.strip()}]({_address(link)}){after}"
        if inner.startswith("[") and text.endswith("!"):
            text = f"{text[:-1]}\\!"
        text += inner.lstrip() if text.endswith(" ") else _gap(text, inner) + inner
    return _OPENS_BLOCK.sub(lambda m: f"{m[1] or ''}\\{m[2] or m[3]}", text.strip())


def fence(code: str, least: int) -> str:
    """Return at least `least` backticks, and more than the code has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _struck(pieces: Iterable[Piece], is_linked: bool) -> str:
    parts = [""]
    for is_struck, run in groupby(pieces, lambda piece: piece.style.is_struck):
        text = _styled(run, is_linked)
        if is_struck and (words := text.strip()):
            text = text.replace(words, f"~~{words}~~", 1)
        if text := text.lstrip() if parts[-1].endswith(" ") else text:
            parts.append(_gap(parts[-1], text) + text)
    return "".join(parts)


def _gap(before: str, after: str) -> str:
    """Return the space without which `~~` between two texts would not count, or nothing."""
    closes = before.endswith("~~") and (not before[-3:-2].isalnum() or after.startswith("~"))
    opens = after.startswith("~~") and not after[2:3].isalnum()
    return " " * bool((closes and after[:1].strip()) or (opens and before[-1:].strip()))


def _styled(pieces: Iterable[Piece], is_linked: bool) -> str:
    parts = [""]
    for style, run in groupby(pieces, lambda piece: _as_written(piece, is_linked)):
        text = _SPACE.sub(" ", "".join(piece.text for piece in run))
        text = text.lstrip() if parts[-1].endswith(" ") else text
        if style.picture:
            text = f"![{_escaped(text.strip())}]({_address(style.picture)})"
        elif style.is_literal:
            text = _OPENS_IN_FORMULA.sub(r"\g<0> ", text).replace("`", "\\grave{}")
        elif style.is_code and (code := text.strip()):
            ticks, pad = fence(code, 1), " " * ("`" in code)
            text = text.replace(code, f"{ticks}{pad}{code}{pad}{ticks}", 1)
        elif style.stars and (words := _WORDS.search(text)):
            # Stars count only beside a letter, and not beside others.
            stars = "*" * style.stars * (words.start() > 0 or not parts[-1].endswith("*"))
            before, after = text[: words.start()], text[words.end() :]
            text = stars.join(map(_escaped, (before, words[0], after)))
        else:
            text = _escaped(text)
        if text:
            parts.append(text)
    return "".join(parts)


def _as_written(piece: Piece, is_linked: bool) -> Style:
    """Return the style in which a piece can be written.

    Code has no emphasis, and in a link no bracket, which could turn the link into a definition.
    """
    style = piece.style
    if not style.is_code or style.picture or style.is_literal:
        return style
    return Style(is_code=not (is_linked and "]" in piece.text))


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", text)
    return re.sub(r"(?<!\\)&(?=#?\w*$)", r"\\&", escaped) if "&" in text else escaped


def _address(url: str) -> str:
    return re.sub(r"&(?=#?\w+;)", r"\\&", quote(url, "%/:?#@!$&'*+,;=~"))
