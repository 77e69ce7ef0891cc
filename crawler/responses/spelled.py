"""Addresses that a page spells out without linking to them, and that a visitor can reach."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlencode

from lxml import etree
from lxml.etree import _Element

from fingerprints.reading.attributes import rare

SHORT_SCRIPT = 2000
"""Characters of a script that may do nothing but send the browser on."""
MAX_CHOICES = 30
"""Options of a list that chooses a page. A longer one holds data, such as countries."""

_STRING = r"""(?P<quote>["'`])(?P<href>[^"'`<>\s]{1,2000})(?P=quote)\s*(?![\s+.])"""
# A pattern that starts with a word, and not with `\b`, is searched many times faster.
_GO = r"location(?<!\wlocation)(?:(?:\.href)?\s*=|\.(?:assign|replace)\()\s*"
_REDIRECT = re.compile(f"{_GO}{_STRING}")
_HANDLER = re.compile(rf"(?:{_GO}|\b(?:open|navigate)\(\s*){_STRING}")
_ADDRESS = re.compile(r"(?:https?://|\.{0,2}/)[^\s<>{}]*|[\w./-]+\.(?:html?|php|aspx?|pdf)(\?\S*)?")
_CONDITION = re.compile(r"\?\s|=>|&&|\b(if|function|switch|setTimeout|setInterval)\b")
_IN_DATA = ("data-href", "data-url", "data-link")
_ASKS_MORE = etree.XPath(
    "count(.//select) > 1 or boolean(.//textarea"
    " | .//input[not(@type='hidden' or @type='submit' or @type='image')])"
)
_BUTTON_AFTER_LIST = etree.XPath(
    "boolean(descendant::button[not(@aria-expanded or @aria-controls or @disabled or @hidden)]"
    "[not(ancestor::form | ancestor::nav | ancestor::header | ancestor::footer | ancestor::aside)]"
    "[count(../button) = 1][normalize-space()][count((preceding-sibling::*[1]"
    " | parent::*[count(*) = 1]/preceding-sibling::*[1])/*[descendant-or-self::a[@href]]) >= 5])"
)


def in_page(tree: _Element, hrefs: Iterable[str]) -> Iterator[str]:
    """Yield the addresses in a page's scripts, attributes and forms. `hrefs` are its links."""
    for value in rare(tree, "onclick"):
        yield from _literals(_HANDLER, value)
    for name in _IN_DATA:
        yield from (str(value) for value in rare(tree, name) if _ADDRESS.fullmatch(value))
    for href in hrefs:
        if href[:11].lower() == "javascript:":
            yield from _literals(_HANDLER, href)
    for element in tree.iter("embed", "object", "select", "script"):
        if element.tag == "select":
            yield from _choices(element)
        elif element.tag == "script":
            yield from _destinations(element)
        elif source := element.get("src") or element.get("data"):
            yield source


def redirect(tree: _Element) -> str | None:
    """Return where a page's scripts send the browser, if they name one address and no condition."""
    scripts = (one for one in tree.iter("script") if not _CONDITION.search(one.text or ""))
    hrefs = {href for script in scripts for href in _destinations(script)}
    return hrefs.pop() if len(hrefs) == 1 else None


def has_growing_list(tree: _Element) -> bool:
    """Whether a list of links ends in a lone button, which may load more of it."""
    return next(tree.iter("button"), None) is not None and bool(_BUTTON_AFTER_LIST(tree))


def _destinations(script: _Element) -> Iterable[str]:
    code = script.text or ""
    return _literals(_REDIRECT, code) if len(code) < SHORT_SCRIPT else ()


def _literals(pattern: re.Pattern[str], script: str) -> Iterator[str]:
    """Yield the whole addresses in a script. One that it puts together from parts is none."""
    hrefs = (match["href"].replace("\\/", "/") for match in pattern.finditer(script))
    return (href for href in hrefs if "${" not in href)


def _choices(select: _Element) -> list[str]:
    """Return what a list's options lead to: their values, or what their GET form would request."""
    others = (one for one in select.iter("option") if "selected" not in one.attrib)
    values = [value for one in others if (value := one.get("value", one.text))]
    if len(values) > MAX_CHOICES:
        return []
    if addresses := list(filter(_ADDRESS.fullmatch, values)):
        return addresses
    form, name = next(select.iterancestors("form"), None), select.get("name")
    if form is None or not name or form.get("method", "get").lower() != "get" or _ASKS_MORE(form):
        return []
    hidden = (one for one in form.iter("input") if one.get("type") == "hidden" and one.get("name"))
    fixed = [(one.get("name", ""), one.get("value", "")) for one in hidden]
    action = re.split("[?#]", form.get("action", ""))[0]
    return [f"{action}?{urlencode([*fixed, (name, value)])}" for value in values]
