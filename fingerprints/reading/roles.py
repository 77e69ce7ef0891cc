"""What an element's tag, role, class and id say about its part in the page."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

MOST_WORDS = 12
"""Further classes of an element are mostly about its look."""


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
        Role.COMMENTS: "comment commentlist comments disqus kommentar kommentare",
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


class Markup(NamedTuple):
    role: Role
    words: str
    """The tag, the role and the words of the attributes, with spaces between them."""


@lru_cache(maxsize=8192)
def markup_of(tag: str, names: str, aria_role: str = "", more: str = "") -> Markup:
    """Read an element's markup. `names` are its id and classes, and `more` gives it no role.

    >>> markup_of("div", "box siteFooter")
    Markup(role=<Role.EDGE: 4>, words='<div> role:EDGE box site footer')
    >>> markup_of("div", "has-sidebar shadow").role.name
    'NONE'
    """
    found = [_TAGS.get(tag, Role.NONE), _TAGS.get(aria_role, Role.NONE)]
    said = words_in(f"{aria_role} {more}") if aria_role or more else ()
    for name in names.split():
        role, words = _read_name(name)
        found.append(Role.NONE if role is Role.CONTENT and max(found) >= Role.EDGE else role)
        said += words if len(said) < MOST_WORDS else ()
    role = Role.NONE if tag in ("html", "body", "pre") else max(found)
    return Markup(role, " ".join([f"<{tag}>", f"role:{role.name}", *said]))


@lru_cache(maxsize=8192)
def _read_name(name: str) -> tuple[Role, tuple[str, ...]]:
    words = words_in(name)
    if _CONTENT.fullmatch(name):
        return Role.CONTENT, words
    if _STATE.match(name):
        return Role.NONE, ()
    return max([_WORDS.get(word, Role.NONE) for word in words], default=Role.NONE), words


def words_in(names: str) -> tuple[str, ...]:
    """Split names such as `site-footer` and `siteFooter` into words in lower case."""
    return tuple(map(str.lower, _WORD.findall(names)))


def is_frame(found: Role) -> bool:
    return Role.EDGE <= found <= Role.ADVERT
