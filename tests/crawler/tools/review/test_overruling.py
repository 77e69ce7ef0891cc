import threading
import time
from functools import partial

from crawler.engine.url import State
from crawler.store import sites
from crawler.store import urls as url_rows
from crawler.store.database import opened
from crawler.tools.review import overruling
from product import FAST
from services import wait_until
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
        {"url": copy, "mark": "no duplicate", "original": None, "topic": None}
    ]
    product.run("overrule", "unmark", copy)
    assert copy not in urls(product.export()) | urls(product.export("--crawl", 1))
    assert len(product.crawl(site.url)) == 2


def test_a_skipped_url_is_fetched_after_all_and_restoring_retires_no_rule(product, serve):
    site = serve(stories())
    product.crawl(site.url)
    skipped = first(product, "skipped")
    assert "Requeued" in product.run("overrule", "restore", skipped["url"]).stdout
    assert skipped["url"] in urls(product.crawl(site.url, DUSTCRAWL_RESUME=1))
    assert skipped["url"] in urls(product.export())
    states = {rule["id"]: rule["state"] for rule in product.rows("rules", "list")}
    assert states[skipped["rules"]] == "active"
    assert "now leaves it out" in product.run("overrule", "unmark", skipped["url"]).stdout

    copies = urls(product.rows("duplicates", "--state", "dropped")) - {skipped["url"]}
    product.run("overrule", "restore", *sorted(copies)[:3])
    assert len(product.crawl(site.url)) == 34
    assert skipped["rules"] in {row["rules"] for row in product.rows("duplicates")}


def test_every_action_has_an_inverse(product, database, serve):
    product.crawl(serve(stories()).url)
    dropped, skipped = (first(product, state) for state in ("dropped", "skipped"))

    def state():
        listings = (["urls"], ["rules", "list"], ["overrule", "list"], ["crawls"], ["whatif", "1"])
        return [product.rows(*command) for command in listings], product.export()

    before = state()
    for group, do, undo, target in [
        ("overrule", "restore", "unmark", dropped["url"]),
        ("overrule", "restore", "unmark", skipped["url"]),
        ("rules", "disable", "enable", skipped["rules"]),
        ("rules", "pin", "unpin", skipped["rules"]),
    ]:
        product.run(group, do, target)
        assert product.rows(group, "list") not in before[0]
        product.run(group, undo, target)
        if database.startswith("sqlite") or do == "pin":  # On PostgreSQL, only after the last.
            assert state() == before, do
    assert not list((product.folder / "rules").iterdir())


def test_enabling_reaches_a_running_crawl(product, serve):
    stop = threading.Event()

    def endless(target):
        number = (
            int(target.partition("?")[0].rpartition("/")[2] or 0) if "." not in target else None
        )
        more = [] if number is None or stop.is_set() else ["", "?via=a", "?via=b"]
        return None if number is None else article(number, [f"/s/{number + 1}{q}" for q in more])

    settings = FAST | {"DOWNLOAD_DELAY": 0.02, "url": serve(endless).url, "LOG_LEVEL": "INFO"}
    with product.running("crawl", "site", **settings) as crawl:
        try:
            said = next(line for line in crawl.stderr if "Skipped http" in line)
            rule = said.partition(": rule ")[2].partition(":")[0]
            wait_until(lambda: rule in product.run("rules", "list").stdout)
            for verb in ("disable", "enable"):
                product.run("rules", verb, rule)
                next(line for line in crawl.stderr if f"Rule {rule} is {verb}d" in line)
            next(line for line in crawl.stderr if f": rule {rule}: " in line)
        finally:
            stop.set()
            crawl.end()
    assert {one["id"]: one["state"] for one in product.rows("rules", "list")}[rule] == "active"


def test_a_trap_is_reported_and_its_url_fetched_after_all(product, serve):
    def pager(target):
        number = int(target.partition("=")[2] or 0)
        return None if "." in target else article("Nothing", [f"/?page={number + 1}"])

    site = serve(pager)
    product.crawl(site.url, DUSTCRAWL_LEARN=0)
    assert [row["finding"] for row in product.rows("report")].count("trap") == 1
    trapped = first(product, "trapped")["url"]
    product.run("overrule", "restore", trapped)
    options = {"DUSTCRAWL_RESUME": 1, "DUSTCRAWL_LEARN": 0, "CLOSESPIDER_PAGECOUNT": 10}
    assert trapped in urls(product.crawl(site.url, **options))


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
    with product.running("crawl", "site", "-O", "out.jsonl", **settings) as crawl:
        try:
            said = next(line for line in crawl.stderr if "Dropped http" in line)
            copy = said.partition("Dropped ")[2].partition(",")[0]
            product.run("overrule", "restore", copy)
        finally:
            threading.Timer(1.5, stop.set).start()
            crawl.end()
    assert copy in urls(product.feed("out.jsonl"))


def test_overruling_reaches_two_workers_on_postgresql(product, postgresql, serve):
    product.db, stop = postgresql, threading.Event()

    def endless(host, target):
        number = target.partition("?")[0].strip("/") or "0"
        if not number.isdigit():
            return None
        more = [] if stop.is_set() else ["", "?via=a", "?via=b"]
        return article((host, number), [f"/{int(number) + 1}{query}" for query in more])

    def stored(state):
        """Returns an entry in that state of each site, once both have one."""
        time.sleep(0.2)  # Opening the store is dear, and takes a core from the workers.
        with opened(product.db, create=True) as connection:
            found = {entry.site: entry for entry in url_rows.in_state(connection, 1, state)}
            return sites.workers(connection, 1) == len(found) == 2 and list(found.values())

    hosts = [serve(partial(endless, n), f"127.0.0.{n}") for n in (1, 2)]
    options = FAST | {"url": " ".join(site.url for site in hosts), "DUSTCRAWL_CRAWL": "shared"}
    stored(State.KEPT)
    worker = partial(product.running, "crawl", "site", "-O", **options | {"DOWNLOAD_DELAY": 0.05})
    with worker("0.jsonl") as one, worker("1.jsonl") as other:
        skipped, dropped = (wait_until(partial(stored, s)) for s in (State.SKIPPED, State.DROPPED))
        assert "still checking" in product.run("rules", "pin", skipped[0].rules, status=1).stderr
        restored = [entry.url for entry in (*skipped, *dropped)]
        product.run("overrule", "restore", *restored)
        product.run("rules", "disable", skipped[0].rules)
        wait_until(lambda: urls(product.export()).issuperset(restored))
        product.run("overrule", "unmark", taken_back := dropped[1].url)
        stop.set()
        assert one.end().returncode == other.end().returncode == 0
    feeds = [urls(product.feed(f"{n}.jsonl")) for n in range(2)]
    assert all(feeds) and (feeds[0] | feeds[1]).issuperset(set(restored) - {taken_back})
    assert urls(product.export()) == (feeds[0] | feeds[1]) - {taken_back}
    assert not product.rows("duplicates", "--state", "skipped", "--site", skipped[0].site)


def test_mistakes_change_nothing_and_chained_marks_stay_as_given(product, serve):
    site = serve({"/": article("Home")})
    product.crawl(site.url)
    a, b, c = (f"{site.origin}/{name}" for name in "abc")
    assert "never met" in product.run("overrule", "restore", site.url, a, status=1).stderr
    assert "no mark" in product.run("overrule", "unmark", site.url, status=1).stderr
    product.run("overrule", "same", a, status=2)
    assert f"No crawl has met {a}" in product.run("overrule", "same", "/a", "b").stdout
    assert "its own original" in product.run("overrule", "same", b, a, status=1).stderr
    product.run("overrule", "same", b, c)
    assert [(m["url"], m["original"]) for m in product.rows("overrule")] == [(a, b), (b, c)]
    site.app |= {"/": article("Home", [a, b, c]), "/c": article("c")}
    product.crawl(site.url)
    assert {row["original"] for row in product.rows("duplicates")} == {c}


def test_a_bare_path_is_sought_in_the_crawl_that_is_named(product, serve):
    sites = [serve({"/": article(host)}, host) for host in ("127.0.0.1", "127.0.0.2")]
    for site in sites:
        product.crawl(site.url)
    assert product.run("why", "/", "--crawl", 1).stdout.splitlines()[0] == sites[0].url


def test_pinning_keeps_the_file_and_the_evidence_and_works_without_the_store(product, serve):
    site = serve(stories())
    product.crawl(site.url)
    learned = max(product.rows("rules", "list"), key=lambda rule: rule["saved"])
    rule, file = learned["id"], product.write("rules/mine.toml", "")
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
    product.crawl(site.url)
    (pinned,) = (one for one in product.rows("rules", "list") if one["rule"] == learned["rule"])
    assert pinned["source"] == "written" and pinned["saved"] >= learned["saved"]
    assert all(pinned[name] == learned[name] for name in ("id", "support", "checks"))
    product.run("rules", "unpin", rule)
    assert file.read_bytes() == before


def test_what_another_threshold_would_change(product, database, serve):
    text = article(1).replace("</main>", "<div>{}</div></main>").format
    pages = {"/a": text("<li>One two<li>Three four"), "/a?copy": text("<li>One two")}
    pages["/a"] = pages["/a"].replace("<ul>", "<ul><a href=/a?copy></a>")
    pages["/longer"] = text("And here is a sentence that only this one of the three pages has.")
    product.crawl(
        serve(pages | {"/": article("Home", ["/a", "/longer"])}).url, CONCURRENT_REQUESTS=1
    )
    changes = {
        threshold: [
            (r["would_be"], r["url"].split("/")[-1]) for r in product.rows("whatif", threshold)
        ]
        for threshold in ("1", "80%")
    }
    assert changes == {"1": [("kept", "a?copy")], "80%": [("dropped", "longer")]}
    assert "at most 1" in product.run("whatif", "90", status=1).stderr
