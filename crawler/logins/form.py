"""A login's form, filled in as a browser would send it."""

from __future__ import annotations

from collections.abc import Callable

from form2request import form2request
from parsel import Selector
from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK

from crawler.engine.links import origin_of
from dust.rules.profile import Login
from dust.url import resolve

_FORM = "application/x-www-form-urlencoded"


class LoginError(Exception):
    """Trying again would not help. The message has the cause, and no secret."""


def submission(page: Response, login: Login, may_receive: Callable[[str], bool]) -> Request:
    """The request that sends a page's login form, with its hidden fields and its first button."""
    fields = dict(login.fields)
    forms = page.xpath("//form") if isinstance(page, TextResponse) else []
    form = max(forms, key=lambda one: len(_names(one) & fields.keys()), default=None)
    if page.status >= 400 and form is None:
        raise LoginError(f"{login.url} answers HTTP {page.status}")
    if form is None:
        raise LoginError(f"{login.url} has no form; if a script builds it, give cookies instead")
    passwords = _names(form, "[@type='password']")
    if not _names(form) & fields.keys() or (passwords and not passwords & fields.keys()):
        named = ", ".join(sorted(_names(form, "[not(@type='hidden')]")))
        raise LoginError(f"the form has the fields {named or 'none'}, not {', '.join(fields)}")
    try:
        filled = form2request(form, fields, enctype=_FORM)
    except (ValueError, NotImplementedError):
        raise LoginError("the form cannot be sent") from None
    if filled.method != "POST":
        raise LoginError("the form would put the password into a URL")
    if not ((url := resolve(filled.url)) and may_receive(url)):
        where = origin_of(url) if url else "no http address"
        raise LoginError(
            f"the form goes to {where}, which is not among the file's hosts or not https"
        )
    headers = [*filled.headers, ("Referer", page.url), ("Origin", origin_of(page.url))]
    return Request(url, NO_CALLBACK, "POST", headers, filled.body)


def password_field(page: Response, login: Login) -> str | None:
    """The name under which a page asks for the login's password, if it does."""
    if not isinstance(page, TextResponse) or b"password" not in page.body.lower():
        return None
    asked = _names(Selector(page.text), "[@type='password']")
    return next((name for name, _ in login.fields if name in asked), None)


def _names(within: Selector, condition: str = "") -> set[str]:
    fields = ".//*[self::input or self::select or self::textarea or self::button]"
    return set(within.xpath(f"{fields}{condition}/@name").getall())
