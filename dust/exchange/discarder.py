"""Import and export the JSON rules of Zyte's duplicate-url-discarder.

In its URL patterns a path is a prefix unless it ends in `|`, a star matches slashes too, and a host
without a path includes its subdomains.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dust.exchange.results import Imported, InexpressibleError
from dust.rules.actions import Drop, Keep
from dust.rules.notation import from_table
from dust.rules.patterns import WILDCARD, is_literal, path_of
from dust.rules.rule import Condition, Context, Rule
from dust.rules.values import NotationError, Table, host_pattern
from dust.url import split_query

MAX_SEGMENT = 32
"""The deepest path segment that a rule may remove."""

_PATTERN = re.compile(
    r"(?:(https?)://)?(?:www\.)?([^/?#:]*)(/[^?#]*)?(?:\?([^#]*))?", re.IGNORECASE
)
_PROCESSORS = {Drop: "queryRemoval", Keep: "queryRemovalExcept"}


class _Scope(NamedTuple):
    """One URL pattern of the format, taken apart."""

    host: str
    path: str
    """A pattern in the notation of rule files, or empty for any path."""
    params: dict[str, list[str]]
    scheme: str

    @property
    def hosts(self) -> tuple[str, ...]:
        if not self.host:
            return ("*",)
        return (self.host,) if self.path or self.params else (self.host, f"*.{self.host}")


def read(source: bytes) -> Imported:
    try:
        entries = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise ValueError("expected a list of rules, each with processor and urlPattern.include")
    imported = Imported()
    for number, entry in sorted(enumerate(entries, 1), key=lambda pair: pair[1].get("order", 0)):
        for include in entry["urlPattern"]["include"] or [""]:
            try:
                scope = _scope(include)
                context = _context(scope, map(_scope, entry["urlPattern"].get("exclude", [])))
                actions = _actions(entry["processor"], entry.get("args") or [], scope.path)
                rules = [from_table({**context, **action}) for action in actions]
            except (InexpressibleError, NotationError) as error:
                imported.left_out.append(f"rule {number} for {include or 'all hosts'}: {error}")
            else:
                imported.rules.setdefault(scope.hosts, []).extend(rules)
    return imported


def entry(host: str, rule: Rule, never_merge: Sequence[str] = ()) -> dict[str, Any]:
    """Return a rule as an element of the JSON list."""
    action, context = rule.action, rule.context
    if not isinstance(action, Drop | Keep):
        raise InexpressibleError("the format can only drop or keep parameters")
    if not all(map(is_literal, action.names)):
        raise InexpressibleError("the format's parameter names have no wildcards")
    if not is_literal(host) and (host != "*" or replace(context, query_only=False) != Context()):
        raise InexpressibleError("the format's hosts have no wildcards")
    path = context.path or "/**"
    excluded = [_exported_path(other) for other in context.except_paths]
    excluded += [f"/{_exported_query([condition])}" for condition in context.unless]
    if WILDCARD.search(path.replace("**", "")):
        if "**" in path or "..." in path or ":digits" in path:
            raise InexpressibleError("the format's stars cannot be kept within one path segment")
        excluded.append("/*" * (path.count("/") + 1))
    excluded += map(_exported_pattern, never_merge)
    included = "" if host == "*" else host + _exported_path(path) + _exported_query(context.when)
    included = f"{context.scheme}://{included}" if context.scheme else included
    patterns = {"include": [included], "exclude": [host + other for other in excluded]}
    processor = _PROCESSORS[type(action)]
    return {"args": list(action.names), "order": 0, "processor": processor, "urlPattern": patterns}


def _is_entry(entry: object) -> bool:
    match entry:
        case {"processor": str(), "urlPattern": {"include": list()} as patterns, **rest}:
            lists = (patterns.get("exclude", []), rest.get("args") or [])
            numbered = isinstance(rest.get("order", 0), int)
            return numbered and all(isinstance(value, list) for value in lists)
    return False


def _scope(pattern: object) -> _Scope:
    if not isinstance(pattern, str) or not (parts := _PATTERN.fullmatch(pattern)):
        raise InexpressibleError(f"{pattern!r}: only a host, a path and a query can be matched")
    scheme, host, path, query = parts.groups("")
    if path:
        path = re.sub(r"\*+", "**", path[:-1] if path.endswith("|") else f"{path}*")
    params: dict[str, list[str]] = {}
    for name, value in split_query(query) if query else ():
        params.setdefault(name, []).append(value or "")
    return _Scope(host and host_pattern("urlPattern", host), path, params, scheme.lower())


def _context(scope: _Scope, excluded: Iterator[_Scope]) -> dict[str, Any]:
    """Return a rule's context keys. An exception that cannot be written exactly is widened."""
    context: dict[str, Any] = {"when": scope.params, "unless": {}, "except": []}
    for other in excluded:
        if scope.host and other.host and not f".{other.host}".endswith(f".{scope.host}"):
            continue
        if scope.scheme and other.scheme not in ("", scope.scheme):
            continue
        if other.params:
            for name, values in other.params.items():
                context["unless"].setdefault(name, []).extend(values)
        elif other.path:
            context["except"].append(other.path)
        else:
            raise InexpressibleError(f"a rule cannot except the host {other.host}")
    context |= {"path": scope.path} if scope.path not in ("", "/**") else {}
    context["ignore_case"] = any(context.values())
    return context | ({"scheme": scope.scheme} if scope.scheme else {})


def _actions(processor: str, args: list[Any], path: str) -> list[Table]:
    match processor:
        case "queryRemoval" if not all(is_literal(str(name)) for name in args):
            raise InexpressibleError(
                "a parameter's name has * or braces, which would become a wildcard"
            )
        case "queryRemoval":
            return [{"drop": args, "query_only": True}]
        case "queryRemovalExcept":
            return [{"keep": args, "query_only": True}]
        case "normalizer":
            www = {"regex": r"^(https?://)www\d*\.", "to": r"\1"}
            return [www, {"from": "/{rest...}/", "to": "/{rest...}"}]
        case "subpathRemoval" if args and all(place in range(MAX_SEGMENT) for place in args):
            return [_without_segments(set(map(int, args)), path)]
    raise InexpressibleError(f"no rule does what {processor} does with {args}")


def _without_segments(places: set[int], path: str) -> Table:
    """Return a rewrite that removes some path segments, or ignores them if no word follows.

    Rules apply until nothing changes, so without that word it would remove the next segments too.
    """
    cells = ["*" if n in places else f"{{s{n}}}" for n in range(max(places) + 1)]
    following = "".join(path.split("/")[len(cells) + 1 : len(cells) + 2]).removesuffix("**")
    if following and is_literal(following):
        cells.append(following)
        kept = [cell for cell in cells if cell != "*"]
    else:
        kept = cells
    return {key: f"/{'/'.join(side)}{{rest...}}" for key, side in (("from", cells), ("to", kept))}


def _exported_pattern(pattern: str) -> str:
    """Return a pattern of the format that covers a `never_merge` pattern, less its query."""
    path = path_of(pattern)
    return _exported_path(path if path.startswith("/") else f"/{path}")


def _exported_path(path: str) -> str:
    if not path.startswith("/"):
        raise InexpressibleError("the format's paths start with a slash")
    starred = WILDCARD.sub("*", path)
    return starred[:-1] if path.endswith("**") else f"{starred}|"


def _exported_query(conditions: Sequence[Condition]) -> str:
    pairs = [f"{name}={WILDCARD.sub('*', v)}" for name, values in conditions for v in values]
    return f"?{'&'.join(pairs)}" if pairs else ""
