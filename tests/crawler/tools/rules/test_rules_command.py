import io
import json
import sys

import pytest
from scrapy.cmdline import execute
from scrapy.settings import Settings

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.engine.url import Entry, State
from crawler.options import Options
from crawler.store import crawls, urls
from crawler.store import rules as stored
from crawler.store.database import opened
from dust.rules.notation import from_table
from web import article

URL = "http://a.example/p/999"
PAGES = [(f"http://a.example/p/{n}{q}", n) for n in range(40) for q in ("", f"?s={n}", f"?s=x{n}")]


@pytest.fixture
def rules(tmp_path, monkeypatch, capsysbinary):
    """Runs `scrapy rules` in an empty folder, and gives its output or, if it fails, its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "crawler.settings")
    (tmp_path / "log.tsv").write_text("url\tdigest\n" + "".join(f"{u}\t{n}\n" for u, n in PAGES))

    def run(*args, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit:
            execute(["scrapy", "rules", *args], Settings({"COMMANDS_MODULE": "crawler.commands"}))
        out, run.notes = (text.decode(errors="replace") for text in capsysbinary.readouterr())
        assert exit.value.code == status, run.notes
        return run.notes if status else out

    return run


def listed(rules, *args):
    return [json.loads(line) for line in rules("list", "--format", "jsonl", *args).splitlines()]


def store(*records):
    with opened(Options.db, create=True) as connection:
        stored.save(connection, records)


def record(site="a.example", source=Source.LEARNED, **evidence):
    return RuleRecord(site, from_table({"drop": "s"}), source, **evidence)


def test_learn_from_a_log_and_apply(rules):
    report = " ".join(rules("learn", "log.tsv").split())
    assert (
        "reduction 0.0% 66.7% duplicates avoided 0.0% 100.0% false-positive rate 0.00% 0.00%"
        in report
    )
    assert "a.example 80 ignore the parameter s on /p/*" in report
    assert rules("apply", f"{URL}?s=1") == f"{URL}\n"
    assert "Stored 0 new rules" in rules("learn", "log.tsv")
    assert [row["source"] for row in listed(rules)] == ["log"]


def test_a_dry_run_or_a_bad_log_stores_nothing(rules, tmp_path):
    assert "ignore the parameter s" in rules("learn", "log.tsv", "--dry-run")
    assert "other.tsv: No such file" in rules("learn", "log.tsv", "other.tsv", status=1)
    (tmp_path / "other.tsv").write_text("url,digest\n/relative,1")
    assert "no record has an http(s):// URL" in rules("learn", "other.tsv", status=1)
    assert not list(tmp_path.glob("*.db"))


def test_learn_from_the_store(rules):
    assert "there is no store" in rules("learn", status=1)
    with opened(Options.db, create=True) as connection:
        crawl = crawls.begin(connection, "site", [URL], 1, None, False)
        entries = [Entry(url, "a.example", state=State.KEPT, cluster=n) for url, n in PAGES]
        urls.save(connection, crawl.id, entries)
    assert "ignore the parameter s on /p/*" in rules("learn")


def test_apply_prints_one_line_for_each_line(rules):
    store(record())
    lines = [f"\ufeff{URL}?s=1\r".encode(), b"", b"no\x0cURL\x1b", b"\xff", b" HTTP://A.example "]
    assert rules("apply", stdin=b"\n".join(lines)).splitlines() == [
        *(URL, "", r"no\x0cURL\x1b", "\ufffd", "http://a.example/")
    ]


def test_apply_reads_arguments_as_utf8_in_any_locale(rules):
    as_ascii = "http://a.example/é".encode().decode("ascii", "surrogateescape")
    assert rules("apply", as_ascii) == "http://a.example/%C3%A9\n"


def test_list_shows_written_and_learned_rules_with_their_evidence(rules, tmp_path):
    store(learned := record(support=7, checks=59, skipped=400))
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/b.example.toml").write_text("[[rule]]\nsort = true")
    assert listed(rules)[0] == {
        "id": learned.id,
        "site": "a.example",
        "source": "learned",
        "state": "active",
        "support": 7,
        "checks": 59,
        "saved": 400,
        "error_bound": 0.0496,
        "rule": "ignore the parameter s",
        "notation": '{ drop = ["s"] }',
    }
    assert [row["source"] for row in listed(rules, "--site", "www.B.example")] == ["written"]
    assert "5.0%" in rules("list")


def test_a_disabled_rule_stays_so_until_it_is_enabled(rules):
    rules("learn", "log.tsv")
    id = listed(rules)[0]["id"]
    assert "no rule has the id" in rules("disable", id, "zz", status=1)
    assert listed(rules)[0]["state"] == "active"
    rules("disable", id[:4])
    assert "Stored 0 new rules" in rules("learn", "log.tsv")
    assert rules("apply", f"{URL}?s=1") == f"{URL}?s=1\n"
    rules("enable", id)
    assert rules("apply", f"{URL}?s=1") == f"{URL}\n"


def test_a_crawls_rule_is_listed_and_disabling_it_requeues(serve, product):
    def app(target):
        path = target.partition("?")[0]
        links = [f"/p/{n}{query}" for n in range(60) for query in ("", f"?s={n}", f"?s=x{n}")]
        return article(path, links if path == "/" else ())

    product.crawl(serve(app).url)
    (rule,) = [row for row in product.rows("rules", "list") if row["saved"]]
    assert rule["rule"] == "ignore the parameter s on /p/*"
    assert rule["checks"] and 0 < rule["error_bound"] < 1
    assert (
        f"Requeued {rule['saved']} skipped URLs"
        in product.run("rules", "disable", rule["id"]).stdout
    )


def test_a_retired_rule_cannot_be_enabled(rules):
    store(retired := record(state=RuleState.RETIRED))
    assert "is retired, not disabled" in rules("enable", retired.id, status=1)


def test_exported_files_work_without_the_store(rules, tmp_path):
    other = RuleRecord("b.example", from_table({"drop": ["b"]}), Source.LEARNED, checks=9)
    store(record(support=5), other, record("c.example", Source.CLEAN_PARAM))
    assert "need 2 files" in rules("export", status=1)
    text = rules("export", "--site", "a.example")
    rules("export", "--output", "rules")
    assert (tmp_path / "rules/a.example.toml").read_text() == text
    assert rules("apply", f"{URL}?s=1", "-s", "DUSTCRAWL_DB=other.db") == f"{URL}\n"


def test_export_to_other_formats_and_import(rules, tmp_path):
    store(
        record(support=5),
        RuleRecord("a.example", from_table({"sort": True}), Source.LOG, support=5),
    )
    assert rules("export", "--format", "clean-param") == "# a.example\nClean-param: s\n"
    assert "Left out: a.example: ignore the order" in rules.notes
    (tmp_path / "theirs.json").write_text(rules("export", "--format", "duplicate-url-discarder"))
    assert "log.tsv: not valid TOML" in rules("import", "theirs.json", "log.tsv", status=1)
    assert rules("import", "theirs.json").startswith("Wrote rules")
    assert rules("import", "theirs.json").startswith("Already in rules")
    assert rules("apply", f"{URL}?s=1", "-s", "DUSTCRAWL_DB=other.db") == f"{URL}\n"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("lern", "expected one of list, learn"),
        ("disable", "needs an argument"),
        ("list extra", "does not take extra"),
        ("apply --dry-run", "does not take --dry-run"),
        ("export --format csv", "--format must be one of toml"),
    ],
)
def test_wrong_usage(rules, args, message):
    assert message in rules(*args.split(), status=2)
