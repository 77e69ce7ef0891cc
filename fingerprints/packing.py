"""The form in which a document's content is stored. A change needs a migration.

It is JSON and then the blocks' texts, links and icons, compressed. NUL, which no text has,
separates them. The links and the icons may be absent.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from fingerprints.blocks import Block, Kind, Zone, blocks_of

_KINDS, _ZONES = list(Kind), list(Zone)


class Packed(NamedTuple):
    address: bytes
    """A hash of the content, so that equal contents are stored once."""
    body: bytes


def pack(fields: Sequence[object], blocks: Sequence[Block]) -> Packed:
    """Return a document's JSON fields and its blocks in their stored form."""
    texts, kinds, zones, *columns, hrefs, icons = list(zip(*blocks, strict=True)) or [()] * 7
    numbers = [*bytes(kinds)], [*bytes(zones)]  # JSON is slow on the members of an enum.
    head = json.dumps([*fields, *numbers, *columns], separators=(",", ":"))
    plain = "\0".join([head, *texts, *hrefs, *icons]).encode()
    return Packed(blake2b(plain, digest_size=16).digest(), zlib.compress(plain, 1))


def unpack(body: bytes) -> tuple[list[Any], tuple[Block, ...]]:
    """Return the fields and the blocks that `pack` was given."""
    head, *texts = zlib.decompress(body).decode().split("\0")
    *fields, kinds, zones, places, linked = json.loads(head)
    count = len(kinds)
    hrefs, icons = (texts[n * count : (n + 1) * count] or ("",) * count for n in (1, 2))
    kinds, zones = map(_KINDS.__getitem__, kinds), map(_ZONES.__getitem__, zones)
    return fields, blocks_of(texts[:count], kinds, zones, places, linked, hrefs, icons)
