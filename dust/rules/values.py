"""Check the values of a rule file's keys. A bad one raises a NotationError that names its key."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote

from dust.rules.patterns import WILDCARD
from dust.url import resolve, respell

Table = Mapping[str, Any]


class NotationError(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")


def known_keys(table: Table, allowed: Collection[str]) -> dict[str, Any]:
    """Return a table with its keys in lower case and with underscores, refusing unknown keys."""
    checked = {}
    for key, value in table.items():
        standard = key.lower().replace("-", "_")
        if standard not in allowed:
            close = get_close_matches(standard, allowed, n=1)
            advice = f"did you mean {close[0]}?" if close else f"use {', '.join(allowed)}"
            raise NotationError(key, f"unknown key; {advice}")
        if standard in checked:
            raise NotationError(key, "given twice")
        checked[standard] = value
    return checked


def text(key: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise NotationError(key, f"expected text in quotes, not {value!r}")
    return str(value).strip()


def texts(key: str, value: object) -> tuple[str, ...]:
    return tuple(text(key, item) for item in (value if isinstance(value, list) else [value]))


def flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise NotationError(key, f"expected true or false without quotes, not {value!r}")
    return value


def choice(key: str, value: object, allowed: Collection[str]) -> Any:
    if not isinstance(value, str) or value.lower() not in allowed:
        raise NotationError(key, f"expected one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value.lower()


def pattern(key: str, value: str) -> str:
    """Return a pattern with spaces and non-ASCII letters escaped as they are in URLs."""
    if re.search("[{}]", WILDCARD.sub("", value)):
        cause = "a name in braces is written {name}, {name:digits} or {name...}"
        raise NotationError(key, f"{value!r}: {cause}")
    if value.startswith("^") or re.search(r"\\[.dw]|[(/_]\.[*+]|\[\^", value):
        raise NotationError(key, f"{value!r}: patterns are not regular expressions; use * and **")
    if "#" in value:
        raise NotationError(key, f"{value!r}: the part from # on is never sent, so leave it out")
    return respell(re.sub(r'[^!-~]+|["<>]', lambda match: quote(match[0]), value))


def address_pattern(key: str, value: str) -> str:
    """Return a pattern for paths or whole URLs, which has no `#`."""
    if not value.startswith(("/", "**", "{", "http://", "https://")):
        raise NotationError(key, f"{value!r} must start with /, ** or http(s)://")
    return pattern(key, value)


def url_pattern(key: str, value: str) -> str:
    """Return a pattern for paths or whole URLs, which may end in a route such as `#/admin/**`."""
    address, *routes = re.split("#(?=[/!])", value, maxsplit=1)
    return "#".join([address_pattern(key, address), *(pattern(key, route) for route in routes)])


def host_pattern(key: str, value: str) -> str:
    """Return the host and port of a host pattern, which may be written as a URL."""
    url = resolve(value if "://" in value else f"http://{value}")
    if url is None or url.count("/") != 3 or not url.endswith("/"):
        raise NotationError(
            key, f"{value!r} is not a host name such as example.org or *.example.org"
        )
    return url.split("/")[2]
