"""A folder's index, in the CDXJ that pywb reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader

from crawler.archive.keys import key_of
from crawler.archive.unfinished import OPEN, whole_length
from crawler.errors import UserError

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
    """Index a folder's new records, and return the captures in the files that have the prefix.

    Open files are indexed as far as they go, since their writer may die before it does so
    itself. The caller holds the folder's lock.
    """
    paths = (*folder.glob("*.warc.gz"), *folder.glob(f"*.warc.gz{OPEN}"))
    files = {path.name.removesuffix(OPEN): path for path in paths}
    unread, captures = dict.fromkeys(files, 0), []
    for capture in _read(folder / NAME):
        name = (fields := capture.fields)["filename"].removesuffix(OPEN)
        if name not in files:
            continue
        if fields["filename"] == name:
            unread.pop(name, None)
        elif name in unread:  # It was open then, and may have grown.
            unread[name] = max(unread[name], int(fields["offset"]) + int(fields["length"]))
        fields["filename"] = files[name].name
        captures.append(capture)
    for name, offset in sorted(unread.items()):
        captures.extend(_captures(files[name], offset))
    ours = _latest(one for one in captures if one.fields["filename"].startswith(prefix))
    if _lacks_an_original(ours):  # An earlier update left it out, before a revisit referred to it.
        own = (path for name, path in files.items() if name.startswith(prefix))
        ours = _latest(one for path in own for one in _captures(path, 0))
    others = [one for one in captures if not one.fields["filename"].startswith(prefix)]
    _write(folder / NAME, others + ours)
    if not (config := folder / "config.yaml").exists():
        config.write_text(_CONFIG, "utf-8")
    return ours


def _latest(captures: Iterable[Capture]) -> list[Capture]:
    """Return the last capture of each URL, and the earlier ones whose body a revisit needs."""
    ordered = sorted(captures, key=lambda capture: capture.fields["date"])
    latest = {capture.fields["url"]: capture for capture in ordered}
    needed = {c.fields["digest"] for c in latest.values() if c.fields["mime"] == REVISIT}
    return [
        capture
        for capture in ordered
        if capture is latest[capture.fields["url"]]
        or (capture.fields["mime"] != REVISIT and capture.fields["digest"] in needed)
    ]


def _lacks_an_original(captures: list[Capture]) -> bool:
    bodies = {one.fields["digest"] for one in captures if one.fields["mime"] != REVISIT}
    return any(one.fields["digest"] not in bodies for one in captures)


def _read(path: Path) -> Iterator[Capture]:
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        key, timestamp, fields = line.split(" ", 2)
        yield Capture(key, timestamp, json.loads(fields))


def _write(path: Path, captures: Iterable[Capture]) -> None:
    lines = sorted(f"{key} {at} {json.dumps(fields)}\n" for key, at, fields in captures)
    (draft := path.with_suffix(".new")).write_text("".join(lines), "utf-8")
    draft.replace(path)


def _captures(file: Path, start: int) -> list[Capture]:
    """Return the captures in a file's whole records, from an offset on."""
    try:
        return list(_scan(file, start))
    except ArchiveLoadFailed:
        raise UserError(f"{file} is no valid WARC file; move it out of that folder") from None


def _scan(file: Path, start: int) -> Iterator[Capture]:
    end = whole_length(file, start) if file.suffix == OPEN else file.stat().st_size
    with file.open("rb") as stream:
        stream.seek(start)
        for record in (records := ArchiveIterator(LimitReader(stream, max(0, end - start)))):
            if record.rec_type not in ("response", "revisit") or not record.http_headers:
                continue
            header, http = record.rec_headers.get_header, record.http_headers
            kind = http.get_header("Content-Type", "unk").partition(";")[0].strip()
            fields = {
                "url": (url := header("WARC-Target-URI")),
                "mime": REVISIT if record.rec_type == "revisit" else kind,
                "status": http.get_statuscode(),
                "digest": header("WARC-Payload-Digest"),
                "offset": str(start + records.get_record_offset()),
                "length": str(records.get_record_length()),
                "filename": file.name,
                "date": (date := header("WARC-Date")),
            }
            yield Capture(key_of(url), re.sub(r"\D", "", date)[:14], fields)
