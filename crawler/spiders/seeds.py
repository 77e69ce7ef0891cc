"""Where a crawl starts: URLs as people type and save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, urlsplit

from charset_normalizer import from_bytes
from w3lib.http import basic_auth_header

from crawler.errors import UserError
from crawler.frontier.links import origin_of, without_login
from dust.url import resolve

MAX_FILE_BYTES = 256 * 2**20

_HOST = re.compile(r"(?:[\w-]+\.)+[^\W\d][\w-]+|localhost|\d+(?:\.\d+){3}")
_LINE = re.compile(r"([^\r\n]*)\r?\n?")
_URL = re.compile(r"""(?i)https?://[^\s"<>]+""")
_HEADING = re.compile(r"""(?i)(^|[\t;,|])["' ]*(url|link|address|seed|site)s?["' ]*($|[\t;,|])""")
_PADDING = "\"',; \t\xa0\u200b\ufeff\x1a"
_LOCAL = re.compile(r"(?:localhost|[\d.]+)(?:[:/]|$)")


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
