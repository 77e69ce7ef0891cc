"""Import Apache Nutch's regex-normalize.xml."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from dust.exchange.results import Imported
from dust.rules.notation import from_table
from dust.rules.values import NotationError

_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|$)|\\.")
_IN_REPLACEMENT = re.compile(r"\\(.)|\$(?:(\d)|\{(\w+)\})")


def read(source: bytes) -> Imported:
    """Return the rules of a file, for all hosts, since Nutch's rules name no site."""
    try:
        root = ElementTree.fromstring(source)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML: {error}") from None
    if root.tag != "regex-normalize":
        raise ValueError(f"expected <regex-normalize>, not <{root.tag}>")
    imported = Imported()
    for number, element in enumerate(root.iter("regex"), start=1):
        pattern, substitution = element.findtext("pattern"), element.findtext("substitution")
        try:
            if not pattern or substitution is None:
                raise NotationError("regex", "needs a <pattern> and a <substitution>")
            table = {"regex": _expression(pattern), "to": _replacement(substitution)}
            rule = from_table(table)
        except NotationError as error:
            imported.left_out.append(f"rule {number}: {error}")
        else:
            imported.rules.setdefault(("*",), []).append(rule)
    return imported


def _expression(java: str) -> str:
    """Translate a Java regular expression. Nested and intersected classes need `regex`'s V1."""
    plain = _QUOTED.sub(lambda match: match[0] if match[1] is None else re.escape(match[1]), java)
    unescaped = re.sub(r"\\.", "e", plain)
    if not re.search(r"\[[^\]]*(&&|\[)", unescaped):
        return plain
    if re.search(r"\[[^\]]*(--|~~|\|\||\[:)|\](--|~~|\|\|)", unescaped):
        raise NotationError("regex", "a class with --, ~~, || or [: means something else in Python")
    return f"(?V1){plain}"


def _replacement(java: str) -> str:
    def translate(match: re.Match[str]) -> str:
        return match[1].replace("\\", r"\\") if match[1] else rf"\g<{match[2] or match[3]}>"

    return _IN_REPLACEMENT.sub(translate, java)
