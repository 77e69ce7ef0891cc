"""The passage of a page that answers a query best."""

from __future__ import annotations

import re
from collections.abc import Collection

from fingerprints import Document
from fingerprints.phrases import phrases, stems
from fingerprints.words import words

LENGTH = 200
"""Characters of a snippet."""

# As many whole sentences of a line as fit, or else whole words, or else letters.
_PASSAGE = re.compile(
    rf"\S.{{0,{LENGTH}}}(?:$|[.!?](?=\s)|[。！？।])|\S.{{0,{LENGTH}}}(?=\s)|\S.{{0,{LENGTH}}}", re.M
)


def snippet(document: Document, sought: Collection[int]) -> str:
    """Return the first passage with the most of the phrases, unless it only repeats the title."""
    best, most, wanted = "", -1, set(sought)
    for match in _PASSAGE.finditer(document.text):
        if (passage := match[0].strip()) in document.title:
            continue
        count = len(wanted.intersection(phrases(stems(words(passage))).tolist()))
        if count > most:
            best, most = passage, count
        if most == len(wanted):
            break
    return best
