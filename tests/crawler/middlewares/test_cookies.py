"""A followed link changes nothing for other URLs, and a site that needs cookies gets them."""

import re
from http.cookies import SimpleCookie
from itertools import count

import pytest

from product import titles
from web import Reply, article, html, redirect


@pytest.fixture
def serve_with_cookies(serve):
    """`app` also gets the request's cookies."""

    def start(app):
        def answer(target):
            jar = SimpleCookie(site.log[-1].headers.get("Cookie", ""))
            return app(target, {name: morsel.value for name, morsel in jar.items()})

        site = serve(answer)
        return site

    return start


def setting(cookie):
    return {"Set-Cookie": f"{cookie}; Path=/"}


@pytest.mark.parametrize("by_redirect", [False, True])
def test_a_translation_leaves_plain_urls_in_their_language(
    product, serve_with_cookies, by_redirect
):
    def app(target, cookies):
        if not (match := re.fullmatch(r"/(\d*)(?:\?hl=(\w+))?", target)):
            return None
        n, language = int(match[1] or 0), match[2] or cookies.get("hl", "en")
        if match[2] and by_redirect:
            return redirect(f"/{n}", **setting(f"hl={language}"))
        links = [f"/{n}?hl=fi", *(f"/{m}" for m in (2 * n + 1, 2 * n + 2) if m < 20)]
        return Reply(article(f"{language} {n}", links), headers=setting(f"hl={language}"))

    pages = product.crawl(serve_with_cookies(app).url)
    assert titles(pages) == sorted(f"{to} {n}" for to in ("en", "fi") for n in range(20))


@pytest.mark.parametrize("is_on_server", [False, True])
def test_documents_that_share_one_viewer(product, serve_with_cookies, is_on_server):
    sessions, serial = {}, count()

    def app(target, cookies):
        session = cookies.get("sid") if is_on_server else None
        headers = {} if session else setting(f"sid={(session := f'{next(serial):020}')}")
        if target == "/":
            return Reply(article("home", [f"/open?id={n}" for n in range(12)]), headers=headers)
        if target.startswith("/open"):
            sessions[session] = target
            return redirect("/docs/viewer", **headers)
        if target == "/docs/viewer" and (opened := sessions.get(cookies.get("sid"))):
            return article(opened, ["help"])
        return article("help") if target == "/docs/help" else None

    pages = product.crawl(serve_with_cookies(app).url)
    assert titles(pages) == sorted(["home", "help", *(f"/open?id={n}" for n in range(12))])


@pytest.mark.parametrize(
    "refusal", [Reply("No", 403), redirect("/"), html("Evästeet", "<p>Salli evästeet.</p>")]
)
def test_the_start_pages_cookie_is_kept_if_the_site_needs_it(product, serve_with_cookies, refusal):
    def app(target, cookies):
        if target == "/":
            return Reply(article("home", [f"/p/{n}" for n in range(12)]), headers=setting("in=1"))
        if target.startswith("/p/"):
            return article(target) if "in" in cookies else refusal
        return None

    assert len(product.crawl(serve_with_cookies(app).url)) == 13


def test_a_gate_that_leads_elsewhere_lets_in_and_a_detour_switches_nothing(
    product, serve_with_cookies
):
    def app(target, cookies):
        hops = {
            "/suomeksi": redirect("/language"),
            "/language": redirect("/", **setting("hl=fi")),
            "/gate": redirect("/", **setting("in=1")),
        }
        language = cookies.get("hl", "en")
        if target == "/":
            return article(f"{language} home", ["/suomeksi", "/p/0"])
        if match := re.fullmatch(r"/p/(\d)", target):
            page = article(f"{language} {match[1]}", [f"/p/{int(match[1]) + 1}"])
            return page if "in" in cookies else redirect("/gate")
        return hops.get(target)

    pages = product.crawl(serve_with_cookies(app).url)
    assert titles(pages) == sorted(["en home", "fi home", *(f"en {n}" for n in range(10))])


@pytest.mark.parametrize("way", ["onward", "to itself", "needs it", "a later seed"])
def test_one_redirect_does_not_give_other_urls_a_session(product, serve_with_cookies, way):
    def app(target, cookies):
        session = setting(f"sid={'7' * 20}")
        if target == "/jump":
            if way == "to itself":
                return article("behind") if cookies else redirect("/jump", **session)
            if way == "needs it":
                return article("behind") if cookies else redirect("/")
            return redirect("/behind", **(session if cookies or way != "onward" else {}))
        if match := re.fullmatch(r"/(\d?)", target):
            n = int(match[1] or 0)
            page = article(f"{n} with a session" if cookies else n, ["/jump", f"/{n + 1}"])
            return Reply(page, headers=session)
        return article("behind") if target == "/behind" else None

    site = serve_with_cookies(app)
    seeds = f"{site.url} {site.url}jump" if way == "a later seed" else site.url
    pages = product.crawl(seeds, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert titles(pages) == [*"0123456789", "behind"]


def test_a_cookie_that_one_site_needs_makes_no_other_site_keep_its_own(product, serve):
    def app(target):
        has_cookie = "Cookie" in gated.log[-1].headers
        return article("in", [other.url]) if has_cookie else redirect("/", **setting("sid=1"))

    pages = {"/": Reply(article("home", ["/a"]), headers=setting(f"sid={'7' * 20}"))}
    gated, other = serve(app), serve(pages | {"/a": article("a")}, "127.0.0.2")
    assert titles(product.crawl(gated.url, hosts="127.0.0.2")) == ["a", "home", "in"]
    assert not any("Cookie" in asked.headers for asked in other.log)


def test_a_gate_that_appears_in_mid_crawl_and_renews_its_cookie(product, serve_with_cookies):
    def app(target, cookies):
        if not (match := re.fullmatch(r"/(\d?)", target)):
            return None
        n = int(match[1] or 0)
        wanted = None if n < 2 else "a" if n < 7 else "b"
        if cookies.get("in") != wanted:
            return redirect(target, **setting(f"in={wanted}"))
        return article(n, [f"/{n + 1}"])

    site = serve_with_cookies(app)
    assert titles(product.crawl(site.url)) == [*"0123456789"]
    assert [site.fetched.count(f"/{n}") for n in range(1, 10)] == [1, 2, 2, 2, 1, 1, 2, 1, 1]
