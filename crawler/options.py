"""The `DUSTCRAWL_` settings, checked."""

from __future__ import annotations

from collections.abc import Callable
from configparser import ConfigParser
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from crawler.engine.fields import ALWAYS, OPTIONAL
from crawler.errors import UserError
from dust.audit import DEFAULT_RISK
from dust.rules.files import RuleFileError, read_rules
from dust.rules.ruleset import SiteRules

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

DEFAULT_RELEVANCE = 0.5
"""The relevance from which a topic crawl keeps a page, unless it has another threshold."""

_PREFIX = "DUSTCRAWL_"
_FORMS: dict[str, tuple[Callable[[str], float], float, str]] = {
    "bool": (ConfigParser.BOOLEAN_STATES.__getitem__, 1, "1 or 0"),
    "int": (int, 2**63, "a whole number"),
    "float": (float, 1, "a number from 0 to 1, such as 0.05"),
    "Seconds": (float, 10**9, "a number of seconds"),
}
Seconds = float


@dataclass(frozen=True)
class Options:
    """Each field is the setting of the same name; docs/settings.md describes them."""

    db: str = "sqlite:///dustcrawl.db"
    crawl: str | None = None
    resume: bool = False
    incremental: bool = False
    wait: Seconds = 120

    rules: str = "rules"
    learn: bool = True
    risk: float = DEFAULT_RISK
    traps: bool = True
    families: bool = True

    method: str = "default"
    threshold: float | None = None
    duplicates: str = "drop"
    ignore_fields: frozenset[str] = frozenset()
    fields: frozenset[str] = frozenset()

    warc: str | None = None
    warc_megabytes: int = 1000

    relevance: float | None = None
    tunnel: int = 4
    host_share: float | None = None
    embeddings: str | None = None

    documents: bool = True
    sitemaps: bool = True
    nofollow: bool = False
    render: bool = False
    allow_private: bool = False

    bloom_error: float = 0.00001
    bloom_megabytes: int = 128

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        types = {_PREFIX + field.name.upper(): str(field.type) for field in fields(cls)}
        values = {}
        for name in (name for name in settings if name.upper().startswith(_PREFIX)):
            if name not in types:
                close = get_close_matches(name.upper(), types, n=1, cutoff=0)
                raise UserError(f"there is no setting {name}; did you mean {close[0]}?")
            if settings[name] not in (None, ""):
                values[name.removeprefix(_PREFIX).lower()] = _read(settings, name, types[name])
        options = cls(**values)
        if options.duplicates not in ("drop", "flag"):
            raise UserError(f"{_PREFIX}DUPLICATES must be drop or flag, not {options.duplicates!r}")
        if not options.warc_megabytes:
            raise UserError(f"{_PREFIX}WARC_MEGABYTES must be above 0")
        if options.threshold == 0:
            raise UserError(f"{_PREFIX}THRESHOLD must be above 0, or every page is a duplicate")
        families = values.get("families", not options.warc)  # An archive wants every URL.
        return replace(options, fields=_optional(options.fields), families=families)

    def rule_files(self) -> list[SiteRules]:
        """Read the rule files. The default folder need not exist, but any other must."""
        if self.rules == Options.rules and not Path(self.rules).exists():
            return []
        try:
            return read_rules(self.rules)
        except RuleFileError as error:
            raise UserError(str(error)) from None


def _optional(typed: frozenset[str]) -> frozenset[str]:
    names = {name for text in typed for name in text.lower().replace(";", " ").split()}
    if unknown := sorted(names - {*ALWAYS, *OPTIONAL}):
        raise UserError(f"{_PREFIX}FIELDS has no {unknown[0]!r}; choose from {', '.join(OPTIONAL)}")
    return frozenset(names.intersection(OPTIONAL))


def _read(settings: BaseSettings, name: str, kind: str) -> Any:
    text = str(settings[name]).strip()
    if kind.startswith("frozenset"):
        return frozenset(word.strip() for word in settings.getlist(name))
    if (form := _FORMS.get(kind.partition(" ")[0])) is None:
        return text
    convert, most, words = form
    with suppress(KeyError, ValueError):
        if 0 <= (value := convert(text.lower())) <= most:
            return value
    raise UserError(f"{name} must be {words}, not {text!r}")
