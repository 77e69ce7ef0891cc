"""Where a crawl starts and may go: URLs and patterns as people type and save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, urlsplit

from charset_normalizer import from_bytes
from scrapy.linkextractors import IGNORED_EXTENSIONS
from scrapy.settings import BaseSettings
from w3lib.http import basic_auth_header

from crawler.engine.frontier.links import origin_of, without_login
from crawler.engine.frontier.scope import Scope
from crawler.engine.job import Job
from crawler.errors import UserError
from crawler.options import Options
from crawler.runtime.credentials import about, address, is_for
from dust.rules.patterns import is_literal
from dust.rules.ruleset import SiteRules
from dust.rules.values import NotationError, host_pattern, url_pattern
from dust.url import resolve, site_named, site_of

MAX_FILE_BYTES = 256 * 2**20
"""The largest file of seeds, which is read into memory: a few million URLs."""

_HOST = re.compile(r"(?:[\w-]+\.)+[^\W\d][\w-]+|localhost|\d+(?:\.\d+){3}|\[[\da-fA-F:.]+\]")
_LINE = re.compile(r"([^\r\n]*)\r?\n?")
_URL = re.compile(r"""(?i)https?://[^\s"<>]+""")
_HEADING = re.compile(r"""(?i)(^|[\t;,|])["' ]*(url|link|address|seed|site)s?["' ]*($|[\t;,|])""")
_PADDING = "\"'`,; \t\xa0\u200b\ufeff\x1a"
_LOCAL = re.compile(r"(?:localhost|[\d.]+|\[.*\])(?:[:/]|$)")

_FURTHER_FILES = {"gz", "json", "xml", "woff2", "atom", "rdf", "csv", "ics"}
"""Endings of archives, feeds and data that Scrapy's list lacks."""


def job_of(given: Mapping[str, str], settings: BaseSettings) -> Job:
    """Return the job that a site spider's arguments describe."""
    try:
        hosts, sites = (
            [host_pattern(f"-a {name}", h) for h in given.get(name, "").replace(",", " ").split()]
            for name in ("hosts", "sites")
        )
        files = _chosen(sites, settings)
        hosts += (host for file in files for host in file.hosts if host != "*")
        include, exclude = (
            tuple(url_pattern(f"-a {name}", word) for word in given.get(name, "").split())
            for name in ("include", "exclude")
        )
    except NotationError as error:
        raise UserError(str(error)) from None
    seeds = Seeds(
        given["url"], given.get("seeds"), [url for file in files for url in _seeds_of(file)]
    )
    hosts = [_without_port(host) for host in hosts]
    scope = Scope(
        frozenset([*map(site_of, seeds.urls), *(site_named(h) for h in hosts if is_literal(h))]),
        tuple(host for host in hosts if not is_literal(host)),
        include,
        exclude,
        max_depth=settings.getint("DEPTH_LIMIT"),
        max_length=settings.getint("URLLENGTH_LIMIT"),
        max_redirects=settings.getint("REDIRECT_MAX_TIMES"),
        media=frozenset(IGNORED_EXTENSIONS) - {"pdf", "docx"} | _FURTHER_FILES,
    )
    return Job(seeds.urls, scope, seeds.authorizations)


def _chosen(patterns: list[str], settings: BaseSettings) -> list[SiteRules]:
    """Return the rule files that have seeds, and whose hosts match the patterns."""
    options = Options.from_settings(settings)
    files = [file for file in options.rule_files() if file.seeds] if patterns else []
    chosen: dict[SiteRules, None] = {}
    for pattern in patterns:
        wanted = SiteRules((_without_port(pattern),))
        found = [
            file
            for file in files
            if any(
                is_for(wanted, site_named(host))
                for host in (*file.hosts, *map(site_of, file.seeds))
            )
        ]
        if not found:
            raise UserError(f"-a sites: no rule file in {options.rules} has seeds for {pattern}")
        chosen |= dict.fromkeys(found)
    return list(chosen)


def _seeds_of(file: SiteRules) -> Iterator[str]:
    with about(file):
        for typed in file.seeds:
            url = _address(address("seeds", typed), f"{file.file}: seeds")
            if not is_for(file, site_of(url)):
                raise NotationError(
                    "seeds", f"this file is not for {site_of(url)}; add it to hosts"
                )
            yield url


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)


class Seeds:
    """The seeds without their passwords, and the header that gives each to its origin."""

    def __init__(self, url: str | None, file: str | None, written: Sequence[str] = ()) -> None:
        self.urls: list[str] = []
        self.authorizations: dict[str, bytes] = {}
        typed = [_address(word, "url") for word in (url or "").split()]
        for whole in dict.fromkeys(chain(typed, written, _read(Path(file)) if file else ())):
            self.urls.append(bare := without_login(whole))
            if bare != whole:
                parts = urlsplit(whole)
                login = unquote(parts.username or ""), unquote(parts.password or "")
                self.authorizations[origin_of(bare)] = basic_auth_header(*login, "utf-8")
        if not self.urls:
            raise UserError(
                f"{file} holds no URL" if file else "give a URL, -a seeds=FILE or -a sites='*'"
            )


def _read(path: Path) -> Iterator[str]:
    """Yield the URL of each line. Comments, a heading and a table's other cells are ignored."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB")
        text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
    except OSError as error:
        raise UserError(f"cannot read the seeds in {path}: {error.strerror}") from None
    started, separator = False, None
    for number, (line,) in enumerate((m.groups() for m in _LINE.finditer(text)), start=1):
        if not line.strip(_PADDING) or line.lstrip().startswith("#"):
            continue
        # A URL may hold commas and semicolons, so only a heading can say that they part cells.
        cells = next(csv.reader([line], delimiter=separator)) if separator else [line]
        found = next(filter(None, map(_URL.search, cells)), None)
        word = (found[0] if found else next(iter(" ".join(cells).split()), "")).strip(_PADDING)
        if started or found or "://" in word or _HOST.match(word):
            yield _address(word, f"{path}, line {number}")
            started = True
        elif _HEADING.search(line):
            separator = next((mark for mark in "\t;,|" if mark in line), None)


def _address(word: str, place: str) -> str:
    if "://" not in word and _HOST.match(word):
        word = f"{'http' if _LOCAL.match(word) else 'https'}://{word}"
    if not (url := resolve(word)):
        shown = re.sub(r"//.*@", "//…@", word)[:200]
        raise UserError(f"{place}: {shown!r} is not an http or https URL")
    return url
