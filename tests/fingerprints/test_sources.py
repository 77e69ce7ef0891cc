import gzip
import io
import sys
from importlib import import_module

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from fingerprints import InputError, read, sources

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

LINES = '{"url": "http://a.test/1", "text": "Grüße"}\n{"id": 7, "html": "<p>Two"}\n'


def found(path):
    return [(document.url, document.text) for document in read(path)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES.encode()),
        (
            "A.JSONL",
            ("\n" + LINES.replace("text", "Text")).replace("\n", "\r\n").encode("utf-8-sig"),
        ),
        ("a.jl", LINES.strip().encode("utf-16")),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("unpacked.jsonl.gz", LINES.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_lines(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert found(tmp_path / name) == [("http://a.test/1", "Grüße"), ("7", "Two")]
    assert [doc.site for doc in read(tmp_path / name)][:1] == ["a.test"]


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/b.HTM").write_bytes("<meta charset=koi8-r><p>чай".encode("koi8-r"))
    (tmp_path / "a.txt").write_bytes("Grüße".encode("utf-16"))
    (tmp_path / "c.png").write_bytes(b"")
    assert found(tmp_path) == [(f"{tmp_path}/a.txt", "Grüße"), (f"{tmp_path}/sub/b.HTM", "чай")]


def warc(packed):
    writer = WARCWriter(file := io.BytesIO(), gzip=packed)
    for name, status, media_type in [
        ("page", "200 OK", "Text/HTML; charset=latin-1"),
        ("gone", "404 Not Found", "text/html"),
        ("logo", "200 OK", "image/png"),
    ]:
        headers = [("Content-Type", media_type), ("Content-Encoding", "gzip")]
        body = gzip.compress(b"<p>caf\xe9")
        record = writer.create_warc_record(
            f"http://a.test/{name}",
            "response",
            io.BytesIO(body),
            len(body),
            http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
        )
        writer.write_record(record)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [warc(True), warc(False), gzip.compress(warc(False))],
    ids=["by record", "not", "whole"],
)
def test_a_warc_however_it_is_packed(tmp_path, content):
    (tmp_path / "a.warc.gz").write_bytes(content)
    assert found(tmp_path / "a.warc.gz") == [("http://a.test/page", "café")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", None, "No such file"),
        ("a.csv", b"", "expected a folder"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', r"a\.jsonl:2: expected one whole JSON object"),
        ("a.json", b'[{"text": "a"}]', "expected one whole JSON object"),
        ("a.jsonl", b'{"body": "a"}', r"'text' or 'html', found \['body'\]"),
        ("a.jsonl", b'{"text": "caf\xe9"}', "can't decode"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-12], "ended before"),
        ("a.warc", b"<html>", "not a WARC"),
        ("a.warc", warc(False).partition(b"\x1f\x8b")[0], "ends within the record of http"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_cause(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        found(tmp_path / name)


def test_a_file_past_the_limit_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    (tmp_path / "a.txt").write_text("more than ten bytes")
    assert [document.unreadable for document in read(tmp_path)] == ["larger than 10 bytes"]


@pytest.mark.parametrize(
    ("coding", "pack"),
    [("br", brotli.compress), ("ZSTD", zstd.compress), ("gzip", gzip.compress), ("br", bytes)],
)
def test_a_packed_body_in_an_archive(tmp_path, coding, pack):
    packed = pack(b"<p>Tea")
    body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    headers = {
        "Content-Type": "text/html",
        "Content-Encoding": coding,
        "Transfer-Encoding": "Chunked",
    }
    http = StatusAndHeaders("200 OK", list(headers.items()), "HTTP/1.1")
    with (tmp_path / "a.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        writer.write_record(
            writer.create_warc_record(
                "http://a.test/", "response", io.BytesIO(body), len(body), http_headers=http
            )
        )
    assert found(tmp_path / "a.warc") == [("http://a.test/", "Tea")]
