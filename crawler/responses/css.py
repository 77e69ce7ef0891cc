"""The addresses that CSS names, found in one pass and without a tree.

Comments, strings, escapes and `url(` are read as in CSS Syntax Level 3.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

_SPACE = r"[ \t\n]"
_ESCAPE = rf"\\(?:[0-9a-f]{{1,6}}{_SPACE}?|.|\Z)"
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_TOKENS = rf"""
    {_COMMENT} | {_ESCAPE}
    | "(?P<double>(?:[^"\\\n]+|{_ESCAPE})*+)(?:"|\Z|(?P<broken_double>))
    | '(?P<single>(?:[^'\\\n]+|{_ESCAPE})*+)(?:'|\Z|(?P<broken_single>))
    | @namespace[^;]*
    | (?P<before_address>@import(?![\w-])|(?<![\w-])url\({_SPACE}*+(?=["']))
    | (?<![\w-])url\({_SPACE}*+(?P<bare>(?:[^)\\]+|{_ESCAPE})*+)\)?
    | (?P<image_set>image-set\()
"""
_FLAGS = re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE
# The look-ahead lets the search pass quickly over all that cannot begin a token.
_OUTSIDE = re.compile(rf"""(?=[/\\"'@ui])(?:{_TOKENS})""", _FLAGS)
_IN_IMAGE_SET = re.compile(rf"{_TOKENS} | (?P<opening>\(+) | (?P<closing>\)+)", _FLAGS)
_GAP = re.compile(rf"(?:{_SPACE}+|{_COMMENT})*+", _FLAGS)
_WELL_FORMED = re.compile(rf"((?:[^\x00-\x20\x7f\"'(\\]+|(?!\\\n){_ESCAPE})*+){_SPACE}*", _FLAGS)
_ESCAPES = re.compile(_ESCAPE, _FLAGS)


def addresses(css: str) -> Iterator[str]:
    r"""Yield the addresses in `url()`, `@import` and `image-set()`.

    >>> list(addresses(r'@import "a"; /* url(no) */ p { x: url( \62 \ c ) "no" }'))
    ['a', 'b c']
    """
    css = css.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")
    at, address_at = 0, -1
    depth = 0  # Parentheses that are open, from that of an image-set on.
    while token := (_IN_IMAGE_SET if depth else _OUTSIDE).search(css, at):
        at = token.end()
        match token.lastgroup:
            case "double" | "single" as quotes if depth == 1 or token.start() == address_at:
                yield _unescaped(token[quotes])
            case "bare" if whole := _WELL_FORMED.fullmatch(token["bare"]):
                yield _unescaped(whole[1])
            case "before_address":
                address_at = gap.end() if (gap := _GAP.match(css, at)) else at
                depth += depth > 0 and "(" in token[0]
            case "image_set":
                depth += 1
            case "opening":
                depth += len(token[0])
            case "closing":
                depth = max(0, depth - len(token[0]))


def _unescaped(text: str) -> str:
    return _ESCAPES.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    escaped = escape[0][1:]
    try:
        code = int(escaped, 16)
    except ValueError:
        return escaped.strip("\n")
    return chr(code) if 0 < code <= sys.maxunicode and not 0xD800 <= code < 0xE000 else "\ufffd"
