"""What an element's tag, role, class and id say about its part in the page."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    """Where an element has several, the highest counts."""

    NONE = 0
    EXTRA = 1  # beside the story on an article's page, but content on other pages
    COMMENTS = 2
    EDGE = 3  # a header or footer, of the page or of something on it
    MENU = 4
    FOREIGN = 5  # never the page's own, wherever it stands
    ADVERT = 6
    CONTENT = 7
    MAIN = 8


def _table(names: dict[Role, str]) -> dict[str, Role]:
    return {name: role for role, listed in names.items() for name in listed.split()}


_TAGS = _table(
    {
        Role.EXTRA: "figure figcaption form button noscript address",
        Role.EDGE: "header footer banner contentinfo",
        Role.MENU: "aside complementary menu menubar toolbar dialog",
        Role.FOREIGN: "nav navigation search",
        Role.MAIN: "main",
    }
)
ROLE_TAGS = frozenset(_TAGS)
"""A role from a tag is surer than one from a class."""

_WORDS = _table(
    {
        Role.EXTRA: """author bio byline caption credit credits date dateline gallery hidden meta
            modal more popup print signup slideshow tags timestamp tools topics video widget""",
        Role.COMMENTS: "comment comments disqus",
        Role.EDGE: "header footer masthead copyright navheader navfooter topbar",
        Role.MENU: """banner menu nav navbar navigation pager pagination popular recommended
            recommendations related sidebar tabs toolbar trending""",
        Role.FOREIGN: """breadcrumb breadcrumbs consent cookie cookies newsletter respond share
            sharing social subscribe""",
        Role.ADVERT: """ad ads adsbygoogle advert adverts advertisement advertising anzeige outbrain
            promo promoted publicidad sponsor sponsored taboola werbung""",
    }
)
_CONTENT = re.compile(r"(main|page|primary|site)?[-_]?content|main", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATE = re.compile(r"(has|with|no|is|tag|category)[-_]")
"""Classes such as `has-sidebar` and `tag-cookies` do not say what the element is."""


@lru_cache(maxsize=8192)
def role_of(tag: str, aria_role: str, names: str) -> Role:
    """`names` are the element's classes and id.

    >>> role_of("div", "", "box siteFooter").name, role_of("div", "", "has-sidebar shadow").name
    ('EDGE', 'NONE')
    """
    found = [_TAGS.get(tag, Role.NONE), _TAGS.get(aria_role, Role.NONE)]
    for name in names.split():
        if _CONTENT.fullmatch(name):
            found.append(Role.CONTENT if max(found) < Role.EDGE else Role.NONE)
        elif not _STATE.match(name):
            found += (_WORDS.get(word.lower(), Role.NONE) for word in _WORD.findall(name))
    return max(found)


def is_frame(found: Role) -> bool:
    return Role.EDGE <= found <= Role.ADVERT
