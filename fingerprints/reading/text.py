"""The blocks of plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fingerprints.blocks import Block, Kind

_CODE = re.compile(r"[{}=<>_\\|]\s?\w|\w\(|[;{]$", re.MULTILINE)
_WRAPPED = re.compile(r"(?=.{40})(?:\S+ ){5}.*[^.!?:]|[^\x00-\u0dff]{20}.*[^。]")
"""A line so full of words that the sentence must go on in the next."""


def clean(text: str) -> str:
    """Without what UTF-8 or a database cannot hold, and without a byte order mark."""
    return text.replace("\0", "").removeprefix("\ufeff").encode(errors="replace").decode()


def text_blocks(text: str) -> Iterator[Block]:
    """Wrapped prose is joined again. Lists, data and code keep their lines."""
    for paragraph in re.split(r"\n\s*\n", "\n".join(text.splitlines())):
        if len(_CODE.findall(paragraph)) * 100 > len(paragraph):
            yield Block(paragraph.strip("\n").rstrip(), Kind.CODE)
            continue
        lines = []
        for line in filter(None, (" ".join(line.split()) for line in paragraph.split("\n"))):
            lines.append(line)
            if len(line) > 200 or not _WRAPPED.fullmatch(line):
                yield Block(" ".join(lines))
                lines = []
        if lines:
            yield Block(" ".join(lines))
