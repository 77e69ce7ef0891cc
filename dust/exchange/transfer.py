"""Import rules into a folder of rule files, and export them in each format."""

from __future__ import annotations

import json
import re
import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from dust.exchange import clean_param, discarder, nutch
from dust.exchange.results import Exported, Imported, InexpressibleError
from dust.rules.files import RuleFileError, format_rules, read_bytes, read_rules
from dust.rules.rule import Rule

_T = TypeVar("_T")
_Patterns = Callable[[str], Sequence[str]]
_XML_OR_JSON = re.compile(rb'[\xff\xfe\0\s]*(<|\{|\[[\0\s]*[{\]"\d])')
"""How those begin, also in UTF-16. TOML may begin with a bracket too, but then a name follows."""


def read_foreign(path: Path) -> Imported:
    """The rules in duplicate-url-discarder's JSON or in Nutch's XML."""
    source = read_bytes(path)
    is_xml = source.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    try:
        return nutch.read(source) if is_xml else discarder.read(source)
    except ValueError as error:
        raise RuleFileError(f"{path}: {error}") from None


def read_own(path: Path) -> tuple[tuple[str, ...], bytes] | None:
    """The hosts and the text of one of our own rule files. None for another program's."""
    source = read_bytes(path).removeprefix(BOM_UTF8)
    if _XML_OR_JSON.match(source) or path.suffix.lower() in (".json", ".xml"):
        return None
    hosts = read_rules(path)[0].hosts
    is_named = "hosts" in map(str.lower, tomllib.loads(source.decode()))
    return hosts, source if is_named else format_rules(hosts, ()).encode() + source


def save(folder: Path, hosts: Sequence[str], content: bytes) -> Path | None:
    """Write a new rule file, unless one just like it is there. No file is ever overwritten."""
    stem = hosts[0].replace("*", "all-hosts")
    names = (f"{stem}-{number}.toml" if number > 1 else f"{stem}.toml" for number in count(1))
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        path = folder / next(names)
        try:
            with path.open("xb") as file:
                file.write(content)
        except FileExistsError:
            if path.is_file() and path.read_bytes() == content:
                return None
        else:
            return path


def to_clean_param(
    rules: Mapping[str, Sequence[Rule]], never_merge: _Patterns = lambda host: ()
) -> Exported:
    found, left_out = _translated(
        rules, lambda host, rule: list(clean_param.lines(rule, never_merge(host)))
    )
    lines = [line for host in found for part in [[f"# {host}"], *found[host]] for line in part]
    return Exported("".join(f"{line}\n" for line in lines), left_out)


def to_discarder(
    rules: Mapping[str, Sequence[Rule]], never_merge: _Patterns = lambda host: ()
) -> Exported:
    found, left_out = _translated(
        rules, lambda host, rule: discarder.entry(host, rule, never_merge(host))
    )
    entries = [entry for entries in found.values() for entry in entries]
    return Exported(json.dumps(entries, indent=2) + "\n", left_out)


def _translated(
    rules: Mapping[str, Sequence[Rule]], translate: Callable[[str, Rule], _T]
) -> tuple[dict[str, list[_T]], list[str]]:
    found: dict[str, list[_T]] = {}
    left_out = []
    for host, listed in rules.items():
        for rule in listed:
            try:
                translation = translate(host, rule)
            except InexpressibleError as error:
                left_out.append(f"{host}: {rule.describe()}: {error}")
            else:
                found.setdefault(host, []).append(translation)
    return found, left_out
