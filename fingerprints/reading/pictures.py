"""The address of a picture, also where a script or a `srcset` would choose it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from lxml.etree import _Element

_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|((?:[^,(]|\([^)]*\)?)*))", re.ASCII)
_DESCRIPTOR = re.compile(
    r"(?:([0-9]{1,9})w(?:\s+[0-9]+h)?|([0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?)x)?"
)
_LAZY = re.compile(r"data-(src|original|lazy|echo|lazyload)|.*(lazy|original|delay|defer).*src")
"""Attributes that a script copies to `src`, whatever stands there."""
_PLACEHOLDER = re.compile(
    r"(?i)^(data:|about:|#)|(?<![a-z])(blank|spacer|placeholder|pixel|1x1|loading|lazy|lazyload"
    r"|preloader|transparent|gr[ae]y|empty)\.(gif|png|svg|jpg)"
)
_ADDRESS = re.compile(r"(?!data:)(?=.*/|.*\.\w{3,4}(\?|$))[^\s{}<>\"'][^{}<>\"]*")
_PICTURE_FILE = re.compile(r"(?i)\.(jpe?g|png|webp|gif|avif|svg)([?#]|$)")
_STANDS_IN = re.compile(
    r"placeholder|fallback|error|ghost|blur|hover|alt|title|style|bind|^(on|:|@|src$)"
)


def source_of(media: _Element) -> str:
    """Return the address of what an `img` or another embedding element shows, or ""."""
    attributes = [(str(name), str(value).strip()) for name, value in media.items()]
    for name, value in attributes:
        if "-" in name and _LAZY.fullmatch(name) and _ADDRESS.fullmatch(value):
            return value
    source = (media.get("src") or media.get("data-src") or media.get("data") or "").strip()
    if source[:5] not in ("", "#", "data:", "about") and not _PLACEHOLDER.search(source[-24:]):
        return source
    others = filter(None, (*_others(media, attributes), source))
    return min(others, key=lambda address: bool(_PLACEHOLDER.search(address)), default="")


def largest(srcset: str) -> str:
    """Return the widest or densest picture of a `srcset`, which is parsed as in the HTML standard.

    >>> largest("a,1.png 400w,b,2.png 800w"), largest(" a.png, b.png 2x, c.png 3q")
    ('b,2.png', 'b.png')
    """
    sizes, start = {}, 0
    while match := _CANDIDATE.match(srcset, start):
        if size := _DESCRIPTOR.fullmatch((match[2] or "").strip()[:40]):
            sizes[match[1]] = float(size[1] or size[2] or 1)
        start = match.end()
    return max(sizes, key=sizes.__getitem__, default="")


def _others(media: _Element, attributes: list[tuple[str, str]]) -> Iterator[str]:
    """Yield what may be the address of a picture that lacks a real `src`, the likeliest first."""
    sets = [value for name, value in attributes if "srcset" in name]
    for name, value in attributes:
        is_single = "srcset" not in name and not _STANDS_IN.search(name)
        is_named = "src" in name or name.endswith(("url", "image", "img"))
        if is_single and _ADDRESS.fullmatch(value) and (is_named or _PICTURE_FILE.search(value)):
            yield value
    yield from map(largest, sets)
    if media.tag == "img":  # The parser does not know that `source` is empty, and nests them.
        for source in (*islice(media.iterancestors(), 8), media.getprevious()):
            if source is not None and source.tag == "source":
                yield largest(source.get("data-srcset") or source.get("srcset", ""))
