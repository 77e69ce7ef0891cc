"""What an element's tag, role, class and id say about its part in the page."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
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


def _table(names: dict[Hint, str]) -> dict[str, Hint]:
    return {name: hint for hint, listed in names.items() for name in listed.split()}


_TAGS = _table(
    {
        Hint.EXTRA: "figure figcaption form button noscript address",
        Hint.EDGE: "header footer banner contentinfo",
        Hint.MENU: "aside complementary menu menubar toolbar dialog",
        Hint.FOREIGN: "nav navigation search",
        Hint.MAIN: "main",
    }
)
HINTING_TAGS = frozenset(_TAGS)
"""A hint from a tag is surer than one from a class."""

_WORDS = _table(
    {
        Hint.EXTRA: """author bio byline caption credit credits date dateline gallery hidden meta
            modal more popup print signup slideshow tags timestamp tools topics video widget""",
        Hint.COMMENTS: "comment comments disqus",
        Hint.EDGE: "header footer masthead copyright navheader navfooter topbar",
        Hint.MENU: """banner menu nav navbar navigation pager pagination popular recommended
            recommendations related sidebar tabs toolbar trending""",
        Hint.FOREIGN: """breadcrumb breadcrumbs consent cookie cookies newsletter respond share
            sharing social subscribe""",
        Hint.ADVERT: """ad ads adsbygoogle advert adverts advertisement advertising anzeige outbrain
            promo promoted publicidad sponsor sponsored taboola werbung""",
    }
)
_CONTENT = re.compile(r"(main|page|primary|site)?[-_]?content|main", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATE = re.compile(r"(has|with|no|is|tag|category)[-_]")
"""Classes such as `has-sidebar` and `tag-cookies` do not say what the element is."""


@lru_cache(maxsize=8192)
def hint(tag: str, role: str, names: str) -> Hint:
    """`names` are the element's classes and id.

    >>> hint("div", "", "box siteFooter").name, hint("div", "", "has-sidebar shadow").name
    ('EDGE', 'NONE')
    """
    found = [_TAGS.get(tag, Hint.NONE), _TAGS.get(role, Hint.NONE)]
    for name in names.split():
        if _CONTENT.fullmatch(name):
            found.append(Hint.CONTENT if max(found) < Hint.EDGE else Hint.NONE)
        elif not _STATE.match(name):
            found += (_WORDS.get(word.lower(), Hint.NONE) for word in _WORD.findall(name))
    return max(found)


def is_frame(found: Hint) -> bool:
    return Hint.EDGE <= found <= Hint.ADVERT
