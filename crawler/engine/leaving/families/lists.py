"""Whether a page says anything new, or only rearranges what others have listed."""

from __future__ import annotations

from dust.shapes import choices
from fingerprints import Document
from fingerprints.blocks import Zone
from fingerprints.words import words

COUNTS = 3
"""Lines of a list that may have new numbers, such as "17 results". A table of figures has more."""


class Lines:
    """The lines of some related pages."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._constant: set[str] | None = None

    def are_new(self, document: Document, is_member: bool) -> bool:
        """Take in a page. Its links are no news: what they lead to is credited when it arrives."""
        blocks = [block for block in document.blocks if block.zone < Zone.FRAME]
        if is_member:
            texts = {block.text for block in blocks}
            self._constant = texts if self._constant is None else self._constant & texts
        is_list = any(b.hrefs and b.text not in (self._constant or ()) for b in document.main)
        fresh = [b.text for b in blocks if not b.linked and hash(b.text) not in self._seen]
        fresh += [f"{name} {value}" for name, value in document.fields]
        # A heading may repeat the address, or the labels of the filters that are chosen.
        labels = [block.text for block in document.blocks if block.linked]
        said = " ".join([*labels, *(value for _, value in choices(document.url))])
        echoes = document.url_words.union(w for w in words(said) if not w.isdigit())
        marks, news, counts = set(map(hash, fresh)), 0, 0
        for text in fresh:
            rest = frozenset(words(text)) - echoes
            wording = frozenset(word for word in rest if not word.isdigit())
            if rest and hash(rest) not in self._seen:
                is_count = is_list and (not wording or hash((wording, 0)) in self._seen)
                news, counts = news + (not is_count), counts + is_count
            marks.update((hash(rest), hash((wording, 0))))
        self._seen |= marks
        return news > 0 or counts > COUNTS
