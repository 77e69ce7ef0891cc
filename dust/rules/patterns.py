"""The wildcards of rule files.

`*` is any text within a path segment and `**` any text at all. `{name}`, `{name:digits}` and
`{name...}` also remember what they matched. Outside a path, a slash is a character like any other.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import regex

MATCH_SECONDS = 0.05
"""Seconds after which a match counts as failed, so that no URL can hang a crawl."""

WILDCARD = re.compile(r"\*\*?|\{([A-Za-z_]\w*)(\.\.\.|:digits)?\}")


class Pattern:
    """A compiled pattern.

    >>> Pattern("/t/*-{id:digits}.html", in_path=True).match("/t/a-b-12.html")
    ({'id': '12'}, ['a-b'])
    """

    __slots__ = ("_fullmatch", "_names", "longest_literal")

    def __init__(self, text: str, in_path: bool) -> None:
        character = "[^/]" if in_path else "."
        forms = {"*": f"{character}*", "**": ".*", "...": ".*", ":digits": "[0-9]+"}
        self._names: list[str] = []
        pieces, end = [], 0
        for wildcard in WILDCARD.finditer(text):
            name, kind = wildcard.groups()
            form = forms.get(kind if name else wildcard[0], f"{character}+?")
            pieces += [re.escape(text[end : wildcard.start()]), f"({form})"]
            self._names.append(name or "")
            end = wildcard.end()
        self.longest_literal = max(WILDCARD.split(text)[::3], key=len)
        expression = "".join(pieces) + re.escape(text[end:])
        self._fullmatch: Callable[[str], re.Match[str] | regex.Match[str] | None] | None = None
        if self._names and _is_linear(text, in_path):
            self._fullmatch = re.compile(expression).fullmatch
        elif self._names:
            self._fullmatch = partial(regex.compile(expression).fullmatch, timeout=MATCH_SECONDS)

    def matches(self, text: str) -> bool:
        return self._groups(text) is not None

    def match(self, text: str) -> tuple[dict[str, str], list[str]] | None:
        """Return what the named wildcards and the stars matched, or None if there is no match."""
        if (groups := self._groups(text)) is None:
            return None
        named = dict(zip(self._names, groups, strict=True))
        if named.pop("", None) is None:
            return named, []
        return named, [text for name, text in zip(self._names, groups, strict=True) if not name]

    def _groups(self, text: str) -> tuple[str, ...] | None:
        if self._fullmatch is None:
            return () if text == self.longest_literal else None
        if self.longest_literal not in text:
            return None
        try:
            match = self._fullmatch(text)
        except TimeoutError:
            return None
        return match.groups() if match else None


def _is_linear(text: str, in_path: bool) -> bool:
    """Return whether no two wildcards can match the same characters, so no timeout is needed."""
    folders = text.rpartition("/")[0]
    apart = in_path and "**" not in folders and "..." not in folders
    return all(len(WILDCARD.findall(part)) <= 1 for part in (text.split("/") if apart else [text]))


@lru_cache(maxsize=65536)
def path_pattern(text: str) -> Pattern:
    return Pattern(text, in_path=True)


@lru_cache(maxsize=65536)
def text_pattern(text: str) -> Pattern:
    return Pattern(text, in_path=False)


def any_of(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a function that tells whether a text matches one of the patterns."""
    exact = frozenset(pattern for pattern in patterns if is_literal(pattern))
    wild = [text_pattern(pattern) for pattern in patterns if pattern not in exact]
    if not wild:
        return exact.__contains__
    return lambda text: text in exact or any(pattern.matches(text) for pattern in wild)


def url_matches(pattern: str, url: str) -> bool:
    """Return whether a URL matches a pattern for its path, or for the whole of it.

    The query takes part only if the pattern has one.

    >>> url_matches("/docs/**", "http://example.org/docs/a/b?x=1")
    True
    >>> url_matches("/**?*print=*", "http://example.org/a?x=1&print=yes")
    True
    """
    address, _, query = url.partition("?")
    where, asks, wanted = pattern.partition("?")
    if "://" not in where:
        address = address[address.find("/", len("https://")) :]
    if not path_pattern(where).matches(address):
        return False
    return not asks or text_pattern(wanted).matches(query)


def path_of(pattern: str) -> str:
    """Return the path of a URL pattern.

    >>> path_of("https://example.org/a/**?x=*"), path_of("https://example.org**")
    ('/a/**', '/**')
    """
    return re.sub(r"^\w+://[^/]*?(?:/|(?=\*\*)|$)", "/", pattern.partition("?")[0])


def fill(template: str, values: Mapping[str, str]) -> str:
    """Return a template with its named wildcards replaced by their values, where they have one."""
    return WILDCARD.sub(lambda wildcard: values.get(wildcard[1], wildcard[0]), template)


def names(pattern: str) -> list[str]:
    """Return the names of a pattern's wildcards."""
    return [wildcard[1] for wildcard in WILDCARD.finditer(pattern) if wildcard[1]]


def is_literal(text: str) -> bool:
    """Return whether a text has no wildcard, so that as a pattern it matches only itself."""
    return "*" not in text and "{" not in text and "}" not in text
