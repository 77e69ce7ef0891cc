import gzip
import hashlib
import io
import json
import random
from base64 import b32encode

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from dust.logs.reading import MAX_LINE, LogError, read_logs

A, B, C = (f"http://a.example/{name}" for name in ("a", "b?x=1,2;3", "c"))
TIME = "20240101000000"
ROWS = [(A, "200", "AAAA"), (C, "404", "CCCC"), (B, "200", "AAAA")]
# The revisits come first, as they may in a sorted index.
INDEXED = [(B, "warc/revisit", "-", "AAAA"), (f"{C}2", "warc/revisit", "-", "CCCC")]
INDEXED += [(url, "text/html", status, digest) for url, status, digest in ROWS[:2]]


def cdxj(url, mime, status, digest):
    fields = {"url": url, "mime": mime, "status": status, "digest": f"sha1:{digest}"}
    return json.dumps({name: value for name, value in fields.items() if value != "-"})


def lines(template, rows):
    return "".join(template.format(*row) + "\n" for row in rows)


LOGS = {
    "tsv": "url\tstatus\tdigest\n" + lines("{}\t{}\t{}", ROWS),
    "csv": f'digest,url\nAAAA,{A}\n,{C}\nAAAA,"{B}"\n',
    "spreadsheet": '\ufeffMy crawl;;\r\n\r\n"Address";"Status Code"; Hash \r\n'
    + lines('"{}";{}; {}\r\n;;\r', ROWS),
    "spaces": f"URL  Digest\n{A}  AAAA\n{C} -\n{B} AAAA",
    "empty body": f"url\tdigest\n{A}\tAAAA\n{B}\tAAAA\n{C}\t3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ",
    "cdx": " CDX a s m k\n" + lines("{0} {2} {1} {3}", INDEXED),
    "cdx without a legend": lines(f"example,a)/ {TIME} {{}} {{}} {{}} {{}} 99", INDEXED),
    "cdxj": "!meta {}\n" + "".join(f"example,a)/{{ {TIME} {cdxj(*row)}\n" for row in INDEXED),
    "json lines": "\n".join(cdxj(*row) for row in INDEXED),
    "json objects": f"[{','.join(cdxj(*row) for row in INDEXED)}]",
    "wayback": json.dumps([["original", "mimetype", "statuscode", "digest"], *INDEXED, []]),
    "heritrix": lines("2024-01-01T00:00:00.0Z  {1}  9 {0} L - text/html #1 - sha1:{2} - -", ROWS),
}


def read(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    return list(read_logs([tmp_path / "log"]))


def warc(compress):
    writer = WARCWriter(out := io.BytesIO(), gzip=compress)
    digests = {}
    for url, status in ((A, "200 OK"), (C, "404 Not Found")):
        headers, body = StatusAndHeaders(status, [], "HTTP/1.1"), io.BytesIO(url.encode())
        record = writer.create_warc_record(url, "response", body, len(url), http_headers=headers)
        writer.write_record(record)
        digests[url] = record.rec_headers["WARC-Payload-Digest"]
    for url, first in ((B, A), (f"{C}2", C)):
        writer.write_record(writer.create_revisit_record(url, digests[first], first, "2024"))
    return out.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", LOGS)
def test_only_successful_responses_are_read(tmp_path, kind, pack):
    assert read(tmp_path, pack(LOGS[kind].encode())) == [(A, "AAAA"), (B, "AAAA")]


@pytest.mark.parametrize("content", [warc(False), warc(True), gzip.compress(warc(False))])
def test_a_warc_with_revisits(tmp_path, content):
    (first, digest), second = read(tmp_path, content)
    assert (first, second, len(digest)) == (A, (B, digest), 32)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a WARC, CDX"),
        (b"link,size\n", "with the headings url and digest"),
        ("url\tdigest\n".encode("utf-16"), "UTF-8 table"),
        (f"url,digest\n{A},1\n{B},2".encode(), "line 3: more cells than headings"),
        (f"url,digest\n{A}é,1".encode("cp1252"), "line 2: not UTF-8"),
        (f"url,digest\n{A},1.2E+17".encode(), "line 2: the digest 1.2E\\+17 was rounded"),
        (f'url,digest\n"{A},1\n'.encode(), "line 2: unexpected end"),
        (b'{"url": "x", "digest": "y"}\n{"url": ', "line 2"),
        (b'{"url": "x", "text": "y"}', "needs the fields url and digest"),
        (b'[["original", "digest"], ["a"', "not valid JSON"),
        (gzip.compress(LOGS["tsv"].encode())[:-9], "cut short"),
        (gzip.compress(b"x" * 2 * MAX_LINE), "has a line of more than"),
        (warc(False) + b"rubbish\r\n", "a damaged record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_log_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(LogError, match=f"log: .*{message}"):
        read(tmp_path, content)


def test_a_replacement_character_is_valid_text(tmp_path):
    assert read(tmp_path, f"url,digest\n{A}\ufffd,1".encode()) == [(f"{A}\ufffd", "1")]


def test_a_missing_log(tmp_path):
    with pytest.raises(LogError, match="No such file"):
        list(read_logs([tmp_path / "log"]))


def test_damage_gives_rows_or_a_clear_error(tmp_path):
    pick, refused = random.Random(0), 0
    for content in [warc(False), warc(True), *map(str.encode, LOGS.values())] * 30:
        place = pick.randrange(len(content))
        noise = bytes(pick.choices(b'\0\n "[]{},:\xff1', k=pick.randrange(3)))
        try:
            rows = read(tmp_path, content[:place] + noise + content[place + pick.randrange(9) :])
        except LogError:
            refused += 1
        else:
            assert all(isinstance(cell, str) for row in rows for cell in row)
    assert refused


def test_a_warc_s_digests_are_of_the_page_and_only_of_a_get(tmp_path):
    writer = WARCWriter(out := io.BytesIO(), gzip=False)
    chunked, packed = [("Transfer-Encoding", "Chunked")], [("Content-Encoding", "gzip")]
    for name, method, headers, body in [
        ("plain", "GET", [], b"abc"),
        ("chunks", "GET", chunked, b"1\r\na\r\n2\r\nbc\r\n0\r\n\r\n"),
        ("empty", "GET", chunked, b"0\r\n\r\n"),
        ("posted", "POST", [], b"abc"),
        ("gzip", "GET", packed, gzip.compress(b"abc")),
    ]:
        http = StatusAndHeaders("200 OK", headers, "HTTP/1.1")
        asked = StatusAndHeaders(f"{method} / HTTP/1.1", [], is_http_request=True)
        response = writer.create_warc_record(
            A + name, "response", io.BytesIO(body), len(body), http_headers=http
        )
        request = writer.create_warc_record(A + name, "request", http_headers=asked)
        writer.write_request_response_pair(request, response)
    stated = response.rec_headers["WARC-Payload-Digest"]
    writer.write_record(writer.create_revisit_record(f"{A}again", stated, f"{A}gzip", "2024"))
    found = dict(read(tmp_path, out.getvalue()))
    assert [url.removeprefix(A) for url in found] == ["plain", "chunks", "gzip", "again"]
    assert len(set(found.values())) == 1


@pytest.mark.parametrize(
    ("key", "more"),
    [
        ("k", {"truncated": "length"}),
        ("k", {"method": "POST"}),
        ("k?__wb_method=post", {}),
        ("k", {"digest": f"sha256:{hashlib.sha256().hexdigest()}"}),
        ("k", {"digest": f"sha256:{b32encode(hashlib.sha256().digest()).decode()}"}),
    ],
)
def test_what_is_no_whole_page_is_left_out_of_an_index(tmp_path, key, more):
    line = f"{key} {TIME} {json.dumps({'url': A, 'status': '200', 'digest': 'AAAA'} | more)}"
    assert read(tmp_path, line.encode()) == []
