import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dust import RuleSet
from dust.rules.hints import TRACKERS, clean_param_rules, no_vary_search_rules
from dust.rules.notation import from_table, to_table
from dust.url import split

SITE = "http://a.example"


def normal_form(rules, address):
    return RuleSet(learned={"a.example": rules}).normal_form(SITE + address).removeprefix(SITE)


@pytest.mark.parametrize(
    ("robots", "address", "expected"),
    [
        ("Clean-param: sid", "/a?sid=1&x=2", "/a?x=2"),
        ("\ufeffCLEAN-PARAM : &sid&ref # why\r\n", "/a?sid=1&ref=2", "/a"),
        ("Clean-param: sid", "/a?SID=1", "/a?SID=1"),
        ("Clean-param: sid /forum", "/forums/a/b?sid=1", "/forums/a/b"),
        ("Clean-param: sid /forum", "/shop?sid=1", "/shop?sid=1"),
        ("Clean-param: s /f*/t.php", "/f1/old/t.php?s=1", "/f1/old/t.php"),
        ("Clean-param: s /two words", "/two?s=1", "/two?s=1"),
        ("Clean-param: s /{x}", "/a?s=1", "/a?s=1"),
        ("Clean-param: *", "/a?s=1", "/a?s=1"),
        ("# Clean-param: s\nClean-param:", "/a?s=1", "/a?s=1"),
    ],
)
def test_clean_param(robots, address, expected):
    assert normal_form(clean_param_rules(robots), address) == expected


def test_lines_with_one_path_pool():
    rules = clean_param_rules("Clean-param: a\nClean-param: c /x\nClean-param: b /")
    assert [rule.describe() for rule in rules] == [
        "ignore the parameters a, b",
        "ignore the parameter c on /x**",
    ]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ('params=("a")', "?c=3&b=2"),
        ('params=("a";note "b")', "?c=3"),
        ("params", ""),
        ('params, except=("b")', "?b=2"),
        ('except=("b")', "?b=2"),
        ("except=()", ""),
        ("key-order", "?a=1&b=2&c=3"),
        ('key-order, params=("a"), future=1', "?b=2&c=3"),
    ],
)
def test_no_vary_search(header, expected):
    rules = no_vary_search_rules(header, split(f"{SITE}/p"))
    assert normal_form(rules, "/p?c=3&a=1&b=2") == "/p" + expected


@pytest.mark.parametrize(
    "header",
    ["", "é", "params=()", "params=?0", "params=(a)", 'params("a")', "key-order=1", "except"]
    + [f'key-order, params={value}, except=("b")' for value in ("?0", '("a")')],
)
def test_an_empty_or_invalid_header_gives_no_rule(header):
    assert no_vary_search_rules(header, split(f"{SITE}/p")) == []


def test_a_kept_name_is_kept_in_each_spelling():
    rules = no_vary_search_rules('except=("a+b" "t[]" "%C3%A9")', split(f"{SITE}/p"))
    query = "?a+b=1&a%20b=2&t[]=3&t%5B%5D=4&%C3%A9=5"
    assert normal_form(rules, f"/p{query}&x=6") == f"/p{query}"


@pytest.mark.parametrize(
    ("path", "pattern"),
    [("/", "/*"), ("/shop/hat", "/shop/*"), ("/shop/hat/", "/shop/*/"), ("/u/7/a", "/u/*/*")],
)
def test_a_header_speaks_for_its_folder(path, pattern):
    assert no_vary_search_rules("params", split(SITE + path))[0].context.path == pattern


def test_trackers():
    assert normal_form([TRACKERS], "/a?utm_source=x&id=1&fbclid=y&ref=z") == "/a?id=1&ref=z"


@settings(derandomize=True, deadline=None)
@given(st.text('ab*{}/&?=,;%+" ()#é'))
def test_any_hint_gives_rules_that_can_be_stored(text):
    rules = clean_param_rules(f"Clean-param: {text}")
    for header in (text, f'params=("{text}")', f'except=("{text}")'):
        rules += no_vary_search_rules(header, split(f"{SITE}/p"))
    assert [from_table(to_table(rule)) for rule in rules] == rules
