"""The engine's policies, on simulated sites whose pages say which content they are."""

import random
import re
from collections import Counter
from types import SimpleNamespace

import pytest

from crawler.engine.causes import Cause
from crawler.engine.events import NoPage, Page, Redirect
from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.turns import Turns
from crawler.engine.gates import Gates
from crawler.engine.job import Job
from crawler.engine.leaving.rules import learning
from crawler.engine.leaving.rules.checks import Checks
from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.engine.leaving.rules.rulebook import RuleAudit
from crawler.engine.leaving.sampling import Sampler
from crawler.engine.policy import Policy
from crawler.engine.storage import Lease
from crawler.engine.url import Entry, Kind, Links, State
from crawler.engine.worker import Worker
from dust.rules.notation import from_table
from dust.rules.ruleset import RuleSet, SiteRules
from fingerprints import Document

HOME = "http://a.example"
SEEDS = range(5)


@pytest.fixture(autouse=True)
def wait_for_the_learner(monkeypatch):
    monkeypatch.setattr(learning, "STUDY_WAIT", 60)


class Crawl:
    """`app` maps a URL, less HOME, to (content, links), to a URL to redirect to, or to None."""

    def __init__(self, app, seed=0, scope=(), rules=(), marks=None, gist=hash, **policy):
        self.fetched, self.contents, links, seen = [], {}, {}, {}
        store = SimpleNamespace(
            links=lambda entry: links[entry.url],
            marks=lambda names: dict.fromkeys(names, marks or {}),
            **dict.fromkeys(
                ("document", "rules", "barren", "last_crawl", "fetched_before"), lambda _: {}
            ),
        )
        job = Job(scope=Scope(hosts=("*",), **dict(scope)))
        chosen = Policy(concurrency=4, seed=seed, **policy)
        self.engine = engine = Worker(store, job, RuleSet(rules), chosen, clock=lambda: 0)
        gates, turns = Gates(engine, None), Turns(engine.frontier)
        for name in ("a.example", "b.example"):
            engine.take_up(Lease(0, name, False, 0, 0), Pace(), ())
        sites = list(engine.sites.values())
        engine.frontier.add(f"{HOME}/", "a.example", kind=Kind.SEED)
        pick, under_way = random.Random(seed), []
        while True:
            engine.evidence.learn(rested=True)
            while taken := turns.take(0):
                for entry in taken:
                    engine.decided(entry, gates.decide(entry))
                under_way += [entry for entry in taken if entry in engine.sent]
            if not under_way:
                for site in sites:
                    engine.evidence.audit(site)
                    if not site.pending:
                        engine.barren.audit(site)
                if not any(site.pending for site in sites):
                    break
                continue
            entry = under_way.pop(pick.randrange(len(under_way)))
            self.fetched.append(url := entry.url)
            assert len(self.fetched) < 5000, "endless"
            page = app(url.removeprefix(HOME))
            if page is None:
                engine.answered(entry, NoPage.failed(url, 404, "HTTP 404"))
                continue
            if isinstance(page, str):
                engine.answered(entry, Redirect(url, 302, target=HOME + page))
                continue
            document = Document.from_text(str(page[0]), url=url)
            answer = Page(url, 200, document=document, links=Links("", tuple(page[1])))
            engine.answered(entry, answer)
            if entry.kind is Kind.PROBE:
                engine.evidence.probed(entry, page[0] != seen[url])
                continue
            entry.document, entry.gist = len(self.fetched), gist(page[0])
            first = self.contents.setdefault(page[0], entry)
            seen[url], links[url] = page[0], answer.links
            state, original = (State.KEPT, None) if first is entry else (State.DROPPED, first.url)
            engine.judged(entry, state.because(Cause.VERDICT, original, verdict=""), first.document)
            engine.follow(entry, answer)
        engine.learner.close()
        self.entries = {url: e for site in sites for url, e in site.entries.items()}
        self.states = Counter(entry.state for entry in self.entries.values())

    def rules(self, state=RuleState.ACTIVE):
        audits = self.engine.book.of_site("a.example", state)
        return [one.record for one in audits if one.record.source == "learned"]


def flat(urls, page):
    return lambda url: ("home", urls) if url == "/" else page(url)


def numbered(pattern):
    def page(url):
        match = re.fullmatch(pattern, url)
        return match and (int(next(filter(None, match.groups()))), [])

    return page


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
    urls = [alias.format(n=n) for n in range(300) for alias in aliases]
    crawl = Crawl(flat(urls, numbered(pattern)))
    assert len(crawl.contents) == 301 and len(crawl.fetched) < 301 + 110
    for entry in crawl.entries.values():
        if entry.state is State.SKIPPED:
            assert crawl.entries[entry.original].state is State.KEPT and entry.rules


@pytest.mark.parametrize("seed", SEEDS)
def test_a_false_mirror_loses_nothing_and_a_true_one_is_skipped(seed):
    def page(url):
        _, version, n = url.split("/")
        return (n, version == "next" and int(n) % 5 == 0), []

    urls = [f"/{version}/{n}" for version in ("v1", "stable", "next") for n in range(300)]
    crawl = Crawl(flat(urls, page), seed)
    assert len(crawl.contents) == 1 + 300 + 60 and crawl.states[State.SKIPPED] > 200


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rule_that_turns_false_is_retired_and_its_skips_are_fetched(seed):
    def app(url):
        n = int(re.sub(r"\D", "", url) or 0)
        is_translated = "lang" in url and n >= 80 and n % 2
        return (n, bool(is_translated)), [f"/page/{n}?lang=de", f"/page/{min(n + 1, 199)}"]

    crawl = Crawl(app, seed)
    assert len(crawl.contents) == 260
    assert all(len(rule.counter_example) == 2 for rule in crawl.rules(RuleState.RETIRED))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rare_value_that_matters_is_found_among_many_that_do_not(seed):
    def page(url):
        return (url.partition("?")[0], url.endswith("=comments")), []

    urls = [f"/p/{n}{q}" for n in range(300) for q in ("", "?v=a", "?v=b", "?v=c", "?v=d")]
    urls += [f"/p/{n}?v=comments" for n in range(4)]
    assert len(Crawl(flat(urls, page), seed).contents) == 305


@pytest.mark.parametrize("seed", SEEDS)
def test_a_file_that_rarely_changes_keeps_every_version(seed):
    pick = random.Random(seed)
    changes = [sorted(pick.sample(range(1, 25), pick.randrange(3))) for _ in range(15)]

    def page(url):
        file, commit = map(int, re.findall(r"\d+", url))
        return (file, sum(change <= commit for change in changes[file])), []

    urls = [f"/tree/f{file}?id=c{commit}" for file in range(15) for commit in range(25)]
    assert len(Crawl(flat(urls, page), seed).contents) == 16 + sum(map(len, changes))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("link", ["{k}", "/{version}/{n}/{k}"])
def test_pages_below_a_skipped_page_are_reached(seed, link):
    def page(url):
        _, version, n, child = url.split("/")
        below = [link.format(version=version, n=n, k=k) for k in range(10)] if n == "70" else []
        return (url, []) if child else (n, below)

    crawl = Crawl(flat([f"/v{v}/{n}/" for n in range(150) for v in (1, 2)], page), seed)
    assert len(crawl.contents) == 171 and crawl.states[State.SKIPPED] > 80


def test_a_rule_is_narrowed_soon_after_its_first_counter_example():
    urls = [f"/p/{n}{q}" for n in range(200) for q in ("", *(f"?v=x{n}y{k}" for k in range(3)))]
    urls += [f"/p/{n}?v=old" for n in range(5)]
    crawl = Crawl(flat(urls, lambda url: ((url.partition("?")[0], url.endswith("old")), [])))
    assert len(crawl.contents) == 206 and len(crawl.fetched) < 380


def test_a_print_view_is_not_taken_for_a_mirror():
    def page(url):
        if match := re.fullmatch(r"(?:/print)?/story/(\d+)|/about/(\d+)", url):
            return url.removeprefix("/print"), [f"/about/{match[1]}"] if match[1] else []
        return None

    crawl = Crawl(flat([f"{p}/story/{n}" for n in range(100) for p in ("", "/print")], page))
    assert crawl.states[State.SKIPPED] > 50 and not crawl.states[State.FAILED]


def test_a_new_session_id_in_every_page_comes_to_an_end():
    serial = iter(range(10**6))

    def app(url):
        n, session = int(url.rpartition("/")[2] or 0), f"{next(serial) * 7919:06x}f"
        linked = (0, n // 3, *range(3 * n + 1, min(3 * n + 4, 200)))
        return n, [f"/s-{session}/page/{m}" for m in linked]

    crawl = Crawl(app)
    assert len(crawl.contents) == 200 and len(crawl.fetched) < 300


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


@pytest.mark.parametrize("seed", SEEDS)
def test_pages_that_change_during_the_crawl_do_not_refute_a_rule(seed):
    asked = []

    def page(url):
        asked.append(url)
        n = int(re.search(r"\d+", url)[0])
        return (n, n % 3 == 0 and len(asked) > 300), []

    urls = [f"/p/{n}{query}" for n in range(300) for query in ("", f"?x=a{n}", f"?x=b{n}")]
    crawl = Crawl(flat(urls, page), seed)
    assert crawl.states[State.SKIPPED] > 500 and not crawl.rules(RuleState.RETIRED)


def test_a_redirect_that_adds_a_slash_is_learned_in_its_direction():
    urls = [f"/d/{n}{end}" for n in range(200) for end in ("", "/")]
    crawl = Crawl(flat(urls, lambda url: (url, []) if url.endswith("/") else f"{url}/"))
    assert len(crawl.contents) == 201 and len(crawl.fetched) < 280


def test_a_login_wall_that_remembers_the_way_back_is_learned():
    def page(url):
        if url.startswith("/login"):
            return "login", []
        return f"/login?next={url}" if url.endswith("/edit") else (url, [])

    crawl = Crawl(flat([f"/a/{n}{end}" for n in range(200) for end in ("", "/edit")], page))
    assert len(crawl.contents) == 202 and len(crawl.fetched) < 202 + 100


def test_the_risk_decides_the_number_of_checks():
    app = flat(
        [f"/p/{n}{q}" for n in range(200) for q in ("", f"?x=a{n}")], numbered(r"/p/(\d+).*")
    )
    none, usual, much = (len(Crawl(app, risk=risk).fetched) for risk in (0, 0.01, 0.1))
    assert none == 401 and 225 < usual < 250 and much < 220


@pytest.mark.parametrize("seed", SEEDS)
def test_a_maze_ends(seed):
    def app(url):
        real = {"/": ("home", ["/gone/", "/img/img/img/"]), "/img/img/img/": ("real", [])}
        return real.get(url, ("not found", ["products/", "about/", "www.example.org/"]))

    crawl = Crawl(app, seed)
    assert len(crawl.contents) == 3 and len(crawl.fetched) < 100


def test_a_maze_below_every_page_ends():
    urls = [f"/p/{n}/" for n in range(200)]
    crawl = Crawl(flat(urls, lambda url: (url.split("/")[2], ["more/", "img/"])))
    assert len(crawl.contents) == 201 and len(crawl.fetched) < 600


def pager(filled):
    def app(url):
        if url.startswith("/post"):
            return url, []
        n = int(url.partition("=")[2] or 0)
        return "list", [*([f"/post/{n}"] if n in filled else []), f"/?p={n + 1}"]

    return app


def test_a_pager_is_followed_over_gaps_and_ends_when_it_stays_empty():
    crawl = Crawl(pager({*range(200), *range(230, 240)}))
    assert len(crawl.contents) == 211 and len(crawl.fetched) < 210 + 240 + 50
    [trapped] = [entry for entry in crawl.entries.values() if entry.state is State.TRAPPED]
    assert "brought nothing new" in trapped.reason


@pytest.mark.parametrize(
    ("risk", "gap", "is_crossed"),
    [(0.01, 60, False), (0.005, 60, True), (0.1, 30, True), (0, 350, True), (0, 450, False)],
)
def test_a_lower_risk_crosses_longer_gaps_and_none_makes_a_pager_endless(risk, gap, is_crossed):
    crawl = Crawl(pager({0, gap}), risk=risk, learns=False)
    assert (f"/post/{gap}" in crawl.contents) is is_crossed


def test_a_user_can_overrule_a_trap():
    def app(url):
        return None if url == "/?p=100" else pager({0, 90})(url)

    assert "/post/90" not in Crawl(app, learns=False).contents
    exempt = SiteRules(("a.example",), never_trap=("/?p=*",))
    assert "/post/90" in Crawl(app, rules=[exempt], learns=False).contents


def test_a_calendar_whose_months_differ_in_their_heading_ends():
    def app(url):
        month = int(url.rpartition("/")[2] or 24_000)
        return f"month {month}", [f"/month/{month - 1}", f"/month/{month + 1}"]

    assert len(Crawl(app, gist=lambda content: int(content[6:]) % 12).fetched) < 120


def test_the_days_of_empty_months_are_not_all_fetched():
    def app(url):
        if url.startswith("/day"):
            return url, []
        month = int(url.rpartition("/")[2] or 24_000)
        return f"/month/{month}", [f"/month/{month + 1}", *(f"/day/{month}/{d}" for d in range(28))]

    assert len(Crawl(app, gist=lambda content: hash(content[:4])).fetched) < 250


def test_the_depth_limit_counts_the_shortest_way():
    site = {
        "/": ["/a", "/copy?x"],
        "/a": ["/b", "/copy"],
        "/copy?x": ["/c"],
        "/b": ["/c"],
        "/c": ["/d"],
        "/d": ["/e"],
    }
    for seed in SEEDS:
        crawl = Crawl(lambda url: (url, site.get(url, [])), seed, {"max_depth": 3})
        assert "/d" in crawl.contents and "/e" not in crawl.contents


def test_minted_parameter_names_are_not_checked_one_by_one():
    urls = [f"/p/{n}{q}" for n in range(200) for q in ("", f"?{n + 1000}", f"?{n + 2000}")]
    assert len(Crawl(flat(urls, numbered(r"/p/(\d+).*"))).fetched) < 300


def test_marks_skip_a_url_or_insist_on_it():
    urls = [f"/p/{n}{query}" for n in range(100) for query in ("", f"?x=a{n}")] + ["/best"]
    marks = {f"{HOME}/best": f"{HOME}/p/7", f"{HOME}/p/9?x=a9": None}
    crawl = Crawl(flat(urls, numbered(r"/p/(\d+).*")), marks=marks)
    assert crawl.entries[f"{HOME}/best"].original == f"{HOME}/p/7"
    assert f"{HOME}/best" not in crawl.fetched and f"{HOME}/p/9?x=a9" in crawl.fetched


def test_rules_that_discard_one_parameter_share_their_checks_until_one_has_failed():
    def audit(folder, name):
        rule = from_table({"path": f"/{folder}/*", "drop": [name]})
        urls = (f"{HOME}/{folder}/{n}?{name}={n}" for n in range(120))
        skipped = {Entry(url, "a.example", state=State.SKIPPED) for url in urls}
        return RuleAudit(RuleRecord("a.example", rule, Source.LEARNED), skipped)

    def due(others):
        return len(
            Checks(Sampler(0.01, 1, lambda site: {})).due(audit("a", "x"), others, lambda _: 0)
        )

    related, unrelated = ([audit(folder, name) for folder in "bcdef"] for name in "xy")
    assert due(related) < 20 < due(unrelated) == due([])
    related[0].audited.size, related[0].record.state = 120, RuleState.RETIRED
    assert due(related) == due([])


def test_an_alias_that_gives_no_page_counts_as_a_check():
    def page(url):
        path, mark, _ = url.partition("?")
        return None if mark and int(path[3:]) % 2 else (path, [])

    urls = [f"/p/{n}{query}" for n in range(200) for query in ("", f"?x=a{n}")]
    crawl = Crawl(flat(urls, page), families=False)
    checked = [entry for one in crawl.engine.book.of_site("a.example") for entry in one.checked]
    assert any(entry.state is State.FAILED for entry in checked)
    assert crawl.states[State.SKIPPED] > 150


def test_a_page_with_news_frees_what_its_run_has_trapped():
    def app(url):
        if url == "/news":
            return "news", []
        n = int(url.partition("=")[2] or 0)
        return "late" if n == 48 else "empty", [f"/?p={n + 1}", *["/news"] * (n == 40)]

    assert "late" in Crawl(app, learns=False).contents


def test_a_folder_that_has_given_a_page_is_not_refused_for_its_dead_links():
    urls = [f"/wiki/{n}.jpg" for n in range(20)]
    app = flat(urls, lambda url: None if url[6] in "123" else (url, []))
    assert len(Crawl(app, scope={"media": frozenset({"jpg"})}, learns=False).contents) == 8
