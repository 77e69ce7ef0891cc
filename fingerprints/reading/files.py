"""The blocks of plain text, PDF and Word files."""

from __future__ import annotations

import io
import json
import re
import subprocess
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from importlib import resources

from fingerprints.blocks import Block, Kind, Zone

PDF = "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

MAX_PDF_SECONDS = 60
MAX_WORD_BYTES = 300_000_000
MAX_WORD_XML_BYTES = 50_000_000

_CODE = re.compile(r"[{}=<>_\\|]\s?\w|\w\(|[;{]$", re.MULTILINE)
_WRAPPED = re.compile(r"(?=.{40})(?:\S+ ){5}.*[^.!?:]|[^\x00-\u0dff]{20}.*[^。]")
"""A line so full of words that the sentence must go on in the next."""


_PIECES = ("{*}t", "{*}tab", "{*}br", "{*}p")


class Unreadable(Exception):
    """A file has no text to give; the message says why."""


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


def read_pdf(body: bytes) -> tuple[str, list[Block]]:
    """The title and the blocks. Running heads and page numbers are the frame."""
    program = resources.files("fingerprints").joinpath("pdf_pages.py").read_text("utf-8")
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
    blocks += (Block(line, Kind.LINE, Zone.FRAME) for line in frame)
    return pdf["title"], blocks + [_picture(checksum) for checksum in pdf["pictures"]]


def _without_running_heads(pages: list[list[str]]) -> tuple[list[str], list[str]]:
    """The lines of the text, and those that recur at the edge of most pages or number them."""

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


def read_word(body: bytes) -> tuple[str, list[Block]]:
    """The title and the blocks of a .docx file."""
    import docx

    if body.startswith(b"\xd0\xcf\x11\xe0"):  # the container of both
        raise Unreadable("an encrypted Word file, or one in the old .doc format")
    try:
        members = zipfile.ZipFile(io.BytesIO(body)).infolist()
        media = [member for member in members if "/media/" in member.filename]
        size = sum(member.file_size for member in members)
        if size > MAX_WORD_BYTES or size - sum(m.file_size for m in media) > MAX_WORD_XML_BYTES:
            raise Unreadable("a Word file that unpacks to more than the limit")
        file = docx.Document(io.BytesIO(body))
        title = file.core_properties.title
    except Unreadable:
        raise
    except Exception as error:  # the library passes on whatever ZIP, zlib and XML raise
        raise Unreadable("a broken Word file") from error
    blocks = []
    outermost = "//*[self::w:p or self::w:tr][not(ancestor::w:p or ancestor::w:tr)]"
    for part in file.element.xpath(outermost):
        # Unlike the library's own text, this includes fields, text boxes and tracked insertions.
        pieces = (piece.text if piece.tag.endswith("}t") else " " for piece in part.iter(*_PIECES))
        if text := " ".join("".join(filter(None, pieces)).split()):
            blocks.append(Block(text, Kind.ROW if part.tag.endswith("}tr") else Kind.PARAGRAPH))
    if not blocks:
        raise Unreadable("a Word file without text")
    return title, blocks + [_picture(member.CRC) for member in media]


def _picture(checksum: int) -> Block:
    return Block(f"embedded:{checksum:x}", Kind.PICTURE)
