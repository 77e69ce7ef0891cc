from product import titles
from web import Reply, article, prose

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
