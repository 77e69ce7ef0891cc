import csv
import json
from hashlib import sha256

from lxml import etree

from product import FAST
from web import article, plain, redirect

ALL = "markdown, Links,html,simhash,aliases"
PAGES = {
    "/": article("home", ["/old", "/notes.txt"], "<meta name=description content='A\x08 site'>"),
    "/old": redirect("/new"),
    "/new": article("new", ["/#top"]),
    "/notes.txt": plain("# <b>\x0b\x01"),
}


def test_the_export_gives_what_the_feed_gave(product, serve, database):
    site = serve(PAGES)
    fed = product.crawl(site.url, DUSTCRAWL_FIELDS=ALL)
    exported = product.export()
    assert len(fed) == len(exported) == 3 and all(item in exported for item in fed)
    new, notes = (next(i for i in fed if i["url"].endswith(end)) for end in ("new", "txt"))
    assert new["aliases"] == [f"{site.origin}/old"] and new["html"] == PAGES["/new"]
    assert new["links"] == [{"url": f"{site.url}#top", "text": "More"}]
    assert new["digest"] == sha256(new["text"].encode()).hexdigest() and len(new["simhash"]) == 16
    assert (notes["content_type"], notes["html"]) == ("text/plain", None)
    assert notes["markdown"].startswith("```\n# <b>")


def test_a_field_that_was_not_stored_is_named(product, serve):
    site = serve(PAGES)
    product.run("crawl", "site", url=site.url, DUSTCRAWL_FIELDS="markdwon", status=1)
    assert "choose from markdown" in product.last.stderr and not site.log
    product.crawl(site.url)
    kept = product.write("kept.jsonl", "earlier")
    product.run("export", "-O", kept, DUSTCRAWL_FIELDS="simhash,html", status=1)
    assert "did not store html" in product.last.stderr and kept.read_text() == "earlier"
    assert all(item["simhash"] for item in product.export("-s", "DUSTCRAWL_FIELDS=simhash"))


def test_xml_and_csv_feeds_can_be_read(product, serve):
    feeds = ("-O", "pages.xml", "-O", "pages.csv")
    product.run("crawl", "site", *feeds, url=serve(PAGES).url, DUSTCRAWL_FIELDS=ALL, **FAST)
    described = etree.parse(product.folder / "pages.xml").xpath("//description")
    assert {element.text for element in described} == {None, "A\ufffd site"}
    with (product.folder / "pages.csv").open(newline="") as file:
        assert sorted(len(json.loads(row["links"])) for row in csv.DictReader(file)) == [0, 1, 2]
