"""Read the keys of a rule file that say how to crawl its site and how to judge its pages."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from cssselect import HTMLTranslator, SelectorError

from dust.rules import values
from dust.rules.values import NotationError, Table, flag, known_keys, url_pattern

# A value beyond these is taken for a mistake, such as milliseconds in place of seconds.
MAX_DELAY = 3600
MAX_CONCURRENCY = 1000
MAX_DEPTH = 10**6

Pairs = tuple[tuple[str, str], ...]

_VARIABLE = re.compile(r"\$(\$?)\{([^{}]*)(\}?)")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECONDS = re.compile(r"(?i)\s*(\d*[.,]?\d+)\s*(ms|s|sec|seconds?)?\s*")
_BETWEEN_PATTERNS = r"[,;]?\s+(?=/|\*\*|\w+://)|,(?=/|\w+://)"
_BETWEEN_SEEDS = rf"{_BETWEEN_PATTERNS}|[,;]?\s+(?=\w+\.\w+)"
_RESERVED_HEADERS = {"host", "content-length", "connection", "transfer-encoding", "range"}
"""Headers that the downloader sets, and a rule file cannot."""


class Login(NamedTuple):
    url: str
    fields: Pairs


def read(table: Table) -> dict[str, Any]:
    """Return the checked values of those of KEYS that a table has. `${NAME}` stays as written."""
    found: dict[str, Any] = {key: _READERS[key](key, table[key]) for key in KEYS if key in table}
    if cookie := dict(found.get("headers", ())).get("Cookie"):
        found["headers"] = tuple(pair for pair in found["headers"] if pair[0] != "Cookie")
        found["cookies"] = found.get("cookies", ()) + _cookies("headers: Cookie", cookie)
    return found


def expand(
    key: str, text: str, environment: Mapping[str, str], escape: Callable[[str], str] = str
) -> str:
    """Return a text with its environment variables filled in.

    >>> expand("headers", "Bearer ${A} $${B}", {"A": "x"})
    'Bearer x ${B}'
    """

    def value(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if not (found := environment.get(match[2], "").strip("\r\n")):
            state = "empty" if match[2] in environment else "not set"
            raise NotationError(key, f"the environment variable {match[2]} is {state}")
        return escape(found)

    return _VARIABLE.sub(value, text)


def _template(key: str, value: object) -> str:
    """Return a text that may name variables. No message shows it, since it may be a secret."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise NotationError(key, "expected text in quotes")
    for match in _VARIABLE.finditer(text := str(value)):
        if not (match[1] or (match[3] and match[2].isidentifier())):
            raise NotationError(key, "a variable is written ${NAME}; write $${ for a literal ${")
    if re.fullmatch(r"\$[A-Z_][A-Z\d_]+|%[A-Z_][A-Z\d_]+%", text):
        raise NotationError(key, "to read a variable, write ${NAME}")
    return text


def _list(key: str, value: object, separator: str) -> list[str]:
    """Return the items of a list, or the parts of one text between the separators."""
    texts = (_template(key, item) for item in (value if isinstance(value, list) else [value]))
    if isinstance(value, list):
        return [text.strip() for text in texts if text.strip()]
    return [word for word in re.split(separator, next(texts).strip()) if word]


def _patterns(key: str, value: object) -> tuple[str, ...]:
    return tuple(url_pattern(key, word) for word in _list(key, value, _BETWEEN_PATTERNS))


def _selector(key: str, value: object) -> str:
    try:
        HTMLTranslator().css_to_xpath(selector := values.text(key, value))
    except SelectorError as error:
        raise NotationError(key, f"not a CSS selector: {error}") from None
    return selector


def _threshold(key: str, value: object) -> float:
    with suppress(ValueError):
        if 0 < (number := float(str(value))) <= 1:
            return number
    raise NotationError(key, f"expected a number above 0 and at most 1, not {value!r}")


def _delay(key: str, value: object) -> float:
    seconds = math.nan
    if not isinstance(value, bool) and (match := _SECONDS.fullmatch(str(value))):
        is_ms = (match[2] or "").lower() == "ms"
        seconds = float(match[1].replace(",", ".")) / (1000 if is_ms else 1)
    # "1,500" is refused, since it may mean 1.5 or 1500.
    if not 0 <= seconds <= MAX_DELAY or re.fullmatch(r"[1-9]\d*,\d{3}", str(value)):
        raise NotationError(key, f"expected seconds up to {MAX_DELAY}, such as 2.5, not {value!r}")
    return seconds


def _whole(least: int, most: int) -> Callable[[str, object], int]:
    def read(key: str, value: object) -> int:
        with suppress(ValueError):
            if (number := float(str(value))).is_integer() and least <= number <= most:
                return int(number)
        raise NotationError(key, f"expected a whole number from {least} to {most:,}, not {value!r}")

    return read


def _pairs(key: str, value: object) -> Pairs:
    if not isinstance(value, dict):
        raise NotationError(key, 'expected a table, such as { name = "value" }')
    for name in value:
        if name.lower() in _TOP_KEYS and not isinstance(value[name], str):
            raise NotationError(f"{key}: {name}", f"must stand above the line [{key}]")
    return tuple((name, _template(f"{key}: {name}", text)) for name, text in value.items())


def _headers(key: str, value: object) -> Pairs:
    headers: dict[str, str] = {}
    for typed, text in _pairs(key, value):
        if not _TOKEN.fullmatch(name := typed.strip().removesuffix(":").title()):
            raise NotationError(key, f"{typed!r} is not the name of a header")
        if name in headers or name.lower() in _RESERVED_HEADERS:
            raise NotationError(
                f"{key}: {typed}", "given twice" if name in headers else "cannot be set"
            )
        headers[name] = text.strip()
    return tuple(headers.items())


def _cookies(key: str, value: object) -> Pairs:
    """Return the pairs of a table, or the text of a `Cookie` header under an empty name."""
    if isinstance(value, str):
        return (("", _template(key, value)),)
    pairs = _pairs(key, value)
    if bad := [name for name, _ in pairs if not _TOKEN.fullmatch(name)]:
        raise NotationError(key, f"{bad[0]!r} is not the name of a cookie")
    return pairs


def _login(key: str, value: object) -> Login:
    if not isinstance(value, dict):
        raise NotationError(key, "write a line [login], and url and fields under it")
    if misplaced := [name for name in value if name.lower() in _TOP_KEYS]:
        raise NotationError(f"login: {misplaced[0]}", "must stand above the line [login]")
    try:
        table = known_keys(value, Login._fields)
        if missing := [name for name in Login._fields if not table.get(name)]:
            raise NotationError(missing[0], "missing")
        return Login(_template("url", table["url"]).strip(), _pairs("fields", table["fields"]))
    except NotationError as error:
        raise NotationError(key, str(error)) from None


_READERS: dict[str, Callable[[str, Any], object]] = {
    "seeds": lambda key, value: tuple(_list(key, value, _BETWEEN_SEEDS)),
    "delay": _delay,
    "concurrency": _whole(1, MAX_CONCURRENCY),
    "depth": _whole(0, MAX_DEPTH),
    **dict.fromkeys(("include", "exclude"), _patterns),
    **dict.fromkeys(("never_merge", "never_trap", "barren", "never_barren"), _patterns),
    **dict.fromkeys(("content", "remove", "wait_for", "press"), _selector),
    "threshold": _threshold,
    "duplicates": lambda key, value: values.choice(key, value, ("drop", "flag")),
    "learn": flag,
    "headers": _headers,
    "cookies": _cookies,
    "render": flag,
    "login": _login,
}
KEYS = tuple(_READERS)
_TOP_KEYS = (*KEYS, "hosts")
"""Keys that TOML would take for part of a table, if written below a line such as [login]."""
