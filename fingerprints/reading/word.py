"""The blocks of a Word file."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from fingerprints.blocks import Block, Kind, Unreadable, Zone

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
MAX_WORD_BYTES = 300_000_000
MAX_WORD_XML_BYTES = 50_000_000

_BESIDE = re.compile(r"word/(header|footer|footnotes|endnotes)\d*\.xml")
_PIECES = ("{*}t", "{*}tab", "{*}br", "{*}p")


def read_word(body: bytes) -> tuple[str, list[Block]]:
    """The title and the blocks of a .docx file."""
    import docx
    from docx.oxml.parser import parse_xml

    if body.startswith(b"\xd0\xcf\x11\xe0"):  # the container of both
        raise Unreadable("an encrypted Word file, or one in the old .doc format")
    try:
        members = (archive := zipfile.ZipFile(io.BytesIO(body))).infolist()
        media = [member for member in members if "/media/" in member.filename]
        size = sum(member.file_size for member in members)
        if size > MAX_WORD_BYTES or size - sum(m.file_size for m in media) > MAX_WORD_XML_BYTES:
            raise Unreadable("a Word file that unpacks to more than the limit")
        file = docx.Document(io.BytesIO(body))
        title = file.core_properties.title
        parts = sorted(filter(_BESIDE.fullmatch, archive.namelist()))
        beside = [parse_xml(archive.read(name)) for name in parts]
    except Unreadable:
        raise
    except Exception as error:  # the library passes on whatever ZIP, zlib and XML raise
        raise Unreadable("a broken Word file") from error
    if not (blocks := list(_blocks(file.element, Zone.MAIN))):
        raise Unreadable("a Word file without text")
    blocks += (block for part in beside for block in _blocks(part, Zone.MARGIN))
    return title, blocks + [Block.embedded(member.CRC) for member in media]


def _blocks(root: Any, zone: Zone) -> Iterator[Block]:
    for part in root.iter("{*}p", "{*}tr"):
        if next(part.iterancestors("{*}p", "{*}tr"), None) is not None:
            continue
        # Unlike the library's own text, this includes fields, text boxes and tracked insertions.
        pieces = (piece.text if piece.tag.endswith("}t") else " " for piece in part.iter(*_PIECES))
        if text := " ".join("".join(filter(None, pieces)).split()):
            yield Block(text, Kind.ROW if part.tag.endswith("}tr") else Kind.PARAGRAPH, zone)
