"""Moving a learned rule into a rule file, where no counter-example retires it."""

from __future__ import annotations

import re
from pathlib import Path

from crawler.engine.leaving.rules.record import RuleRecord, RuleState
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.shared_rules import in_brief, members_of
from dust import RuleFileError, RuleSet
from dust.exchange import transfer
from dust.rules.files import format_rule, format_rules, parse_rules
from dust.rules.wording import tidy
from dust.url import site_named


def pin(options: Options, record: RuleRecord) -> Path | None:
    """Append a rule to the file that is for its sites alone, or write one. Return the file."""
    files, rule = options.rule_files(), tidy(record.rule)
    if record.state is not RuleState.ACTIVE:
        raise UserError(f"rule {record.id} is {record.state}, and only a rule in force is pinned")
    members = [one for one in members_of(record) if one.state is RuleState.ACTIVE]
    if any(one.is_unproven for one in members):
        raise UserError(f"rule {record.id} is not in force until a crawl has checked it again")
    sites = sorted(one.site for one in members)
    own = (f.file for f in files if set(map(site_named, f.hosts)) == set(sites))
    try:
        if path := next(own, None):
            _append(path, format_rule(rule, record.comment))
        elif Path(options.rules).is_file():
            advice = "set DUSTCRAWL_RULES to a folder"
            raise UserError(f"{options.rules} is not for {in_brief(record.site)} alone; {advice}")
        else:
            text = format_rules(sites, [(rule, record.comment)])
            path = transfer.save(Path(options.rules), sites, text.encode())
    except OSError as error:
        raise UserError(f"cannot write {error.filename}: {error.strerror}") from None
    return path


def unpin(options: Options, record: RuleRecord) -> Path:
    """Cut out what `pin` has written, and return the file. That is deleted if it is left empty."""
    lines = format_rule(tidy(record.rule)).strip().split("\n")
    written = re.compile(r"\r?\n".join(["", f"# {record.id}: .*", *map(re.escape, lines), ""]))
    try:
        for path, hosts in ((file.file, file.hosts) for file in options.rule_files() if file.file):
            rest, count = written.subn("", path.read_bytes().decode())
            if count and rest == format_rules(hosts, []) and Path(options.rules).is_dir():
                path.unlink()
            elif count:
                parse_rules(rest.removeprefix("\ufeff"), path)
                path.write_bytes(rest.encode())
            if count:
                return path
    except OSError as error:
        raise UserError(f"cannot write {error.filename}: {error.strerror}") from None
    except RuleFileError:
        pass
    raise UserError(f"rule {record.id} was written or changed by hand; remove it from its file")


def is_pinned(options: Options, record: RuleRecord) -> bool:
    rules = RuleSet(options.rule_files())
    written = (rules.written(one.site).rules for one in members_of(record))
    return all(tidy(record.rule) in map(tidy, own) for own in written)


def _append(path: Path, text: str) -> None:
    """Append to a rule file, whose content stays byte for byte."""
    before = path.read_bytes().decode("utf-8-sig")
    try:
        parse_rules(before + text, path)
    except RuleFileError as error:
        raise UserError(f"the rule cannot be appended to {error}") from None
    with path.open("a", encoding="utf-8", newline="\r\n" if "\r\n" in before else "\n") as file:
        file.write(text)
