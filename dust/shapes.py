"""Describe what URLs that are not aliases have in common: a shape, facets, or filter choices."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

from dust.url import Url, split

Facet = tuple[str, str]
"""A key and its value. A segment's key is its number, and a parameter's is `?name`."""
Choices = frozenset[tuple[str, str]]

_NUMBER = re.compile(r"\d+")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_ESCAPED_AGAIN = re.compile(r"%(?:25)+(?=[0-9A-Fa-f]{2})")
_PIECE = re.compile(r"[^,;:/|+ ?&=~]+")


def shape_of(url: Url) -> str:
    """Return the names of a URL's parameters or, without any, its path's depth and extension.

    >>> [shape_of(split(f"http://a.test{rest}")) for rest in ("/a/b.pdf", "/a?q=1&f[2]=x&q=2")]
    ['/*/*.pdf', '?f[0]&q']
    """
    if url.params:
        return "?" + "&".join(sorted({_NUMBER.sub("0", unquote(name)) for name, _ in url.params}))
    extension = _EXTENSION.search(url.path)
    return "/*" * url.path.count("/") + (extension[0].lower() if extension else "")


def skeleton(url: str) -> str:
    """Return a URL with each number replaced by 0."""
    return _NUMBER.sub("0", url)


def facets(url: Url) -> Iterator[Facet]:
    """Yield a URL's origin, its depth and parameter names, each segment and each parameter."""
    yield "origin", url.origin
    yield "names", f"{len(url.segments)} {sorted(name for name, _ in url.params)}"
    yield from ((str(place), segment) for place, segment in enumerate(url.segments))
    yield from ((f"?{name}", value or "") for name, value in url.params)


@lru_cache(maxsize=4096)
def choices(url: str) -> Choices:
    """Return each value in a URL with its parameter, however they are ordered, listed or escaped.

    >>> sorted(choices("http://a.test/shop?f%5B1%5D=red%252Cblue"))
    [('', 'shop'), ('f[0]', 'blue'), ('f[0]', 'red')]
    """
    parts = split(url)
    return frozenset(
        (_NUMBER.sub("0", _plain(name)), piece)
        for name, value in (("", parts.path), *parts.params)
        for piece in _PIECE.findall(_plain(value or ""))
    )


def pattern(urls: Sequence[Url]) -> str:
    """Return a pattern, in the notation of rule files, that all the URLs match.

    >>> pattern([split(f"http://a.test/t/{n}/?do=edit&id={n}") for n in (1, 2)])
    '/t/*/?do=edit&id=*'
    """
    rows = [url.segments for url in urls]
    cells = [_shared(column) for column in zip(*rows, strict=False)]
    if len(set(map(len, rows))) > 1:
        cells = [*cells[: cells.index("*") if "*" in cells else -1], "**"]
    path = "/" + "/".join(cells)
    if len({(url.separator, *(name for name, _ in url.params)) for url in urls}) > 1:
        return f"{path}?*"
    pairs = []
    for column in zip(*(url.params for url in urls), strict=True):
        values = _shared(["" if value is None else f"={value}" for _, value in column])
        has_equals = values == "*" and all(value is not None for _, value in column)
        pairs.append(f"{column[0][0]}{'=' * has_equals}{values}")
    return f"{path}?{urls[0].separator.join(pairs)}" if pairs else path


def _shared(texts: Sequence[str]) -> str:
    """Return the text if all are equal, and otherwise a star."""
    return texts[0] if len(set(texts)) == 1 and "{" not in texts[0] else "*"


def _plain(text: str) -> str:
    return unquote(_ESCAPED_AGAIN.sub("%", text))
