"""Moving a learned rule into its site's rule file, where no counter-example retires it."""

from __future__ import annotations

from pathlib import Path

from crawler.engine.aliases.record import RuleRecord
from crawler.errors import UserError
from crawler.options import Options
from dust import RuleFileError, RuleSet
from dust.exchange import transfer
from dust.rules.files import format_rule, format_rules, parse_rules
from dust.rules.wording import tidy
from dust.url import site_named


def pin(options: Options, record: RuleRecord) -> str:
    """Returns what it did, in a sentence. A file for several sites is left alone."""
    files, rule = options.rule_files(), tidy(record.rule)
    if is_pinned(RuleSet(files), record):
        return f"Rule {record.id} is in a rule file already."
    own = (f.file for f in files if set(map(site_named, f.hosts)) == {record.site})
    try:
        if path := next(own, None):
            _append(path, format_rule(rule, record.comment))
        elif Path(options.rules).is_file():
            advice = "set DUSTCRAWL_RULES to a folder"
            raise UserError(f"{options.rules} is not for {record.site} alone; {advice}")
        else:
            text = format_rules([record.site], [(rule, record.comment)])
            path = transfer.save(Path(options.rules), [record.site], text.encode())
    except OSError as error:
        raise UserError(f"cannot write {error.filename}: {error.strerror}") from None
    return f"Pinned rule {record.id} in {path}."


def is_pinned(rules: RuleSet, record: RuleRecord) -> bool:
    return tidy(record.rule) in map(tidy, rules.written(record.site).rules)


def _append(path: Path, text: str) -> None:
    """What the file has stays byte for byte."""
    before = path.read_bytes().decode("utf-8-sig")
    try:
        parse_rules(before + text, path)
    except RuleFileError as error:
        raise UserError(f"the rule cannot be appended to {error}") from None
    with path.open("a", encoding="utf-8", newline="\r\n" if "\r\n" in before else "\n") as file:
        file.write(text)
