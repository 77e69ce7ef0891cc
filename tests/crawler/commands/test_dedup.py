import json
import subprocess
import sys
from pathlib import Path

import pytest

from product import ROOT
from tests.fingerprints.filler import prose


def dedup(*args):
    command = [sys.executable, "-m", "scrapy", "dedup", *map(str, args)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def rows(*args):
    return [json.loads(line) for line in dedup(*args, "--format=jsonl").stdout.splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.txt").write_text(prose(1, 30))
    (tmp_path / "a copy.html").write_text(f"<p>{prose(1, 30)}")
    (tmp_path / "longer.txt").write_text(prose(1, 36))
    (tmp_path / "z\x1b.docx").write_text("broken")
    return tmp_path


def test_it_lists_the_duplicates_and_sums_up(folder):
    result = dedup(folder)
    _, row = result.stdout.splitlines()
    assert row.startswith(f"{folder}/a copy.html")
    assert row.endswith("the same text in another format")
    assert result.stderr.splitlines() == [
        f"warning: {folder}/z\\x1b.docx: a broken Word file",
        "4 documents: 3 kept, 1 dropped",
    ]


def test_a_threshold_and_what_is_kept(folder):
    kept = rows(folder, "--kept", "-s", "DUSTCRAWL_THRESHOLD=0.7")
    assert [Path(row["url"]).name for row in kept] == ["a.txt", "z\x1b.docx"]


def test_the_estimate(folder):
    assert rows(folder, "--estimate")[0] == {"threshold": 0.55, "pairs": 3}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("missing", [], "No such file"),
        ("", [], "no HTML, text, PDF or Word document"),
        ("", ["--method=magic"], "choose from"),
        ("", ["--threshold=90"], "at most 1"),
    ],
)
def test_bad_input(tmp_path, name, options, message):
    result = dedup(tmp_path / name, *options)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert message in result.stderr
