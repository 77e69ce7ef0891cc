import csv
import io
import json
import random
import re
from decimal import Decimal
from pathlib import PurePosixPath

import pytest

from crawler.output.exporters import JsonLinesExporter, SafeCsvExporter

STEERING = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def exported(kind, item):
    exporter = kind(file := io.BytesIO(), encoding="utf-8")
    exporter.start_exporting()
    exporter.export_item(item)
    exporter.finish_exporting()
    return file.getvalue().decode()


def cells(item):
    (row,) = csv.DictReader(io.StringIO(exported(SafeCsvExporter, item), newline=""))
    return row


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("\x1b[2Jgpj.\u202eexe", r"\x1b[2Jgpj.\u202eexe"),
        ("one\ttwo\nthree\r\nمی\u200cرود\u200f", "one\ttwo\nthree\r\nمی\u200cرود\u200f"),
        (b"=1\x07", r"'=1\x07"),
        (["=1", "\x9b"], r"'=1,\x9b"),
        (PurePosixPath("=1\x1b"), r"'=1\x1b"),
        (Decimal("-1.5"), "-1.5"),
        (None, ""),
    ],
)
def test_a_csv_cell_stays_text(value, cell):
    assert cells({"a": value}) == {"a": cell}


def test_a_crawled_heading_stays_text():
    assert cells({"=A1\x1b": 1}) == {r"'=A1\x1b": "1"}


def test_no_feed_has_a_control_character_and_json_loses_none():
    pick = random.Random(0)
    letters = [*map(chr, range(0xA2)), *map(chr, range(0x2026, 0x2030)), *"\u2066\u2069\ud800"]
    for _ in range(300):
        text = "".join(pick.choices(letters, k=12))
        item = {"title": text, "links": [{"text": text}]}
        table, line = exported(SafeCsvExporter, item), exported(JsonLinesExporter, item)
        assert not STEERING.search(table + line)
        assert json.loads(line) == item and json.loads(cells(item)["links"]) == item["links"]
