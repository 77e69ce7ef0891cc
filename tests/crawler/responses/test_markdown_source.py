"""Pages that are sent as Markdown."""

import pytest
from scrapy.http import TextResponse

from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from fingerprints import Document, compare
from web import prose


def read(source, kind="text/markdown"):
    url, headers = "http://a.test/d/a.md", {"Content-Type": kind}
    response = TextResponse(url, body=source, encoding="utf-8", headers=headers)
    how = Reading(documents=True, fields=["markdown", "html"])
    return read_page(received(response), url, how=how)


@pytest.mark.parametrize(
    "source",
    [
        "# Install\n\n```sh\nmake  <all>\n```\n\n## Next\n\n> *So* **it** ~~is~~ `x`",
        "- [x] a\n- [ ] b\n  1. c",
        "| A | B |\n| --- | --- |\n| 1 | 2 |",
        r"It is $a_1 * \{b\} * c$ for $5 or $10",
        "[Share](http://a.test/) [Home](http://a.test/x)",
    ],
)
def test_the_structure_is_kept(source):
    assert read(source).details["markdown"] == source


@pytest.mark.parametrize(
    ("source", "written"),
    [
        (
            "[on](b.md) ![P][p]\n\n[p]: /p.png",
            "[on](http://a.test/d/b.md) ![P](http://a.test/p.png)",
        ),
        ("a <script>go()</script><b onclick=go()>b</b>\n\n<style>\nc\n</style>", "a **b**"),
        ("<a href=javascript:go()>a</a> [b](javascript:go())", "a b"),
        ("<base href=//b.test/>\n\n[a](a)", "[a](http://a.test/d/a)"),
        ("A Vec<T> in a <title> or <script>\n\nb", "A Vec\\<T> in a \\<title> or \\<script>\n\nb"),
        ("<details>\n<summary>a</summary>\n\nb\n</details>\n\n</body>\n\nc", "a\n\nb\n\nc"),
        ("> [!NOTE]\n> a", "> **Note**\n>\n> a"),
        ("---\n\na\n\n---\n\nb", "a\n\nb"),
    ],
)
def test_links_are_absolute_and_raw_html_is_gone(source, written):
    assert read(source).details["markdown"] == written


def test_front_matter_is_metadata():
    page = read(
        '---\ntitle: "Tea: how"\nauthor: [A, B]\ndate: 2024-03-09\n---\n# Tea\n\n*Boil*\nit.'
    )
    said = [page.details[name] for name in ("author", "published", "content_type", "html")]
    assert (page.document.title, page.document.text) == ("Tea: how", "Tea\nBoil it.")
    assert said == ["A, B", "2024-03-09", "text/markdown", None]
    assert read("Tea\n===\n\nBoil it.").document.title == "Tea"


def test_the_links_of_a_source_file_are_only_guesses():
    assert read("[on](b.md)").links.hrefs == read("[on](b.md)", "text/plain").links.guesses


@pytest.mark.parametrize("pattern", ["---\nversion: {}\n---\n", "<Card size={} />\n\n", "Vec<T{}>"])
def test_what_is_not_shown_still_tells_files_apart(pattern):
    a, b = (read(f"{pattern.format(n)}{prose(1)}").document for n in (1, 2))
    assert not compare(a, b).duplicate


def test_a_twin_of_a_page_is_its_duplicate():
    page = Document.from_html(f"<h1>Tea</h1><p>{prose(1)}", url="http://a.test/d/a")
    twin = read(f"---\ntitle: Tea\n---\n# Tea\n\n{prose(1)}").document
    assert compare(twin, page).duplicate
