"""`scrapy rules export` and `scrapy rules import`"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from crawler.engine.aliases.record import RuleRecord, RuleState, Source
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.terminal import counted, note, printable
from crawler.tools.rules import known
from dust import Rule, RuleFileError
from dust.exchange import transfer
from dust.rules.files import format_rules
from dust.rules.wording import tidy

_Files = dict[tuple[str, ...], list[tuple[Rule, str]]]
"""Rules and a comment for each, by the hosts of their file."""


def export(options: Options, site: str | None, format: str, folder: str | None) -> None:
    records = [record for record in known.records(options, site) if _is_trusted(record)]
    if format == "toml":
        _export_files([r for r in records if r.source is not Source.WRITTEN], folder)
        return
    if folder:
        raise UserError("--output is for rule files; send other formats to a file with >")
    rules = defaultdict(list)
    for record in records:
        rules[record.site].append(tidy(record.rule))
    exported = (transfer.to_clean_param if format == "clean-param" else transfer.to_discarder)(
        rules
    )
    print(exported.text, end="")
    for cause in exported.left_out:
        note(f"Left out: {cause}")


def import_files(options: Options, names: list[str]) -> None:
    """All the files are read before any is written."""
    files: _Files = defaultdict(list)
    for path in map(Path, names):
        try:
            imported = transfer.read_foreign(path)
        except RuleFileError as error:
            raise UserError(str(error)) from None
        for hosts, rules in imported.rules.items():
            files[hosts] += [(rule, f"From {path.name}") for rule in dict.fromkeys(rules)]
        for cause in imported.left_out:
            note(f"Left out: {path}: {cause}")
    if not files:
        raise UserError(f"{', '.join(names)}: no rule can be imported")
    _save(Path(options.rules), files)


def _is_trusted(record: RuleRecord) -> bool:
    """A hint that no crawl has checked is only a claim."""
    tested = record.source is Source.WRITTEN or record.support or record.checks
    return record.state is RuleState.ACTIVE and bool(tested)


def _export_files(records: list[RuleRecord], folder: str | None) -> None:
    files: _Files = defaultdict(list)
    for record in records:
        files[record.site,].append((tidy(record.rule), record.comment))
    if not files:
        note("There are no learned rules to export.")
    elif folder:
        _save(Path(folder), files)
    elif len(files) == 1:
        print(format_rules(*files.popitem()), end="")
    else:
        advice = "choose one with --site, or write them all with --output FOLDER"
        raise UserError(f"{len(files):,} sites have rules, and each needs its own file; {advice}")


def _save(folder: Path, files: _Files) -> None:
    try:
        paths = [transfer.save(folder, hosts, rules) for hosts, rules in files.items()]
    except OSError as error:
        raise UserError(f"cannot write rule files in {folder}: {error.strerror}") from None
    for path in filter(None, paths):
        print(f"Wrote {printable(path)}")
    if None in paths:
        print(f"Already in {printable(folder)}: {counted(paths.count(None), 'file')}")
