import gzip
from urllib.parse import parse_qsl

import pytest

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
    refused = product.rows("duplicates", "--state", "refused", "--reason", "ends the session")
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
