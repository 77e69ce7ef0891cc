"""Convert between a rule and its `[[rule]]` table in a rule file."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import regex

from dust.rules.actions import (
    Action,
    Alias,
    Drop,
    Keep,
    Lowercase,
    Repeated,
    Rewrite,
    Sort,
    Substitute,
    Unescape,
    address_parts,
)
from dust.rules.patterns import is_literal, names
from dust.rules.rule import Condition, Context, Rule
from dust.rules.values import (
    NotationError,
    Table,
    address_pattern,
    choice,
    flag,
    host_pattern,
    known_keys,
    pattern,
    text,
    texts,
)

MAX_EXPRESSION = 2_000_000
"""The limit of a regular expression's length times the counts of its repeats. It bounds memory."""

_ACTIONS = ("drop", "keep", "from", "alias", "lowercase", "sort", "repeated", "unescape", "regex")
RULE_KEYS = (
    *_ACTIONS,
    "to",
    "path",
    "except",
    "when",
    "unless",
    "scheme",
    "ignore_case",
    "query_only",
)


def to_table(rule: Rule) -> dict[str, Any]:
    table: dict[str, Any]
    match rule.action:
        case Drop(listed):
            table = {"drop": list(listed)}
        case Keep(listed):
            table = {"keep": list(listed)}
        case Rewrite(source, target):
            table = {"from": source, "to": target}
        case Alias(source, target):
            table = {"alias": source, "to": target}
        case Lowercase(part):
            table = {"lowercase": part}
        case Sort():
            table = {"sort": True}
        case Repeated(counts):
            table = {"repeated": counts}
        case Unescape():
            table = {"unescape": True}
        case Substitute(expression, replacement):
            table = {"regex": expression, "to": replacement}
    context = rule.context
    parts = {
        "path": context.path,
        "except": list(context.except_paths),
        "when": {name: _one_or_list(values) for name, values in context.when},
        "unless": {name: _one_or_list(values) for name, values in context.unless},
        "scheme": context.scheme,
        "ignore_case": context.ignore_case,
        "query_only": context.query_only,
    }
    return table | {key: value for key, value in parts.items() if value}


def from_table(table: Table) -> Rule:
    """Return the rule of a table, or raise a NotationError that names the key at fault."""
    table = known_keys(table, RULE_KEYS)
    ignore_case, query_only = (
        flag(key, table.get(key, False)) for key in ("ignore_case", "query_only")
    )
    if ignore_case:
        table |= {
            key: _lowered(table[key])
            for key in ("path", "except", "when", "unless")
            if key in table
        }
    if query_only and not table.keys() & {"drop", "keep"}:
        raise NotationError("query_only", "only drop and keep take it")
    context = Context(
        scheme=choice("scheme", table["scheme"], ("http", "https")) if "scheme" in table else None,
        ignore_case=ignore_case,
        query_only=query_only,
        path=_path("path", text("path", table["path"])) if "path" in table else None,
        when=_conditions("when", table.get("when", {})),
        unless=_conditions("unless", table.get("unless", {})),
        except_paths=tuple(_path("except", p) for p in texts("except", table.get("except", []))),
    )
    return Rule(_action(table), context)


def can_write(rule: Rule) -> bool:
    """Return whether a rule reads back unchanged. One made from odd text in URLs may not."""
    try:
        return from_table(to_table(rule)) == rule
    except NotationError:
        return False


def _lowered(value: Any) -> Any:
    if isinstance(value, dict):
        return {name.lower(): _lowered(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_lowered, value))
    if isinstance(value, str):
        return re.sub("[A-Z]+", lambda match: match[0].lower(), value)
    return value


def _action(table: Table) -> Action:
    chosen = [key for key in _ACTIONS if key in table]
    if len(chosen) != 1:
        cause = f"a rule takes exactly one of {', '.join(_ACTIONS)}"
        raise NotationError(" and ".join(chosen) or "no action", cause)
    key, value = chosen[0], table[chosen[0]]
    if ("to" in table) != (key in ("from", "alias", "regex")):
        raise NotationError("to", "from, alias and regex each need it, and nothing else takes it")
    match key:
        case "drop" if value == []:
            raise NotationError(key, "names no parameter; keep = [] drops them all")
        case "drop":
            return Drop(_param_names(key, value))
        case "keep":
            return Keep(_param_names(key, value))
        case "from":
            return _rewrite(text(key, value), text("to", table["to"]))
        case "alias":
            return _alias(text(key, value), text("to", table["to"]))
        case "regex":
            return _substitute(text(key, value), text("to", table["to"]))
        case "lowercase":
            return Lowercase(choice(key, value, ("path", "query", "all")))
        case "repeated":
            return Repeated(choice(key, value, ("first", "last", "set")))
    if value is not True:
        raise NotationError(key, f"expected true without quotes, not {value!r}")
    return Sort() if key == "sort" else Unescape()


def _param_names(key: str, value: object) -> tuple[str, ...]:
    listed = texts(key, value)
    for name in listed:
        if "=" in name:
            raise NotationError(key, f"{name!r}: give the name alone, and the value under when")
        if re.search("[&,?]", name):
            raise NotationError(key, f'{name!r}: give bare names in a list, like ["a", "b"]')
    return tuple(pattern(key, name) for name in listed)


def _rewrite(source: str, target: str) -> Rewrite:
    source, target = (
        pattern(key, side) if side.startswith("?") else address_pattern(key, side)
        for key, side in (("from", source), ("to", target))
    )
    given = names(source)
    if not all(is_literal(name) for side in (source, target) for name, _ in address_parts(side)[2]):
        raise NotationError("from and to", "wildcards stand in a parameter's value, not its name")
    if repeated := [name for name in given if given.count(name) > 1]:
        raise NotationError("from", f"{{{repeated[0]}}} stands twice")
    if unknown := [name for name in names(target) if name not in given]:
        raise NotationError("to", f"{{{unknown[0]}}} does not stand in from")
    if "**" in target or "*" in address_parts(target)[0]:
        raise NotationError("to", "stars carry nothing over; write {name...} on both sides")
    return Rewrite(source, target)


def _alias(source: str, target: str) -> Alias:
    scheme, slashes, _ = target.lower().rpartition("://")
    if "*" in target:
        raise NotationError("to", "must be one host, without wildcards")
    return Alias(host_pattern("alias", source), scheme + slashes + host_pattern("to", target))


def _substitute(expression: str, replacement: str) -> Substitute:
    # Compiling unrolls counted repeats, so nested ones could take all memory.
    counts = re.findall(r"\{(\d{1,12})\d*(?:,\d*)?\}", expression)
    if math.prod(int(count) or 1 for count in counts) * len(expression) > MAX_EXPRESSION:
        raise NotationError("regex", "too large, with its counted repeats written out")
    key = "regex"
    try:
        regex.compile(expression)
        key = "to"
        # A replacement is checked only when it is used, so let the expression match nothing.
        regex.compile(f"|{expression}").sub(replacement, "")
    except (regex.error, IndexError, KeyError, ValueError, RecursionError) as error:
        raise NotationError(
            key, f"not a valid regular expression or replacement: {error}"
        ) from None
    return Substitute(expression, replacement)


def _path(key: str, value: str) -> str:
    if "?" in value or "://" in value:
        raise NotationError(key, f"{value!r} must be a path alone; parameters go under when")
    return address_pattern(key, value)


def _conditions(key: str, value: object) -> tuple[Condition, ...]:
    if not isinstance(value, Mapping) or [] in value.values():
        raise NotationError(key, 'expected parameters and their values, like { do = "login" }')
    if not all(map(is_literal, value)):
        raise NotationError(key, "wildcards stand in a parameter's value, not its name")
    return tuple(
        (pattern(key, name), tuple(pattern(key, one) for one in texts(f"{key}.{name}", values)))
        for name, values in value.items()
    )


def _one_or_list(values: tuple[str, ...]) -> str | list[str]:
    return values[0] if len(values) == 1 else list(values)
