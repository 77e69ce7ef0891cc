"""The address of a picture, also where a script or a `srcset` would choose it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse, islice

from lxml.etree import _Element

_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|((?:[^,(]++|\([^)]*\)?)*))", re.ASCII)
_DESCRIPTOR = re.compile(
    r"(?:([0-9]{1,9})w(?:\s+[0-9]+h)?|([0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?)x)?"
)
_LAZY = re.compile(
    r"data-(src|original|lazy|echo|lazyload)|[\w-]*(lazy|original|delay|defer)[\w-]*src"
)
"""Attributes that a script copies to `src`, whatever stands there."""
_EMPTY = "blank spacer placeholder pixel 1x1 loading lazy lazyload preloader transparent grey empty"
_PLACEHOLDERS = tuple(
    f"{n}.{kind}" for n in _EMPTY.split() for kind in ("gif", "png", "svg", "jpg")
)
_ADDRESS = re.compile(r"(?!data:)(?=.*/|.*\.\w{3,4}(\?|$))[^\s{}<>\"'][^{}<>\"]*")
_PICTURE_FILE = re.compile(r"(?i)\.(jpe?g|png|webp|gif|avif|svg)([?#]|$)")
_STANDS_IN = re.compile(
    r"placeholder|fallback|error|ghost|blur|hover|alt|title|style|bind|^(on|:|@|src$|type$)"
)


def source_of(media: _Element) -> str:
    """Return the address of what an `img` or another embedding element shows, or ""."""
    for name in filter(_is_lazy, media.keys()):
        if _ADDRESS.fullmatch(value := media.get(name, "").strip()):
            return value
    source = (media.get("src") or media.get("data-src") or media.get("data") or "").strip()
    if not _is_placeholder(source):
        return source
    found = next(filterfalse(_is_placeholder, _others(media)), None)
    return found or source or next(filter(None, _others(media)), "")


def candidates(srcset: str) -> Iterator[tuple[str, str]]:
    """Yield each address in a `srcset` with its descriptor, as the HTML standard parses them."""
    start = 0
    while match := _CANDIDATE.match(srcset, start):
        yield match[1], (match[2] or "").strip()
        start = match.end()


def largest(srcset: str) -> str:
    """Return the widest or densest picture of a `srcset`.

    >>> largest("a,1.png 400w,b,2.png 800w"), largest(" a.png, b.png 2x, c.png 3q")
    ('b,2.png', 'b.png')
    """
    matches = ((address, _DESCRIPTOR.fullmatch(size[:40])) for address, size in candidates(srcset))
    sizes = {address: float(size[1] or size[2] or 1) for address, size in matches if size}
    return max(sizes, key=sizes.__getitem__, default="")


@lru_cache(maxsize=1024)
def _is_lazy(name: str) -> bool:
    return _LAZY.fullmatch(name) is not None


def _is_placeholder(address: str) -> bool:
    if not address or address.startswith(("data:", "about:", "#")):
        return True
    return address.partition("?")[0].endswith(_PLACEHOLDERS)


def _others(media: _Element) -> Iterator[str]:
    """Yield what may be the address of a picture that lacks a real `src`, the likeliest first."""
    attributes = [(str(name), str(value).strip()) for name, value in media.items()]
    for name, value in attributes if media.tag != "source" else ():
        if "srcset" not in name and ("." in value or "/" in value) and not _STANDS_IN.search(name):
            is_named = "src" in name or name.endswith(("url", "image", "img"))
            if (is_named or _PICTURE_FILE.search(value)) and _ADDRESS.fullmatch(value):
                yield value
    yield from (largest(value) for name, value in attributes if "srcset" in name)
    if media.tag == "img":  # The parser does not know that `source` is empty, and nests them.
        for source in (*islice(media.iterancestors(), 8), media.getprevious()):
            if source is not None and source.tag == "source":
                yield largest(source.get("data-srcset") or source.get("srcset", ""))
