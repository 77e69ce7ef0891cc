import json
import os
from functools import partial

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler

from crawler.runtime.browser import launch_options
from product import Product, titles
from tls import secure
from web import Reply, Site, article, plain, prose, redirect

SHELL = """<title>App</title><div id="app">Loading…</div><script>
fetch("/api" + location.pathname).then(r => r.text()).then(text => app.innerHTML = text)</script>"""


def application(target):
    if target == "/":
        return article("home", ["/a", "/b", "/also-a"])
    if target.startswith("/api/"):
        name = target[-1]
        text = f'<h1>Story {name}</h1><p>{prose(name, 12)}</p><a href="/c">Next</a>'
        return Reply(text, headers={"Content-Type": "application/json"})
    return None if target == "/robots.txt" else SHELL


def test_shells_are_all_kept_and_the_summary_says_what_they_need(product, serve):
    assert titles(product.crawl(serve(application).url)) == ["App", "App", "App", "home"]
    assert "3  pages whose text scripts would build" in product.last.stderr


def test_shells_are_rendered_and_then_judged_also_across_a_pause(product, serve, chromium):
    def app(target):
        if target == "/":
            return article("home", ["/a", "/also-a", "/closed", "/other/1", "/other/2", "/other/3"])
        if target == "/closed":
            return '<title>App</title><div id="app"></div><script>app.innerText = "Closed"</script>'
        if target.startswith("/other") and not busy and {"/a", "/also-a"} & {*site.fetched}:
            busy.append(target)
            return Reply("", 429, {"Retry-After": 1})
        return article(target) if target.startswith("/other") else application(target)

    site, busy = secure(serve(app), product.folder), []
    launch = '{"args": ["--ignore-certificate-errors"]}'
    options = {"DOWNLOAD_VERIFY_CERTIFICATES": 0, "PLAYWRIGHT_LAUNCH_OPTIONS": launch}
    options |= {"DOWNLOAD_DELAY": 0.3, "DUSTCRAWL_WAIT": 10, "DUSTCRAWL_SITEMAPS": 0}
    kept = product.crawl(site.url, DUSTCRAWL_RENDER=1, **options)
    texts = sorted(page["text"][:7] for page in kept if page["title"] == "App")
    assert busy and texts == ["Closed", "Story a", "Story c"]
    assert "TEXT MAY BE MISSING" not in product.last.stderr


def test_secrets_reach_the_site_s_own_scripts_and_no_other_site(product, serve, chromium):
    def app(target):
        asked = site.log[-1].headers
        if not {name.lower() for name in asked} > {"authorization", "x-key"} or "k=1" not in str(
            asked
        ):
            return Reply("", 401)
        return {
            "/": article("home", ["/a", "/moves", "/routes"]),
            "/robots.txt": plain("User-agent: *\nDisallow: /closed"),
            "/a": f"{SHELL}<iframe src={other.url}frame></iframe><script src=/away></script>",
            "/away": redirect(f"{other.url}script"),
            "/moves": f"{SHELL}<script>location = '/closed/1'</script>",
            "/routes": f"{SHELL}<script>history.pushState(0, '', '/closed/2')</script>",
        }.get(target) or application(target)

    site, other = serve(app), serve({}, "127.0.0.2")
    profile = 'render = true\nheaders = { x-key = "s3cret" }\ncookies = { k = 1 }'
    product.write("rules/127.0.0.1.toml", profile)
    kept = product.crawl(site.url.replace("//", "//ada:pw@"), exclude="/c")
    assert sorted(page["text"][:7] for page in kept if page["title"] == "App") == ["Story a"]
    assert {"/frame", "/script"} <= set(other.fetched) and "/closed/1" not in site.fetched
    sent = {name.lower() for asked in other.log for name in asked.headers}
    assert sent.isdisjoint({"authorization", "x-key", "cookie"})


RESOLVER = """
from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import fail, succeed
from twisted.internet.error import DNSLookupError


class Resolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):
        address = {"inside.test": "127.0.0.2", "127.0.0.1": name}.get(name)
        return succeed(address) if address else fail(DNSLookupError(name))
"""


def test_the_browser_uses_our_proxy_and_guard_and_asks_nobody_else(product, serve, chromium):
    def app(target):
        if proxy.log[-1].headers.get("Proxy-Authorization") != "Basic YWRhOnBAdw==":
            return Reply("", 407)
        named = f"inside.test:{inside.server_port}"
        script = f"""new WebSocket("ws://{named}/"); new WebSocket("ws://live.test/");
            new Worker("/worker"); fetch("{inside.url}");
            fetch("https://secure.test/"); fetch("//cdn.test/post", {{method: "POST", body: 1}})"""
        frames = f"<iframe src=//cdn.test/away></iframe><iframe src=//{named}></iframe>"
        form = "<form method=post><input name=mail><input name=name><input type=password></form>"
        worker = Reply(f"fetch('{inside.url}')", headers={"Content-Type": "text/javascript"})
        return {
            "http://public.test/": f"{SHELL}{frames}{form}<script>{script}</script>",
            "http://public.test/api/": f"<h1>Story</h1><p>{prose(1, 12)}</p>",
            "http://public.test/worker": worker,
            "http://cdn.test/away": redirect(inside.url),
        }.get(target)

    proxy, inside = serve(app), serve({}, "127.0.0.2")
    address = proxy.origin.replace("//", "//ada:p%40w@")
    product.env = {
        name: value for name, value in product.env.items() if "proxy" not in name.lower()
    }
    product.env |= {
        "http_proxy": address,
        "https_proxy": address,
        "no_proxy": "inside.test,127.0.0.2",
    }
    product.write("fake.py", RESOLVER)
    product.write("rules/public.test.toml", 'render = true\nheaders = { x-key = "s3cret" }')
    options = {"HTTPPROXY_ENABLED": 1, "TWISTED_DNS_RESOLVER": "fake.Resolver"}
    (page,) = product.crawl("http://public.test/", **options)
    assert page["text"].startswith("Story") and not inside.log
    hosts = {(asked.headers["Host"], "s3cret" in str(asked.headers)) for asked in proxy.log}
    others = ("cdn.test", "secure.test:443", "live.test:80")
    assert hosts == {("public.test", True), *((host, False) for host in others)}
    assert {asked.headers.get("Proxy-Authorization") for asked in proxy.log} == {
        "Basic YWRhOnBAdw=="
    }
    assert [asked.body for asked in proxy.log if asked.target.endswith("/post")] == ["1"]


def test_a_browser_that_does_not_start_stops_the_crawl_with_advice(product, serve):
    script = product.write("browser", "#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n")
    script.chmod(0o700)
    launch = json.dumps({"executable_path": str(script)})
    url = serve({"/": SHELL}).url
    product.crawl(url, DUSTCRAWL_RENDER=1, PLAYWRIGHT_LAUNCH_OPTIONS=launch, status=1)
    assert "Chromium does not start: it has no usable sandbox" in product.last.stderr


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("PLAYWRIGHT_CONTEXTS", '{"default": {"user_data_dir": "x"}}', "could reach private"),
        (
            "PLAYWRIGHT_LAUNCH_OPTIONS",
            '{"proxy": {"server": "socks5://127.0.0.1"}}',
            "must be an http",
        ),
    ],
)
def test_settings_that_would_lead_past_the_guard(product, serve, chromium, setting, value, message):
    product.crawl(serve({}).url, DUSTCRAWL_RENDER=1, status=1, **{setting: value})
    assert message in product.last.stderr


@pytest.mark.parametrize("user", [0, 1000])
def test_the_sandbox_is_on_unless_we_are_root(monkeypatch, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    crawler = Crawler(Spider, {"PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": "browser"}})
    assert launch_options(crawler)["chromium_sandbox"] is bool(user)


def test_without_a_browser_routes_are_named_first_and_their_page_is_fetched(product, serve):
    more = f"<ul>{'<li><a href=/>Home</a>' * 5}</ul><button>More</button><script>go()</script>"
    app = article("app").replace("</main>", f"{more}</main>")
    site = serve({"/": article("home", ["#/a", "/app#!b", "#top"]), "/app": app})
    assert titles(product.crawl(f"{site.url}#/start")) == ["app", "home"]
    assert product.last.stderr.startswith("PAGES MAY BE MISSING: 127.0.0.1 shows 3 routes")
    assert "has 1 page whose list ends in a button" in product.last.stderr


LIST = """<title>List</title><main><p>{text}</p><ul id="list"></ul>{end}</main><script>
let next = 0;
async function more() {{
  document.cookie = localStorage.shown = "shown=" + next;
  if (next < 3) list.insertAdjacentHTML("beforeend", await (await fetch("/rows/" + next++)).text());
}}
more().then(() => {{ {start} }})</script>"""
ACTING = """
<ul><li>A<li>B<li>C</ul><button onclick="fetch('/order', {method: 'POST'})">Osta</button>
<ul><li>D<li>E<li>F</ul><button onclick="f.submit(); list.remove()">Piilota</button>
<ul><li>G<li>H<li>I</ul><button onclick="location = '/item/' + 'last'">Muut</button>
<form id=f action=/send><button>Send</button></form>"""
SEEING = """<title>Later</title><div id="app"></div><script>
app.innerText = `${navigator.language} ${document.cookie || "no cookie"} ${localStorage.length}`
</script>"""
WINDOW = "<ul><li>A<li>B<li>C</ul><a href=/send target=_blank role=button rel=nofollow>+</a>"
GROWING = {
    "press": (f'<button onclick="more()">Lisää</button>{ACTING}', ""),
    "scroll": (
        f'<div id="end">&nbsp;</div>{WINDOW}',
        "new IntersectionObserver(seen => seen[0].isIntersecting && more()).observe(end)",
    ),
    "profile": ("<nav><b id=b onclick='setTimeout(more, 250)'>+</b></nav>", ""),
}


def growing(way, target):
    """Its list sets cookies and local storage as it grows, and its last item shows any."""
    if target.startswith("/rows"):
        names = (f"{way}-{target[-1]}-{n}" for n in range(4))
        rows = "".join(f'<li style="height:400px"><a href="/item/{n}">{n}</a>' for n in names)
        return Reply(rows, headers={"Set-Cookie": f"rows={target[-1]}; Path=/"})
    if target == "/item/press-2-3":
        return SEEING
    page = LIST.format(text=prose(way, 6), end=GROWING[way][0], start=GROWING[way][1])
    return article(target) if "item" in target else page if target == "/" else None


def manual(target):
    """Its routes are pages, and its headings have links that only scroll."""
    views = {f"#/part/{n}": f"<h1 id=top>Part {n}</h1><p>{prose(n, 9)}</p>" for n in range(3)}
    menu = "".join(
        f'<a href="{route}">{route}</a> <a href=#top>Up</a>' for route in list(views)[:2]
    )
    start = f"<h1 id=top>Start</h1><p>{prose('start', 9)}</p>"
    script = f"""const views = {json.dumps(views)}, here = location.hash.split("?")[0];
        app.innerHTML = `<nav>{menu}<a href="${{here || "#/"}}?id=top">Top</a></nav><main>`
          + (views[here] || "{start}")"""
    page = f'<title>Manual</title><div id="app"></div><script>{script}</script>'
    return page if target == "/" else None


def store(target):
    """All its pages have scripts, but only those of the shop add anything."""
    if target == "/":
        return article("home", [*(f"/news/{n}" for n in range(6)), *(f"/shop/{n}" for n in "0123")])
    price = f"document.querySelector('main').append('{prose((target, 1), 3)}')" * ("shop" in target)
    return article(target) + f"<script>{price}</script>" if target[-1].isdigit() else None


@pytest.fixture(scope="module")
def rendered(tmp_path_factory, chromium):
    """One crawl of five sites, since starting the browser is dear. Each has `texts` by path."""
    product = Product(tmp_path_factory.mktemp("rendered"))
    apps = {way: partial(growing, way) for way in GROWING} | {"manual": manual, "store": store}
    sites = {name: Site(app, f"127.0.0.{n}") for n, (name, app) in enumerate(apps.items(), 1)}
    product.write("rules/127.0.0.3.toml", 'press = "#b"\nwait_for = "li"')
    seeds = [*(site.url for site in sites.values()), f"{sites['manual'].url}#/part/2"]
    options = {"DUSTCRAWL_NOFOLLOW": 1, "PLAYWRIGHT_CONTEXTS": '{"default": {"locale": "fi"}}'}
    options |= {"CONCURRENT_REQUESTS": 3, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    kept = product.crawl(" ".join(seeds), DUSTCRAWL_RENDER=1, **options)
    for site in sites.values():
        own = (page for page in kept if page["url"].startswith(site.url))
        site.texts = {page["url"].removeprefix(site.origin): page["text"] for page in own}
        site.shutdown()
        site.server_close()
    assert not product.rows("duplicates")
    return sites


@pytest.mark.parametrize("way", GROWING)
def test_a_list_grows_and_nothing_is_written(rendered, way):
    site = rendered[way]
    assert len(site.texts) == 1 + 12 + (way == "press"), site.fetched
    assert f"{way}-2-3" in site.texts["/"]
    assert not any(target.startswith(("/order", "/send")) for target in site.fetched)


def test_later_pages_see_no_cookie_or_storage_that_a_press_has_set(rendered):
    assert rendered["press"].texts["/item/press-2-3"] == "fi no cookie 0"


def test_routes_are_pages_as_links_and_as_seeds(rendered):
    texts = {path: text[:6] for path, text in rendered["manual"].texts.items()}
    assert texts == {"/": "Start\n", **{f"/#/part/{n}": f"Part {n}" for n in range(3)}}


def test_only_the_templates_that_scripts_add_to_are_rendered_throughout(rendered):
    site = rendered["store"]
    assert all(prose((f"/shop/{n}", 1), 3) in site.texts[f"/shop/{n}"] for n in range(4))
    assert sum("news" in target for target in site.fetched) <= 6 + 4
