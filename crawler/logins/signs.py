"""Recognizes the responses that a site gives to visitors who are not logged in."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, urlsplit

from scrapy.http import Response

from crawler.engine.events import Redirect
from crawler.logins.form import password_field
from crawler.responses.answers import redirect_of
from dust.rules.profile import Login

_LOGIN = re.compile(r"(?i)^[\w:]*(log|sign)_?[io]n$")
"""A query value that marks the login form where one script serves all pages: `?do=login`."""


class Signs:
    def __init__(self, login: Login) -> None:
        self._login = login
        self.forms = {address_of(login.url)}
        """The addresses at which the login's form is served."""
        path = urlsplit(login.url).path
        self.link = path.encode() if path[1:] else None
        """The form's path, or None if pages link to it also when we are logged in."""

    def looks_denied(self, response: Response) -> bool:
        """Return whether a response is a 401 or 403, or shows or leads to the login form."""
        if isinstance(redirect := redirect_of(response, response.url), Redirect):
            return self.is_form(redirect.target)
        if response.status in (401, 403):
            return True
        has_link = self.link and any(self.link + end in response.body for end in (b'"', b"?", b"'"))
        return response.status == 200 and bool(has_link or password_field(response, self._login))

    def is_form(self, url: str) -> bool:
        return address_of(url) in self.forms


def address_of(url: str) -> str:
    """Return a URL without its scheme, and without parameters that may name a page to return to.

    >>> address_of("http://a.test/in/?do=login&next=/p/1"), address_of("https://a.test/in")
    ('a.test/in do=login', 'a.test/in')
    """
    parts = urlsplit(url)
    verbs = (f"{n}={v}" for n, v in parse_qsl(parts.query) if _LOGIN.search(v))
    return " ".join([parts.netloc + parts.path.rstrip("/"), *verbs])
