"""Import rules into a folder of rule files, and export them in each format."""

from __future__ import annotations

import json
import re
import tomllib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path

from dust.exchange import clean_param, discarder, nutch
from dust.exchange.results import Imported, InexpressibleError
from dust.rules.files import RuleFileError, format_rules, read_bytes, read_rules
from dust.rules.rule import Rule

_XML_OR_JSON = re.compile(rb'[\xff\xfe\0\s]*(<|\{|\[[\0\s]*[{\]"\d])')
"""The start of either, also in UTF-16. TOML may begin with a bracket too, but a name follows."""


def read_foreign(path: Path) -> Imported:
    """Return the rules in duplicate-url-discarder's JSON or in Nutch's XML."""
    source = read_bytes(path)
    is_xml = source.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    try:
        return nutch.read(source) if is_xml else discarder.read(source)
    except ValueError as error:
        raise RuleFileError(f"{path}: {error}") from None


def read_own(path: Path) -> tuple[tuple[str, ...], bytes] | None:
    """Return the hosts and the text of a dustcrawl rule file, or None for another format."""
    source = read_bytes(path).removeprefix(BOM_UTF8)
    if _XML_OR_JSON.match(source) or path.suffix.lower() in (".json", ".xml"):
        return None
    hosts = read_rules(path)[0].hosts
    is_named = "hosts" in map(str.lower, tomllib.loads(source.decode()))
    return hosts, source if is_named else format_rules(hosts, ()).encode() + source


def save(folder: Path, hosts: Sequence[str], content: bytes) -> Path | None:
    """Write a rule file under an unused name and return its path, or None if it exists already."""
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


def export(
    rules: Mapping[str, Sequence[Rule]], format: str, never_merge: Callable[[str], Sequence[str]]
) -> tuple[str, list[str]]:
    """Return the hosts' rules in another program's format, and why any of them are left out."""
    lines: dict[str, str] = defaultdict(str)
    entries, left_out = [], []
    for host, listed in rules.items():
        for rule in listed:
            try:
                if format == "clean-param":
                    lines[host] += "\n".join([*clean_param.lines(rule, never_merge(host)), ""])
                else:
                    entries.append(discarder.entry(host, rule, never_merge(host)))
            except InexpressibleError as error:
                left_out.append(f"{host}: {rule.describe()}: {error}")
    if format == "clean-param":
        return "".join(f"# {host}\n{text}" for host, text in lines.items() if text), left_out
    return json.dumps(entries, indent=2) + "\n", left_out
