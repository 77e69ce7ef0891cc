"""The headers, cookies and login of a rule file, which are sent to its site alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import quote

from crawler.engine.frontier.links import origin_of, without_login
from crawler.engine.job import Job
from crawler.errors import UserError
from dust.rules.patterns import any_of, is_literal
from dust.rules.profile import Login, expand
from dust.rules.ruleset import RuleSet, SiteRules
from dust.rules.values import NotationError
from dust.url import resolve, site_named, site_of


@dataclass(frozen=True, repr=False)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    login: Login | None = None


_NONE = Credentials()
_ANONYMOUS = re.compile(r"(?i)accept(-.*)?|user-agent|from|referer|dnt|cache-control|sec-.*")
"""Headers that log nobody in."""


class Secrets:
    """Holds each site's credentials, with variables filled in. They are stored nowhere else."""

    def __init__(self, rules: RuleSet, job: Job) -> None:
        self._rules, self._authorizations = rules, job.authorizations
        self._known: dict[str, Credentials] = {}
        self.files = [file for file in rules.files if _may_be_crawled(file, job)]
        logins = [login.url for file in self.files if (login := _credentials(file).login)]
        self.has_logins = bool(logins)
        self._logged_in = {site_of(origin) for origin in self._authorizations}
        self._plain = {site_of(url) for url in (*job.seeds, *logins) if url.startswith("http:")}
        self._secure = {site_of(url) for url in (*job.seeds, *logins)} - self._plain

    def is_logged_in(self, site: str) -> bool:
        """Return whether requests to a site may be made in a user's name."""
        if site in self._logged_in or not self.files:
            return site in self._logged_in
        found = self.of(f"https://{site}/")
        is_anonymous = all(map(_ANONYMOUS.fullmatch, found.headers))
        return bool(found.login or found.cookies or not is_anonymous)

    def note_login(self, site: str) -> None:
        """Note that a site was sent credentials that are in no rule file."""
        self._logged_in.add(site)

    def allows_http(self, url: str) -> bool:
        """Return whether a seed or the login names the URL's site with http."""
        return site_of(url) in self._plain

    def of(self, url: str) -> Credentials:
        """Return the credentials for a URL. A site that was named with https gets none by http."""
        if not (self.files or self._authorizations) or not url.startswith("http"):
            return _NONE
        if (site := site_of(url)) in self._secure and url.startswith("http:"):
            return _NONE
        if site not in self._known:
            written = self._rules.written(site)
            is_checked = any(is_for(file, site) for file in self.files)
            self._known[site] = _credentials(written) if is_checked else _NONE
        found = self._known[site]
        if password := self._authorizations.get(origin_of(resolve(url) or f"{url}/")):
            return Credentials(
                found.headers | {"Authorization": password.decode()}, found.cookies, found.login
            )
        return found


def is_for(file: SiteRules, site: str) -> bool:
    """Return whether a site is among a rule file's hosts."""
    matches = any_of(file.hosts)
    return site in map(site_named, file.hosts) or any(map(matches, (site, f"www.{site}")))


@contextmanager
def about(file: SiteRules) -> Iterator[None]:
    """Turn a NotationError into a UserError that names the rule file."""
    try:
        yield
    except NotationError as error:
        raise UserError(f"{file.file}: {error}") from None


def address(key: str, typed: str) -> str:
    """Return a URL with its `${VARIABLES}` filled in, escaped within its user name and password."""
    login, at, rest = typed.rpartition("@") if re.match(r"\w+://[^/]*@", typed) else ("", "", typed)
    escaped = expand(key, login, os.environ, lambda text: quote(text, ""))
    return escaped + at + expand(key, rest, os.environ)


def _may_be_crawled(file: SiteRules, job: Job) -> bool:
    """Return whether a crawl may reach a file's hosts. If not, its variables need not be set."""
    if not job.seeds or any(job.scope.has_site(site_named(host)) for host in file.hosts):
        return True
    is_wild = not all(map(is_literal, file.hosts))
    return is_wild and (
        bool(job.scope.hosts) or any(is_for(file, site) for site in job.scope.sites)
    )


def _credentials(file: SiteRules) -> Credentials:
    """Return a file's credentials. For a repeated name, the first value is the most specific."""
    with about(file):
        headers = {name: _line(f"headers: {name}", text) for name, text in file.headers[::-1]}
        cookies: dict[str, str] = {}
        for name, text in file.cookies[::-1]:
            value = _line(f"cookies: {name}".rstrip(": "), text)
            parts = [part.strip().partition("=") for part in value.split(";") if part.strip()]
            if (name and ";" in value) or not (name or all(equals for _, equals, _ in parts)):
                raise NotationError("cookies", 'write { name = "value" }, with no ; in a value')
            cookies |= {name: value} if name else {part[0]: part[2] for part in parts}
        return Credentials(headers, cookies, file.login and _login(file, file.login))


def _line(key: str, text: str) -> str:
    """Return a header's or cookie's value with its variables filled in."""
    if re.search(r"[\0-\x08\n-\x1f\x7f]", value := expand(key, text, os.environ)):
        raise NotationError(key, "a line break or a control character cannot be sent")
    return value


def _login(file: SiteRules, login: Login) -> Login:
    if not (url := resolve(address("login: url", login.url))):
        raise NotationError("login: url", "expected a whole URL, such as https://example.org/login")
    fields = (
        (name, expand(f"login: fields: {name}", text, os.environ)) for name, text in login.fields
    )
    return Login(without_login(url), tuple(fields))
