"""`dustcrawl rules export` and `dustcrawl rules import`"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from crawler.engine.leaving.rules.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.shared_rules import merged
from crawler.output.terminal import counted, note, printable
from crawler.tools.rules import known
from dust import Rule, RuleFileError, RuleSet
from dust.exchange import transfer
from dust.rules.files import format_rules
from dust.rules.ruleset import SiteRules
from dust.rules.wording import tidy

_Files = dict[tuple[str, ...], list[tuple[Rule, str]]]
"""Rules and a comment for each, by the hosts of their file."""


def export(options: Options, site: str | None, format: str, folder: str | None) -> None:
    records = [record for record in known.records(options, site) if _is_trusted(record)]
    written = RuleSet(options.rule_files()).written
    if format == "toml":
        _export_files([r for r in records if r.source is not Source.WRITTEN], folder, written)
        return
    if folder:
        raise UserError("--output is for rule files; send other formats to a file with >")
    rules = defaultdict(list)
    for record in records:
        rules[record.site].append(tidy(record.rule))
    text, left_out = transfer.export(rules, format, lambda site: written(site).never_merge)
    print(text, end="")
    for cause in left_out:
        note(f"Left out: {cause}")


def import_files(options: Options, names: list[str]) -> None:
    """Make rule files from exported or foreign ones. Nothing is written unless all can be read."""
    files: _Files = defaultdict(list)
    own = []
    for path in map(Path, names):
        try:
            if found := transfer.read_own(path):
                own.append(found)
                continue
            imported = transfer.read_foreign(path)
        except RuleFileError as error:
            raise UserError(str(error)) from None
        for hosts, rules in imported.rules.items():
            files[hosts] += [(rule, f"From {path.name}") for rule in dict.fromkeys(rules)]
        for cause in imported.left_out:
            note(f"Left out: {path}: {cause}")
    if not (files or own):
        raise UserError(f"{', '.join(names)}: no rule can be imported")
    _save(
        Path(options.rules),
        own + [(hosts, format_rules(hosts, files[hosts]).encode()) for hosts in files],
    )


def _is_trusted(record: RuleRecord) -> bool:
    """Whether a rule is in force, and is written or has evidence, unlike an unchecked hint."""
    tested = record.source is Source.WRITTEN or record.support or record.checks
    return record.state is RuleState.ACTIVE and bool(tested)


def _export_files(
    records: list[RuleRecord], folder: str | None, written: Callable[[str], SiteRules]
) -> None:
    files: _Files = defaultdict(list)
    for record in merged(records):
        files[tuple(record.site.split())].append((tidy(record.rule), record.comment))
    texts = {}
    for hosts, rules in files.items():
        never_merge = dict.fromkeys(one for host in hosts for one in written(host).never_merge)
        texts[hosts] = format_rules(hosts, rules, tuple(never_merge))
    if not files:
        note("There are no learned rules to export.")
    elif folder:
        _save(Path(folder), [(hosts, text.encode()) for hosts, text in texts.items()])
    elif len(files) == 1:
        print(*texts.values(), end="")
    else:
        advice = "choose one with --site, or write them all with --output FOLDER"
        raise UserError(f"the sites have unlike rules, and need {len(files):,} files; {advice}")


def _save(folder: Path, files: list[tuple[tuple[str, ...], bytes]]) -> None:
    try:
        paths = [transfer.save(folder, *file) for file in files]
    except OSError as error:
        raise UserError(f"cannot write rule files in {folder}: {error.strerror}") from None
    for path in filter(None, paths):
        print(f"Wrote {printable(path)}")
    if None in paths:
        print(f"Already in {printable(folder)}: {counted(paths.count(None), 'file')}")
