from pathlib import Path

import pytest

from dust import RuleFileError, RuleSet
from dust.rules.files import parse_rules
from dust.rules.patterns import url_matches
from dust.rules.profile import Login


def profile(text, name="a.test.toml"):
    return parse_rules(text, Path(name))


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        *((f"delay = {typed}", "delay", 1.5) for typed in ("1.5", '"1.5"', '"1,5 s"', '"1500ms"')),
        ('Depth = " 4"', "depth", 4),
        ('threshold = "0.9"', "threshold", 0.9),
        ('never_merge = "/a/**, /my file.html"', "never_merge", ("/a/**", "/my%20file.html")),
        ("concurrency = 2.0", "concurrency", 2),
        ('seeds = "https://a.test/"', "seeds", ("https://a.test/",)),
        (
            'seeds = "https://a.test/a,b, https://a.test/c"',
            "seeds",
            ("https://a.test/a,b", "https://a.test/c"),
        ),
        ('exclude = "/a/** /my files/*"', "exclude", ("/a/**", "/my%20files/*")),
        (
            'headers = { x-TOKEN = 7, "accept:" = "a" }',
            "headers",
            (("X-Token", "7"), ("Accept", "a")),
        ),
        ('headers = { cookie = "a=1; b=2" }', "cookies", (("", "a=1; b=2"),)),
        ('[Login]\nURL = "u"\nfields.pin = 12', "login", Login("u", (("pin", "12"),))),
    ],
)
def test_as_people_type_it(text, key, value):
    assert getattr(profile(text), key) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("delay = -1", "delay: expected seconds"),
        ('delay = "1,500"', "delay: expected seconds"),
        ("delay = nan", "delay: expected seconds"),
        ("concurrency = 0", "from 1"),
        ("depth = 2.5", "whole number"),
        ('render = "yes"', "true or false"),
        ('include = "docs"', "must start with /"),
        ('include = "/docs#top"', "never sent"),
        ('seed = "https://a.test/"', "did you mean seeds"),
        ('headers = "X-A: s3cret"', "expected a table"),
        ('headers = { a = "s3cret", A = "b" }', "given twice"),
        ('headers = { a = "s3cret ${A B}" }', "is written"),
        ('headers = { a = "$TOKEN" }', "write"),
        ('cookies = { a = ["s3cret"] }', "cookies: a: expected text"),
        ('[login]\nurl = "u"', "fields: missing"),
        ('[login]\nurl = "u"\nfields = { a = "b" }\ndelay = 2', "above the line"),
        ('[login]\nurl = "u"\nfields = { a = "b" }\nlearn = false', "above the line"),
        ('[[rule]]\ndrop = "a"\ndelay = 2', "above the first"),
    ],
)
def test_a_mistake_is_named_and_shows_no_secret(text, cause):
    with pytest.raises(RuleFileError, match=cause) as error:
        profile(text)
    assert "s3cret" not in str(error.value)


def test_a_pattern_may_name_routes():
    [pattern] = profile('exclude = "/#/admin/**"').exclude
    assert url_matches(pattern, "https://a.test/#/admin/users")
    assert not url_matches(pattern, "https://a.test/#/setup")


def test_the_most_specific_file_decides():
    login = '\n[login]\nurl = "{}"\nfields.a = "b"'.format
    wide = profile('hosts = "*"\ndelay = 1\ndepth = 2\nexclude = "/a"' + login("wide"))
    merged = RuleSet([wide, profile('delay = 3\nexclude = "/b"' + login("own"))]).written("a.test")
    assert (merged.delay, merged.depth, merged.exclude, merged.login.url) == (
        3,
        2,
        ("/b", "/a"),
        "own",
    )
