from itertools import pairwise

import pytest

from product import titles
from web import article, redirect


def chain(name, away=()):
    return {f"/{n}": article(f"{name} {n}", [f"/{n + 1}", f"/x/{n}", *away]) for n in range(5)}


def test_each_site_is_crawled_by_its_own_file(product, serve):
    other = serve(chain("other"), "127.0.0.2")
    slow = serve(chain("slow", ["/away"]) | {"/away": redirect(f"{other.url}from-slow")})
    product.write(
        "rules/127.0.0.1.toml",
        f'seeds = "{slow.url.replace("//", "//ada:${WORD}@")}0"\ndelay = 0.25\ndepth = 2\n'
        'exclude = "/x/**"\nheaders = { x-key = "${WORD}" }\ncookies = "k=${WORD}; l=2"',
    )
    product.write("rules/127.0.0.2.toml", f'seeds = ["{other.url}0"]\nconcurrency = 1')
    product.write("rules/unused.test.toml", 'headers = { a = "${UNSET}" }')
    product.crawl(sites="*", status=1)
    assert "127.0.0.1.toml" in product.last.stderr and "WORD is not set" in product.last.stderr
    assert not slow.log and not other.log

    product.env["WORD"] = "s3/cret"
    throttle = {"AUTOTHROTTLE_ENABLED": 1, "AUTOTHROTTLE_START_DELAY": 0.01}
    kept = product.crawl(
        sites="*",
        HTTPCACHE_ENABLED=1,
        HTTPCACHE_DIR=product.folder / "cache",
        LOG_LEVEL="DEBUG",
        **throttle,
    )
    assert titles(kept) == [*(f"other {n}" for n in range(5)), "slow 0", "slow 1", "slow 2"]
    assert min(later.at - earlier.at for earlier, later in pairwise(slow.log)) >= 0.25
    assert {(a.headers["X-Key"], a.headers["Cookie"]) for a in slow.log} == {
        ("s3/cret", "k=s3/cret; l=2")
    }
    assert all(a.headers["Authorization"] == "Basic YWRhOnMzL2NyZXQ=" for a in slow.log)
    assert "/from-slow" in other.fetched and "/x/0" in other.fetched
    assert all(a.headers.keys().isdisjoint({"X-Key", "Cookie", "Authorization"}) for a in other.log)
    written = b"".join(path.read_bytes() for path in product.folder.rglob("*") if path.is_file())
    assert not any(word in written + product.last.stderr.encode() for word in (b"cret", b"YWRh"))

    assert len(product.crawl(sites="127.0.0.2")) == 5
    product.crawl(sites="b.test", status=1)
    assert "has seeds for b.test" in product.last.stderr


@pytest.mark.parametrize(("login", "fetched"), [("", True), ("ada:secret@", False)])
def test_only_a_crawl_with_a_login_leaves_links_that_act(product, serve, login, fetched):
    home = article("home").replace("</main>", '<a href="/notes/7/delete">Delete</a></main>')
    site = serve({"/": home, "/notes/7/delete": article("How to delete")})
    product.crawl(site.url.replace("//", f"//{login}"))
    assert ("/notes/7/delete" in site.fetched) is fetched
