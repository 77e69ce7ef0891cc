import io
import itertools
import textwrap
import zipfile
import zlib

import docx
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fingerprints import Decision, Document, Filter, compare
from fingerprints.reading.pdf import PDF
from fingerprints.reading.word import MAX_WORD_XML_BYTES, WORD
from tests.fingerprints.filler import page, prose

HEADING = "Annual report"
REPORT = [prose(n, 8) for n in range(12)] + ["Income was 1,200 and costs were 900."]


def pdf(paragraphs, shade=None, **options):
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 80)]
    canvas = Canvas(file := io.BytesIO(), **options)
    for number, start in enumerate(range(0, len(lines) or 1, 40), start=1):
        text = canvas.beginText(40, 800)
        if len(lines) > 40:
            text.textLines(["Example Society", *lines[start : start + 40], f"Page {number}"])
        else:
            text.textLines(lines)
        canvas.drawText(text)
        if shade is not None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8), shade)), 0, 0)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def word(paragraphs, rows=()):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def formats(paragraphs, site="a.test"):
    html = "".join(f"<p>{text}</p>" for text in paragraphs) + "<a href=r.pdf>Download as PDF</a>"
    plain = "\r\n\r\n".join(textwrap.fill(text, 72) for text in paragraphs)
    return [
        page(html, f"http://{site}/", heading=HEADING),
        Document.from_file(pdf([HEADING, *paragraphs]), media_type=PDF, site=site),
        Document.from_file(word([HEADING, *paragraphs]), media_type=WORD, site=site),
        Document.from_text(f"{HEADING.upper()}\n=====\n\n{plain}", site=site),
    ]


def test_one_report_in_four_formats_is_kept_once():
    copies = formats(REPORT)
    assert all(compare(a, b).duplicate for a, b in itertools.permutations(copies, 2))
    verdicts = Filter().judge(copies + formats(REPORT, "b.test"))
    assert sum(verdict.decision is Decision.KEPT for verdict in verdicts) == 1


@pytest.mark.parametrize(
    "other",
    [[*REPORT[:-1], "Income was 1,300 and costs were 900."], [*REPORT, prose("more", 2)]],
    ids=["a figure", "a paragraph"],
)
def test_another_edition_is_kept_in_any_format(other):
    pairs = itertools.product(formats(other), formats(REPORT))
    assert not any(compare(a, b).duplicate for a, b in pairs)


def test_word_tables_have_one_row_a_line():
    body = word(["Prices"], [("Tea", "2"), ("Milk", "1")])
    assert Document.from_file(body, media_type=WORD).text == "Prices\nTea 2\nMilk 1"


@pytest.mark.parametrize(
    "space",
    [
        "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
        "http://purl.oclc.org/ooxml/wordprocessingml/main",
    ],
    ids=["transitional", "strict"],
)
def test_word_gives_each_sign_once_and_invents_no_title(space):
    box = "<txbxContent><p><r><t>Note</t></r></p></txbxContent>"
    text = (
        "<p><r><t>X</t><noBreakHyphen/><t>ray</t></r><moveFrom><r><t>old</t></r></moveFrom></p>"
        f"<p><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
        "<r><t>well</t></r></p>"
    )
    link = '<Relationship Type="http://a.test/officeDocument" Target="/word/main.xml"/>'
    parts = {
        "_rels/.rels": f"<Relationships>{link}</Relationships>",
        "word/main.xml": f'<document xmlns="{space}"><body>{text}</body></document>',
    }
    document = Document.from_file(zipped(**parts), media_type=WORD)
    assert (document.title, document.text) == ("", "X-ray\nNote well")


def test_scans_with_one_stamp_differ_by_their_pictures():
    a, b = (Document.from_file(pdf(["Scanned"], shade), media_type=PDF) for shade in (0, 99))
    assert compare(a, b).reason.count("in a picture")


@pytest.mark.parametrize(
    "line", ["{name}", "{name},red,small", "if ({name}) {{ return the value of the first item; }}"]
)
def test_one_word_counts_in_lists_data_and_code(line):
    names = prose(1, 30).lower().replace(".", "").split()
    a, b = (
        Document.from_text("\n".join(line.format(name=name) for name in [*names, last]))
        for last in ("apple", "pear")
    )
    assert not compare(a, b).duplicate


def zipped(**members):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "media_type", "reason"),
    [
        (lambda: pdf(REPORT, encrypt="secret"), PDF, "encrypted"),
        (lambda: pdf([], shade=0), PDF, "scanned"),
        (lambda: pdf(REPORT)[:300], PDF, "broken"),
        (lambda: b"", PDF, "broken"),
        (lambda: word([]), WORD, "without text"),
        (lambda: word(REPORT)[:-50], WORD, "broken"),
        (lambda: zipped(other="file"), WORD, "broken"),
        (lambda: b"\xd0\xcf\x11\xe0", WORD, "encrypted"),
        (lambda: zipped(xml=bytes(MAX_WORD_XML_BYTES + 1)), WORD, "limit"),
    ],
)
def test_a_file_without_text_says_why(make, media_type, reason):
    document = Document.from_file(make(), media_type=media_type)
    assert reason in document.unreadable
    assert not compare(document, document).duplicate


def test_a_pdf_that_takes_too_long_is_given_up(monkeypatch):
    stream = zlib.compress(b"BT (a) Tj ET " * 3_000_000, 1)
    body = (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n"
        + b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%s\n" % (len(stream), stream)
        + b"endstream endobj\ntrailer<</Root 1 0 R>>"
    )
    monkeypatch.setattr("fingerprints.reading.pdf.MAX_PDF_SECONDS", 0.3)
    assert "takes more than" in Document.from_file(body, media_type=PDF).unreadable


def test_the_values_of_a_form_are_content():
    def filled(name):
        canvas = Canvas(file := io.BytesIO())
        canvas.drawString(40, 800, prose("form", 1))
        canvas.acroForm.textfield(name="applicant", value=name, x=40, y=700)
        canvas.save()
        return Document.from_file(file.getvalue(), media_type=PDF)

    assert filled("Ada").text.endswith("applicant: Ada")
    assert not compare(filled("Ada"), filled("Ken")).duplicate


@pytest.mark.parametrize("part", ["header1", "footer2", "footnotes"])
def test_what_stands_beside_the_text_of_a_word_file_is_content(part):
    def with_part(text):
        space = docx.oxml.ns.nsmap["w"]
        xml = f'<w:x xmlns:w="{space}"><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:x>'
        with zipfile.ZipFile(file := io.BytesIO(word(REPORT)), "a") as archive:
            archive.writestr(f"word/{part}.xml", xml)
        return Document.from_file(file.getvalue(), media_type=WORD)

    assert compare(with_part("For Leeds"), with_part("For Leeds")).duplicate
    assert not compare(with_part("For Leeds"), with_part("For York")).duplicate
