"""The values in links that may be a token of the session, which guards an action."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from dust.url import site_of

EVERYWHERE = 0.9
"""A value in this share of a page's links keeps the session or the place, and guards nothing."""

_GUARD = re.compile(
    r"(?i)[cx]srf|nonce|sesskey|sectok|authenticity|form_?(key|token|hash)|post_?key"
    r"|(security|verification)_?token|^_?token$|^[\da-f]{32}$"
)
_HARMLESS = re.compile(
    r"(?i)id$|session$|^(v|ver|version|rev|sha|commit|ref|cursor|after|before|sig|signature)$"
)
_HEX = re.compile(r"(?i)(?=.*[a-f])(?=.*\d)[\da-f]{8,}|[\da-f-]{16,}")
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")


class Slot(NamedTuple):
    """A place in the URLs of one section of a site: a parameter, or else a segment."""

    section: str
    parameter: str = ""
    segment: int = 0

    @property
    def is_named_as_token(self) -> bool:
        return bool(_GUARD.search(self.parameter))


def random_values(url: str) -> dict[Slot, str]:
    """Return the parts of a URL that look random, or that are named like a token.

    >>> list(random_values("http://a.test/7/my-2nd-post?k=9f3c01ab77&csrf=abcdef&n=5").values())
    ['9f3c01ab77', 'abcdef']
    """
    parts = urlsplit(url)
    segments = parts.path.split("/")
    is_named = len(segments) > 2 and not any(map(str.isdigit, segments[1]))
    section = f"{parts.netloc}/{segments[1] if is_named else ''}"
    found = {Slot(section, "", n): one for n, one in enumerate(segments) if _looks_random(one)}
    for name, value in parse_qsl(parts.query.replace(";", "&")):
        if _looks_random(value) or (_GUARD.search(name) and len(name + value) >= 10):
            found[Slot(section, name)] = value
    return found


def possible_tokens(urls: Iterable[str], page: str) -> dict[str, dict[Slot, str]]:
    """Return the random values of a page's links within its site.

    Those are left out that the page's own address has, or nearly all of its links.
    """
    site, own = site_of(page), {slot.parameter for slot in random_values(page)} - {""}
    found = {url: random_values(url) for url in urls if site_of(url) == site}
    counts = Counter(value for values in found.values() for value in set(values.values()))
    most = max(3, EVERYWHERE * len(found))

    def is_possible(slot: Slot, value: str) -> bool:
        return counts[value] < most and slot.parameter not in own and value not in page

    kept = ({s: v for s, v in values.items() if is_possible(s, v)} for values in found.values())
    return {url: values for url, values in zip(found, kept, strict=True) if values}


class SingleValues:
    """Tells tokens from identifiers where no second session can: a token has only one value."""

    def __init__(self) -> None:
        self._links: dict[str, dict[str, set[str]]] = {}
        """By parameter and value, the URLs."""
        self._varied: set[str] = set()

    def note(self, links: Mapping[str, Mapping[Slot, str]]) -> set[str]:
        """Take in a page's possible tokens. Return the URLs whose value has proved to be none."""
        cleared: set[str] = set()
        named = ((url, s.parameter, value) for url in links for s, value in links[url].items())
        for url, name, value in named:
            if name and name not in self._varied:
                values = self._links.setdefault(name, {})
                values.setdefault(value, set()).add(url)
                if len(values) > 1 or _HARMLESS.search(name):
                    self._varied.add(name)
                    cleared.update(*self._links.pop(name).values())
        return cleared

    def has_token(self, url: str, values: Mapping[Slot, str]) -> bool:
        """Return whether a URL has such a value, which is not all that tells it from others."""
        return any(
            len(urls) > 1 or re.search(r"[/=]\d+\b", url[url.index("/", 8) :].replace(value, "x"))
            for slot, value in values.items()
            if (urls := self._links.get(slot.parameter, {}).get(value))
        )


def _looks_random(value: str) -> bool:
    if _HEX.fullmatch(value):
        return True
    changes = len(_CHANGE_OF_CLASS.findall(value))
    return changes >= max(3, len(value) / 6) and bool(re.fullmatch(r"[\w+/=.~:%-]{10,}", value))
