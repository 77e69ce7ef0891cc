"""Rules that are learned, checked and retired during a crawl."""

import random
import re

import pytest

from bare_engine import AUDIT, HOME, Crawl, flat, numbered
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.url import State
from dust.rules.notation import from_table
from dust.rules.ruleset import SiteRules


@pytest.mark.parametrize(
    ("aliases", "pattern"),
    [
        (["/p?id={n}", "/p?id={n}&zx=a{n}", "/p?id={n}&zx=b{n}"], r"/p\?id=(\d+).*"),
        (["/q/{n}/a-{n}-b", "/q/{n}/c{n}d", "/q/{n}/{n}e"], r"/q/(\d+)/.*"),
        (
            ["/s.php?id={n}", "/s/{n}", "/n/s_{n}.html"],
            r"/s\.php\?id=(\d+)|/s/(\d+)|/n/s_(\d+).html",
        ),
        (["/d/{n}?t=a{n}", "/d/{n}?t=b{n}", "/d/{n}?t=c{n}"], r"/d/(\d+)\?t=.+"),
        (["/p/{n}", "/p/{n};sid=a{n}", "/p/{n};sid=b{n}"], r"/p/(\d+).*"),
        (["/p/{n}", "http://b.example/p/{n}", f"{HOME}:81/p/{{n}}"], r".*/p/(\d+)"),
    ],
)
def test_most_aliases_are_never_fetched(aliases, pattern):
    sites = 1 + ("b." in aliases[1])
    size = 100 + 100 * sites
    urls = [alias.format(n=n) for n in range(size) for alias in aliases]
    crawl = Crawl(flat(urls, numbered(pattern)))
    assert len(crawl.contents) == size + 1 and len(crawl.fetched) < size + 31 + AUDIT * sites
    for entry in crawl.entries.values():
        if entry.state is State.SKIPPED:
            assert crawl.entries[entry.original].state is State.KEPT and entry.rules


def test_a_false_mirror_loses_nothing_and_a_true_one_is_skipped():
    def page(url):
        _, version, n = url.split("/")
        return (n, version == "next" and int(n) % 5 == 0), []

    urls = [f"/{version}/{n}" for version in ("v1", "stable", "next") for n in range(300)]
    crawl = Crawl(flat(urls, page))
    assert len(crawl.contents) == 1 + 300 + 60 and crawl.states[State.SKIPPED] > 280 - AUDIT


def test_a_rule_that_turns_false_is_retired_and_its_skips_are_fetched():
    def app(url):
        n = int(re.sub(r"\D", "", url) or 0)
        is_translated = "lang" in url and n >= 80 and n % 2
        return (n, bool(is_translated)), [f"/page/{n}?lang=de", f"/page/{min(n + 1, 199)}"]

    crawl = Crawl(app)
    assert len(crawl.contents) == 260
    assert all(len(rule.counter_example) == 2 for rule in crawl.rules(RuleState.RETIRED))


def test_a_rare_value_that_matters_is_found_among_many_that_do_not():
    def page(url):
        return (url.partition("?")[0], url.endswith("=comments")), []

    urls = [f"/p/{n}{q}" for n in range(300) for q in ("", "?v=a", "?v=b", "?v=c", "?v=d")]
    urls += [f"/p/{n}?v=comments" for n in range(4)]
    assert len(Crawl(flat(urls, page)).contents) == 305


def test_a_file_that_rarely_changes_keeps_every_version():
    pick = random.Random(0)
    changes = [sorted(pick.sample(range(1, 25), pick.randrange(3))) for _ in range(15)]

    def page(url):
        file, commit = map(int, re.findall(r"\d+", url))
        return (file, sum(change <= commit for change in changes[file])), []

    urls = [f"/tree/f{file}?id=c{commit}" for file in range(15) for commit in range(25)]
    assert len(Crawl(flat(urls, page)).contents) == 16 + sum(map(len, changes))


@pytest.mark.parametrize("link", ["{k}", "/{version}/{n}/{k}"])
def test_pages_below_a_skipped_page_are_reached(link):
    def page(url):
        _, version, n, child = url.split("/")
        below = [link.format(version=version, n=n, k=k) for k in range(2)]
        return (url, []) if child else (n, below * (int(n) % 60 == 59))

    crawl = Crawl(flat([f"/v{v}/{n}/" for n in range(300) for v in (1, 2)], page))
    assert len(crawl.contents) == 321 and crawl.states[State.SKIPPED] > 80


def test_a_rule_is_narrowed_soon_after_its_first_counter_example():
    urls = [f"/p/{n}{q}" for n in range(200) for q in ("", *(f"?v=x{n}y{k}" for k in range(3)))]
    urls += [f"/p/{n}?v=old" for n in range(5)]
    crawl = Crawl(flat(urls, lambda url: ((url.partition("?")[0], url.endswith("old")), [])))
    assert len(crawl.contents) == 206 and len(crawl.fetched) < 330 + AUDIT


def test_a_print_view_is_not_taken_for_a_mirror():
    def page(url):
        if match := re.fullmatch(r"(?:/print)?/story/(\d+)|/about/(\d+)", url):
            return url.removeprefix("/print"), [f"/about/{match[1]}"] if match[1] else []
        return None

    crawl = Crawl(flat([f"{p}/story/{n}" for n in range(250) for p in ("", "/print")], page))
    assert crawl.states[State.SKIPPED] > 50 and not crawl.states[State.FAILED]


def test_a_new_session_id_in_every_page_comes_to_an_end():
    serial = iter(range(10**6))

    def app(url):
        n, session = int(url.rpartition("/")[2] or 0), f"{next(serial) * 7919:06x}f"
        linked = (0, n // 3, *range(3 * n + 1, min(3 * n + 4, 200)))
        return n, [f"/s-{session}/page/{m}" for m in linked]

    crawl = Crawl(app)
    assert len(crawl.contents) == 200 and len(crawl.fetched) < 200 + 2 * AUDIT


def test_sessions_with_relative_links_do_not_multiply_the_urls():
    serial = iter(range(10**6))

    def app(url):
        n, session = int(url.rpartition("/")[2] or 0), f"{next(serial) * 7919:06x}f"
        below = map(str, range(3 * n + 1, min(3 * n + 4, 200))) if url != "/" else ()
        return n, [f"/{session}/0", *below]

    crawl = Crawl(app)
    assert len(crawl.contents) == 200 and len(crawl.entries) < 4000


def test_a_rule_against_a_redirect_loses_nothing():
    def page(url):
        n = int(re.search(r"\d+", url)[0])
        return f"{url}?v=1" if n > 80 and "?" not in url else (n, [])

    urls = [f"/p/{n}{query}" for n in range(100) for query in ("?v=1", "?v=2", "")]
    assert len(Crawl(flat(urls, page)).contents) == 101


def test_pages_that_change_during_the_crawl_do_not_refute_a_rule():
    asked = []

    def page(url):
        asked.append(url)
        n = int(re.search(r"\d+", url)[0])
        return (n, n % 3 == 0 and len(asked) > 300), []

    urls = [f"/p/{n}{query}" for n in range(300) for query in ("", f"?x=a{n}", f"?x=b{n}")]
    crawl = Crawl(flat(urls, page))
    assert crawl.states[State.SKIPPED] > 500 - AUDIT and not crawl.rules(RuleState.RETIRED)


def test_a_redirect_that_adds_a_slash_is_learned_in_its_direction():
    urls = [f"/d/{n}{end}" for n in range(200) for end in ("", "/")]
    crawl = Crawl(flat(urls, lambda url: (url, []) if url.endswith("/") else f"{url}/"))
    assert len(crawl.contents) == 201 and len(crawl.fetched) < 210 + AUDIT
    assert crawl.engine.book.rules.normal_form(f"{HOME}/d/7") == f"{HOME}/d/7/"


def test_an_alias_that_would_redirect_passes_on_no_relative_link():
    def page(url):
        match = re.fullmatch(r"/d/\d+(/|/notes)?", url)
        return match and ((url, ["notes"]) if match[1] else f"{url}/")

    crawl = Crawl(flat([f"/d/{n}{end}" for n in range(200) for end in ("", "/")], page))
    assert crawl.states[State.SKIPPED] > 30 and f"{HOME}/d/notes" not in crawl.entries


def test_a_login_wall_that_remembers_the_way_back_is_learned():
    def page(url):
        if url.startswith("/login"):
            return "login", []
        return f"/login?next={url}" if url.endswith("/edit") else (url, [])

    crawl = Crawl(flat([f"/a/{n}{end}" for n in range(200) for end in ("", "/edit")], page))
    assert len(crawl.contents) == 202 and len(crawl.fetched) < 202 + AUDIT + 40


def test_the_risk_decides_the_number_of_checks():
    app = flat(
        [f"/p/{n}{q}" for n in range(200) for q in ("", f"?x=a{n}")], numbered(r"/p/(\d+).*")
    )
    none, usual, much = (len(Crawl(app, risk=risk).fetched) for risk in (0, 0.01, 0.1))
    assert none == 401 and 300 < usual < 330 and much < 230


def test_the_depth_limit_counts_the_shortest_way():
    site = {
        "/": ["/a", "/copy?x"],
        "/a": ["/b", "/copy"],
        "/copy?x": ["/c"],
        "/b": ["/c"],
        "/c": ["/d"],
        "/d": ["/e"],
    }
    for seed in range(2):
        crawl = Crawl(lambda url: (url, site.get(url, [])), seed, {"max_depth": 3})
        assert "/d" in crawl.contents and "/e" not in crawl.contents


@pytest.mark.parametrize("is_page", [True, False], ids=["page", "redirect"])
def test_a_shorter_way_that_is_found_late_brings_further_links_within_the_depth_limit(is_page):
    """A URL that only adds a parameter is fetched last."""
    site = {"/": ["/a", "/?x"], "/?x": ["/c"], "/a": ["/b"], "/b": ["/c"], "/c": ["/d"]}

    def app(url):
        return "/d" if url == "/c" and not is_page else (url, site.get(url, ["/e"]))

    crawl = Crawl(app, scope={"max_depth": 3}, concurrency=1)
    assert crawl.fetched.index(f"{HOME}/c") < crawl.fetched.index(f"{HOME}/?x")
    assert "/d" in crawl.contents and ("/e" in crawl.contents) is not is_page


def test_minted_parameter_names_are_not_checked_one_by_one():
    urls = [f"/p/{n}{q}" for n in range(200) for q in ("", f"?{n + 1000}", f"?{n + 2000}")]
    assert len(Crawl(flat(urls, numbered(r"/p/(\d+).*"))).fetched) < 220 + AUDIT


def test_a_skip_names_only_the_rule_that_it_needs():
    written = [SiteRules(("a.example",), rules=tuple(from_table({"drop": [x]}) for x in "ab"))]
    urls = ["/p?a=1&b=1", "/p?a=1&b=2"]
    crawl = Crawl(flat(urls, lambda url: ("p", []) if "?" in url else None), rules=written)
    [skipped] = [entry for entry in crawl.entries.values() if entry.state is State.SKIPPED]
    assert "parameter b" in skipped.reason and "parameter a" not in skipped.reason


def test_marks_skip_a_url_or_insist_on_it():
    urls = [f"/p/{n}{query}" for n in range(100) for query in ("", f"?x=a{n}")] + ["/best"]
    marks = {f"{HOME}/best": f"{HOME}/p/7", f"{HOME}/p/9?x=a9": None}
    crawl = Crawl(flat(urls, numbered(r"/p/(\d+).*")), marks=marks)
    assert crawl.entries[f"{HOME}/best"].original == f"{HOME}/p/7"
    assert f"{HOME}/best" not in crawl.fetched and f"{HOME}/p/9?x=a9" in crawl.fetched


def test_an_alias_that_gives_no_page_counts_as_a_check():
    def page(url):
        path, mark, _ = url.partition("?")
        return None if mark and int(path[3:]) % 2 else (path, [])

    urls = [f"/p/{n}{query}" for n in range(200) for query in ("", f"?x=a{n}")]
    crawl = Crawl(flat(urls, page), families=False)
    checked = [entry for one in crawl.engine.book.of_site("a.example") for entry in one.checked]
    assert any(entry.state is State.FAILED for entry in checked)
    assert crawl.states[State.SKIPPED] > 190 - AUDIT


def test_a_learned_rule_has_no_address_requested_that_nothing_links_to():
    urls = [f"/p/{n}{query}" for n in range(20) for query in ("", f"?x=a{n}")]
    urls += [f"/p/{n}?x=b{n}" for n in range(20, 300)]
    crawl = Crawl(flat(urls, numbered(r"/p/(\d+).*")))
    assert crawl.rules() and {url.removeprefix(HOME) for url in crawl.fetched} <= {"/", *urls}


@pytest.mark.parametrize("twin", ["/p?b=1&a={n}&a=x", "/p?a=x&a={n}&b=1"])
def test_parameters_in_another_order_cost_no_more_than_the_allowance(twin):
    urls = [one.format(n=n) for n in range(100) for one in ("/p?a={n}&a=x&b=1", twin)]
    crawl = Crawl(flat(urls, numbered(r".*a=(\d+).*")))
    assert len(crawl.contents) == 101 and len(crawl.fetched) <= 1.03 * 101 + 5


def test_an_order_that_matters_is_noticed():
    urls = [f"/route?stop={a}&stop={b}" for a in range(9) for b in range(9) if a != b]
    assert len(Crawl(flat(urls, lambda url: (url, []))).contents) == 73
