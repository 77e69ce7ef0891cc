"""The blocks of a Word file."""

from __future__ import annotations

import io
import zipfile

from fingerprints.blocks import Block, Kind, Unreadable

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
MAX_WORD_BYTES = 300_000_000
MAX_WORD_XML_BYTES = 50_000_000

_PIECES = ("{*}t", "{*}tab", "{*}br", "{*}p")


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
    return title, blocks + [Block.embedded(member.CRC) for member in media]
