"""Finds a page's login form, and submits it as a browser would."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from lxml.etree import _Element
from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK
from w3lib.encoding import resolve_encoding

from crawler.engine.frontier.links import origin_of
from crawler.logins.entries import controls_of, encoded, entries, is_disabled, submits, type_of
from crawler.responses.responses import typed
from dust.rules.profile import Login
from dust.url import resolve
from fingerprints.reading.markup import parse_html

_LOGS_IN = re.compile(
    r"(?i)(log|sign)[\W_]?(in|on)(?![a-z])|session|anmeld|connexion|acced|entrar|kirjaudu|войти|登录"
)
_DOES_OTHER = re.compile(
    r"(?i)regist|rekister|sign[\W_]?up|\bjoin|create[\W_]+(an |my |new )?(account|user)|inscri"
    r"|enrol|forgot|reset|recover|cancel|регистр|注册"
)
_TYPED_IN = ("text", "email", "tel", "password")


class LoginError(Exception):
    """The login has failed, and a retry would not help. The message holds no secret."""


class _Form:
    """A form of the login's page, with the button that would be pressed."""

    def __init__(self, element: _Element, fields: Mapping[str, str]) -> None:
        self.element, self._fields = element, fields
        self.controls = controls_of(element)
        self.passwords = [one for one in self.controls if type_of(one) == "password"]
        self.button = max(filter(submits, self.controls), key=self._preference, default=None)

    def get(self, name: str) -> str:
        """Return the form's action, method or enctype, which its button may override."""
        override = None if self.button is None else self.button.get(f"form{name}")
        return (self.element.get(name, "") if override is None else override).strip()

    def rank(self) -> tuple[bool, int, int]:
        """Rank it by how many of the fields it has, and then by how unlike a sign-up it is."""
        usable = [one for one in self.controls if not submits(one) or self._is_named(one)]
        has_password = bool(_names(self.passwords) & self._fields.keys())
        return has_password, len(_names(usable) & self._fields.keys()), self._login_signs()

    def _login_signs(self) -> int:
        """Return a score that is high for a login form, and low for a sign-up or reset form."""
        names = [self.element.get(name, "") for name in ("id", "name", "class")]
        said = " ".join([self.get("action").partition("?")[0], *names, _label(self.button)])
        hints = " ".join(one.get("autocomplete", "") for one in self.passwords).lower()
        is_left_empty = any(
            type_of(one) in _TYPED_IN and not (one.get("value") or one.get("name") in self._fields)
            for one in self.controls
            if not is_disabled(one)
        )
        signs = (_LOGS_IN.search(said), "current-password" in hints)
        others = (_DOES_OTHER.search(said), "new-password" in hints, len(self.passwords) > 1)
        return 2 * (sum(map(bool, signs)) - sum(map(bool, others))) - is_left_empty

    def _preference(self, button: _Element) -> tuple[bool, ...]:
        name = button.get("name", "")
        is_mentioned = not self._fields.keys().isdisjoint((name, f"{name}.x"))
        does_other = _DOES_OTHER.search(label := _label(button)) and not _LOGS_IN.search(label)
        return self._is_named(button), is_mentioned, not does_other, not is_disabled(button)

    def _is_named(self, button: _Element) -> bool:
        return self._fields.get(button.get("name", "")) == button.get("value", "")


def submission(page: Response, login: Login, may_receive: Callable[[str], bool]) -> Request:
    """Return the request that sends a page's login form, filled in with the login's fields."""
    page, fields = typed(page)[1], dict(login.fields)
    form = _login_form(page, login)
    if form.get("method").lower() != "post":
        raise LoginError("the form does not use POST, so it would put the password into a URL")
    if not ((url := _destination(form, page)) and may_receive(url)):
        where = origin_of(url) if url else "no http address"
        raise LoginError(
            f"the form goes to {where}, which is not among the rule file's hosts, or not https"
        )
    charset = _charset(form, page)
    pairs = entries(form.controls, form.button, fields, charset)
    body, kind = encoded(pairs, form.get("enctype").lower(), charset)
    headers = {"Content-Type": kind, "Referer": page.url, "Origin": origin_of(page.url)}
    return Request(url, NO_CALLBACK, "POST", headers, body)


def password_field(page: Response, login: Login) -> str | None:
    """Return the name under which a page asks for the login's password, if it does."""
    if not isinstance(page, TextResponse) or b"password" not in page.body.lower():
        return None
    asked = _names(one for one in parse_html(page.text).iter("input") if type_of(one) == "password")
    return next((name for name, _ in login.fields if name in asked), None)


def _login_form(page: Response, login: Login) -> _Form:
    fields = dict(login.fields)
    elements = parse_html(page.text).iter("form") if isinstance(page, TextResponse) else ()
    forms = [_Form(element, fields) for element in elements]
    if page.status >= 400 and not forms:
        raise LoginError(f"{login.url} answers HTTP {page.status}")
    if not forms:
        raise LoginError(f"{login.url} has no form; if a script builds it, give cookies instead")
    form = max(forms, key=_Form.rank)
    has_password, known, _ = rank = form.rank()
    if not known or (form.passwords and not has_password):
        named = ", ".join(sorted(_names(c for c in form.controls if type_of(c) != "hidden")))
        raise LoginError(f"the form has the fields {named or 'none'}, not {', '.join(fields)}")
    equals = (_destination(one, page) or "" for one in forms if one.rank() == rank)
    if len(places := sorted({url.partition("?")[0] for url in equals})) > 1:
        advice = "add a field or button that only the login has to the fields under [login]"
        raise LoginError(f"the forms to {' and '.join(places)} look alike; {advice}")
    return form


def _destination(form: _Form, page: Response) -> str | None:
    """Return the URL that a form is sent to. An empty action means the page, whatever `base` is."""
    if not (action := form.get("action")):
        return resolve(page.url)
    bases = (one.get("href") for one in form.element.getroottree().iter("base"))
    base = next((href for href in bases if href is not None), "")
    return resolve(action, resolve(base, page.url) or page.url)


def _charset(form: _Form, page: Response) -> str:
    accepted = re.findall(r"[^\s,]+", form.element.get("accept-charset", ""))
    for label in (*accepted, getattr(page, "encoding", "")):
        if (charset := resolve_encoding(label)) and _keeps_ascii(charset):
            return charset
    return "utf-8"


def _keeps_ascii(charset: str) -> bool:
    """Return whether a codec leaves ASCII as it is, unlike UTF-16 or Python's `hex`."""
    try:
        return "a=1".encode(charset, "xmlcharrefreplace") == b"a=1"
    except (LookupError, UnicodeError):
        return False


def _label(button: _Element | None) -> str:
    if button is None:
        return ""
    said = (button.get(name, "") for name in ("name", "value", "alt", "formaction"))
    return " ".join([*said, str(button.xpath("string()"))])


def _names(controls: Iterable[_Element]) -> set[str]:
    return {name for control in controls if (name := control.get("name"))}
