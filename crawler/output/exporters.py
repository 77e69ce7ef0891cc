"""Scrapy's feeds: CSV and XML in which crawled text stays text, and quicker JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter, XmlItemExporter

from crawler.output.terminal import inert

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JsonLinesExporter(JsonLinesItemExporter):
    def get_serialized_fields(
        self, item: Any, *args: Any, **kwargs: Any
    ) -> Iterable[tuple[str, Any]]:
        """A dict has no serializers, and looking for them takes as long as writing it."""
        if type(item) is dict and self.fields_to_export is None:
            return item.items()
        return super().get_serialized_fields(item, *args, **kwargs)


class SafeCsvExporter(CsvItemExporter):
    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        """Our lists are JSON, since a URL may have a comma."""
        if name in ("links", "aliases") and isinstance(value, list) and "serializer" not in field:
            return json.dumps(value, ensure_ascii=False, default=str)
        return inert(super().serialize_field(field, name, value))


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
