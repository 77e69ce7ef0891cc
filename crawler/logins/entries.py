"""The names and values that a browser sends for a form, as the HTML standard builds them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import urlencode

from lxml.etree import _Element
from urllib3 import encode_multipart_formdata

_CONTROLS = ("input", "button", "select", "textarea")
_MULTIPART = "multipart/form-data"


def controls_of(form: _Element) -> list[_Element]:
    """Return the controls inside a form, and those that name it in their `form` attribute."""
    return [
        control
        for control in form.getroottree().iter(*_CONTROLS)
        if next(control.iterancestors("template", "datalist"), None) is None
        and _belongs_to(control, form)
    ]


def type_of(control: _Element) -> str:
    given = control.get("type", "").lower()
    if control.tag == "button":
        return given if given in ("button", "reset") else "submit"
    return (given or "text") if control.tag == "input" else str(control.tag)


def submits(control: _Element) -> bool:
    return type_of(control) in ("submit", "image")


def is_disabled(control: _Element) -> bool:
    """Return whether a control is disabled, by its own attribute or by a fieldset around it."""
    above = list(control.iterancestors())
    return "disabled" in control.attrib or any(
        one.tag == "fieldset" and "disabled" in one.attrib and one.find("legend") not in above
        for one in above
    )


def entries(
    controls: Sequence[_Element], button: _Element | None, typed: Mapping[str, str], charset: str
) -> list[tuple[str, str]]:
    """Return a form's entries in order. `typed` replaces the values of its names, or adds them."""
    found, unused = [], dict(typed)
    for control in controls:
        if is_disabled(control) or (submits(control) and control is not button):
            continue
        for name, value in _entries_of(control, charset):
            if name not in typed:
                found.append((name, value))
            elif name in unused:
                found.append((name, unused.pop(name)))
    return [*found, *unused.items()]


def encoded(pairs: Sequence[tuple[str, str]], enctype: str, charset: str) -> tuple[bytes, str]:
    """Return the body of a POST, and its media type.

    >>> encoded([("word", "ä→")], "", "cp1252")
    (b'word=%E4%26%238594%3B', 'application/x-www-form-urlencoded')
    """

    def raw(text: str) -> bytes:
        return re.sub(r"\r\n?|\n", "\r\n", text).encode(charset, "xmlcharrefreplace")

    if enctype == _MULTIPART:
        return encode_multipart_formdata([(name, raw(value)) for name, value in pairs])
    if enctype == "text/plain":
        return b"".join(raw(f"{name}={value}\n") for name, value in pairs), enctype
    body = urlencode([(raw(name), raw(value)) for name, value in pairs])
    return body.encode(), "application/x-www-form-urlencoded"


def _belongs_to(control: _Element, form: _Element) -> bool:
    if (named := control.get("form")) is not None:
        return named == form.get("id")
    return next(control.iterancestors("form"), None) is form


def _entries_of(control: _Element, charset: str) -> Iterator[tuple[str, str]]:
    name, kind = control.get("name", ""), type_of(control)
    if kind == "image":
        yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
    elif not name or kind in ("button", "reset"):
        return
    elif kind in ("checkbox", "radio"):
        if "checked" in control.attrib:
            yield name, control.get("value", "on")
    elif kind == "select":
        yield from ((name, value) for value in _selected(control))
    elif kind == "textarea":
        yield name, (control.text or "").removeprefix("\r").removeprefix("\n")
    elif kind == "hidden" and name.lower() == "_charset_":
        yield name, re.sub("^cp(?=125)", "windows-", charset).replace("utf", "UTF")
    else:
        is_labelled_by_browser = kind == "submit" and control.tag == "input"
        yield name, control.get("value", "Submit" if is_labelled_by_browser else "")


def _selected(select: _Element) -> list[str]:
    options = list(select.iter("option"))
    enabled = [one for one in options if not one.xpath("(.|parent::optgroup)[@disabled]")]
    chosen = [one for one in options if "selected" in one.attrib]
    if "multiple" not in select.attrib:
        chosen = chosen[-1:] or enabled[:1]
    return [
        one.get("value", str(one.xpath("normalize-space()"))) for one in chosen if one in enabled
    ]
