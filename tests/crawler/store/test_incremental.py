from zlib import crc32

from product import titles
from web import Reply, article


def test_only_new_and_changed_pages_are_output(product, serve, database):
    def app(target):
        if target not in pages:
            return None
        etag = f'"{crc32(pages[target].encode())}"'
        if site.log[-1].headers.get("If-None-Match") == etag:
            unchanged.append(target)
            return Reply("", 304)
        return Reply(pages[target], headers={"ETag": etag})

    def recrawl():
        kept = product.crawl(site.url, DUSTCRAWL_INCREMENTAL=1, CONCURRENT_REQUESTS=1)
        return sorted((page["url"].removeprefix(site.origin), page["title"]) for page in kept)

    unchanged = []
    pages = {
        "/": article("home", ["/hub", "/a", "/b", "/typo"]),
        "/hub": article("hub", ["/deep", "/copy-of-a", "/copy-of-b"]),
        "/typo": article("typo"),
        **dict.fromkeys(("/a", "/copy-of-a"), article("a")),
        **dict.fromkeys(("/b", "/copy-of-b"), article("b")),
    }
    site = serve(app)
    assert len(recrawl()) == 5
    assert recrawl() == [] and sorted(unchanged) == sorted(pages)

    pages["/deep"] = article("deep")
    pages["/typo"] = pages["/typo"].replace("</p>", " Mended.</p>", 1)
    pages["/a"] = article("a, rewritten")
    del pages["/b"]
    assert recrawl() == [
        ("/a", "a, rewritten"),
        ("/copy-of-a", "a"),
        ("/copy-of-b", "b"),
        ("/deep", "deep"),
        ("/typo", "typo"),
    ]
    assert titles(product.export()) == ["a", "a, rewritten", "b", "deep", "home", "hub", "typo"]
