"""What holds for any URL and any set of rules."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dust import RuleSet
from dust.learning.alignment import align
from dust.learning.learner import Evidence
from dust.learning.proposals import candidates
from dust.learning.tokens import tokenize
from dust.rules.actions import (
    Alias,
    Drop,
    Keep,
    Lowercase,
    Repeated,
    Rewrite,
    Sort,
    Substitute,
    Unescape,
)
from dust.rules.notation import from_table, to_table
from dust.rules.rule import Context, Rule
from dust.rules.ruleset import SiteRules
from dust.rules.wording import tidy
from dust.url import resolve, split

seeded = settings(derandomize=True, deadline=None, database=None)

WORDS = ["a", "b", "B", "7", "12", "x-y-z", "s_3.html", "", "n:p", "n%3Ap", "%7e", "é", "a b"]
ODD = [*"*{}^?&=;,%'\\|", "..", "%2e", "%2F", "{a}", "a=1;s=2"]
ACTIONS = [
    *map(Repeated, ("set", "first", "last")),
    *(Sort(), Unescape(), Lowercase("path"), Lowercase("all"), Drop(("a",)), Keep(("b*",))),
    *(Alias("a.example", "b.example"), Alias("b.example", "https://a.example")),
    *(Rewrite("/{x}/{y}", "/{y}/{x}"), Rewrite("/{x...}", "/a/{x...}")),
    *(Rewrite("/{x}", "/?a={x}"), Rewrite("?b={x}", "/{x}"), Substitute("b", "/../")),
]


def random_url(pick):
    def word():
        return pick.choice(ODD if pick.random() < 0.1 else WORDS)

    path = "/".join(word() for _ in range(pick.randint(1, 3)))
    query = "&".join(
        f"{pick.choice(['a', 'b', word()])}={word()}" for _ in range(pick.randrange(3))
    )
    return resolve(f"http://{pick.choice('aaab')}.example/{path}{'?' if query else ''}{query}")


def random_rules(pick):
    """Rules as people write them, and as the learner proposes them."""
    urls = [split(random_url(pick)) for _ in range(3)]
    actions = ACTIONS + candidates(urls[0], urls[1:])
    contexts = [Context(), Context(), Context("/*"), Context(unless=(("b", ("*",)),))]
    return [Rule(action, pick.choice(contexts)) for action in pick.sample(actions, 4)]


@pytest.mark.parametrize("seed", range(5))
def test_normal_forms_are_deterministic_and_idempotent(seed):
    pick = random.Random(seed)
    for _ in range(40):
        written = [SiteRules(("*.example",), tuple(random_rules(pick)[:1]), ("/b/**",))]
        learned = {site: random_rules(pick) for site in ("a.example", "b.example")}
        rules = RuleSet(written, learned)
        for url in (random_url(pick) for _ in range(10)):
            form = rules.normal_form(url)
            assert form == rules.normal_form(form) == RuleSet(written, learned).normal_form(url)


@pytest.mark.parametrize("seed", range(5))
def test_learned_rules_lose_no_page_and_can_be_stored(seed):
    pick, count = random.Random(seed), 0
    for _ in range(15):
        truth = RuleSet(learned={"a.example": random_rules(pick)})
        urls = [random_url(pick) for _ in range(60)]
        pages = {split(u): truth.normal_form(u) for u in [*urls, *map(truth.normal_form, urls)]}
        evidence = Evidence("a.example", pages, RuleSet())
        proposed = [a for url in [*pages][:15] for a in candidates(url, [split(pages[url])])]
        for finding in evidence.study(dict.fromkeys(proposed), min_support=1).found:
            rule, count = finding.rule, count + 1
            assert from_table(to_table(rule)) == rule
            assert [tidy(rule).apply(url) for url in pages] == [rule.apply(url) for url in pages]
        assert {evidence.forms[evidence.rules.trace(u)[0]] == pages[u] for u in pages} == {True}
    assert count


@seeded
@given(st.text() | st.text("ab1%3AF_."))
def test_tokens_join_again(text):
    tokens = tokenize(text)
    assert "".join(tokens) == text
    assert all(tokens)


@seeded
@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=6))
def test_alignment_keeps_every_sequence(sequences):
    columns = align(sequences)
    rows = [[column[row] for column in columns if column[row]] for row in range(len(sequences))]
    assert rows == sequences
    assert all(map(any, columns))


@seeded
@given(st.text("aA/?&=;%2e7F.# é"))
def test_a_url_in_parts_is_the_same_url(rest):
    url = split(resolve(f"http://a.example/{rest}"))
    assert split(resolve(str(url))) == url
