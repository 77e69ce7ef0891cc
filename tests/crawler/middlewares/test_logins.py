import gzip
import re
from hashlib import sha256
from urllib.parse import parse_qsl

import pytest

from product import titles
from tls import secure
from web import Reply, article, html, redirect

FORM = html(
    "Enter",
    '<form action=/search><input name=q></form><form method=post action="{}">'
    "<input type=hidden name=nonce value=n7><input name=user>"
    "<input name=word type=password></form>",
)
PAGES = [f"/p/{n}" for n in range(30)]
WALLS = {
    "redirect": lambda target: redirect(f"/enter?back={target}", **{"Set-Cookie": f"s={'0' * 20}"}),
    "refusal": lambda target: Reply("", 403),
    "form": lambda target: FORM.format("/session"),
    "notice": lambda target: html("Vain jäsenille", "<p>Kirjaudu ensin.</p>"),
}


class Club:
    """A session lasts so many requests. Each page has a link of its own that ends it."""

    def __init__(self, serve, product, wall="redirect", lasts=12, leaves=None, word="s3same"):
        self.site, self.sessions, self.posts, self.action = serve(self), {}, 0, "/session"
        self._wall, self._lasts, self._leaves = WALLS[wall], lasts, leaves
        product.env["WORD"] = word
        login = f'[login]\nurl = "{self.site.url}enter"\n'
        login += 'fields = { user = "ada", word = "${WORD}" }'
        product.write("rules/127.0.0.1.toml", login)

    def __call__(self, target):
        asked, path = self.site.log[-1], target.partition("?")[0]
        session = asked.headers.get("Cookie", "").removeprefix("s=")
        if path == "/enter":
            return FORM.format(self.action)
        if path == "/session":
            self.posts += 1
            if dict(parse_qsl(asked.body)) != {"nonce": "n7", "user": "ada", "word": "s3same"}:
                return redirect("/enter")
            self.sessions[session := f"{self.posts:020}"] = self._lasts
            return redirect("/", **{"Set-Cookie": f"s={session}; Path=/"})
        if path not in ("/", "/leave", "/staff", *PAGES):
            return None
        if self.sessions.get(session, 0) <= 0 or path == "/staff":
            return self._wall(target)
        self.sessions[session] -= self._lasts if path == "/leave" else 1
        if path == "/leave":
            return self._leaves
        exits = [f"/leave?from={target}"] if self._leaves else []
        return article(target, [*exits, *(["/staff", *PAGES] if path == "/" else ())])

    def pages_of(self, kept):
        return sorted(page["title"] for page in kept if page["title"] in PAGES)


@pytest.mark.parametrize("wall", WALLS)
def test_a_lost_session_costs_no_page(product, serve, wall):
    club = Club(serve, product, wall, lasts=20)
    kept = product.crawl(club.site.url, DUSTCRAWL_WAIT=0.5, LOG_LEVEL="INFO")
    assert club.pages_of(kept) == sorted(PAGES) and 1 < club.posts < 8
    assert "s3same" not in product.last.stderr


@pytest.mark.parametrize(
    "leaves", [redirect("/enter"), html("Bye", "<p>See you.</p>")], ids=["form", "page"]
)
def test_the_link_that_logs_out_is_left(product, serve, leaves):
    club = Club(serve, product, lasts=1000, leaves=leaves)
    assert club.pages_of(product.crawl(club.site.url)) == sorted(PAGES)
    assert sum(target.startswith("/leave") for target in club.site.fetched) < 9 and club.posts < 8
    refused = product.rows("duplicates", "--state", "refused", "--reason", "link that acts")
    assert len(refused) > 20 and all("/leave" in row["url"] for row in refused)


def test_the_link_that_logs_out_is_never_the_control_for_other_links(product, serve):
    """It is the first page that needs the session, and then each of its fetches would end one."""

    class Hall(Club):
        def __call__(self, target):
            return article("hall", ["/leave"]) if target == "/" else super().__call__(target)

    club = Hall(serve, product, "refusal", lasts=9, leaves=article("Bye", PAGES))
    kept = product.crawl(club.site.url)
    assert club.pages_of(kept) == sorted(PAGES)


def test_an_archive_has_the_pages_and_nothing_of_the_login(product, serve):
    club = Club(serve, product, lasts=15, leaves=redirect("/enter"))
    assert club.pages_of(product.crawl(club.site.url, DUSTCRAWL_WARC="warc")) == sorted(PAGES)
    index = (product.folder / "warc/index.cdxj").read_text().splitlines()
    assert sum('"status": "200"' in line and "/p/" in line.split()[0] for line in index) >= 30
    raw = b"".join(gzip.decompress(path.read_bytes()) for path in product.folder.glob("warc/*.gz"))
    assert b"s3same" not in raw and b"0" * 19 not in raw


def test_a_page_that_is_closed_by_right_costs_no_login(product, serve):
    club = Club(serve, product, "refusal", lasts=1000)
    assert club.pages_of(product.crawl(club.site.url)) == sorted(PAGES) and club.posts == 1


def test_a_login_that_fails_stops_its_site_alone_and_can_be_resumed(product, serve):
    club, other = (
        Club(serve, product, lasts=1000, word="wrong"),
        serve({"/": article("open")}, "127.0.0.2"),
    )
    seeds = f"{club.site.url} {other.url}"
    assert [page["title"] for page in product.crawl(seeds, status=1)] == ["open"]
    assert "STOPPED: the login to 127.0.0.1 failed: the site asks again" in product.last.stderr
    assert club.posts == 1 and "wrong" not in product.last.stderr
    product.env["WORD"], club.action = "s3same", other.url
    product.crawl(seeds, status=1, DUSTCRAWL_RESUME=1)
    assert "the form goes to" in product.last.stderr and not any(asked.body for asked in other.log)
    club.action = "/session"
    assert club.pages_of(product.crawl(seeds, DUSTCRAWL_RESUME=1)) == sorted(PAGES)


class Desk(Club):
    """Each page has links that act, and ordinary ones that look like them."""

    def __init__(self, *args, is_single=False):
        super().__init__(*args, lasts=1000)
        self.acted, self._is_single = [], is_single

    def __call__(self, target):
        session = self.site.log[-1].headers.get("Cookie", "").removeprefix("s=")
        if target == "/session" and self._is_single:
            self.sessions.clear()
        if not (self.sessions.get(session) and target.startswith(("/p/", "/x/", "/doc"))):
            is_home = target == "/" and self.sessions.get(session)
            return article("home", PAGES[:4]) if is_home else super().__call__(target)
        if target.startswith("/x/"):
            self.acted.append(target)
        if not target.startswith("/p/"):
            return article(target.partition("?")[0])
        n, token = target[3:], digest(session)
        pages = [f"/doc/{n}?project={digest('')}", f"/docs/{n}?seen={digest(len(self.site.log))}"]
        acting = [f"/x/a/{n}?k={token}", f"/x/b/{digest(n + session)}", f"/x/{n}/delete"]
        tools = f"<a href=/x/c/{n} data-confirm>Go</a><a href=/doc-{n}>How to delete a branch</a>"
        return Reply(article(target, pages + acting) + tools, headers={"ETag": n})


def digest(text):
    return sha256(str(text).encode()).hexdigest()[:16]


@pytest.mark.parametrize("is_single", [False, True], ids=["many sessions", "one session"])
def test_links_that_act_are_left_and_those_like_them_followed(product, serve, is_single):
    desk = Desk(serve, product, is_single=is_single)
    kept = {page["title"] for page in product.crawl(desk.site.url)}
    assert kept == {
        "home",
        *(f"/{k}{n}" for k in ("p/", "doc/", "docs/", "doc-") for n in range(4)),
    }
    assert not desk.acted and (desk.posts == 2 or is_single)
    assert re.search(r"LINKS LEFT: \d\d links", product.last.stderr)


def test_a_cookie_that_comes_with_a_refusal_does_not_outlast_the_next_login(product, serve):
    """The second session ends the first, whose next page then sets a cookie for its folder."""

    class Drawer(Desk):
        def __call__(self, target):
            page = super().__call__(target)
            is_served = "project=" in target and isinstance(page, str)
            return f"{page}<a href=/p/9>Last</a>" if is_served else page

    desk = Drawer(serve, product, is_single=True)
    assert "/p/9" in titles(product.crawl(desk.site.url)) and not desk.acted


def test_a_link_that_acts_is_followed_once_it_is_restored(product, serve):
    def app(target):
        if target != "/":
            return article(target)
        is_known = "If-None-Match" in site.log[-1].headers
        page = article("home", ["/a", "/b/delete"]) + "<a href=/c data-confirm>Go</a>"
        return Reply("" if is_known else page, 304 if is_known else 200, {"ETag": '"1"'})

    site = serve(app)
    seed = site.url.replace("//", "//ada:pw@")
    product.crawl(seed)
    assert "link that acts: its address" in product.run("why", f"{site.url}b/delete").stdout
    product.run("overrule", "restore", f"{site.url}b/delete", f"{site.url}c")
    product.run("overrule", "unmark", f"{site.url}c")
    assert titles(product.crawl(seed, DUSTCRAWL_RESUME=1)) == ["/b/delete"]
    product.crawl(seed, DUSTCRAWL_INCREMENTAL=1)
    assert site.fetched.count("/b/delete") == 2 and "/c" not in site.fetched
    assert "LINKS LEFT: 1 link" in product.last.stderr


def test_include_has_even_a_link_followed_that_ends_the_session(product, serve):
    club = Club(serve, product, lasts=1000, leaves=html("Bye", "<p>See you.</p>"))
    kept = product.crawl(club.site.url, include="/** /leave?from=/p/*", DUSTCRAWL_RISK=0)
    assert club.pages_of(kept) == sorted(PAGES)
    assert {f"/leave?from={page}" for page in PAGES} <= set(club.site.fetched)


def test_a_session_that_began_over_https_stays_there(product, serve):
    def app(target):
        if target == "/enter":
            return FORM.format("/session")
        if target == "/session":
            return redirect("/", **{"Set-Cookie": "s=1; Path=/"})
        return article("home", [plain.url]) if "Cookie" in site.log[-1].headers else Reply("", 403)

    site, plain = secure(serve(app), product.folder), serve({"/": article("plain")})
    product.write("rules/127.0.0.1.toml", f'[login]\nurl = "{site.url}enter"\nfields.word = "w"')
    assert titles(product.crawl(site.url, DOWNLOAD_VERIFY_CERTIFICATES=0)) == ["home", "plain"]
    assert not any("Cookie" in asked.headers for asked in plain.log)
