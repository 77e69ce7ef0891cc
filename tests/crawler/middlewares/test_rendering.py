from product import titles
from web import Reply, article, plain, prose, redirect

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
    assert "3  pages that need rendering" in product.last.stderr


def test_shells_are_rendered_and_then_judged(product, serve, chromium):
    kept = product.crawl(serve(application).url, DUSTCRAWL_RENDER=1)
    assert sorted(page["text"][:7] for page in kept if page["title"] == "App") == [
        "Story a",
        "Story b",
        "Story c",
    ]
    assert "need rendering" not in product.last.stderr


def test_a_rendered_page_is_no_shell_however_little_it_says(product, serve, chromium):
    site = serve({"/": '<div id="app"></div><script>app.innerText = "Closed"</script>'})
    assert [page["text"] for page in product.crawl(site.url, DUSTCRAWL_RENDER=1)] == ["Closed"]
    assert "TEXT MAY BE MISSING" not in product.last.stderr


def test_a_shell_is_still_rendered_when_its_turn_falls_into_a_pause(product, serve, chromium):
    def app(target):
        if target == "/":
            return article("home", ["/a", "/b", "/other/1", "/other/2", "/other/3"])
        if target.startswith("/other") and not busy and {"/a", "/b"} & {*site.fetched}:
            busy.append(target)
            return Reply("", 429, {"Retry-After": 1})
        return article(target) if target.startswith("/other") else application(target)

    site, busy = serve(app), []
    options = {"DOWNLOAD_DELAY": 0.3, "DUSTCRAWL_WAIT": 10, "DUSTCRAWL_SITEMAPS": 0}
    kept = product.crawl(site.url, DUSTCRAWL_RENDER=1, **options)
    stories = sorted(page["text"][:7] for page in kept if page["title"] == "App")
    assert busy and stories == ["Story a", "Story b", "Story c"]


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
