import json
from xml.sax.saxutils import escape

import pytest

from dust import RuleFileError, RuleSet, read_rules
from dust.exchange import transfer
from dust.rules.files import format_rules
from dust.rules.hints import clean_param_rules
from dust.rules.notation import from_table

SITE = "http://a.example"


def discarder(processor, args, include, exclude=()):
    patterns = {"include": [include], "exclude": list(exclude)}
    return json.dumps([{"args": args, "order": 0, "processor": processor, "urlPattern": patterns}])


def nutch(pattern, substitution=""):
    rule = f"<pattern>{escape(pattern)}</pattern><substitution>{substitution}</substitution>"
    return f'<?xml version="1.0"?><regex-normalize><regex>{rule}</regex></regex-normalize>'


def imported(tmp_path, source):
    """The rules after they have gone through rule files, and what was left out."""
    (tmp_path / "source").write_text(source, "utf-8-sig")
    found = transfer.read_foreign(tmp_path / "source")
    for hosts, rules in found.rules.items():
        transfer.save(tmp_path, hosts, format_rules(hosts, [(r, "") for r in rules]).encode())
    return RuleSet(read_rules(tmp_path)), found.left_out


@pytest.mark.parametrize(
    ("source", "url", "expected"),
    [
        (discarder("queryRemoval", ["s"], ""), "/?s=1&t=2", "/?t=2"),
        (discarder("queryRemoval", ["s"], "example"), "/?s=1", "/"),
        (discarder("queryRemoval", ["s"], "b.example"), "/?s=1", "/?s=1"),
        (discarder("queryRemoval", ["s"], "a.example/p"), "/post/1?s=1", "/post/1"),
        (discarder("queryRemoval", ["s"], "a.example/p|"), "/post?s=1", "/post?s=1"),
        (discarder("queryRemoval", ["s"], "a.example?do=a&do=b"), "/?do=b&s=1", "/?do=b"),
        (discarder("queryRemoval", ["s"], "a.example", ["/x"]), "/x/y?s=1", "/x/y?s=1"),
        (discarder("queryRemovalExcept", ["id"], "a.example"), "/?s=1&id=2", "/?id=2"),
        (discarder("subpathRemoval", [0], "a.example/*/dp"), "/name/dp/7", "/dp/7"),
        (discarder("subpathRemoval", [1], "a.example"), "/a/b/c/d", "/a/*/c/d"),
        (discarder("normalizer", [], ""), "http://www2.a.example/x/", "/x"),
        (nutch(r"(?i);sid=.*?(\?|$)", "$1"), "/a;SID=1?b=2", "/a?b=2"),
        (discarder("queryRemoval", ["s"], "a.example/Post"), "/pOST?s=1&S=2", "/pOST?S=2"),
        (discarder("queryRemoval", ["s"], "a.example", ["/x"]), "/X?s=1", "/X?s=1"),
        (discarder("queryRemoval", ["s"], "a.example", ["?do=a"]), "/?Do=A&s=1", "/?Do=A&s=1"),
        (discarder("queryRemoval", ["s"], "https://a.example"), "/?s=1", "/?s=1"),
        (discarder("queryRemoval", ["s"], "HTTP://a.example"), "/?s=1", "/"),
        (discarder("queryRemoval", ["v"], "a.example"), "/a;v=1?b=2;v=3", "/a;v=1?b=2;v=3"),
        (discarder("queryRemovalExcept", ["b"], "a.example"), "/?b=2;v=3", "/?b=2;v=3"),
        (nutch(r"/[a-c[x-z]]+$", "/"), "/axbz", "/"),
        (nutch(r"/[a-z&&[^q]]$", "/"), "/q", "/q"),
        (nutch(r"/[a-z&&[^q]]$", "/"), "/r", "/"),
        (nutch(r"\?&", r"\?"), "/a?&b=2", "/a?b=2"),
        (nutch(r"/((?i)index)\Q.h+\E(?<n>\d)", r"/\$${n}"), "/INDEX.h+5", "/$5"),
        (nutch(r"(a|aa)+$"), f"/{'a' * 90}!", f"/{'a' * 90}!"),
    ],
)
def test_import(tmp_path, source, url, expected):
    rules, left_out = imported(tmp_path, source)
    assert rules.normal_form(url if "://" in url else SITE + url) == SITE + expected
    assert not left_out


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (discarder("magic", [], ""), "no rule does what magic does"),
        (discarder("queryRemoval", ["s"], "a.example#top"), "only a host, a path and a query"),
        (discarder("queryRemoval", ["s"], "a.example", ["m.a.example"]), "except the host"),
        (nutch("("), "not a valid regular expression"),
        (nutch("[a--c[q]]"), "means something else"),
    ],
)
def test_what_cannot_be_imported_is_told(tmp_path, source, cause):
    rules, left_out = imported(tmp_path, source)
    assert not rules.files
    assert cause in left_out[0]


@pytest.mark.parametrize(
    "source", ["", "{}", "[1]", '[{"processor": 1}]', "<a>", "<a/>", "[" * 9999], ids=len
)
def test_a_file_of_another_kind(tmp_path, source):
    with pytest.raises(RuleFileError, match=r"source: (not valid|expected)"):
        imported(tmp_path, source)


def test_no_file_is_overwritten_and_none_is_written_twice(tmp_path):
    (tmp_path / "a.example.toml").write_text("learn = false")
    rules = b"[[rule]]\ndrop = 's'"
    assert transfer.save(tmp_path, ["a.example"], rules).name == "a.example-2.toml"
    assert transfer.save(tmp_path, ["a.example"], rules) is None
    assert (tmp_path / "a.example.toml").read_text() == "learn = false"


@pytest.mark.parametrize(
    "table",
    [
        {"drop": ["s"]},
        {"keep": ["do"], "path": "/p/**", "except": "/p/1/**"},
        {"drop": ["s"], "path": "/p/*"},
        {"drop": ["s"], "path": "/p", "when": {"do": ["a", "b"]}},
        {"drop": ["s"], "unless": {"do": "a"}},
    ],
)
def test_rules_exported_for_the_discarder_come_back_alike(tmp_path, table):
    rules = {"a.example": [from_table(table)]}
    text, not_exported = transfer.export(rules, "discarder", lambda host: ())
    back, not_imported = imported(tmp_path, text)
    assert not_exported == not_imported == []
    for path in ("/", "/p", "/px", "/p/1", "/p/1/2"):
        for url in (f"{SITE}{path}?s=1{more}" for more in ("", "&do=a", "&do=c")):
            assert back.normal_form(url) == RuleSet(learned=rules).normal_form(url)


def test_clean_param_lines_are_short_and_warn_where_they_are_wider():
    many = from_table({"drop": sorted(f"name-{n}" for n in range(200)), "path": "/shop/**"})
    rules = {"a.example": [many, from_table({"drop": "s", "path": "/p/*"})]}
    text, _ = transfer.export(rules, "clean-param", lambda host: ())
    assert max(map(len, text.splitlines())) <= 500
    assert clean_param_rules(text)[0] == many
    assert text.count("also covers longer paths") == 1
    assert text.endswith("longer paths.\nClean-param: s /p/\n")


@pytest.mark.parametrize("format", ["clean-param", "discarder"])
@pytest.mark.parametrize("table", [{"sort": True}, {"drop": "utm_*"}, {"from": "/a", "to": "/b"}])
def test_what_cannot_be_exported_is_told(format, table):
    rule = from_table(table)
    text, left_out = transfer.export({"a.example": [rule]}, format, lambda host: ())
    assert text.strip() in ("", "[]")
    assert left_out[0].startswith(f"a.example: {rule.describe()}: the format")


def test_exports_merge_nothing_that_is_never_merged(tmp_path):
    rules = {"a.example": [from_table({"drop": "s"}), from_table({"drop": "t", "path": "/p/**"})]}
    never = {"a.example": ["/old/**", "https://a.example/x?y=*"]}.get
    back, _ = imported(tmp_path, transfer.export(rules, "discarder", never)[0])
    forms = [back.normal_form(f"{SITE}{path}?s=1") for path in ("/old/1", "/x", "/new")]
    assert forms == [f"{SITE}/old/1?s=1", f"{SITE}/x?s=1", f"{SITE}/new"]
    text, left_out = transfer.export(rules, "clean-param", never)
    assert "Clean-param: t /p/" in text and "never_merge" in left_out[0]
