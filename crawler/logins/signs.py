"""The signs by which an answer looks as if we were not logged in."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, urlsplit

from scrapy.http import Response

from crawler.engine.events import Redirect
from crawler.logins.form import password_field
from crawler.responses.answers import redirect_of
from dust.rules.profile import Login

_LOGIN = re.compile(r"(?i)^[\w:]*(log|sign)_?[io]n$")
"""Where one script serves all pages, a value such as this tells the form from them."""


class Signs:
    def __init__(self, login: Login) -> None:
        self._login = login
        self.forms = {address_of(login.url)}
        """The addresses at which the login's form is served."""
        path = urlsplit(login.url).path
        self.link = path.encode() if path[1:] else None
        """The form's path, for as long as a link to it counts as a sign."""

    def looks_shut(self, response: Response) -> bool:
        """A refusal, a redirect to the form, or a page with the form or a link to it."""
        if isinstance(redirect := redirect_of(response, response.url), Redirect):
            return self.is_form(redirect.target)
        if response.status in (401, 403):
            return True
        has_link = self.link and any(self.link + end in response.body for end in (b'"', b"?", b"'"))
        return response.status == 200 and bool(has_link or password_field(response, self._login))

    def is_form(self, url: str) -> bool:
        return address_of(url) in self.forms


def address_of(url: str) -> str:
    """A URL without its scheme, and without the parameters that may name the page to return to.

    >>> address_of("http://a.test/in/?do=login&next=/p/1"), address_of("https://a.test/in")
    ('a.test/in do=login', 'a.test/in')
    """
    parts = urlsplit(url)
    verbs = (f"{n}={v}" for n, v in parse_qsl(parts.query) if _LOGIN.search(v))
    return " ".join([parts.netloc + parts.path.rstrip("/"), *verbs])
