"""Read and write rule files: one TOML file for each site."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from dust.rules import notation, profile
from dust.rules.actions import Alias, Rewrite, address_parts
from dust.rules.patterns import any_of, is_literal
from dust.rules.rule import Rule
from dust.rules.ruleset import SiteRules
from dust.rules.values import NotationError, Table, host_pattern, known_keys, texts
from dust.url import site_of

MAX_FILE_BYTES = 8 * 2**20
"""About 100,000 rules."""

_KEYS = ("hosts", *profile.KEYS, "rule")
_PASTED = re.compile("[\xa0\u2018-\u201e]")
"""What word processors and web pages put in place of quotes and spaces."""


class RuleFileError(ValueError):
    """A mistake in a rule file. The message names the file, the key and the cause."""


def read_rules(location: str | Path) -> list[SiteRules]:
    """Read one rule file, or all of a folder."""
    location = Path(location)
    if not location.is_dir():
        return [_read_file(location)]
    paths = [p for p in location.iterdir() if p.suffix.lower() == ".toml" and p.name[0] != "."]
    return [_read_file(path) for path in sorted(paths)]


def parse_rules(source: str, file: Path) -> SiteRules:
    """Return what the text of a rule file says. The hosts default to the file's name."""
    try:
        table = tomllib.loads(source)
        if misplaced := [key for key in table if key in notation.RULE_KEYS]:
            raise NotationError(misplaced[0], "must stand under a line [[rule]]")
        return _site_rules(known_keys(table, _KEYS), file)
    except tomllib.TOMLDecodeError as error:
        advice = "; look for curly quotes or no-break spaces" if _PASTED.search(source) else ""
        raise RuleFileError(f"{file}: not valid TOML: {error}{advice}") from None
    except RecursionError:
        raise RuleFileError(f"{file}: not valid TOML: nested too deeply") from None
    except NotationError as error:
        raise RuleFileError(f"{file}: {error}") from None


def format_rules(
    hosts: Iterable[str], rules: Iterable[tuple[Rule, str]], never_merge: Sequence[str] = ()
) -> str:
    """Return a rule file for some hosts, from rules and a comment for each."""
    head = {"hosts": list(hosts)} | ({"never_merge": list(never_merge)} if never_merge else {})
    return tomlkit.dumps(head) + "".join(format_rule(*pair) for pair in rules)


def format_rule(rule: Rule, comment: str = "") -> str:
    """Return a rule as text that can be appended to any rule file."""
    comments = [f"# {re.sub('[^ -~]', ' ', comment)}"] if comment else []
    return "\n".join(["", *comments, "[[rule]]", *_assignments(notation.to_table(rule)), ""])


def format_inline(rule: Rule) -> str:
    """Return a rule as an inline TOML table.

    >>> print(format_inline(notation.from_table({"drop": "id", "when": {"do": "login"}})))
    { drop = ["id"], when = { do = "login" } }
    """
    return _toml(notation.to_table(rule))


def _assignments(table: Table) -> list[str]:
    return [f"{tomlkit.key(key).as_string()} = {_toml(value)}" for key, value in table.items()]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_assignments(value))} }}"
    return str(tomlkit.item(value).as_string())


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RuleFileError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise RuleFileError(f"{path}: larger than {MAX_FILE_BYTES // 2**20} MiB")
    return content


def _read_file(path: Path) -> SiteRules:
    try:
        return parse_rules(read_bytes(path).decode("utf-8-sig"), path)
    except UnicodeDecodeError:
        raise RuleFileError(f"{path}: not UTF-8, which TOML requires; save it as UTF-8") from None


def _site_rules(table: Table, file: Path) -> SiteRules:
    if not table.get("hosts") and ("hosts" in table or "." not in file.stem):
        cause = 'missing; write hosts = ["example.org"], or name the file example.org.toml'
        raise NotationError("hosts", cause)
    listed = texts("hosts", table.get("hosts", file.stem))
    hosts = [re.sub(r":\d+$", "", host_pattern("hosts", host)) for host in listed]
    options = profile.read(table)
    return SiteRules(tuple(hosts), _rules(table.get("rule", []), hosts), file=file, **options)


def _rules(tables: object, hosts: list[str]) -> tuple[Rule, ...]:
    rules = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], start=1):
        if not isinstance(table, dict):
            raise NotationError("rule", "each rule starts with a line [[rule]]")
        try:
            if misplaced := [key for key in table if key in _KEYS]:
                raise NotationError(misplaced[0], "must stand above the first [[rule]]")
            rules.append(notation.from_table(table))
            _check_host(rules[-1], hosts)
        except NotationError as error:
            raise NotationError(f"rule {number}", str(error)) from None
    return tuple(rules)


def _check_host(rule: Rule, hosts: list[str]) -> None:
    """Refuse a rule about a host that its file is not for, since it would never apply."""
    match rule.action:
        case Alias(source):
            key, site = "alias", site_of(f"//{source}")
        case Rewrite(source):
            key, site = "from", site_of(address_parts(source)[0])
        case _:
            return
    if site and is_literal(site) and not any(map(any_of(tuple(hosts)), (site, f"www.{site}"))):
        raise NotationError(key, f"this file is not for {site}; add it to hosts")
