import threading

from crawler.store.database import opened
from crawler.tools.review import overruling
from product import FAST, read_jsonl
from web import article


def stories():
    """Each story has two aliases."""
    links = [f"/story/{n}{query}" for n in range(30) for query in ("", "?via=a", "?via=b")]
    return {link: article(link.partition("?")[0]) for link in links} | {"/": article("Home", links)}


def first(product, state):
    return product.rows("duplicates", "--state", state)[0]


def urls(pages):
    return {page["url"] for page in pages}


def test_a_restored_page_is_exported_and_later_crawls_keep_it(product, database, serve):
    site = serve({"/": article("Home", ["/a", "/copy"]), "/a": article(1), "/copy": article(1)})
    product.crawl(site.url)
    copy = first(product, "dropped")["url"]
    product.run("overrule", "restore", copy)
    assert copy in urls(product.export())
    assert not product.rows("duplicates")
    assert copy in urls(product.crawl(site.url))

    assert product.rows("overrule", "list") == [
        {"url": copy, "mark": "no duplicate", "original": None}
    ]
    product.run("overrule", "unmark", copy)
    assert len(product.crawl(site.url)) == 2


def test_a_skipped_url_is_fetched_after_all_and_refutes_its_rule(product, serve):
    site = serve(stories())
    product.crawl(site.url)
    skipped = first(product, "skipped")
    assert "Requeued" in product.run("overrule", "restore", skipped["url"]).stdout
    assert skipped["url"] in urls(product.crawl(site.url, DUSTCRAWL_RESUME=1))
    assert skipped["url"] in urls(product.export())
    states = {rule["id"]: rule["state"] for rule in product.rows("rules", "list")}
    assert states[skipped["rules"]] == "retired"


def test_a_trapped_url_is_fetched_after_all(product, serve):
    def pager(target):
        number = int(target.partition("=")[2] or 0)
        return None if "robots" in target else article("Nothing", [f"/?page={number + 1}"])

    site = serve(pager)
    product.crawl(site.url, DUSTCRAWL_LEARN=0)
    trapped = first(product, "trapped")["url"]
    product.run("overrule", "restore", trapped)
    assert trapped in urls(product.crawl(site.url, DUSTCRAWL_RESUME=1, DUSTCRAWL_LEARN=0))


def test_urls_marked_as_the_same_are_skipped_and_teach_a_rule(product, serve):
    links = [f"/story/{n}{query}" for n in range(8) for query in ("", "?view=print")]
    site = serve({link: article(link) for link in links} | {"/": article("Home", links)})
    with opened(product.db, create=True) as connection:
        for story, alias in zip(links[::2], links[1::2], strict=True):
            overruling.equate(connection, site.origin + alias, site.origin + story)
    assert len(product.crawl(site.url)) == 9
    assert not [target for target in site.fetched if "print" in target]
    assert any("view" in rule["rule"] for rule in product.rows("rules", "list"))


def test_a_running_crawl_outputs_a_restored_page(product, serve):
    stop = threading.Event()

    def endless(target):
        if target in ("/a", "/copy"):
            return article(1)
        more = [] if stop.is_set() else [f"/{len(site.log)}"]
        return article(target, ["/a", "/copy", *more])

    site = serve(endless)
    settings = FAST | {"DOWNLOAD_DELAY": 0.05, "url": site.url, "LOG_LEVEL": "INFO"}
    with product.start("crawl", "site", "-O", "out.jsonl", **settings) as crawl:
        try:
            said = next(line for line in crawl.stderr if "Dropped http" in line)
            copy = said.partition("Dropped ")[2].partition(",")[0]
            product.run("overrule", "restore", copy)
        finally:
            threading.Timer(1.5, stop.set).start()
            crawl.communicate(timeout=60)
    assert copy in urls(read_jsonl((product.folder / "out.jsonl").read_text()))


def test_mistakes_change_nothing_and_marks_form_no_chain(product, serve):
    site = serve({"/": article("Home")})
    product.crawl(site.url)
    a, b, c = (f"{site.origin}/{name}" for name in "abc")
    assert "never met" in product.run("overrule", "restore", site.url, a, status=1).stderr
    assert "no mark" in product.run("overrule", "unmark", site.url, status=1).stderr
    product.run("overrule", "same", a, status=2)
    product.run("overrule", "same", a, b)
    assert "its own original" in product.run("overrule", "same", b, a, status=1).stderr
    product.run("overrule", "same", b, c)
    assert [(m["url"], m["original"]) for m in product.rows("overrule")] == [(a, c), (b, c)]


def test_pinning_keeps_the_file_and_the_rule_then_works_without_the_store(product, serve):
    site = serve(stories())
    product.crawl(site.url)
    rule, file = first(product, "skipped")["rules"], product.write("rules/mine.toml", "")
    before = b'\xef\xbb\xbf# Ours\r\nhosts = ["127.0.0.1"] # the test site'
    file.write_bytes(before + b"\r\nrule = []")
    assert "cannot be appended" in product.run("rules", "pin", rule, status=1).stderr

    file.write_bytes(before)
    product.run("rules", "pin", rule)
    assert "already" in product.run("rules", "pin", rule).stdout
    after = file.read_bytes()
    assert after.startswith(before) and after.count(b"[[rule]]\r\n") == 1
    applied = product.run("rules", "apply", f"{site.origin}/story/9?via=a", DUSTCRAWL_DB="none.db")
    assert applied.stdout == f"{site.origin}/story/9\n"


def test_what_another_threshold_would_change(product, database, serve):
    text = article(1).replace("</main>", "<div>{}</div></main>").format
    pages = {"/a": text("<li>One two<li>Three four"), "/copy": text("<li>Three four<li>One two")}
    pages["/longer"] = text("And here is a sentence that only this one of the three pages has.")
    product.crawl(serve(pages | {"/": article("Home", pages)}).url, CONCURRENT_REQUESTS=1)
    changes = {
        threshold: [
            (r["would_be"], r["url"].split("/")[-1]) for r in product.rows("whatif", threshold)
        ]
        for threshold in ("1", "80%")
    }
    assert changes == {"1": [("kept", "copy")], "80%": [("dropped", "longer")]}
    assert "at most 1" in product.run("whatif", "90", status=1).stderr
