"""What the pages of a site have shown so far, for the explanations to read."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from fingerprints.judging.differences import Aspect, Difference
from fingerprints.judging.edits import has_digit, tokens
from fingerprints.judging.pair import Pair, Referrers
from fingerprints.judging.template import UNLIKE_PAGES, Template, Witnesses, witnessed
from fingerprints.judging.volatility import Volatility

MAX_FAMILIES = 5000
"""Families remembered for one site. Views of any others are dropped only if they add no words."""

Word = tuple[int, bool, str]
"""A place, whether a view adds something there or lacks it, and that token."""


@dataclass
class Family:
    """The views whose addresses add one thing to their pages', such as `sort=` or `/print`."""

    words: set[Word]
    """The words that all of them add or lack."""
    urls: set[str] = field(default_factory=set)
    """The URLs of the first few members."""
    witnesses: Witnesses = ()

    def always_has(self, word: Word) -> bool | None:
        """Whether all members have a word, or None while they are too few to tell.

        For a number, only members that are unlike each other count.
        """
        members = self.witnesses if has_digit(word[2]) else self.urls
        return word in self.words and (len(members) >= UNLIKE_PAGES or None)


@dataclass
class Evidence:
    """All that is known of one site, and how to look up the rest."""

    volatility: Volatility = field(default_factory=Volatility)
    template: Callable[[], Template] = Template
    """Returns the site's template, which is learned only when it is first needed."""
    normal_form: Callable[[str], str] = str
    referrers: Referrers = lambda url: ()
    families: dict[Hashable, Family] = field(default_factory=dict)
    relinked: dict[int, Witnesses] = field(default_factory=dict)
    """By place, the pages whose links there differ from those of a look-alike."""
    refuted: set[Hashable] = field(default_factory=set)
    """Grounds of drops that have since proven false. The index takes those drops back."""

    def record(self, pair: Pair, found: Sequence[Difference]) -> None:
        """Note how two look-alikes differ."""
        for place in {one.line.place for one in found if one.aspect is Aspect.LINK}:
            self.relinked[place] = witnessed(self.relinked.get(place, ()), pair.there.sketch)
        if not (names := list(_family_names(pair))):
            return
        words = {word for one in found for edit in edits_of(one) for side in edit for word in side}
        for name in names:
            if name in self.families or len(self.families) < MAX_FAMILIES:
                family = self.families.setdefault(name, Family(set(words)))
                self.refuted.update(one for one in family.words - words if family.always_has(one))
                family.words &= words
                if len(family.urls) < UNLIKE_PAGES:
                    family.urls.add(pair.here.url)
                family.witnesses = witnessed(family.witnesses, pair.there.sketch)

    def families_of(self, pair: Pair) -> list[Family]:
        return [self.families[name] for name in _family_names(pair) if name in self.families]


def edits_of(difference: Difference) -> Iterator[tuple[list[Word], list[Word]]]:
    """Yield the words that our page adds in each edit, and those that it lacks there."""
    place = difference.line.place
    if difference.aspect in (Aspect.WORDS, Aspect.ICONS):
        for added, lacking in difference.edits:
            yield (
                [(place, True, token.casefold()) for token in added],
                [(place, False, token.casefold()) for token in lacking],
            )


def _family_names(pair: Pair) -> Iterator[Hashable]:
    """Yield the families of a view: for each parameter it adds, and each token of the value."""
    if pair.base is None:
        return
    for name, value in pair.ours.beyond(pair.base):
        general = () if name == "/" else ("", re.sub(r"[^\W_]+", "*", value) + "*")
        for token in (*general, *tokens(value.replace("_", " "))):
            yield pair.base.section, name, token
