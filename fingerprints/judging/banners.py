"""Lines that only one page of a pair has, and whether the site adds them to unlike pages too."""

from __future__ import annotations

from collections import Counter
from urllib.parse import unquote

from fingerprints.blocks import Block, Kind
from fingerprints.judging.addresses import words_of
from fingerprints.judging.edits import has_digit
from fingerprints.judging.evidence import Difference
from fingerprints.judging.explanations import FRAME
from fingerprints.judging.pair import Pair, Side, describe, joined, variant_at

SHORTEST_NOTICE, LONGEST_NOTICE = 3, 40
"""Words of "Kettle is now in your basket". With fewer beside the name, the name is the point."""


def banner(pair: Pair, side: Side, lines: list[Block]) -> Difference:
    """Lines that only one page has. What varies in them must say nothing of its own."""
    other, first = pair.there if side is pair.here else pair.here, lines[0]
    said = [w for b in lines for w in words_of(side.address.masked(b.text) or b.hrefs or "")]
    params, names_a_page = side.address.parts.params - other.address.parts.params, False
    if params and len(lines) == 1 and first.kind < Kind.ITEM and len(said) <= LONGEST_NOTICE:
        said, names_a_page = _as_notice(pair, said, params)

    def holds() -> bool:
        common = pair.template.claim(("banner", first.place), side.document, said)
        if common is None:
            return False
        varying = list((Counter(said) - common).elements())
        unechoed = [word for word in varying if word not in side.address.words]
        news, constant = [w for w in unechoed if w not in other.words], len(said) - len(varying)
        if varying and (len(lines) > 1 or first.kind >= Kind.ITEM or constant < 2):
            return False
        if unechoed and (
            constant < max(4, len(news), len(unechoed) / 3) or has_digit("".join(news))
        ):
            return False
        if first.is_text and common and len(side.address.url) > len(other.address.url):
            pair.template.banners[first.place] = frozenset(common)
            pair.is_plainer |= side is pair.there
        return True

    # A name that links back to the page's own address is no value, as in "Redirected from".
    named = side.address.words.intersection(words_of(unquote(joined(lines).hrefs or "")))
    values = [[word for word in said if word not in named], []][:: 1 if side is pair.here else -1]
    variant = variant_at([first.place, sorted(line.text for line in other.text)], *values)
    ours, theirs = (lines, []) if side is pair.here else ([], lines)
    vetoable = None if names_a_page else variant
    return Difference(describe(first), ours, theirs, FRAME, holds, vetoable)


def _as_notice(pair: Pair, said: list[str], params: set[str]) -> tuple[list[str], bool]:
    """A link that acts gets a notice, which names its object: by its id, or by its heading.

    Returns the other words, and whether it has such a heading.
    """
    values = words_of(" ".join(param.partition("=")[2] for param in params))
    nameless = pair.template.without_name(said, pair.there.address.section)
    rest = [word for word in nameless if not (word in values and has_digit(word))]
    return (rest, nameless != said) if len(rest) >= SHORTEST_NOTICE else (said, False)
