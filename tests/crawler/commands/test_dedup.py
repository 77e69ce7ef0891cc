from pathlib import Path

import pytest

from product import read_jsonl
from tests.fingerprints.filler import prose


def rows(product, *args):
    return read_jsonl(product.run("dedup", *args, "--format=jsonl").stdout)


@pytest.fixture
def folder(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("documents")
    (tmp_path / "a.txt").write_text(prose(1, 30))
    (tmp_path / "a copy.html").write_text(f"<p>{prose(1, 30)}")
    (tmp_path / "longer.txt").write_text(prose(1, 36))
    (tmp_path / "z\x1b.docx").write_text("broken")
    return tmp_path


def test_it_lists_the_duplicates_and_sums_up(product, folder):
    result = product.run("dedup", folder)
    _, row = result.stdout.splitlines()
    assert row.startswith(f"{folder}/a copy.html")
    assert row.endswith("the same text in another format")
    assert result.stderr.splitlines() == [
        f"warning: {folder}/z\\x1b.docx: a broken Word file",
        "4 documents: 3 kept, 1 dropped",
    ]


def test_a_threshold_and_what_is_kept(product, folder):
    kept = rows(product, folder, "--kept", "-s", "DUSTCRAWL_THRESHOLD=0.7")
    assert [Path(row["url"]).name for row in kept] == ["a.txt", "z\x1b.docx"]


def test_the_estimate(product, folder):
    assert rows(product, folder, "--estimate")[0] == {"threshold": 0.55, "pairs": 3}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("missing", [], "No such file"),
        ("", [], "no HTML, text, PDF or Word document"),
        ("", ["--method=magic"], "choose from"),
        ("", ["--threshold=90"], "at most 1"),
    ],
)
def test_bad_input(product, tmp_path, name, options, message):
    result = product.run("dedup", tmp_path / name, *options, status=1)
    assert result.stderr.startswith("error: ")
    assert message in result.stderr
