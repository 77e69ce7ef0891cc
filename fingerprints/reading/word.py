"""The blocks of a Word file, Transitional or Strict. The two differ in their namespaces."""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Iterator
from zipfile import BadZipFile, ZipFile

from lxml import etree
from lxml.etree import _Element

from fingerprints.blocks import Block, Kind, Unreadable, Zone

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
MAX_WORD_BYTES = 300_000_000
MAX_WORD_XML_BYTES = 50_000_000
"""Unpacked: of the whole file, and of its text. They stop a small file that unpacks without end."""

_BESIDE = re.compile(r"word/(header|footer|footnotes|endnotes)\d*\.xml")
_RELATED = re.compile(r"word/_rels/\w+\.xml\.rels")
_SIGNS = {"noBreakHyphen": "-", **dict.fromkeys(("tab", "ptab", "br", "cr", "p"), " ")}
_UNREAD = ("{*}Fallback", "{*}moveFrom", "{*}rt")
"""The second copy of a text box, text that has moved elsewhere, and a guide to pronunciation."""
_BROKEN = (BadZipFile, KeyError, ValueError, RuntimeError, EOFError, OSError, zlib.error)


def read_word(body: bytes) -> tuple[str, list[Block], list[str]]:
    """Return the title, the blocks and the links of a .docx file."""
    if body.startswith(b"\xd0\xcf\x11\xe0"):  # the container of both
        raise Unreadable("an encrypted Word file, or one in the old .doc format")
    try:
        members = (archive := ZipFile(io.BytesIO(body))).infolist()
        media = [member for member in members if "/media/" in member.filename]
        size = sum(member.file_size for member in members)
        if size > MAX_WORD_BYTES or size - sum(m.file_size for m in media) > MAX_WORD_XML_BYTES:
            raise Unreadable("a Word file that unpacks to more than the limit")
        named = {
            link.get("Type", "").rpartition("/")[2]: link.get("Target", "").lstrip("/")
            for link in _part(archive, "_rels/.rels")
        }
        main, about = _part(archive, named["officeDocument"]), named.get("core-properties", "")
        title = _part(archive, about).findtext("{*}title") if about in archive.namelist() else ""
        beside = [
            _part(archive, name) for name in sorted(filter(_BESIDE.fullmatch, archive.namelist()))
        ]
        related = (_part(archive, name) for name in filter(_RELATED.fullmatch, archive.namelist()))
        links = [
            one.get("Target", "")
            for part in related
            for one in part
            if one.get("Type", "").endswith("/hyperlink")
        ]
    except (*_BROKEN, etree.XMLSyntaxError) as error:
        raise Unreadable("a broken Word file") from error
    if not (blocks := list(_blocks(main, Zone.MAIN))):
        raise Unreadable("a Word file without text")
    blocks += (block for part in beside for block in _blocks(part, Zone.MARGIN))
    return title or "", blocks + [Block.embedded(member.CRC) for member in media], links


def _part(archive: ZipFile, name: str) -> _Element:
    root = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
    etree.strip_elements(root, *_UNREAD)
    return root


def _blocks(root: _Element, zone: Zone) -> Iterator[Block]:
    for part in root.iter("{*}p", "{*}tr"):
        if next(part.iterancestors("{*}p", "{*}tr"), None) is not None:
            continue
        pieces = []
        for event, piece in etree.iterwalk(
            part, ("start", "end"), ["{*}t", *(f"{{*}}{n}" for n in _SIGNS)]
        ):
            name = etree.QName(piece).localname
            if event == "start" or name == "p":
                pieces.append(_SIGNS.get(name) or piece.text or "")
        if text := " ".join("".join(pieces).split()):
            yield Block(text, Kind.ROW if part.tag.endswith("}tr") else Kind.PARAGRAPH, zone)
