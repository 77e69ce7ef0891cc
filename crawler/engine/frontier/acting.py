"""Links that act, such as those that delete a page or log out. A logged-in crawl leaves them.

Whoever has seen a sign of that, in the markup, in the address or by a test, asks `verdict`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from crawler.engine.causes import OF_ONE_LINK, Cause
from crawler.engine.frontier.links import each_target, origin_of
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.site import Site
from crawler.engine.frontier.tokens import SingleValues, possible_tokens
from crawler.engine.frontier.verbs import address_commands
from crawler.engine.url import Entry, Links
from dust.rules.patterns import is_literal, path_of, url_matches
from dust.url import site_of


def verdict(
    scope: Scope, url: str, sign: Cause | None = None, is_listed: bool = False
) -> Cause | None:
    """Return why a URL is left, if it is. `is_listed` says that a sitemap calls it a page."""
    name = site_of(url)
    if sign is None and not is_listed and scope.is_logged_in(name) and address_commands(url):
        sign = Cause.ACTING_ADDRESS
    lists = (scope.include, scope.written(name).include) if sign else ()
    return None if any(_singles_out(patterns, url) for patterns in lists) else sign


class ActingLinks:
    def __init__(self, scope: Scope, sites: Mapping[str, Site]) -> None:
        self._scope, self._sites = scope, sites
        self._values: WeakKeyDictionary[Site, SingleValues] = WeakKeyDictionary()

    def read(self, page: Entry, links: Links) -> tuple[dict[str, Cause], set[str]]:
        """Take in a page's links.

        Return their signs, and the earlier URLs whose random value has proved to be no token.
        """
        if not self._scope.is_logged_in(page.site):
            return {}, set()
        written = dict(links.acting)
        pairs = zip(links.hrefs, each_target(links, page.url), strict=True)
        found = [(link[0], written.get(href)) for href, link in pairs if link]
        plain = {url for url, sign in found if sign is None}
        signs = {u: sign for u, sign in found if sign and not (sign in OF_ONE_LINK and u in plain)}
        tokens = possible_tokens(dict(found), page.url)
        signs |= {
            u: Cause.SESSION_TOKEN for u in tokens if any(s.is_named_as_token for s in tokens[u])
        }
        if self._scope.written(page.site).login or (site := self._sites.get(page.site)) is None:
            return signs, set()  # A second session tests the other values.
        single = self._values.setdefault(site, SingleValues())
        unnamed = {url: values for url, values in tokens.items() if url not in signs}
        cleared = single.note(unnamed)
        return signs | {
            u: Cause.SESSION_TOKEN for u in unnamed if single.has_token(u, unnamed[u])
        }, cleared


def _singles_out(patterns: Sequence[str], url: str) -> bool:
    """Return whether an include pattern asks for this link, and does not just bound the crawl.

    It must be the link's very address, spell out its verb, or lie within a wider pattern.

    >>> url = "http://a.test/p/7/delete"
    >>> [_singles_out(p, url) for p in (["/p/**"], ["/p/*/delete"], ["/**", "/p/7/*"])]
    [False, True, True]
    """
    matching = {_local(pattern) for pattern in patterns if url_matches(pattern, url)}
    for pattern in matching:
        example = origin_of(url) + re.sub(r"(?<=/)\*+(?=/|$)", "1", pattern).replace("*", "")
        is_exact = is_literal(pattern) and ("?" in pattern or "?" not in url)
        wider = (one for one in matching - {pattern} if url_matches(one, origin_of(url) + pattern))
        if is_exact or address_commands(example) or any(wider):
            return True
    return False


def _local(pattern: str) -> str:
    """Return a pattern without its origin."""
    return "".join([path_of(pattern), *pattern.partition("?")[1:]])
