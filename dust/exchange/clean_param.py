"""Export rules as Yandex's `Clean-param` lines for robots.txt. `dust.rules.hints` reads them."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dust.exchange.results import InexpressibleError
from dust.rules.actions import Drop
from dust.rules.hints import CLEAN_PARAM_NAME, CLEAN_PARAM_PATH
from dust.rules.patterns import WILDCARD, path_of
from dust.rules.rule import Context, Rule

MAX_LINE = 500
"""Characters that Yandex reads of a line."""


def lines(rule: Rule, never_merge: Sequence[str] = ()) -> Iterator[str]:
    """Yield a rule's lines. Their path is a prefix, so a comment warns where that covers more.

    >>> print(*lines(Rule(Drop(("ref", "sid")), Context("/forum/**"))))
    Clean-param: ref&sid /forum/
    """
    action, path = rule.action, rule.context.path or "**"
    if not isinstance(action, Drop):
        raise InexpressibleError("the format can only drop parameters")
    if replace(rule.context, query_only=False, ignore_case=False) != Context(rule.context.path):
        raise InexpressibleError("the format has no conditions or exceptions")
    prefix = re.sub(r"\*+", "*", WILDCARD.sub("*", path)).rstrip("*")
    start = prefix.partition("*")[0]
    for pattern in never_merge:
        protected = WILDCARD.split(path_of(pattern))[0]
        if start.startswith(protected) or protected.startswith(start):
            raise InexpressibleError(f"the format cannot except {pattern}, which never_merge lists")
    if not all(map(CLEAN_PARAM_NAME.fullmatch, action.names)):
        raise InexpressibleError("the format's parameter names are plain words, without wildcards")
    if prefix and (not CLEAN_PARAM_PATH.fullmatch(prefix) or len(prefix) > MAX_LINE / 2):
        raise InexpressibleError(
            "the format's paths are short, and hold only letters, digits and ./*_-"
        )
    if not path.endswith("**") or WILDCARD.search(path.replace("**", "")):
        yield f"# The rule holds on {path}; the next line also covers longer paths."
    width = MAX_LINE - len(f"Clean-param:  {prefix}")
    names = " ".join(action.names)
    for part in textwrap.wrap(names, width, break_long_words=False, break_on_hyphens=False):
        yield f"Clean-param: {part.replace(' ', '&')} {prefix}".rstrip()
