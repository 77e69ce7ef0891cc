import random

from dust import RuleSet, learn
from dust.learning import sampling
from dust.learning.evaluation import evaluate
from dust.rules.actions import Drop
from dust.rules.rule import Rule
from dust.rules.ruleset import SiteRules


def tracked(host, numbers, folder="p"):
    return [
        (f"http://{host}/{folder}/{n}{query}", (host, folder, n))
        for n in numbers
        for query in ("", f"?s=a{n}", f"?s=b{n}")
    ]


def described(learned):
    return {site: [f.rule.describe() for f in findings] for site, findings in learned.items()}


def loses_nothing(pages, learned):
    rules = RuleSet(learned={site: [f.rule for f in fs] for site, fs in learned.items()})
    firsts = {}
    return all(firsts.setdefault(rules.normal_form(url), page) == page for url, page in pages)


def test_each_site_has_its_own_rules():
    distinct = [(url, url) for url, _ in tracked("b.example", range(20))]
    learned = learn([*tracked("a.example", range(20)), *distinct, ("dns:a.example", 1)])
    assert described(learned) == {"a.example": ["ignore the parameter s on /p/*"]}
    assert learned["a.example"][0].support == 40


def test_a_few_duplicates_give_no_rule():
    assert learn(tracked("a.example", range(4))) == {}


def test_known_rules_and_sites_that_must_not_learn_give_nothing_new():
    pages = tracked("a.example", range(20))
    assert learn(pages, RuleSet(learned={"a.example": [Rule(Drop(("s",)))]})) == {}
    assert learn(pages, RuleSet([SiteRules(("a.example",), learn=False)])) == {}


def test_a_mirror_on_another_site():
    pages = [(f"http://{host}/d/{n}", n) for n in range(30) for host in ("a.test", "copy.test")]
    assert described(learn(pages)) == {
        "copy.test": ["treat http://copy.test/{rest...} as http://a.test/{rest...} on /d/*"]
    }


def test_a_false_mirror_on_another_site():
    pick = random.Random(0)
    pages = [(f"http://a.test/d/{n}", n) for n in range(300)]
    pages += [(f"http://copy.test/d/{n}", n if pick.random() < 0.8 else -n) for n in range(300)]
    assert learn(pages) == {}


def test_counter_examples_outside_the_sample_narrow_a_rule(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_COPIES", 40)
    pages = [page for folder in "abcd" for page in tracked("a.example", range(200), folder)]
    pages += [(url, url) for url, _ in tracked("a.example", range(5), "z")]
    learned = learn(pages)
    assert described(learned) == {"a.example": ["ignore the parameter s on /*/* except on /z/**"]}
    assert learned["a.example"][0].support == 1600
    assert loses_nothing(pages, learned)


def test_a_single_counter_example_is_not_lost():
    pages = [*tracked("a.example", range(2000)), ("http://a.example/p/777?s=other", "other")]
    assert loses_nothing(pages, learn(pages))


def test_a_huge_cluster():
    pages = [(f"http://a.example/login?next={n}", "login") for n in range(5000)]
    assert described(learn(pages)) == {"a.example": ["ignore the parameter next on /login"]}


def test_the_comparison_is_on_clusters_that_were_held_out():
    before, after = evaluate(dict(tracked("a.example", range(100))), RuleSet())
    assert 100 < before.urls == before.fetched == 3 * after.fetched < 200
    assert (before.avoided, after.avoided, after.false_positive_rate, after.rules) == (0, 1, 0, 1)
    assert round(after.reduction, 2) == 0.67
