from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tomlkit import dumps

from dust import RuleFileError, RuleSet, read_rules
from dust.rules.files import MAX_FILE_BYTES, parse_rules


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("lern = true", "lern: unknown key; did you mean learn?"),
        ('learn = "no"', "learn: expected true or false"),
        ("threshold = 90", "threshold: expected a number above 0 and at most 1"),
        ("threshold = nan", "threshold: expected a number"),
        ('duplicates = "keep"', "duplicates: expected one of"),
        ('remove = "p,"', "remove: not a CSS selector"),
        ('content = "div >"', "content: not a CSS selector"),
        ("hosts = []", "hosts: missing"),
        ('hosts = "a.example/docs"', "hosts: 'a.example/docs' is not a host name"),
        ('never_merge = "docs"', "never_merge: 'docs' must start with /"),
        ("learn =\xa0true", "look for curly quotes or no-break spaces"),
        ("drop = sid", "not valid TOML"),
        ('drop = ["sid"]', "drop: must stand under a line [[rule]]"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("rule = 1", "rule: each rule starts with a line [[rule]]"),
        *[
            (f"[[rule]]\nsort = true\n[[rule]]\n{rule}", f"rule 2: {message}")
            for rule, message in [
                ("", "no action: a rule takes exactly one of"),
                ('drop = "a"\nkeep = "b"', "drop and keep: a rule takes exactly one"),
                ('drop = "a"\nlearn = true', "learn: must stand above the first [[rule]]"),
                ('drop = "a"\nDROP = "b"', "DROP: given twice"),
                ("drop = []", "drop: names no parameter"),
                ('drop = "a, b"', "drop: 'a, b': give bare names in a list"),
                ('drop = "a=1"', "drop: 'a=1': give the name alone"),
                ("drop = true", "drop: expected text in quotes"),
                ('drop = "utm_.*"', "drop: 'utm_.*': patterns are not regular expressions"),
                ('drop = "a"\npath = "/a?b"', "path: '/a?b' must be a path alone"),
                ("drop = 'a'\npath = '/a/\\d+'", "path: '/a/\\\\d+': patterns are not regular"),
                ('drop = "a"\npath = "/a#b"', "path: '/a#b': the part from # on is never sent"),
                ('drop = "a"\nwhen = "do=in"', "when: expected parameters and their values"),
                ('drop = "a"\nwhen = { "d*" = "x" }', "when: wildcards stand in a parameter's"),
                ('from = "/a"', "to: from, alias and regex each need it"),
                ('from = "/{a}/{a}"\nto = "/"', "from: {a} stands twice"),
                ('from = "/{a}"\nto = "/{b}"', "to: {b} does not stand in from"),
                ('from = "/{a:int}"\nto = "/"', "from: '/{a:int}': a name in braces"),
                ('from = "/a/**"\nto = "/b/**"', "to: stars carry nothing over"),
                ('from = "http://b.example/a"\nto = "/"', "from: this file is not for b.example"),
                ('alias = "b.example"\nto = "a.example"', "alias: this file is not for b.example"),
                ('lowercase = "host"', "lowercase: expected one of"),
                ("sort = false", "sort: expected true"),
                ('regex = "("\nto = ""', "regex: not a valid regular expression"),
                ("regex = 'a'\nto = '\\2'", "to: not a valid"),
                ('regex = "(a{9999}){9999}"\nto = ""', "regex: too large"),
            ]
        ],
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_names_file_key_and_cause(source, message):
    with pytest.raises(RuleFileError) as error:
        parse_rules(source, Path("a.example.toml"))
    assert str(error.value).startswith("a.example.toml: ")
    assert message in str(error.value)


def test_a_file_as_people_save_it(tmp_path):
    source = '\ufeffHosts = "HTTPS://www.A.example:8443/"\r\n\r\n[Rule]\r\nDrop = " sid "\r\n'
    (tmp_path / "shop.TOML").write_bytes(source.encode())
    (tmp_path / "._shop.toml").write_bytes(b"\xff")
    rules = RuleSet(read_rules(tmp_path))
    assert rules.normal_form("http://a.example/?sid=1") == "http://a.example/"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xff\xfea\0", "save it as UTF-8"),
        (b" " * (MAX_FILE_BYTES + 1), "larger"),
        (None, "No such"),
    ],
    ids=["encoding", "size", "missing"],
)
def test_a_file_that_cannot_be_read(tmp_path, content, message):
    path = tmp_path / "a.example.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(RuleFileError, match=message):
        read_rules(path)


PIECES = [
    "/",
    "*",
    "**",
    "{a}",
    "{a...}",
    "{",
    "?",
    "a",
    "=",
    "&",
    "http://",
    "a.example",
    ":",
    "(",
]
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
values = texts | st.booleans() | st.lists(texts, max_size=2) | st.dictionaries(texts, texts)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.sampled_from(["from", "alias", "regex"]),
    texts,
    texts,
    st.sampled_from(["path", "when"]),
    values,
)
def test_any_rule_is_refused_clearly_or_can_be_applied(action, source, target, key, value):
    for rule in ({action: source, "to": target}, {"drop": source, key: value}):
        try:
            rules = RuleSet([parse_rules(dumps({"rule": [rule]}), Path("a.example.toml"))])
        except RuleFileError as error:
            assert str(error).startswith("a.example.toml: rule 1: ")
        else:
            form = rules.normal_form("http://a.example/a/a?a=a")
            assert rules.normal_form(form) == form
