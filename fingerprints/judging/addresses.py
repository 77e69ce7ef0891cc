"""A page's own address, as its text and its links may repeat it."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urljoin

from propcache import cached_property

from fingerprints.judging.edits import tokens

ECHO = "\x02"
"""Stands in a text for the page's address."""

_URL = re.compile(r"((?:[^/?]*//[^/?]*)?)([^?]*)\??(.*)", re.DOTALL)
_PLAIN_RUN = re.compile(r"(?:%[0-9A-Fa-f]{0,2})|([A-Za-z0-9._-]+)")
_SEPARATOR = re.compile(r"([/?&;])")


class Parts(NamedTuple):
    origin: str
    segments: list[str]
    params: set[str]
    """Each as `name=value`, also where it is attached to the path."""


def parts_of(url: str) -> Parts:
    match = _URL.match(url)
    assert match
    path, *attached = unquote(match[2]).split(";")
    params = [*attached, *map(unquote_plus, re.split("[&;]", match[3]))]
    return Parts(match[1], path.split("/"), set(filter(None, params)))


def pieces_of(href: str) -> list[tuple[str, str]]:
    """A link cut up, each piece with its parameter's name or else its position.

    >>> [name for name, _ in pieces_of("/a/b;s=1?p=2")[::2]]
    ['0', '2', '4', 's', 'p']
    """
    pieces = enumerate(_SEPARATOR.split(href))
    return [(piece.partition("=")[0] if "=" in piece else str(n), piece) for n, piece in pieces]


def words_of(text: str) -> list[str]:
    return [token.casefold() for token in tokens(text.replace("_", " ")) if token[0].isalnum()]


class Address:
    def __init__(self, url: str) -> None:
        match = _URL.match(url)
        assert match
        self.url, self._path, self._target = url, match[2], url[len(match[1]) :]
        self._sign = max(_PLAIN_RUN.findall(self._path), key=len, default="")
        """Every spelling of the address has it, and most texts do not."""

    @cached_property
    def parts(self) -> Parts:
        return parts_of(self.url)

    @cached_property
    def section(self) -> str:
        """Pages of one section are taken to have one template."""
        segments = self.parts.segments
        folder = segments[1:2] if len(segments) > 2 or self._path != self._target else []
        return re.sub(r"\w*\d\w*", "0", "/" + "".join(folder))

    @cached_property
    def _forms(self) -> list[str]:
        texts = (self.url, self._target, self._path) if len(self._target) > 1 else ()
        wholes = {text for text in texts if len(text) > 1}
        spelled = {
            f for text in wholes for f in (text, unquote(text), quote(text, ""), quote(text))
        }
        return sorted(spelled, key=len, reverse=True)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(unquote_plus(self._target)))

    @cached_property
    def cores(self) -> list[str]:
        """Every spelling of the address has one of these."""
        return [f for n, f in enumerate(self._forms, 1) if not any(o in f for o in self._forms[n:])]

    def masked(self, text: str) -> str:
        """The text with ECHO wherever it has the whole address, or its whole path.

        >>> Address("http://a.test/p?x=1").masked("At /p?x=1, not /print").split(ECHO)
        ['At ', ', not /print']
        """
        for form in self._forms if self._sign in text else ():
            if form in text:
                first, *others = text.split(form)
                goes_on = (rest[:1].isalnum() or rest[:1] in tuple("/-_") for rest in others)
                text = first + "".join(
                    (form if on else ECHO) + r for on, r in zip(goes_on, others, strict=True)
                )
        return text

    def resolved(self, href: str) -> str:
        try:
            return urljoin(self.url, href)
        except ValueError:
            return href


@lru_cache(maxsize=256)
def address_of(url: str) -> Address:
    return Address(url)


def carried(ours: Parts, theirs: Parts, here: Parts, there: Parts) -> set[str] | None:
    """What two links of a site take over from their pages' addresses, if they differ in that alone.

    >>> urls = "//a/x/2?s=7", "//a/y/2?s=8", "//a/x/1?s=7", "//a/y/1?s=8"
    >>> sorted(carried(*map(parts_of, urls)))
    ['/', 's']
    """
    if ours.origin != theirs.origin and (ours.origin, theirs.origin) != (here.origin, there.origin):
        return None
    names = {"/"} if ours[:2] != theirs[:2] else set()
    if ours.segments != theirs.segments:
        own = set(here.segments) ^ set(there.segments) | {""}
        if [s for s in ours.segments if s not in own] != [
            s for s in theirs.segments if s not in own
        ]:
            return None
    sides = [(ours.params - theirs.params, here), (theirs.params - ours.params, there)]
    own_values = {_value(param) for param in here.params ^ there.params}
    names |= {
        _name(p)
        for params, page in sides
        for p in params
        if _value(p) in own_values & set(map(_value, page.params))
    }
    for params, _ in sides:
        for param in (param for param in params if _name(param) not in names):
            # Otherwise it may be a link that switches the page's view, as a column's heading does.
            if ours.segments not in (here.segments, there.segments):
                return None
            names.add(param)
    return names


def _name(param: str) -> str:
    return param.partition("=")[0]


def _value(param: str) -> str:
    return param.rpartition("=")[2]
