"""A page's address: where its text repeats it, and what it adds to another's."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from propcache import cached_property

from fingerprints.judging.edits import tokens, words_of

ECHO = "\x02"
"""Stands in a text for the page's address."""

_URL = re.compile(r"((?:[^/?]*//[^/?]*)?)([^?]*)\??(.*)", re.DOTALL)
_PLAIN_RUN = re.compile(r"(?:%[0-9A-Fa-f]{0,2})|([A-Za-z0-9._-]+)")
_SEPARATOR = re.compile(r"([/?&;])")
_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,}")
_FILE = re.compile(r"\.(?!(?:[psx]?html?|php\d?|aspx?|jspx?|cfm|cgi|pl|do)$)\d?[a-z][a-z\d]{0,4}$")


class Parts(NamedTuple):
    origin: str
    segments: list[str]
    params: set[str]
    """Each as `name=value`, also where it is attached to the path."""

    @property
    def extension(self) -> str:
        """The extension of a file, such as `.zip`. That of a page, such as `.html`, gives ""."""
        found = _FILE.search(self.segments[-1].lower())
        return found[0] if found else ""


def parts_of(url: str) -> Parts:
    match = _URL.match(url)
    assert match
    path, *attached = unquote(match[2]).split(";")
    params = [*attached, *map(unquote_plus, re.split("[&;]", match[3]))]
    return Parts(match[1], path.split("/"), set(filter(None, params)))


def pieces_of(href: str) -> list[tuple[str, str]]:
    """Split a link into pieces, each with its parameter's name or else its position.

    >>> [name for name, _ in pieces_of("/a/b;s=1?p=2")[::2]]
    ['0', '2', '4', 's', 'p']
    """
    pieces = enumerate(_SEPARATOR.split(href))
    return [(piece.partition("=")[0] if "=" in piece else str(n), piece) for n, piece in pieces]


def are_one_identifier(a: str, b: str) -> bool:
    """Whether two tokens are equal, or one hash at two lengths.

    >>> are_one_identifier("db08f34", "db08f34074e1"), are_one_identifier("1234567", "12345678")
    (True, False)
    """
    shorter, longer = sorted((a, b), key=len)
    return a == b or bool(longer.startswith(shorter) and _HASH.fullmatch(shorter))


class Address:
    """A page's URL, with the ways in which a text may repeat it."""

    def __init__(self, url: str) -> None:
        match = _URL.match(url)
        assert match
        self.url, self._path, self._target = url, match[2], url[len(match[1]) :]
        self._marker = max(_PLAIN_RUN.findall(self._path), key=len, default="")
        """A part of every spelling of the address, which rules out most texts quickly."""

    @cached_property
    def parts(self) -> Parts:
        return parts_of(self.url)

    @cached_property
    def section(self) -> str:
        """The first folder of the path. Pages of one section are taken to have one template."""
        segments = self.parts.segments
        folder = segments[1:2] if len(segments) > 2 or self._path != self._target else []
        return re.sub(r"\w*\d\w*", "0", "/" + "".join(folder))

    @cached_property
    def _spellings(self) -> list[str]:
        """The spellings of the URL, of its path and query, and of its path, longest first."""
        texts = (self.url, self._target, self._path) if len(self._target) > 1 else ()
        wholes = {text for text in texts if len(text) > 1}
        spelled = {s for one in wholes for s in (one, unquote(one), quote(one, ""), quote(one))}
        return sorted(spelled, key=len, reverse=True)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(unquote_plus(self._target)))

    @cached_property
    def cores(self) -> list[str]:
        """The shortest spellings of the address. Every other one contains one of them."""
        all_ = self._spellings
        return [one for n, one in enumerate(all_, 1) if not any(short in one for short in all_[n:])]

    def masked(self, text: str) -> str:
        """Return the text with ECHO wherever it has the whole address, or its whole path.

        >>> Address("http://a.test/p?x=1").masked("At /p?x=1, not /print").split(ECHO)
        ['At ', ', not /print']
        """
        for form in self._spellings if self._marker in text else ():
            if form in text:
                first, *others = text.split(form)
                goes_on = (rest[:1].isalnum() or rest[:1] in tuple("/-_") for rest in others)
                text = first + "".join(
                    (form if on else ECHO) + r for on, r in zip(goes_on, others, strict=True)
                )
        return text

    def has_path_of(self, url: str) -> bool:
        """Whether a URL has this one's host and path, perhaps with a hash at another length."""
        ours, theirs = (tokens(one.partition("?")[0]) for one in (self.url, url))
        return len(ours) == len(theirs) and all(map(are_one_identifier, ours, theirs))

    def is_local(self, parts: Parts) -> bool:
        """Whether a URL is on the same host."""
        return _host(parts.origin) == _host(self.parts.origin)

    def beyond(self, other: Address) -> list[tuple[str, str]]:
        """Return the parameters that the other address lacks, and such words of the path.

        >>> Address("http://a.test/p/1/print?a=1&by=year").beyond(Address("http://a.test/p/1?a=1"))
        [('by', 'year'), ('/', 'print')]
        """
        params = [param.partition("=")[::2] for param in self.parts.params - other.parts.params]
        return sorted(params) + [
            ("/", word) for word in sorted(self._path_words - other._path_words)
        ]

    def adds_to(self, other: Address) -> bool:
        """Whether this address has all that the other has, and more."""
        has_all = other.parts.params <= self.parts.params and other._path_words <= self._path_words
        return has_all and other.is_local(self.parts) and bool(self.beyond(other))

    @cached_property
    def _path_words(self) -> set[str]:
        """The words of the path, without the extension of a page."""
        path = "/".join(self.parts.segments)
        return set(tokens(re.sub(r"(/index)?\.(html?|php)$", "", path))) - set("/.-")


@lru_cache(maxsize=1024)
def address_of(url: str) -> Address:
    return Address(url)


def _host(origin: str) -> str:
    return origin.rpartition("/")[2].lower().removeprefix("www.")
