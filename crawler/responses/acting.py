"""The signs in a page's markup that a link does something, rather than lead to a page."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lxml.etree import _Element

from crawler.engine.causes import OF_ONE_LINK, Cause
from crawler.engine.frontier.verbs import text_commands

_METHOD = re.compile(r"(?i)\s*(post|put|patch|delete)\s*")
_METHOD_AS_NAME = re.compile(r"(data-)?(hx|ic)-(post|put|patch|delete)(-to|-from)?")
_HANDLER = re.compile(r"^on|click")
_ICON = re.compile(r"(?i)(?<![a-z])(delete|remove|trash|log-?out|sign-?out)(?![a-z])")


def signs_of(anchors: Iterable[tuple[str, _Element]]) -> dict[str, Cause]:
    """Return the sign of each href that has one.

    An ordinary link with a text shows that its href is a page, whatever method or verb another has.
    """
    signs: dict[str, Cause] = {}
    ordinary = set()
    for href, anchor in anchors:
        text = " ".join(str(anchor.xpath("string()")).split())
        if sign := _sign_of(anchor, href, text):
            signs[href] = sign if signs.get(href, sign) in (sign, *OF_ONE_LINK) else signs[href]
        elif _has_words(text):
            ordinary.add(href)
    return {h: sign for h, sign in signs.items() if not (sign in OF_ONE_LINK and h in ordinary)}


def _sign_of(anchor: _Element, href: str, text: str) -> Cause | None:
    attributes = [(str(name), str(value)) for name, value in anchor.items()]
    scripts = " ".join(value for name, value in attributes if _HANDLER.search(name)).lower()
    if ".submit(" in scripts or any(_names_method(*one) for one in attributes):
        return Cause.OTHER_METHOD
    if re.search(r"confirm\w{0,30} ?\(", scripts) or any(_asks(*one) for one in attributes):
        return Cause.CONFIRMATION
    if _has_words(text):
        return Cause.ACTING_TEXT if text_commands(text, href) else None
    parts = list(anchor.iter("*"))
    labels = [said for one in parts for n in ("aria-label", "title", "alt") if (said := one.get(n))]
    is_icon = not labels and any(_ICON.search(one.get("class", "")) for one in parts)
    return (
        Cause.ACTING_TEXT
        if is_icon or any(text_commands(label, href) for label in labels)
        else None
    )


def _names_method(name: str, value: str) -> bool:
    return bool(_METHOD.fullmatch(value) if "method" in name else _METHOD_AS_NAME.fullmatch(name))


def _asks(name: str, value: str) -> bool:
    if name == "class" or name.endswith("toggle"):
        return bool(re.search(r"(?i)confirm(?!ed)", value))
    return bool(re.search(r"confirm(?!ed)", name)) and value.strip().lower() not in ("false", "0")


def _has_words(text: str) -> bool:
    return text.lower() != "x" and any(map(str.isalnum, text))
