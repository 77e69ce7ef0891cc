"""Where a crawl starts and may go: URLs and patterns as people type and save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, urlsplit

from charset_normalizer import from_bytes
from scrapy.linkextractors import IGNORED_EXTENSIONS
from scrapy.settings import BaseSettings
from w3lib.http import basic_auth_header

from crawler.engine.job import Job
from crawler.engine.links import origin_of, without_login
from crawler.engine.scope import Scope
from crawler.errors import UserError
from dust.rules.notation import NotationError, host_pattern, url_pattern
from dust.url import resolve, site_of

MAX_FILE_BYTES = 256 * 2**20

_HOST = re.compile(r"(?:[\w-]+\.)+[^\W\d][\w-]+|localhost|\d+(?:\.\d+){3}")
_LINE = re.compile(r"([^\r\n]*)\r?\n?")
_URL = re.compile(r"""(?i)https?://[^\s"<>]+""")
_HEADING = re.compile(r"""(?i)(^|[\t;,|])["' ]*(url|link|address|seed|site)s?["' ]*($|[\t;,|])""")
_PADDING = "\"',; \t\xa0\u200b\ufeff\x1a"
_LOCAL = re.compile(r"(?:localhost|[\d.]+)(?:[:/]|$)")


def job_of(given: Mapping[str, str], settings: BaseSettings) -> Job:
    """From the arguments of a site spider."""
    seeds = Seeds(given["url"], given.get("seeds"))
    try:
        hosts = [
            host_pattern("-a hosts", h) for h in given.get("hosts", "").replace(",", " ").split()
        ]
        include, exclude = (
            tuple(url_pattern(f"-a {name}", word) for word in given.get(name, "").split())
            for name in ("include", "exclude")
        )
    except NotationError as error:
        raise UserError(str(error)) from None
    scope = Scope(
        frozenset(map(site_of, seeds.urls)),
        tuple(host.partition(":")[0] for host in hosts),
        include,
        exclude,
        max_depth=settings.getint("DEPTH_LIMIT"),
        max_length=settings.getint("URLLENGTH_LIMIT"),
        max_redirects=settings.getint("REDIRECT_MAX_TIMES"),
        media=frozenset(IGNORED_EXTENSIONS) - {"pdf", "docx"} | {"gz", "json", "xml", "woff2"},
    )
    return Job(seeds.urls, scope, seeds.authorizations)


class Seeds:
    """URLs without their passwords, which go into a header for their origin alone."""

    def __init__(self, url: str | None, file: str | None) -> None:
        self.urls: list[str] = []
        self.authorizations: dict[str, bytes] = {}
        typed = [_address(word, "-a url") for word in (url or "").split()]
        for address in dict.fromkeys(chain(typed, _read(Path(file)) if file else ())):
            self.urls.append(bare := without_login(address))
            if bare != address:
                parts = urlsplit(address)
                login = unquote(parts.username or ""), unquote(parts.password or "")
                self.authorizations[origin_of(bare)] = basic_auth_header(*login, "utf-8")
        if not self.urls:
            raise UserError(f"{file} holds no URL" if file else "give -a url=URL or -a seeds=FILE")


def _read(path: Path) -> Iterator[str]:
    """One URL a line. Comments, a heading, and a spreadsheet's other cells are passed over."""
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
