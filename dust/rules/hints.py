"""Rules that a site declares, or that hold on most sites. A crawl checks them like any other."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote_plus

import http_sf

from dust.rules.actions import Action, Drop, Keep, Repeated, Sort
from dust.rules.patterns import is_literal
from dust.rules.rule import Context, Rule
from dust.url import Url

TRACKERS = Rule(
    Drop(
        (
            *("utm_*", "gclid", "dclid", "gbraid", "wbraid", "srsltid", "_ga", "_gl"),
            *("fbclid", "igshid", "msclkid", "ttclid", "twclid", "yclid"),
            *("mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi"),
        )
    )
)
"""Parameters that advertising and mailing services add to other sites' URLs."""
ORDER = (Rule(Sort()), Rule(Repeated("set")))
"""The rules that ignore the order of parameters, as Scrapy's own dupefilter does."""

CLEAN_PARAM_NAME = re.compile(r"[\w.~%\[\]:+-]+", re.ASCII)
CLEAN_PARAM_PATH = re.compile(r"[/*][\w./*-]*", re.ASCII)

_DIRECTIVE = re.compile(r"\s*clean-param\s*:\s*([^\s#]+)\s*([^\s#]*)\s*(?:#.*)?", re.IGNORECASE)


def clean_param_rules(robots_txt: str) -> list[Rule]:
    """Return the rules of a robots.txt's `Clean-param` lines (Yandex's), one for each path.

    >>> [rule.describe() for rule in clean_param_rules("Clean-param: sid&ref /forum/*.php")]
    ['ignore the parameters ref, sid on /forum/**.php**']
    """
    pooled: dict[str | None, set[str]] = {}
    for line in robots_txt.removeprefix("\ufeff").splitlines():
        if not (directive := _DIRECTIVE.fullmatch(line.rstrip())):
            continue
        names = set(filter(CLEAN_PARAM_NAME.fullmatch, directive[1].split("&")))
        prefix = directive[2] or "/"
        if names and CLEAN_PARAM_PATH.fullmatch(prefix):
            path = re.sub(r"\*+", "**", f"{prefix}*") if prefix.strip("/*") else None
            pooled.setdefault(path, set()).update(names)
    return [Rule(Drop(tuple(sorted(names))), Context(path)) for path, names in pooled.items()]


def no_vary_search_rules(header: str, url: Url) -> list[Rule]:
    """Return the rules of a `No-Vary-Search` header, for paths like the one that sent it.

    >>> from dust.url import split
    >>> rules = no_vary_search_rules('key-order, except=("id")', split("http://a.example/p/7/x"))
    >>> [rule.describe() for rule in rules]
    ['ignore all parameters but id on /p/*/*', 'ignore the order of the parameters on /p/*/*']
    """
    try:
        fields: Any = http_sf.parse(header.encode(), tltype="dictionary")
        actions = list(_actions({key: value for key, (value, _) in fields.items()}))
    except (ValueError, http_sf.StructuredFieldError):
        return []
    return [Rule(action, Context(_siblings(url))) for action in actions]


def _actions(fields: dict[str, object]) -> Iterator[Action]:
    """Yield a header's actions. Older drafts write `params, except=()`, newer ones `except=()`."""
    params = fields.get("params", "except" in fields)
    key_order = fields.get("key-order", False)
    if not isinstance(key_order, bool) or ("except" in fields and params is not True):
        raise ValueError("contradictory fields")
    if params is True:
        # A wildcard for what the notation cannot spell keeps too much, which is safe.
        kept = _spellings(fields.get("except", []))
        yield Keep(tuple(re.sub("[*{}&,?=]+", "*", name) for name in kept))
    elif params is not False and (
        dropped := tuple(filter(CLEAN_PARAM_NAME.fullmatch, _spellings(params)))
    ):
        yield Drop(dropped)
    if key_order:
        yield Sort()


def _spellings(items: object) -> list[str]:
    """Return each way in which a URL may escape the listed names."""
    if not isinstance(items, list) or not all(isinstance(name, str) for name, _ in items):
        raise ValueError("not a list of strings")
    names = [unquote_plus(name) for name, _ in items]
    escaped = [quote(name, safe) for name in names for safe in ("", "!$()*,/:;?@[]{|}")]
    return sorted({*escaped, *(name.replace("%20", "+") for name in escaped)})


def _siblings(url: Url) -> str:
    """Return a pattern for the paths that differ from a URL's in numbers and the last segment."""
    cells = [cell if is_literal(cell) and not cell.isdigit() else "*" for cell in url.segments]
    cells[-2 if len(cells) > 1 and not cells[-1] else -1] = "*"
    return "/" + "/".join(cells)
