"""The blocks of a PDF."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import Counter
from importlib import resources

from fingerprints.blocks import Block, Kind, Unreadable, Zone
from fingerprints.reading.text import clean, text_blocks

PDF = "application/pdf"
MAX_PDF_SECONDS = 60
"""Longer would read a few more huge files, and let a crafted one hold up the others."""


def read_pdf(body: bytes) -> tuple[str, list[Block], list[str]]:
    """Return the title, blocks and links. Running heads and page numbers are the frame."""
    program = resources.files("fingerprints.reading").joinpath("pdf_pages.py").read_text("utf-8")
    try:
        output = subprocess.run(
            [sys.executable, "-P", "-c", program],
            input=body,
            capture_output=True,
            timeout=MAX_PDF_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired as error:
        raise Unreadable(f"a PDF that takes more than {MAX_PDF_SECONDS} s to read") from error
    except subprocess.CalledProcessError as error:
        raise Unreadable("a broken PDF, or one that takes too much memory") from error
    pdf = json.loads(output.stdout)
    if "unreadable" in pdf:
        raise Unreadable(pdf["unreadable"])
    # PDFium leaves one of these two where it has joined a hyphenated word.
    pages = (re.sub("[\x02\ufffe]", "", clean(page)) for page in pdf["pages"])
    text, frame = _without_running_heads([page.strip().splitlines() for page in pages])
    if not (blocks := list(text_blocks("\n".join(text)))):
        raise Unreadable("a scanned or empty PDF, without text")
    blocks += (Block(" ".join(clean(field).split()), Kind.ROW) for field in pdf["fields"])
    blocks += (Block(line, Kind.LINE, Zone.FRAME) for line in frame)
    return (
        pdf["title"],
        blocks + [Block.embedded(checksum) for checksum in pdf["pictures"]],
        pdf["links"],
    )


def _without_running_heads(pages: list[list[str]]) -> tuple[list[str], list[str]]:
    """Return the lines of the text, and apart from them the running heads and page numbers."""

    def shape(line: str, number: int) -> str:
        return re.sub(rf"\b{number}\b", "#", line.strip(), count=1)

    edges = Counter(
        edge
        for number, lines in enumerate(pages, start=1)
        for edge in {shape(line, number) for line in lines[:2] + lines[-2:]}
    )
    text: list[str] = []
    frame: list[str] = []
    for number, lines in enumerate(pages, start=1):
        for n, line in enumerate(lines):
            shaped = shape(line, number) if n < 2 or n >= len(lines) - 2 else ""
            runs = edges[shaped] > max(1, len(pages) / 2)
            is_number = re.fullmatch(r"(?i)\W*(page )?#( ?(/|of) ?\d+)?\W*", shaped)
            (frame if runs or is_number else text).append(line)
    return text, frame
