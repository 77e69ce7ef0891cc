"""The learner sees a few pages of a site, and is judged on pages that it has not seen."""

import random
import string

import pytest

from dust import RuleSet
from dust.learning.learner import Evidence
from dust.learning.proposals import Proposals
from dust.rules.actions import Drop
from dust.rules.notation import from_table, to_table
from dust.rules.rule import Context, Rule
from dust.rules.wording import tidy
from dust.url import resolve, split

SITE = "http://a.example"
HOSTS = ("a.example", "mirror.a.example")

# The aliases of page {n}. {w} and {W} are its name, {slug} its title, {ns} its folder and {path}
# its place in a tree; {x} is minted afresh for each URL, and so are {k}, a number, and {any}.
HABITS = {
    "tracker": ["/post?id={n}", "/post?id={n}&zx={x}", "/post?zx={x}&id={n}"],
    "default value": ["/list/{w}", "/list/{w}?page=1"],
    "default of several": ["/c/{w}", "/c/{w}?sort=name&dir=asc"],
    "order": ["/s?a={n}&b={w}", "/s?b={w}&a={n}"],
    "case in the path": ["/docs/{w}.aspx", "/Docs/{W}.aspx"],
    "case in the query": ["/v?name={w}", "/v?Name={W}"],
    "trailing slash": ["/{path}", "/{path}/"],
    "index file": ["/{path}/", "/{path}/index.html"],
    "extension": ["/{path}", "/{path}.html"],
    "prefix": ["/{path}", "/amp/{path}"],
    "suffix": ["/news/{slug}", "/news/{slug}/print"],
    "suffix in a file name": ["/a/{w}.html", "/a/{w}_print.html"],
    "doubled slash": ["/{path}", "//{path}"],
    "empty query": ["/{path}", "/{path}?"],
    "front controller": ["/{path}", "/index.php/{path}"],
    "session in the query": ["/{path}?s={x}"] * 3,
    "session in the path": ["/s-{x}/page/{n}"] * 3,
    "session before any path": ["/(S({x}))/{path}.aspx"] * 3,
    "session after a semicolon": ["/{path};jsessionid={x}"] * 2 + ["/{path}"],
    "session in a file name": ["/item-{n}-{x}.html"] * 3,
    "mirror in a folder": ["/v2/{path}", "/latest/{path}"],
    "mirror on a port": ["/{path}", "http://a.example:8080/{path}"],
    "mirror on a host": ["http://mirror.a.example/{path}", "/{path}"],
    "www and https": ["/{path}", "https://a.example/{path}", "https://www.a.example/{path}"],
    "moving number": ["/story.php?id={n}", "/story/{n}", "/news/story_{n}.html"],
    "moving name": ["/go?section={ns}&page={w}", "/{ns}/{w}"],
    "renamed parameter": ["/show?article={n}", "/show?a={n}"],
    "escaped value": ["/doku.php?id={ns}:{w}", "/doku.php?id={ns}%3A{w}"],
    "escaped path": ["/wiki/Talk:{W}_(x)", "/wiki/Talk%3A{W}_%28x%29"],
    "escaped space": ["/find?q={ns}+{w}", "/find?q={ns}%20{w}"],
    "mediawiki": ["/wiki/{W}", "/w/index.php?title={W}", "/w/index.php?title={W}&printable=yes"],
    "mediawiki subpages": ["/wiki/{path}", "/index.php?title={path}"],
    "phpbb": [
        "/viewtopic.php?t={n}",
        "/viewtopic.php?f={k}&t={n}&sid={x}",
        "/viewtopic.php?t={n}&sid={x}",
        "/viewtopic.php?f={k}&t={n}&start=0&sid={x}",
    ],
    "smf": [
        "/index.php?topic={n}.0",
        "/index.php?PHPSESSID={x}&topic={n}.0",
        "/index.php?topic={n}.0;wap2",
        "/index.php?PHPSESSID={x}&topic={n}.0;wap2",
    ],
    "smf messages": ["/index.php?topic={n}.0"] + ["/index.php?topic={n}.msg{k}"] * 2,
    "trac": ["/ticket/{n}", "/ticket/{n}?replyto={k}", "/ticket/{n}?cversion=0&cnum_hist={k}"],
    "gitweb": ["/?p=r.git;a=blob;h={n};hb={x}", "/?p=r.git;a=blob;f={any};h={n};hb={x}"],
    "drupal": ["/node/{n}", "/?q=node/{n}", "/index.php?q=node/{n}", "/en/node/{n}"],
    "joomla": ["/index.php?option=com_content&id={n}:{any}&Itemid={k}"] * 3,
    "collections": ["/products/{slug}"] + ["/collections/{any}/products/{slug}"] * 2,
    "product code": ["/dp/B{n}", "/{any}/dp/B{n}", "/{any}/dp/B{n}/ref=sr_{k}?qid={k}"],
    "slug before a number": ["/{any}-p-{n}.html"] * 3,
    "slug after a number": ["/threads/{n}-{any}"] * 2 + ["/threads/{n}"],
    "slug or none": ["/users/{n}-{slug}", "/users/{n}"],
    "xenforo": ["/threads/{any}.{n}/"] * 2 + ["/threads/{n}/"],
    "categories": ["/shop/{any}/{slug}.html", "/shop/{any}/{any}/{slug}.html", "/shop/{slug}.html"],
    "discourse": ["/t/{slug}/{n}", "/t/{slug}/{n}/{k}", "/t/{slug}/{n}/{k}?u={any}", "/t/{n}"],
    "questions": ["/questions/{n}/{slug}", "/questions/{n}", "/q/{n}"],
    "dates": ["/{ns}/{slug}/", "/20{d}/{d}/{ns}/{slug}/"],
}


def word(pick):
    return "".join(pick.choices(string.ascii_lowercase, k=pick.randint(4, 8)))


def address(template, n, copy=0):
    page, fresh = random.Random(n), random.Random(f"{n} {copy}")
    name, folder = word(page), ("guide", "api", "notes", "misc", "team")[n % 5]
    text = template.format(
        n=n + 100,
        w=name,
        W=name.title(),
        ns=folder,
        slug="-".join(word(page) for _ in range(2 + n % 3)),
        path="/".join([folder, word(page), name][-1 - n % 3 :]),
        x=f"{fresh.getrandbits(64):016x}",
        k=fresh.randint(2, 9999),
        d=10 + n % 13,
        any="-".join(word(fresh) for _ in range(fresh.randint(1, 3))),
    )
    return resolve(text if "://" in text else SITE + text)


def site(templates, numbers):
    return {address(t, n, copy): n for n in numbers for copy, t in enumerate(templates)}


def learned(pages):
    """The rules that a crawl has after it has fetched the pages, skipping what it can."""
    rules, seen, proposals = RuleSet(), {}, Proposals()
    for text, content in pages.items():
        url = split(text)
        forms = {rules.trace(other)[0]: same for other, same in seen.items()}
        form = rules.trace(url)[0]
        if form not in forms:
            seen[url] = content
            proposals.note(form, [other for other, same in forms.items() if same == content])
            actions = proposals.take_due()
            for name in HOSTS if actions else ():
                evidence = Evidence(name, seen, rules)
                evidence.study(actions, min_support=3)
                rules = evidence.rules
    return rules


def studied(pages):
    """The rules from pages that have all been fetched."""
    evidence = Evidence("a.example", {split(url): n for url, n in pages.items()}, RuleSet())
    proposals, clusters = Proposals(), {}
    for url, content in evidence.forms.items():
        proposals.note(url, clusters.setdefault(content, []))
        clusters[content].append(url)
    evidence.study(proposals.take_due(), min_support=3)
    return evidence.rules


def described(rules):
    return [tidy(rule).describe() for rule in all_rules(rules)]


def all_rules(rules):
    return [rule for name in HOSTS for rule in rules.learned(name)]


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_is_learned_from_a_few_pages(habit):
    templates = HABITS[habit]
    rules = learned(site(templates, range(30)))
    unseen = site(templates, range(1000, 1030))
    classes = {(rules.normal_form(url), n) for url, n in unseen.items()}
    assert len(classes) == len({form for form, _ in classes}) == 30, described(rules)
    assert len(all_rules(rules)) <= len(templates), described(rules)
    for rule in all_rules(rules):
        assert from_table(to_table(rule)) == rule
        for url in map(split, unseen):
            assert tidy(rule).apply(url) == rule.apply(url)


def test_a_rule_holds_only_in_its_context():
    pages = site(["/doku.php?id={w}"], range(30))
    pages |= dict.fromkeys(site(["/doku.php?id={w}&do=login"], range(30)), "login")
    pages |= {url: ("edit", n) for url, n in site(["/doku.php?id={w}&do=edit"], range(30)).items()}
    assert described(studied(pages)) == ["ignore the parameter id on /doku.php when do is login"]


def test_one_name_has_two_meanings():
    pages = site(["/post/{n}", "/post/{n}?ref={x}"], range(30))
    pages |= {url: url for url in site(["/code/{n}", "/code/{n}?ref={x}"], range(30))}
    assert described(studied(pages)) == ["ignore the parameter ref on /post/*"]


def test_only_the_default_value_is_dropped():
    pages = site(["/list/{w}", "/list/{w}?page=1"], range(30))
    pages |= {url: url for url in site(["/list/{w}?page=2", "/list/{w}?page=3"], range(30))}
    assert described(studied(pages)) == ["ignore the parameter page on /list/* when page is 1"]


def test_a_value_that_names_a_kind_of_page_is_not_generalized():
    rules = studied(site(["/docs/en/{w}", "/docs/us/{w}"], range(30)))
    english, american, german = (f"{SITE}/docs/{code}/new" for code in ("en", "us", "de"))
    assert rules.normal_form(english) == rules.normal_form(american) != rules.normal_form(german)


@pytest.mark.parametrize("seed", range(10))
def test_a_mirror_that_is_a_fifth_false_gives_no_rule(seed):
    pick = random.Random(seed)
    pages = site(["/stable/{path}"], range(200))
    mirrored = site(["/devel/{path}"], range(200))
    pages |= {url: url if pick.random() < 0.2 else n for url, n in mirrored.items()}
    assert described(studied(pages)) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_file_that_is_unchanged_in_most_commits_gives_no_rule(seed):
    pick = random.Random(seed)
    commits = [f"{pick.getrandbits(64):x}" for _ in range(12)]
    pages = {}
    for name in range(20):
        version = 0
        for commit in commits:
            version += pick.random() < 0.12
            pages[f"{SITE}/tree/f{name}.txt?id={commit}"] = name, version
    assert described(studied(pages)) == []


def test_a_general_rule_supersedes_a_narrow_one():
    narrow = Rule(Drop(("sid",)), Context("/a/*"))
    pages = site(["/a/{n}", "/a/{n}?sid={x}", "/b/{n}", "/b/{n}?sid={x}"], range(9))
    seen = {split(url): (url[len(SITE) + 1], n) for url, n in pages.items()}
    evidence = Evidence("a.example", seen, RuleSet(learned={"a.example": [narrow]}))
    study = evidence.study([narrow.action], min_support=3)
    assert [finding.rule.describe() for finding in study.found] == [
        "ignore the parameter sid on /*/*"
    ]
    assert study.superseded == [narrow]


def test_a_rule_that_the_notation_cannot_hold_is_not_learned():
    assert described(studied(site(["/p/{n}", "/p/{n}?^odd={x}"], range(9)))) == []


@pytest.mark.parametrize(("depth", "is_due"), [(15, True), (40, False)])
def test_the_urls_of_a_maze_propose_nothing(depth, is_due):
    proposals = Proposals()
    for n in range(3):
        page = f"{SITE}{'/more' * depth}/{n}"
        proposals.note(split(f"{page}/print"), [split(page)])
    assert bool(proposals) is is_due
