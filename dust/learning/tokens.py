"""Split a path segment or a value into words and delimiters."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"(?:[A-Za-z0-9]|%[89A-F][0-9A-F])+|%[0-7][0-9A-F]|.", re.DOTALL)
_NUMBERED = re.compile(r"([A-Za-z]{1,12})([0-9]+)")


def tokenize(text: str) -> list[str]:
    """Split text so that the tokens join to it again.

    >>> tokenize("story_12.html"), tokenize("ns%3Apage7"), tokenize("a3f9")
    (['story', '_', '12', '.', 'html'], ['ns', '%3A', 'page', '7'], ['a3f9'])
    """
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        numbered = _NUMBERED.fullmatch(token)
        tokens += numbered.groups() if numbered else [token]
    return tokens


def is_word(token: str) -> bool:
    """Return whether a token is letters or digits, escaped or not, rather than a delimiter."""
    return token[0].isalnum() or (len(token) > 1 and token[1] > "7")


def shape(text: str) -> str:
    """Return the kind of a value, by which values are grouped where they are too many.

    >>> [shape(text) for text in ("", "2026", "login", "a3f9")]
    ['empty', 'number', 'word', 'other']
    """
    if text.isdigit():
        return "number"
    return "word" if text.isalpha() else "other" if text else "empty"
