"""A feed with one Markdown file for each page, in folders like those of its URL."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy import Spider
from scrapy.exporters import BaseItemExporter
from xxhash import xxh3_64_hexdigest

from crawler.output.destinations import FOLDER
from crawler.output.terminal import printable_json, printable_lines

LONGEST_NAME, DEEPEST = 100, 8
"""Bytes of a name, and folders above a file. Paths stay within what file systems allow."""

_UNSAFE = re.compile(r"[^\w.,=+()@~-]+|^[.-]|\.$")
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.md")
"""Names that Windows refuses, and those of folders that could be taken for a page's file."""
_NOT_IN_FRONT = ("markdown", "text", "html", "links")


class FolderStorage:
    """Gives the exporter a folder in place of a file."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        self._folder = Path(uri.removeprefix(FOLDER))

    def open(self, spider: Spider) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder

    def store(self, file: Path) -> None:
        """Do nothing, since each file is complete already."""


class MarkdownExporter(BaseItemExporter):
    """Writes an item's `markdown` below YAML front matter with its short fields."""

    def __init__(self, folder: Path, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._folder = folder

    def export_item(self, item: Any) -> None:
        fields = dict(self.get_serialized_fields(item))
        if "url" not in fields or "markdown" not in fields:
            raise ValueError("a folder takes only items that have the fields url and markdown")
        body = fields["markdown"] if fields["markdown"] is not None else fields.get("text")
        start = f"---\nurl: {_yaml(url := fields.pop('url'))}\n"
        front = "".join(
            f"{name if name.isidentifier() else _yaml(name)}: {_yaml(value)}\n"
            for name, value in fields.items()
            if name not in _NOT_IN_FRONT and value is not None
        )
        paths = (self._folder / path for path in paths_for(url))
        path = next(path for path in paths if _is_free(path, start.encode()))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(f"{start}{front}---\n\n{printable_lines(body or '')}\n".encode())


def paths_for(url: str) -> Iterator[Path]:
    """Yield the path of a URL's file, and others for when that one is taken.

    >>> str(next(paths_for("https://a.test/docs/"))), str(next(paths_for("https://a.test/p?q=1")))
    ('a.test/docs/index.md', 'a.test/p_q=1.md')
    """
    parts = urlsplit(url)
    *folders, name = [parts.netloc, *(parts.path or "/").split("/")[1:]]
    pieces = [*folders[DEEPEST:], name.removesuffix(".md") or "index", parts.query, parts.fragment]
    folder = Path(*(_safe(one) for one in folders[:DEEPEST] if one))
    stem = _safe("_".join(filter(None, pieces)))
    yield folder / f"{stem}.md"
    for seed in range(1000):
        yield folder / f"{stem}-{xxh3_64_hexdigest(url.encode(), seed)[:8]}.md"


def _safe(segment: str) -> str:
    cut = unquote(segment).encode(errors="ignore")[:LONGEST_NAME].decode(errors="ignore")
    name = _UNSAFE.sub("_", cut) or "_"
    return f"_{name}_" if _RESERVED.fullmatch(name) else name


def _is_free(path: Path, start: bytes) -> bool:
    """Whether there is no such file, or it is an earlier version of the same page."""
    if not path.exists():
        return True
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _yaml(value: object) -> str:
    """Return a value as JSON, which YAML includes."""
    return printable_json(json.dumps(value, ensure_ascii=False, default=str))
