"""A store of each released format opens whole. These files are never made again."""

import gzip
from pathlib import Path

import pytest

from crawler.store.database import opened
from fingerprints import Document
from fingerprints.storing.index import Index
from product import titles
from web import article


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*.db.gz")), ids=lambda f: f.name
)
def test_pages_rules_marks_and_fingerprints_survive(product, file):
    (product.folder / "dustcrawl.db").write_bytes(gzip.decompress(file.read_bytes()))
    pages = product.export()
    assert titles(pages) == sorted(["home", "post 0", *(f"post {n}" for n in range(20))])
    assert len(product.rows("duplicates")) == 41 and len(product.rows("overrule", "list")) == 1
    assert product.run("rules", "apply", "http://127.0.0.1/post/99?zx=c").stdout.endswith("/99\n")
    words = next(page for page in pages if page["title"] == "post 7")["text"].split()[2:8]
    assert product.rows("search", *words)[0]["title"] == "post 7"

    retyped = article("post 7").replace(words[3], f"{words[3]}x", 1)
    with opened(product.db) as connection:
        [verdict] = Index(1).add(
            connection, [Document.from_html(retyped, url="http://127.0.0.1/x")]
        )
    assert verdict.original_url.endswith("/post/7")
