"""A program that reads a PDF from standard input and writes its pages as JSON.

It runs in a process of its own, since a small file can make PDFium take any amount of memory and
time, and since that library is not safe in threads. So it imports nothing from this package.
"""

from __future__ import annotations

import ctypes
import json
import sys
from contextlib import closing, suppress
from typing import Any
from zlib import crc32

MAX_PAGES = 5_000
MAX_CHARACTERS = 20_000_000
MAX_MEMORY = 1_000_000_000

CAPTION_LENGTH = 200
"""Characters up to which a page is told by its pictures, as a scan with a stamp on it is."""


def read(body: bytes) -> dict[str, Any]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        return {"unreadable": f"{'an encrypted' if 'password' in str(error) else 'a broken'} PDF"}
    if len(pdf) > MAX_PAGES:
        return {"unreadable": f"a PDF of more than {MAX_PAGES:,} pages"}
    pdf.init_forms()
    pages, pictures, fields, links, size = [], [], [], [], 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as layer:
            if (size := size + layer.count_chars()) > MAX_CHARACTERS:
                return {"unreadable": f"a PDF of more than {MAX_CHARACTERS:,} characters"}
            pages.append(layer.get_text_range())
            fields += _filled_in(pdf, page) if pdf.formenv else []
            links += _links(pdf, page)
            if len(pages[-1]) <= CAPTION_LENGTH:
                images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                pictures += [crc32(image.get_data()) for image in images]
    title = pdf.get_metadata_value("Title")
    return {"title": title, "pages": pages, "pictures": pictures, "fields": fields, "links": links}


def _links(pdf: Any, page: Any) -> list[str]:
    from pypdfium2 import raw

    found, place, link = [], ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, place, link):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
            raw.FPDFAction_GetURIPath(
                pdf, action, buffer := ctypes.create_string_buffer(size), size
            )
            found.append(buffer.value.decode(errors="replace"))
    return found


def _filled_in(pdf: Any, page: Any) -> list[str]:
    """Return each field of a form that has a value, as `name: value`."""
    from pypdfium2 import raw

    def text(getter: Any, field: Any) -> str:
        buffer = (ctypes.c_ushort * (getter(pdf.formenv, field, None, 0) // 2))()
        getter(pdf.formenv, field, buffer, ctypes.sizeof(buffer))
        return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")

    found = []
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, number)
        if (value := text(raw.FPDFAnnot_GetFormFieldValue, field)) not in ("", "Off"):
            found.append(f"{text(raw.FPDFAnnot_GetFormFieldName, field)}: {value}")
        raw.FPDFPage_CloseAnnot(field)
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    json.dump(read(sys.stdin.buffer.read()), sys.stdout)
