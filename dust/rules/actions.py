"""What a rule can do to a URL."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import unquote

import regex

from dust.rules.patterns import MATCH_SECONDS, any_of, fill, path_pattern, text_pattern
from dust.url import Param, Url, resolve, respell, split, split_query

PATH_PARAM = re.compile(r";([^/;=]+)=([^/;]*)")
"""A parameter within a path, as in `/cart;jsessionid=1F`."""

_ADDRESS = re.compile(r"(https?://[^/?]*)?([^?]*)(?:\?(.*))?", re.DOTALL)
_ESCAPED_IN_PATH = re.compile("%(?:2[14789BC]|3A|40|5[BD])")
_ESCAPED_IN_QUERY = re.compile("%(?:2[1489CF]|3[AF]|40|5[BD]|7C)")


class Action(ABC):
    @abstractmethod
    def apply(self, url: Url) -> Url: ...

    @abstractmethod
    def describe(self) -> str:
        """Return the action in plain words."""

    def discarded(self, url: Url) -> list[tuple[str, str]]:
        """Return the parts of a URL that the action ignores, as names and values."""
        return []


@dataclass(frozen=True)
class Drop(Action):
    """Remove parameters, from the query and from the path."""

    names: tuple[str, ...]

    @cached_property
    def _listed(self) -> Callable[[str], bool]:
        return any_of(self.names)

    def apply(self, url: Url) -> Url:
        listed = self._listed
        if ";" in url.path:
            path = PATH_PARAM.sub(lambda m: "" if listed(m[1]) else m[0], url.path)
            url = url._replace(path=path)
        left = [param for param in url.params if not listed(param[0])]
        return url if len(left) == len(url.params) else url.with_params(tuple(left))

    def discarded(self, url: Url) -> list[tuple[str, str]]:
        params = [*url.params, *PATH_PARAM.findall(url.path)]
        return [(name, value or "") for name, value in params if self._listed(name)]

    def describe(self) -> str:
        names = ", ".join(name or "without a name" for name in self.names)
        return f"ignore the parameter{'s' * (len(self.names) > 1)} {names}"


@dataclass(frozen=True)
class Keep(Action):
    """Remove all query parameters but these."""

    names: tuple[str, ...]

    @cached_property
    def keeps(self) -> Callable[[str], bool]:
        return any_of(self.names)

    def apply(self, url: Url) -> Url:
        left = [param for param in url.params if self.keeps(param[0])]
        return url if len(left) == len(url.params) else url.with_params(tuple(left))

    def discarded(self, url: Url) -> list[tuple[str, str]]:
        return [(name, value or "") for name, value in url.params if not self.keeps(name)]

    def describe(self) -> str:
        return (
            f"ignore all parameters but {', '.join(self.names)}"
            if self.names
            else "ignore the query"
        )


@dataclass(frozen=True)
class Sort(Action):
    """Order the parameters by name. Those of one name stay in their order."""

    def apply(self, url: Url) -> Url:
        if len(url.params) < 2:
            return url
        return url.with_params(tuple(sorted(url.params, key=lambda param: param[0])))

    def describe(self) -> str:
        return "ignore the order of the parameters"


@dataclass(frozen=True)
class Repeated(Action):
    """Of the parameters of one name, keep the first, the last, or each value once and in order."""

    counts: Literal["first", "last", "set"]

    def apply(self, url: Url) -> Url:
        params = url.params
        if len(dict(params)) == len(params):
            return url
        if self.counts == "set":
            return url.with_params(tuple(sorted(set(params), key=lambda p: (p[0], repr(p[1])))))
        step = 1 if self.counts == "first" else -1
        left: dict[str, str | None] = {}
        for name, value in params[::step]:
            left.setdefault(name, value)
        return url.with_params(tuple(left.items())[::step])

    def describe(self) -> str:
        if self.counts == "set":
            return "ignore the order and the repetition of a parameter's values"
        return f"keep only the {self.counts} value of a repeated parameter"


@dataclass(frozen=True)
class Lowercase(Action):
    part: Literal["path", "query", "all"]

    def apply(self, url: Url) -> Url:
        if str(url).islower():
            return url
        if self.part != "query":
            url = url._replace(path=_lower(url.path))
        if self.part != "path":
            url = url.with_params(tuple((_lower(n), v and _lower(v)) for n, v in url.params))
        return url

    def describe(self) -> str:
        return f"ignore letter case in the {'URL' if self.part == 'all' else self.part}"


@dataclass(frozen=True)
class Unescape(Action):
    """Unescape the punctuation that does not delimit the parts of a URL, such as `%3A`."""

    def apply(self, url: Url) -> Url:
        address, asks, query = str(url).partition("?")
        if "%" not in url.path and "%" not in query:
            return url
        address = _ESCAPED_IN_PATH.sub(lambda escape: unquote(escape[0]), address)
        query = _ESCAPED_IN_QUERY.sub(lambda escape: unquote(escape[0]), query)
        return split(address + asks + query.replace("%20", "+"))

    def describe(self) -> str:
        return "ignore whether punctuation is escaped"


@dataclass(frozen=True)
class Alias(Action):
    """Replace one host with another. Either may name a port, and the target a scheme."""

    source: str
    target: str

    def apply(self, url: Url) -> Url:
        scheme, _, host = url.origin.partition("://")
        if not text_pattern(self.source).matches(host):
            return url
        target = self.target if "://" in self.target else f"{scheme}://{self.target}"
        return url._replace(origin=target)

    def describe(self) -> str:
        return f"treat {self.source} as {self.target}"


@dataclass(frozen=True)
class Rewrite(Action):
    """Turn one pattern into another.

    What a pattern leaves out stays as it is: the origin, the path, and the parameters that the
    source does not name. A star in the target stays a star: such a normal form is only a key.
    Text that moves between the path and the query is escaped, lest it become a delimiter.
    """

    source: str
    target: str

    @cached_property
    def _source(self) -> tuple[str, str, tuple[Param, ...]]:
        return address_parts(self.source)

    @cached_property
    def _required_text(self) -> str:
        """Text that every matching path contains. Most URLs fail this quick test."""
        return path_pattern(self._source[1]).longest_literal

    @cached_property
    def _target(self) -> tuple[str, str, tuple[Param, ...]]:
        return address_parts(self.target)

    def apply(self, url: Url) -> Url:
        if self._required_text not in url.path or not (match := self._match(url)):
            return url
        values = match[0]
        origin, path, templates = self._target
        path = "/" + fill(path, values).removeprefix("/").replace("?", "%3F") if path else url.path
        origin = fill(origin, values) if origin else url.origin
        moved = Url(origin, path, url.params, url.separator)
        return self._with_query(moved, values) if templates or self._source[2] else moved

    def _with_query(self, url: Url, values: dict[str, str]) -> Url:
        """Replace the parameters that the source names with the target's, and keep the others."""
        new = {name: v and fill(v, values).replace("&", "%26") for name, v in self._target[2]}
        read = {name for name, _ in self._source[2]}
        in_place = {name: new.pop(name) for name in read if name in new}
        carried = [(n, in_place.get(n, v)) for n, v in url.params if n in in_place or n not in read]
        return url.with_params((*new.items(), *carried))

    def discarded(self, url: Url) -> list[tuple[str, str]]:
        match = self._match(url)
        return [(f"*{n}", text) for n, text in enumerate(match[1])] if match else []

    def describe(self) -> str:
        if self.source == self.target:
            return f"ignore the * in {self.source}"
        return f"treat {self.source} as {self.target}"

    def _match(self, url: Url) -> tuple[dict[str, str], list[str]] | None:
        origin, path, params = self._source
        if not origin and not params:
            return path_pattern(path).match(url.path)
        wanted = [(path_pattern(origin), url.origin)] if origin else []
        for name, pattern in params:
            if len(found := url.values(name)) != 1:
                return None
            wanted.append((text_pattern(pattern or ""), found[0]))
        if path:
            wanted.append((path_pattern(path), url.path))
        values: dict[str, str] = {}
        stars: list[str] = []
        for compiled, text in wanted:
            if (match := compiled.match(text)) is None:
                return None
            values |= match[0]
            stars += match[1]
        return values, stars


@dataclass(frozen=True)
class Substitute(Action):
    """Replace each match of a regular expression in the whole URL. Imported rules need this."""

    expression: str
    replacement: str

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.expression)

    def apply(self, url: Url) -> Url:
        text = str(url)
        try:
            changed = self._compiled.sub(self.replacement, text, timeout=MATCH_SECONDS)
        except TimeoutError:
            return url
        resolved = changed != text and resolve(changed)
        return split(resolved) if resolved else url

    def describe(self) -> str:
        if self.replacement:
            return f"replace matches of {self.expression} with {self.replacement}"
        return f"remove matches of {self.expression}"


def address_parts(pattern: str) -> tuple[str, str, tuple[Param, ...]]:
    """Return the origin, path and parameters of one side of a rewrite. Each may be empty."""
    parts = _ADDRESS.fullmatch(pattern)
    assert parts, "every group is optional"
    return parts[1] or "", parts[2], split_query(parts[3]) if parts[3] else ()


def _lower(text: str) -> str:
    return respell(text.lower())
