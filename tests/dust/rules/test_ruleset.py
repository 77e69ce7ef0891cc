from pathlib import Path

import pytest

from dust import RuleSet
from dust.rules.actions import Drop, Rewrite
from dust.rules.files import format_rules, parse_rules
from dust.rules.rule import Context, Rule
from dust.rules.wording import tidy
from dust.url import resolve, split

SITE = "http://a.example"


def written(source, name="a.example.toml"):
    return parse_rules(source, Path(name))


@pytest.mark.parametrize(
    ("rule", "address", "expected"),
    [
        ('drop = ["sid", "utm_*"]', "/a?utm_x=1&id=2&sid=3", "/a?id=2"),
        ('drop = "sid"', "/a;sid=1/b?x=1;sid=2", "/a/b?x=1"),
        ('drop = "sid"', "/a?a=2&a=1&b=%26", "/a?a=2&a=1&b=%26"),
        ('drop = "größe"', "/a?größe=1", "/a"),
        ('drop = "t%5b%5d"', "/a?t%5B%5D=1", "/a"),
        ('keep = ["id"]', "/a?x=1&id=2", "/a?id=2"),
        ("keep = []", "/a?x=1", "/a"),
        ("sort = true", "/a?b=2&a=9&a=1", "/a?a=9&a=1&b=2"),
        ('lowercase = "path"', "/A%c3%a9?Q=X", "/a%C3%A9?Q=X"),
        ('repeated = "set"', "/?f=b&a&f=a&f=b", "/?a&f=a&f=b"),
        ('repeated = "First"', "/?p=1&a=x&p=2", "/?p=1&a=x"),
        ('repeated = "last"', "/?p=1&a=x&p=2", "/?a=x&p=2"),
        ("unescape = true", "/a%3Ab%2Fc?x=a%3Ab%20c%26%2B", "/a:b%2Fc?x=a:b+c%26%2B"),
        ('drop = "x"\npath = "/a/*"', "/a/b/c?x=1", "/a/b/c?x=1"),
        ('drop = "x"\npath = "/a/**"', "/a/b/c?x=1", "/a/b/c"),
        ('drop = "x"\npath = "/%7eme/**"', "/~me/?x=1", "/~me/"),
        ('drop = "x"\nexcept = "/a"', "/a?x=1", "/a?x=1"),
        ('drop = "x"\nwhen = { do = ["in", "out"] }', "/?do=out&x=1", "/?do=out"),
        ('drop = "x"\nwhen = { x = 1 }', "/?x=1&x=2", "/?x=1&x=2"),
        ('drop = "x"\nunless = { do = "*" }', "/?do&x=1", "/?do&x=1"),
        ('from = "/s.php?id={n:digits}"\nto = "/s/{n}"', "/s.php?p=2&id=7", "/s/7?p=2"),
        ('from = "/s.php?id={n:digits}"\nto = "/s/{n}"', "/s.php?id=x", "/s.php?id=x"),
        ('from = "/q/{n}/*"\nto = "/q/{n}/*"', "/q/7/title", "/q/7/*"),
        ('from = "/w/{t}"\nto = "/?title={t}"', "/w/R&D", "/?title=R%26D"),
        ('from = "/?title={t}"\nto = "/w/{t}"', "/?title=why?", "/w/why%3F"),
        ('from = "/{x...}"\nto = "/a/{x...}"', "/b", "/b"),
        ('alias = "www.a.example:81"\nto = "a.example"', "http://www.a.example:81/x", "/x"),
        ("regex = '/v(\\d)/'\nto = '/\\1/'", "/v2/x", "/2/x"),
        ("regex = '^http'\nto = 'file'", "/x", "/x"),
        ("regex = '(a|aa)+$'\nto = ''", f"/{'a' * 90}!", f"/{'a' * 90}!"),
        ("regex = '.'\nto = '\\g<0>'", "/x", "/x"),
        ("regex = 'b+'\nto = '\\g<0>\\g<0>\\g<0>/'", "/b", "/b"),
    ],
)
def test_a_written_rule(rule, address, expected):
    file = written(f"[[rule]]\n{rule}")
    assert RuleSet([file]).normal_form(resolve(address, SITE)) == SITE + expected
    assert written(format_rules(file.hosts, [(file.rules[0], "a\nnote")])) == file


@pytest.mark.parametrize(
    ("source", "address", "expected"),
    [
        ("", "/a?x=1", "/a"),
        ("learn = false", "/a?x=1", "/a?x=1"),
        ('never_merge = "/a"', "/a?x=1", "/a?x=1"),
        ('never_merge = "/**?*x=2"', "/a?x=1", "/a"),
        ('[[rule]]\nkeep = ["x"]', "/a?x=1&y=2", "/a?x=1"),
        ('[[rule]]\nfrom = "/old"\nto = "/newer"', "/newer", "/newer"),
    ],
)
def test_a_file_outranks_learned_rules(source, address, expected):
    learned = {"a.example": [Rule(Drop(("x",))), Rule(Rewrite("/newer", "/old"))]}
    assert RuleSet([written(source)], learned).normal_form(SITE + address) == SITE + expected


def test_the_most_specific_file_decides():
    files = [written('hosts = "*.example"\nlearn = false\ncontent = "p"'), written("learn = true")]
    rules = RuleSet(files)
    assert (rules.written("a.example").learn, rules.written("a.example").content) == (True, "p")
    assert (rules.written("b.example").learn, rules.written("b.test").learn) == (False, None)


@pytest.mark.parametrize("text", ["", "not a URL", "mailto:a@a.example", "http://[", "/a"])
def test_text_that_is_no_url_is_its_own_form(text):
    assert RuleSet().normal_form(text) == text


@pytest.mark.parametrize(
    ("source", "target", "path"),
    [("{a...}/print", "{a...}", "/print"), ("/{a}", "/?t={a}", "/R&D")],
)
def test_tidying_changes_no_result(source, target, path):
    rule = Rule(Rewrite(source, target), Context(path))
    url = split(SITE + path)
    assert tidy(rule).apply(url) == rule.apply(url) != url
