import random

import pytest

from crawler.output.folder import MarkdownExporter

PIECES = ["a", "A", "a.md", "index", "", "%2e%2e", "%2F", "%00", "con", "-x", "é" * 200, "a b", "."]


def test_each_url_has_one_file_of_its_own_within_the_folder(tmp_path):
    pick, folder = random.Random(0), tmp_path / "pages"
    urls = {
        f"{pick.choice(['http', 'https'])}://a.test/{'/'.join(pick.choices(PIECES, k=depth))}{end}"
        for depth in [1, 2, 3, 40] * 50
        for end in [pick.choice(["", "/", "?a", "?a/b", "#/route"])]
    }
    for version in ("old", "new"):
        for url in urls:
            MarkdownExporter(folder).export_item({"url": url, "markdown": f"{version} {url}"})
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(folder / "a.test" in path.parents and path.suffix == ".md" for path in files)
    assert sorted(path.read_text().splitlines()[-1] for path in files) == sorted(
        f"new {url}" for url in urls
    )


def test_a_file_of_the_users_stays_and_a_title_stays_text(tmp_path):
    (own := tmp_path / "a.test/index.md").parent.mkdir()
    own.write_text("mine")
    item = {"url": "http://a.test/", "title": 'x"\n---\n\x1b', "language": None, "markdown": "Hi"}
    MarkdownExporter(tmp_path).export_item(item)
    (ours,) = set(own.parent.iterdir()) - {own}
    assert own.read_text() == "mine"
    assert (
        ours.read_text() == '---\nurl: "http://a.test/"\ntitle: "x\\"\\n---\\n\\u001b"\n---\n\nHi\n'
    )


def test_an_item_without_markdown_is_refused(tmp_path):
    with pytest.raises(ValueError, match="url and markdown"):
        MarkdownExporter(tmp_path).export_item({"url": "http://a.test/"})
