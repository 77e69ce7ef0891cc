"""The kinds of difference that do not make a page worth keeping, one function each.

Each returns True if it accounts for a difference, None if it would with more evidence, else False.
None of them changes the evidence.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

from rapidfuzz.distance import OSA

from fingerprints.blocks import TITLE_PLACE, Block, Kind, Zone
from fingerprints.document import Document, resolved
from fingerprints.judging.addresses import are_one_identifier, parts_of
from fingerprints.judging.differences import Aspect, Difference
from fingerprints.judging.edits import has_digit, words_of
from fingerprints.judging.evidence import Evidence, Word, edits_of
from fingerprints.judging.pair import Pair
from fingerprints.judging.template import SHORT_LINE, UNLIKE_PAGES

T = TypeVar("T")
Explanation = Callable[[Difference, Pair, Evidence], bool | None]


def link_target(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain a link that leads to another page of the site, or to one file by another query."""
    if one.aspect is not Aspect.LINK:
        return False
    urls = [resolved(page.url, href) for page, href in _sides(pair, one.ours, one.theirs)]
    if len(urls) == 2 and len({evidence.normal_form(url) for url in urls}) == 1:
        return True
    targets = [parts_of(url) for url in urls]
    is_file = not all(map(pair.is_page, targets))
    if is_file and not (len(targets) == 2 and targets[0][:2] == targets[1][:2]):
        return False
    if not all(pair.ours.is_local(to) or pair.theirs.is_local(to) for to in targets):
        return False
    if not is_file and (one.line.zone >= Zone.FRAME or pair.base or pair.has_own_links):
        return True
    # An address without an extension may be a download, and all that tells two records apart.
    return len(evidence.relinked.get(one.line.place, ())) >= UNLIKE_PAGES or None


def own_address(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain a page's own address where unlike pages show theirs, or a shortened hash of it."""
    if one.aspect in (Aspect.ORDER, Aspect.SEQUENCE):
        return False
    if pair.ours.masked(one.ours) == pair.theirs.masked(one.theirs):
        return evidence.template().shows_address(one.line.place) or None
    edits = one.edits if one.aspect is Aspect.WORDS else []
    return bool(edits) and all(
        len(a) == len(b) == 1 and a[0] in pair.ours.words and are_one_identifier(a[0], b[0])
        for a, b in edits
    )


def permalink(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain one added word that links to the other page, which does not link to itself."""
    if one.aspect is not Aspect.WORDS or not (one.here and one.there) or one.edits[1:]:
        return False
    sides = (
        (one.here, one.there, pair.here, pair.theirs),
        (one.there, one.here, pair.there, pair.ours),
    )
    return any(
        other.has_path_of(resolved(page.url, href))
        for longer, shorter, page, other in sides
        if len(longer.links) == len(shorter.links) + 1
        and len(words_of(longer.text)) == len(words_of(shorter.text)) + 1
        and not all(one.edits[0])
        for href in set(longer.links) - set(shorter.links)
    )


def navigation(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain links to pages of the site in the frame, where unlike pages have some too."""
    if not all(line.linked and line.zone >= Zone.FRAME for line in one.lines):
        return False
    if pair.here.site != pair.there.site:  # A mirror has menus of its own.
        return True
    if one.aspect is Aspect.LINK or not pair.links_to_pages(one):
        return False
    return evidence.template().has_menu(one.line.place) or None


def address_label(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain a title or a label beside the text that repeats a part of the page's address."""
    lines = one.lines
    if one.aspect is not Aspect.WORDS or any(b.is_text or len(b.text) > SHORT_LINE for b in lines):
        return False
    a, b = set(words_of(one.ours)), set(words_of(one.theirs))
    if not ((a - b) & pair.ours.words or (b - a) & pair.theirs.words):
        return False
    template = evidence.template()
    is_named = a - b <= pair.ours.words and b - a <= pair.theirs.words
    is_known = is_named or not one.here or template.others_with(one.here, pair.here) > 0
    return (is_known and template.labels_address(one.line.place)) or None


def frame(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain an advertisement that unlike pages have too, or a frame that one page lacks."""
    if one.aspect is Aspect.ICONS:
        return pair.has_other_frame and not (one.ours and one.theirs)
    if one.aspect is not Aspect.WORDS or any(line.is_text for line in one.lines):
        return False
    is_advert = all(line.zone is Zone.ADVERT for line in one.lines)
    if not (is_advert or (len(one.lines) == 1 and pair.has_other_frame)):
        return False
    if not one.here and not is_advert and (one.line.zone >= Zone.FRAME or one.line.place < 0):
        return True
    template, sides = evidence.template(), _sides(pair, one.here, one.there)
    return all(template.others_with(line, page) >= UNLIKE_PAGES - 1 for page, line in sides) or None


def misspelling(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain a word that is rare on the site and a letter away from one of its commonest."""
    if one.aspect is not Aspect.WORDS or not (one.here and one.there):
        return False
    if not all(line.is_prose and Kind.HEADING < line.kind < Kind.ROW for line in one.lines):
        return False
    slips = [(a[0], b[0]) if len(a) == len(b) == 1 else ("", "") for a, b in one.edits]
    if not all(_is_letter_apart(*slip) for slip in slips):
        return False
    is_wrong = evidence.template().is_misspelling
    return all(is_wrong(a, b) or is_wrong(b, a) for a, b in slips) or None


def lacking_part(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain a line, a link or an icon of a page that its view lacks."""
    is_lacking = not one.here if one.aspect is Aspect.WORDS else not one.ours
    return is_lacking and _is_view(pair, evidence)


def row_order(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain another order of a page's rows in its view."""
    is_sorted = one.aspect is Aspect.ORDER and bool(pair.base) and not pair.is_side_by_side
    return is_sorted and _is_view(pair, evidence)


def family_words(one: Difference, pair: Pair, evidence: Evidence) -> bool | None:
    """Explain words of a view that come from its address, or that its whole family has there."""
    if one.aspect not in (Aspect.WORDS, Aspect.ICONS) or not pair.base or not one.here:
        return False
    if pair.is_side_by_side or not (one.there or pair.links_to_pages(one)):
        return False
    families, answers = evidence.families_of(pair), [_is_view(pair, evidence)]

    def is_usual(word: Word) -> bool | None:
        return _any(family.always_has(word) for family in families)

    for added, lacking in edits_of(one):
        unusual = [word for word in added or lacking if not is_usual(word)]
        if added and one.aspect is Aspect.WORDS and one.here.kind is not Kind.PICTURE:
            unusual = _not_from_address(unusual, one.here, pair, evidence)
        answers += map(is_usual, unusual)
    return False if False in answers else None if None in answers else True


EXPLANATIONS: dict[Explanation, str] = {
    link_target: "where its links to other pages of the site lead",
    own_address: "its own address, which the page shows",
    permalink: "a link from one of the two pages to the other",
    navigation: "the site's menus",
    address_label: "a label that repeats a part of its address",
    frame: "the site's header, footer or advertisements",
    misspelling: "misspellings of common words",
    lacking_part: "parts of the original that it leaves out",
    row_order: "the order of its rows",
    family_words: "words that its address brings about, such as the name of a sort order",
}
"""The explanations in the order in which they are tried, each with its wording in a reason."""


def _is_view(pair: Pair, evidence: Evidence) -> bool | None:
    """Whether the page is a view of the other, or None if that needs more evidence.

    A longer path counts only if unlike pages get the same addition: `/print`, not a post's name.
    """
    if pair.base is None:
        return False
    is_deeper = any(name == "/" for name, _ in pair.ours.beyond(pair.base))
    if not is_deeper or pair.here.canonical == pair.there.url:
        return True
    return any(len(one.witnesses) >= UNLIKE_PAGES for one in evidence.families_of(pair)) or None


def _not_from_address(words: list[Word], line: Block, pair: Pair, evidence: Evidence) -> list[Word]:
    """Leave out punctuation, the address's words, and the name of what the address refers to.

    That is another page's heading ("Kettle is in your basket"), or, beside the text, words that
    the page has anyway ("Reply to Ada").
    """
    free = set(pair.ours.words)
    if not line.is_text and line.place != TITLE_PLACE:
        free |= {word for word in pair.their_words if not has_digit(word)}
    left = [word for word in words if not _is_free(word[2], free)]
    if left and line.place != TITLE_PLACE and len(line.text) < SHORT_LINE:
        said = words_of(line.text)
        free |= set(said) - set(evidence.template().without_name(said) or said)
    return [word for word in left if not _is_free(word[2], free)]


def _is_free(token: str, free: set[str]) -> bool:
    """Whether a token is punctuation, or consists of the `free` words."""
    words = words_of(token)
    return free.issuperset(words) if words else unicodedata.category(token[0])[0] == "P"


def _is_letter_apart(a: str, b: str) -> bool:
    """Whether two words of 3 to 6 letters differ by one. Names, with capitals, never count."""
    is_plain = (a + b).isalpha() and (a + b).islower() and 3 <= min(len(a), len(b)) <= 6
    return is_plain and OSA.distance(a, b) == 1


def _sides(pair: Pair, ours: T | None, theirs: T | None) -> list[tuple[Document, T]]:
    """Pair each page with its value, where it has one."""
    return [(page, one) for page, one in ((pair.here, ours), (pair.there, theirs)) if one]


def _any(answers: Iterable[bool | None]) -> bool | None:
    """Return True if any answer is, or else None if any is, or else False."""
    found = set(answers)
    return True if True in found else None if None in found else False
