"""The blocks of plain text, PDF and Word files."""

from __future__ import annotations

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from fingerprints.blocks import Block, Kind, Zone

PDF = "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

MAX_PAGES = 5_000
MAX_CHARACTERS = 20_000_000
MAX_UNPACKED_BYTES = 200_000_000

_CODE = re.compile(r"[{}=<>_\\|]|\w\(|;$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?:。])\n")


class Unreadable(Exception):
    """A file has no text to give; the message says why."""


def text_blocks(text: str) -> Iterator[Block]:
    """Paragraphs lie between empty lines. What looks like code or data keeps its lines."""
    for paragraph in re.split(r"\n\s*\n", "\n".join(text.splitlines())):
        if len(_CODE.findall(paragraph)) * 100 > len(paragraph):
            yield Block(paragraph.strip("\n").rstrip(), Kind.CODE)
        else:
            lines = (" ".join(part.split()) for part in _SENTENCE_END.split(paragraph))
            yield from map(Block, filter(None, lines))


def clean(text: str) -> str:
    """Without what neither UTF-8 nor a database can hold."""
    return text.replace("\0", "").encode(errors="replace").decode()


def read_pdf(body: bytes) -> tuple[str, list[Block]]:
    """The title and the blocks. Running heads and page numbers are the frame."""
    title, pages = _pdf_pages(body)
    if not any(pages):
        raise Unreadable("a scanned or empty PDF, without text")

    def shape(line: str) -> str:
        return re.sub(r"\d+", "#", line)

    edges = Counter(edge for lines in pages for edge in set(map(shape, lines[:2] + lines[-2:])))
    text: list[str] = []
    frame: list[Block] = []
    for number, lines in enumerate(pages, start=1):
        page_number = re.compile(rf"\W*(page )?{number}( ?(/|of) ?{len(pages)})?\W*", re.IGNORECASE)
        for n, line in enumerate(lines):
            recurs = edges[shape(line)] > max(1, len(pages) / 2)
            # A line that recurs with other numbers than the page's is a row of a table.
            runs = recurs and all(line_ in pages[number % len(pages)] for line_ in [line])
            runs = runs or (recurs and str(number) in re.findall(r"\d+", line)[-2:])
            if (n < 2 or n >= len(lines) - 2) and (runs or page_number.fullmatch(line)):
                frame.append(Block(line, Kind.LINE, Zone.FRAME))
            else:
                text.append(line)
    return title, [*text_blocks("\n".join(text)), *frame]


def _pdf_pages(body: bytes) -> tuple[str, list[list[str]]]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        with closing(pypdfium2.PdfDocument(body)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"a PDF of more than {MAX_PAGES:,} pages")
            pages, size = [], 0
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as layer:
                    if (size := size + layer.count_chars()) > MAX_CHARACTERS:
                        raise Unreadable(f"a PDF of more than {MAX_CHARACTERS:,} characters")
                    # PDFium marks a hyphen at the end of a line with one of these two.
                    text = re.sub("[\x02\ufffe]", "", clean(layer.get_text_range()))
                pages.append([line.strip() for line in text.splitlines() if line.strip()])
            return pdf.get_metadata_value("Title"), pages
    except pypdfium2.PdfiumError as error:
        raise Unreadable(
            f"{'an encrypted' if 'password' in str(error) else 'a broken'} PDF"
        ) from error


def read_word(body: bytes) -> tuple[str, list[Block]]:
    """The title and the blocks of a .docx file."""
    import docx

    if body.startswith(b"\xd0\xcf\x11\xe0"):  # the container of both
        raise Unreadable("an encrypted Word file, or one in the old .doc format")
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"a Word file that unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
        file = docx.Document(io.BytesIO(body))
        blocks = []
        for part in file.element.body.xpath(
            ".//w:tr[not(ancestor::w:tr)] | .//w:p[not(ancestor::w:tr)]"
        ):
            is_row = part.tag.endswith("}tr")
            paragraphs = part.xpath(".//w:p") if is_row else [part]
            if text := " ".join(" ".join(paragraph.text for paragraph in paragraphs).split()):
                blocks.append(Block(text, Kind.ROW if is_row else Kind.PARAGRAPH))
        title = file.core_properties.title
    except Unreadable:
        raise
    except Exception as error:  # the library passes on whatever ZIP, zlib and XML raise
        raise Unreadable("a broken Word file") from error
    if not blocks:
        raise Unreadable("a Word file without text")
    return title, blocks
