"""A folder's index, in the CDXJ that pywb reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from warcio.archiveiterator import ArchiveIterator

from crawler.archive.keys import key_of

NAME = "index.cdxj"
REVISIT = "warc/revisit"

_CONFIG = f"""\
# To replay, run pywb's `wayback` in this folder, and open http://localhost:8080/archive/
collections:
  archive:
    index: ./{NAME}
    archive_paths: ./
"""


class Capture(NamedTuple):
    key: str
    timestamp: str
    fields: dict[str, Any]


def update(folder: Path, prefix: str) -> list[Capture]:
    """Index a folder's new files. Returns the captures in those whose names have the prefix."""
    path, files = folder / NAME, {file.name: file for file in folder.glob("*.warc.gz")}
    with FileLock(folder / ".lock"):
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        known = [one for one in map(_parsed, lines) if one.fields["filename"] in files]
        indexed = {capture.fields["filename"] for capture in known}
        fresh = (_captures(files[name]) for name in sorted(files.keys() - indexed))
        ours, others = list[Capture](), list[Capture]()
        for capture in (*known, *(one for file in fresh for one in file)):
            (ours if capture.fields["filename"].startswith(prefix) else others).append(capture)
        ours = _latest(ours)
        lines = sorted(f"{key} {at} {json.dumps(fields)}\n" for key, at, fields in others + ours)
        (draft := path.with_suffix(".new")).write_text("".join(lines), "utf-8")
        draft.replace(path)
        if not (config := folder / "config.yaml").exists():
            config.write_text(_CONFIG, "utf-8")
    return ours


def _latest(captures: Iterable[Capture]) -> list[Capture]:
    """Of a URL that was fetched again, as after a wall, the last answer is the one to replay."""
    ordered = sorted(captures, key=lambda capture: capture.fields["date"])
    latest = {capture.fields["url"]: capture for capture in ordered}
    needed = {c.fields["digest"] for c in latest.values() if c.fields["mime"] == REVISIT}
    return [
        capture
        for capture in ordered
        if capture is latest[capture.fields["url"]]
        or (capture.fields["mime"] != REVISIT and capture.fields["digest"] in needed)
    ]


def _parsed(line: str) -> Capture:
    key, timestamp, fields = line.split(" ", 2)
    return Capture(key, timestamp, json.loads(fields))


def _captures(file: Path) -> Iterator[Capture]:
    with file.open("rb") as stream:
        for record in (records := ArchiveIterator(stream)):
            if record.rec_type not in ("response", "revisit") or not record.http_headers:
                continue
            header, http = record.rec_headers.get_header, record.http_headers
            kind = http.get_header("Content-Type", "unk").partition(";")[0].strip()
            fields = {
                "url": (url := header("WARC-Target-URI")),
                "mime": REVISIT if record.rec_type == "revisit" else kind,
                "status": http.get_statuscode(),
                "digest": header("WARC-Payload-Digest"),
                "offset": str(records.get_record_offset()),
                "length": str(records.get_record_length()),
                "filename": file.name,
                "date": (date := header("WARC-Date")),
            }
            yield Capture(key_of(url), re.sub(r"\D", "", date)[:14], fields)
