"""Two pages of one site, aligned. A difference is noise only if the site has shown it to be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from urllib.parse import unquote

from fingerprints.blocks import TITLE_PLACE, Block, Kind, Zone
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of, carried, parts_of, words_of
from fingerprints.judging.edits import (
    SHORTEST_PASSAGE,
    Edit,
    changes,
    edits,
    has_digit,
    is_typo,
    meaning,
    tokens,
)
from fingerprints.judging.evidence import Difference, Evidence, Variant
from fingerprints.judging.template import LONGEST_SIGNPOST, UNLIKE_PAGES, Template
from fingerprints.judging.volatility import MASK
from fingerprints.words import signed_hash

CHARACTERS_A_SLIP, MAX_SLIPS = 250, 12
"""More drop more retyped copies, and more pages that were changed on purpose."""
SCATTERED = 3
"""Places from which whole words count as slips too. Fewer may be what tells things apart."""
MOST_EXCUSED = 2 / 3
"""The share of a text that may be volatile or a banner. More leaves too little to go by."""
SHORTEST_NOTICE, LONGEST_NOTICE = 3, 40
"""Words of "Kettle is now in your basket". With fewer beside the name, the name is the point."""
MAX_VOLATILE_ROWS = 8
"""More make a table of live figures, which two subjects may have under one heading."""

VOLATILE = "what also changes between two fetches of one page"
ECHO = "its address, which unlike pages show there too"
FRAME = "a banner that unlike pages get too"
SURROUND = "a surround that unlike pages have too"
CARRIED = "links that carry on its address, as those of unlike pages do"
NAVIGATION = "navigation, which unlike pages have there too"
SLIPS = "typing errors"

_NOUNS = {
    Kind.TITLE: "another heading",
    Kind.HEADING: "a section of its own",
    Kind.ITEM: "other list items",
    Kind.STEP: "other list items",
    Kind.ROW: "other table rows",
    Kind.CODE: "other code",
    Kind.PICTURE: "another picture",
    Kind.DATA: "other structured data",
}


class _Side:
    """One document of a pair, with MASK for what is volatile."""

    def __init__(self, document: Document, lines: list[Block]) -> None:
        self.document, self.address, self.lines = document, address_of(document.url), lines

    @cached_property
    def text(self) -> list[Block]:
        """With the rows of each table and list in one order."""
        runs = groupby(
            (line for line in self.lines if line.is_text and line.text != MASK),
            lambda line: (line.kind, line.kind == Kind.ITEM and line.place),
        )
        unordered = (Kind.ROW, Kind.ITEM)
        return [b for (kind, _), run in runs for b in (sorted(run) if kind in unordered else run)]

    @cached_property
    def beside(self) -> list[Block]:
        return [line for line in self.lines if not line.is_text and line.text != MASK]

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(" ".join(line.text for line in self.lines)))


class Pair:
    def __init__(self, document: Document, other: Document, evidence: Evidence) -> None:
        self._evidence, self._documents = evidence, (document, other)
        sections = {address_of(one.url).section for one in self._documents}
        masked = (evidence.volatility.masked(one.lines, sections) for one in self._documents)
        if document.site != other.site:  # A mirror has menus of its own.
            masked = ([_without_menu(line) for line in lines] for lines in masked)
        self._here, self._there = map(_Side, self._documents, masked)
        self._has_links = document.has_links and other.has_links
        self._added: list[Block] = []
        self.is_plainer = False
        """Whether the other document is this one with a banner."""

    @cached_property
    def _template(self) -> Template:
        return self._evidence.learned()

    def differences(self) -> Iterator[Difference]:
        """Lazily, since the first that is content settles it."""
        twins: list[tuple[Block, Block]] = []
        yield from self._echoes()
        yield from self._in_text(twins)
        yield from self._beside_text(twins)
        for ours, theirs in twins if self._has_links else ():
            if ours.hrefs != theirs.hrefs:
                yield from self._links(ours, theirs)
        yield from self._excused()

    def _echoes(self) -> Iterator[Difference]:
        """Mask each page's address in the lines where that makes the two equal."""
        here, there = self._here, self._there
        found: list[dict[tuple[int, str], list[int]]] = [{}, {}]
        for side, other, echoes in zip((here, there), (there, here), found, strict=True):
            theirs = {line.text for line in other.lines}
            for n, line in enumerate(side.lines):
                if (
                    line.text not in theirs
                    and (text := side.address.masked(line.text)) != line.text
                ):
                    echoes.setdefault((line.place, text), []).append(n)
        for key in found[0].keys() & found[1].keys():
            shown = [
                [side.lines[n] for n in one[key]]
                for side, one in zip((here, there), found, strict=True)
            ]
            yield Difference(
                _describe(shown[0][0]), shown[0], shown[1], ECHO, partial(self._is_echo, key[0])
            )
            for side, echoes in zip((here, there), found, strict=True):
                for n in echoes[key]:
                    side.lines[n] = side.lines[n]._replace(text=key[1])

    def _is_echo(self, place: int) -> bool:
        return self._template.echoes(place)

    def _in_text(self, twins: list[tuple[Block, Block]]) -> Iterator[Difference]:
        here, there = self._here, self._there
        a, b = ([line.text for line in side.text] for side in (here, there))
        slips = min(MAX_SLIPS, min(sum(map(len, a)), sum(map(len, b))) // CHARACTERS_A_SLIP)
        named, found, done = here.address.words ^ there.address.words, [], (0, 0)
        for i, j, k, m in changes(a, b):
            twins += zip(here.text[done[0] : i], there.text[done[1] : k], strict=True)
            done = j, m
            ours, theirs = self._own(here.text[i:j], there), self._own(there.text[k:m], here)
            edited = edits(ours, theirs, 2 * slips) if ours and theirs else None
            if edited is None or (edited and any(line.kind is Kind.TITLE for line in ours)):
                yield from self._replaced(ours, theirs)
                continue
            twins.append((_joined(ours), _joined(theirs)))
            found += [(edit, ours, theirs) for edit in edited]
            for edit in edited:
                if reason := meaning(edit, named):
                    yield Difference(reason, ours, theirs, variant=_variant_of(edit))
            if not edited:
                yield Difference("", proof="formatting")
        twins += zip(here.text[done[0] :], there.text[done[1] :], strict=True)
        is_slight = sum(max(len(edit.here), len(edit.there)) for edit, *_ in found) <= slips
        for edit, ours, theirs in found:
            is_slip = is_slight and (len(found) >= SCATTERED or is_typo(edit))
            variant = _variant_of(edit)
            yield Difference(
                "other wording", ours, theirs, SLIPS if is_slip else "", variant=variant
            )

    def _own(self, lines: list[Block], other: _Side) -> list[Block]:
        """Less those that the other page has beside its text, as a print view may."""
        theirs = {line.text for line in other.beside if line.place != TITLE_PLACE and line.text}
        return [line for line in lines if line.text not in theirs]

    def _replaced(self, ours: list[Block], theirs: list[Block]) -> Iterator[Difference]:
        """In the text, a value in place of another is content; what is added may be a frame."""
        lines = ours + theirs
        if {b.place for b in ours} & {b.place for b in theirs} or any(
            b.kind is Kind.TITLE for b in lines
        ):
            yield Difference(_describe(lines[0]), ours, theirs)
            return
        self._added += lines
        for side, blocks in ((self._here, ours), (self._there, theirs)):
            for _, run in groupby(blocks, lambda line: line.place):
                yield self._banner(side, list(run))

    def _banner(self, side: _Side, lines: list[Block]) -> Difference:
        """Lines that only one page has. What varies in them must say nothing of its own."""
        other, first = self._there if side is self._here else self._here, lines[0]
        said = [w for b in lines for w in words_of(side.address.masked(b.text) or b.hrefs or "")]
        params, names_a_page = side.address.parts.params - other.address.parts.params, False
        if params and len(lines) == 1 and first.kind < Kind.ITEM and len(said) <= LONGEST_NOTICE:
            said, names_a_page = self._as_notice(said, params)

        def holds() -> bool:
            common = self._template.claim(("banner", first.place), side.document, said)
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
                self._template.banners[first.place] = frozenset(common)
                self.is_plainer |= side is self._there
            return True

        # A name that links back to the page's own address is no value, as in "Redirected from".
        named = side.address.words.intersection(words_of(unquote(_joined(lines).hrefs or "")))
        values = [[word for word in said if word not in named], []][
            :: 1 if side is self._here else -1
        ]
        variant = _variant([first.place, sorted(line.text for line in other.text)], *values)
        ours, theirs = (lines, []) if side is self._here else ([], lines)
        vetoable = None if names_a_page else variant
        return Difference(_describe(first), ours, theirs, FRAME, holds, vetoable)

    def _as_notice(self, said: list[str], params: set[str]) -> tuple[list[str], bool]:
        """A link that acts gets a notice, which names its object: by its id, or by its heading.

        Returns the other words, and whether it has such a heading.
        """
        values = words_of(" ".join(param.partition("=")[2] for param in params))
        nameless = self._template.without_name(said, self._there.address.section)
        rest = [word for word in nameless if not (word in values and has_digit(word))]
        return (rest, nameless != said) if len(rest) >= SHORTEST_NOTICE else (said, False)

    def _beside_text(self, twins: list[tuple[Block, Block]]) -> Iterator[Difference]:
        """Markup puts these lines outside the text. That says where to look, and proves nothing."""
        here, there = self._here, self._there
        own: list[dict[int, list[Block]]] = [{}, {}]
        for side, other, places in zip((here, there), (there, here), own, strict=True):
            theirs = {line.text for line in other.lines if line.place != TITLE_PLACE}
            for line in side.beside:
                known = {other.lines[0].text} if line.place == TITLE_PLACE else theirs
                if line.text not in known and (self._has_links or line.kind is not Kind.DATA):
                    places.setdefault(line.place, []).append(line)
        waiting: dict[tuple[int, str], list[Block]] = {}
        for line in reversed(there.beside):
            waiting.setdefault((line.place, line.text), []).append(line)
        for line in here.beside:
            if same := waiting.get((line.place, line.text)):
                twins.append((line, same.pop()))
            elif not line.text:
                own[0].setdefault(line.place, []).append(line)
        for place in dict.fromkeys([*own[0], *own[1]]):
            ours, others = own[0].get(place, []), own[1].get(place, [])
            if place == TITLE_PLACE:
                yield self._title(own)
            elif ours and others:
                yield self._replaced_beside(ours, others)
            else:
                yield self._added_beside(here if ours else there, ours or others)

    def _title(self, own: list[dict[int, list[Block]]]) -> Difference:
        """It may follow a signpost on the page, or have a few constant words added."""
        sides, titles = (self._here, self._there), [self._here.lines[0], self._there.lines[0]]
        a, b = (Counter(words_of(title.text)) for title in titles)
        difference = Difference("another title", titles[:1], titles[1:])
        if (
            all(
                set(extra) <= s.address.words
                for extra, s in zip((a - b, b - a), sides, strict=True)
            )
            and a != b
        ):
            places = (own[0].keys() | own[1].keys()) - {TITLE_PLACE}
            return difference._replace(
                proof=ECHO, holds=lambda: any(map(self._template.is_signpost, places))
            )
        if a != b and (a <= b or b <= a):
            added = frozenset((a - b) + (b - a))

            def claim() -> bool:
                return self._template.claim("title", self._there.document, added) == Counter(added)

            return difference._replace(
                proof=FRAME, holds=claim, variant=_variant([self._family, 0], a, b)
            )
        return difference

    def _replaced_beside(self, ours: list[Block], theirs: list[Block]) -> Difference:
        """Only what is elsewhere too may go: on an unlike page, in the address or the original."""
        first, sides = ours[0], ((self._here, ours, theirs), (self._there, theirs, ours))
        difference = Difference(_describe(first), ours, theirs)
        if tokens(_joined(ours).text) == tokens(_joined(theirs).text) and first.text:
            return Difference("", proof="formatting")
        template, is_linked = self._template, all(line.linked for line in ours + theirs)
        elsewhere = min(template.others_with(line, self._here.document) for line in ours)
        if (
            len(ours) == len(theirs) == 1
            and max(len(first.text), len(theirs[0].text)) < LONGEST_SIGNPOST
        ):
            extras = [(s, set(words_of(a[0].text)) - set(words_of(b[0].text))) for s, a, b in sides]
            if any(extra & side.address.words for side, extra in extras):
                is_echo = elsewhere or all(extra <= side.address.words for side, extra in extras)
                if not is_linked or (is_echo and template.is_signpost(first.place)):
                    return difference._replace(
                        proof=ECHO,
                        holds=lambda: bool(is_echo) and template.is_signpost(first.place),
                    )
        if first.zone is Zone.ADVERT:
            return difference._replace(proof=SURROUND, holds=lambda: elsewhere >= UNLIKE_PAGES - 1)
        if is_linked and (first.zone >= Zone.FRAME or elsewhere or len(ours + theirs) == 2):
            variant = (
                None
                if elsewhere
                else _variant(
                    [self._family, first.place], *([b.text for b in x] for x in (ours, theirs))
                )
            )
            return difference._replace(
                proof=NAVIGATION, holds=partial(template.navigates, first.place), variant=variant
            )
        if first.zone is Zone.FRAME and first.kind is Kind.HEADING:
            return difference._replace(
                proof=SURROUND, holds=partial(self._repeats_the_page, ours, theirs)
            )
        return difference

    def _repeats_the_page(self, ours: list[Block], theirs: list[Block]) -> bool:
        """As in "Reply to Ada": constant words, and others that the original has anyway."""
        said = [words_of(_joined(lines).text) for lines in (ours, theirs)]
        common = self._template.claim(
            ("heading", ours[0].place), self._here.document, said[0] + said[1]
        )
        news = (set(said[0]) - self._there.words) | (set(said[1]) - self._here.words)
        return (
            bool(common) and news <= set(common or ()) and not has_digit("".join(said[0] + said[1]))
        )

    def _added_beside(self, side: _Side, lines: list[Block]) -> Difference:
        banner, place = self._banner(side, lines), lines[0].place

        def holds() -> bool:
            template = self._template
            if all(template.others_with(line, side.document) >= UNLIKE_PAGES - 1 for line in lines):
                return True
            if side is self._there and (lines[0].zone >= Zone.FRAME or self._is_bare):
                return self._claims(("surround", place))
            is_known = all(template.others_with(line, side.document) for line in lines)
            return (is_known and template.is_signpost(place)) or banner.holds()

        return banner._replace(proof=SURROUND, holds=holds, variant=None)

    def _links(self, ours: Block, theirs: Block) -> Iterator[Difference]:
        """Those of two lines that read the same."""
        here, there, form = self._here.address, self._there.address, self._evidence.normal_form
        reason = _NOUNS[Kind.PICTURE] if ours.kind is Kind.PICTURE else "links that lead elsewhere"
        difference, is_framed = Difference(reason, [ours], [theirs]), ours.zone >= Zone.FRAME
        navigates = partial(self._navigates, ours.place)
        if len(ours.links) != len(theirs.links):
            if is_framed:
                yield difference._replace(proof=NAVIGATION, holds=navigates)
            else:
                yield difference._replace(
                    proof=FRAME, holds=partial(self._claims, ("links", ours.place, ours.text))
                )
            return
        for a, b in zip(ours.links, theirs.links, strict=True):
            if a == b or form(url := here.resolved(a)) == form(other := there.resolved(b)):
                continue
            parts = parts_of(url), parts_of(other)
            is_local = parts[0].origin == here.parts.origin
            names = carried(*parts, here.parts, there.parts) if is_local else None
            if is_framed and is_local and (names is not None or parts[0][:2] == parts[1][:2]):
                yield difference._replace(proof=NAVIGATION, holds=navigates)
            elif here.masked(url) == there.masked(other):
                yield difference._replace(
                    proof=ECHO, holds=partial(self._is_echo_or_claimed, ours.place)
                )
            elif names is not None:
                yield difference._replace(
                    proof=CARRIED, holds=partial(self._claims, *sorted(names))
                )
            elif is_framed:
                variant = _variant([self._family, ours.place, ours.text], url, other)
                yield difference._replace(proof=NAVIGATION, holds=navigates, variant=variant)
            else:
                yield difference

    def _is_echo_or_claimed(self, place: int) -> bool:
        return self._claims(("echo", place)) or self._is_echo(place)

    def _navigates(self, place: int) -> bool:
        return self._template.navigates(place)

    def _claims(self, *kinds: object) -> bool:
        """Whether unlike pairs of pages differ in each of these ways too."""
        claims = [self._template.claim(kind, self._there.document) for kind in kinds]
        return None not in claims

    @cached_property
    def _is_bare(self) -> bool:
        """Whether the page lacks most of the other's frame, as a print view does."""
        ours, theirs = (
            {b.place for b in s.beside if b.zone is Zone.FRAME} for s in (self._here, self._there)
        )
        return 2 * len(ours & theirs) < len(theirs) + 1

    @cached_property
    def _family(self) -> list[str]:
        return sorted(line.text for line in self._there.text)

    def _excused(self) -> Iterator[Difference]:
        """What masking and sorting have hidden."""
        document, other = self._documents
        theirs = {(line.text, line.hrefs) for line in other.lines}
        masked = self._evidence.volatility.masked(
            document.lines, {self._here.address.section, self._there.address.section}
        )
        hidden = [
            (raw, line) for raw, line in zip(document.lines, masked, strict=True) if raw is not line
        ]
        if hidden := [(raw, line) for raw, line in hidden if (raw.text, raw.hrefs) not in theirs]:
            yield Difference("", proof=VOLATILE)
        texts = [[line.text for line in one.main] for one in self._documents]
        if texts[0] != texts[1] and sorted(texts[0]) == sorted(texts[1]):
            yield Difference("", proof="the order of rows")
        gone = sum(max(0, len(raw.text) - len(line.text)) for raw, line in hidden if raw.is_text)
        gone += sum(len(line.text) for line in self._added)
        rows = sum(
            raw.kind in (Kind.ROW, Kind.CODE) and raw.text != line.text for raw, line in hidden
        )
        if (
            gone > MOST_EXCUSED * max(len(document.text), len(other.text))
            or rows > MAX_VOLATILE_ROWS
        ):
            yield Difference("too little is left to go by")


def _without_menu(line: Block) -> Block:
    if line.zone < Zone.FRAME:
        return line
    return line._replace(text=MASK if line.linked else line.text, hrefs="")


def _joined(lines: Sequence[Block]) -> Block:
    hrefs = "\n".join(link for line in lines for link in line.links)
    return lines[0]._replace(text=" ".join(line.text for line in lines), hrefs=hrefs)


def _variant(*parts: object) -> Variant:
    return Variant(*(signed_hash(repr(part).encode()) for part in parts))


def _variant_of(edit: Edit) -> Variant | None:
    is_prose = all(len(block.text) >= SHORTEST_PASSAGE for block in edit.blocks)
    return _variant([edit.before, edit.after], edit.here, edit.there) if is_prose else None


def _describe(line: Block) -> str:
    return _NOUNS.get(line.kind) or f"a {'passage' if line.is_prose else 'line'} of its own"
