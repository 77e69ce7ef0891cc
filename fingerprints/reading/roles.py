"""What an element's tag, role, class and id say about its part in the page."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    """Where an element has several, the highest counts."""

    NONE = 0
    BOX = 1  # it may hold anything: a widget, a tab, or what is shown on a click
    EXTRA = 2  # beside the story on an article's page, but content on other pages
    COMMENTS = 3
    EDGE = 4  # a header or footer, of the page or of something on it
    MENU = 5
    FOREIGN = 6  # the site's, wherever it stands
    ADVERT = 7
    CONTENT = 8
    MAIN = 9


def _table(names: dict[Role, str]) -> dict[str, Role]:
    return {name: role for role, listed in names.items() for name in listed.split()}


_TAGS = _table(
    {
        Role.BOX: "form button noscript",
        Role.EXTRA: "figure figcaption address",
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
        Role.BOX: "date hidden more print tabs tags tools topics widget",
        Role.EXTRA: """author bio byline caption credit credits cta dateline gallery meta metadata
            modal popup postmeta postmetadata signup slideshow timestamp video""",
        Role.COMMENTS: "comment commentlist comments disqus kommentare",
        Role.EDGE: "header footer masthead copyright navheader navfooter topbar",
        Role.MENU: """banner menu nav navbar navigation pager pagination popular recommended
            recommendations related sidebar toolbar trending""",
        Role.FOREIGN: """breadcrumb breadcrumbs consent cookie cookies newsletter respond share
            sharedaddy sharing social subscribe""",
        Role.ADVERT: """ad ads adsbygoogle advert adverts advertisement advertising anzeige outbrain
            promo promoted publicidad sponsor sponsored taboola werbung""",
    }
)
_CONTENT = re.compile(r"(main|page|primary|site)?[-_]?content|main", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATE = re.compile(r"(has|with|no|is|tag|category|format|type)[-_]")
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
