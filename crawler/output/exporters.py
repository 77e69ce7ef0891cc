"""Scrapy's feeds as JSON Lines, CSV and XML in which crawled text stays text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from io import BytesIO
from numbers import Number
from typing import Any

from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter, XmlItemExporter

from crawler.output.terminal import inert, printable_json, printable_lines

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JsonLinesExporter(JsonLinesItemExporter):
    """With `flushes`, a reader gets each item at once."""

    def __init__(self, file: BytesIO, flushes: bool = False, **options: Any) -> None:
        super().__init__(file, **options)
        self._flushes = flushes

    def export_item(self, item: Any) -> None:
        line = printable_json(self.encoder.encode(dict(self.get_serialized_fields(item))))
        self.file.write(f"{line}\n".encode(self.encoding or "utf-8"))
        if self._flushes:
            self.file.flush()

    def get_serialized_fields(
        self, item: Any, *args: Any, **kwargs: Any
    ) -> Iterable[tuple[str, Any]]:
        """Return a dict's items as they are. It has no serializers, and looking is slow."""
        if type(item) is dict and self.fields_to_export is None:
            return item.items()
        return super().get_serialized_fields(item, *args, **kwargs)


class SafeCsvExporter(CsvItemExporter):
    def __init__(self, file: BytesIO, *args: Any, **kwargs: Any) -> None:
        super().__init__(file, *args, **kwargs)
        self.csv_writer: Any = _SafeCsvWriter(self.csv_writer)

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        """Write our lists as JSON, since a URL may have a comma."""
        if name in ("links", "aliases") and isinstance(value, list) and "serializer" not in field:
            return printable_json(json.dumps(value, ensure_ascii=False, default=str))
        return super().serialize_field(field, name, value)


class _SafeCsvWriter:
    """Makes each cell safe as it is written, so also headings, bytes and other objects."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writerow(self, cells: Iterable[object]) -> None:
        self._writer.writerow(
            cell if cell is None or isinstance(cell, Number) else inert(printable_lines(str(cell)))
            for cell in cells
        )


class SafeXmlExporter(XmlItemExporter):
    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return _well_formed(super().serialize_field(field, name, value))


def _well_formed(value: Any) -> Any:
    if isinstance(value, str):
        return _NOT_XML.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {name: _well_formed(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return [_well_formed(inner) for inner in value]
    return "" if value is None else value
