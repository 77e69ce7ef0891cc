"""Spell a learned rule the way that a person would have written it."""

from __future__ import annotations

from dataclasses import replace

from dust.rules.actions import Rewrite, address_parts
from dust.rules.patterns import WILDCARD, fill, is_literal, path_pattern
from dust.rules.rule import Rule


def tidy(rule: Rule) -> Rule:
    """Return an equivalent rule, with what its context fixes written into its patterns.

    >>> from dust.rules.rule import Context
    >>> tidy(Rule(Rewrite("/{a}/{b}/*", "/{a}/{b}"), Context("/q/*/*"))).describe()
    'treat /q/{b}/* as /q/{b}'
    """
    action, path = rule.action, rule.context.path
    if not isinstance(action, Rewrite):
        return rule
    implied = [(name, (value or "",)) for name, value in address_parts(action.source)[2]]
    context = replace(rule.context, when=tuple(c for c in rule.context.when if c not in implied))
    if path is None:
        return Rule(action, context)
    fixed: dict[str, str] = {}
    source_path = address_parts(action.source)[1]
    if is_literal(path) and (whole := path_pattern(source_path).match(path)):
        fixed = whole[0]
    for cell, wanted in zip(source_path.split("/"), path.split("/"), strict=False):
        if "..." in cell or "**" in cell + wanted:
            break
        if is_literal(wanted) and (match := path_pattern(cell).match(wanted)):
            fixed |= match[0]
    fixed = {name: text for name, text in fixed.items() if text and "&" not in text}
    action = Rewrite(fill(action.source, fixed), fill(action.target, fixed))
    cells = address_parts(action.source)[1].split("/")
    outline = "/".join("**" if "..." in c else "*" if WILDCARD.search(c) else c for c in cells)
    return Rule(action, replace(context, path=None if outline == path else path))
