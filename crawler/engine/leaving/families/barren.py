"""Whether a URL is left unfetched for its family, and the audit that makes that final."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from zlib import crc32

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import each_target, extended
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.families.combinations import Combinations
from crawler.engine.leaving.families.families import Families
from crawler.engine.leaving.families.family import Family, FamilyRecord, roles_of
from crawler.engine.leaving.families.novelty import NEW_MIX, Known, Novelty
from crawler.engine.leaving.rules.classes import Classes
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.leaving.sampling import STRANGE, Sampler
from crawler.engine.leaving.traps import skeleton
from crawler.engine.url import Decision, Entry, Kind, Links, State
from dust.audit import checks_needed
from dust.rules.patterns import url_matches
from dust.shapes import choices, pattern
from dust.url import split
from fingerprints import Document

logger = logging.getLogger(__name__)

MAX_ROLES = 4
"""Links to a URL whose roles are remembered. More cost memory for each URL."""
_UNFETCHED = (State.WAITING, State.BARREN)


class Barren:
    def __init__(
        self,
        frontier: Frontier,
        classes: Classes,
        sampler: Sampler,
        links_of: Callable[[Entry], Links],
    ) -> None:
        self._frontier, self._classes, self._sampler = frontier, classes, sampler
        self._policy, self._written = frontier.policy, classes.book.rules.written
        self._links_of, self._sites = links_of, dict[str, Families]()

    def open(self, name: str, entries: Mapping[str, Entry]) -> Families:
        return self._sites.setdefault(name, Families(entries, self._links_of))

    def families(self, name: str) -> Families:
        return self._sites[name]

    def let_go(self, site: Site) -> None:
        del self._sites[site.name]

    def take_up(self, site: Site, barren_before: Iterable[FamilyRecord]) -> None:
        """Count a site's stored URLs. The lines of stored lists are not read again."""
        families = self._sites[site.name]
        families.recall(barren_before)
        for entry in sorted(site.entries.values(), key=lambda entry: entry.depth):
            if entry.state is State.BARREN and entry.cause is not Cause.NAMED_BARREN:
                families.of(entry).left.add(entry)
            elif entry.status is not None and entry.kind is not Kind.ASSET:
                if isinstance(families.of(entry), Combinations) and entry.document is not None:
                    families.credit.rearranged.add(entry)
                families.note(entry)
        families.improved.update(families)
        if not site.was_settled:
            self._reopen(site)

    def note(self, entry: Entry) -> None:
        if entry.kind is not Kind.ASSET and (site := self._frontier.sites.get(entry.site)):
            self._sites[site.name].note(entry)
            self._reopen(site)

    def followed(self, page: Entry, links: Links, document: Document, found: list[Entry]) -> None:
        """Take in the URLs that a page links to."""
        site = self._frontier.sites[page.site]
        families = self._sites[site.name]
        if families.credit.is_new_content(page):
            for entry in found:
                entry.is_direct = True
        unfetched = [e for e in found if e.state in _UNFETCHED and e.site == site.name]
        if unfetched:
            _give_roles(unfetched, page, links, document)
        for entry in unfetched if page in families.combiner.of else ():
            families.of(entry)
        self.note(page)

    def named(self, site: Site, entry: Entry) -> Decision | None:
        """Leave a URL that a rule file calls barren."""
        named = next(
            (p for p in self._written(site.name).barren if url_matches(p, entry.url)), None
        )
        if named and not self._is_exempt(site, entry):
            return State.BARREN.because(Cause.NAMED_BARREN, pattern=named)
        return None

    def endless(self, site: Site, entry: Entry) -> Decision | None:
        """Do as `decide`, for the combinations of a filter only."""
        is_endless = isinstance(self._sites[site.name].of(entry), Combinations)
        return self.decide(site, entry) if is_endless else None

    def decide(self, site: Site, entry: Entry) -> Decision | None:
        """Put a URL aside, if its family has brought nothing."""
        family = self._sites[site.name].of(entry)
        is_left = self._seems_barren(site, family) and self._may_leave(site, entry, family)
        return State.BARREN.because(Cause.PUT_ASIDE) if is_left else None

    def put_aside(self, site: Site, entry: Entry, decision: Decision) -> None:
        self._sites[site.name].of(entry).left.add(entry)

    def audit(self, site: Site) -> None:
        """Queue the checks that a site's barren families still need."""
        self._audit(site, self._sites[site.name])

    def audit_for(self, site: Site, pages: Iterable[Entry]) -> None:
        """Do so for the families of some pages."""
        self._audit(site, dict.fromkeys(map(self._sites[site.name].of, pages)))

    def _audit(self, site: Site, families: Iterable[Family]) -> None:
        known = None
        for family in [family for family in families if family.left]:
            family.left = {entry for entry in family.left if entry.state is State.BARREN}
            for entry in list(family.left):
                # A rule that was learned since can name its original.
                is_endless = isinstance(family, Combinations)
                other = None if is_endless else self._classes.match(entry).representative
                if (other and other.cluster) or self._is_exempt(site, entry):
                    self._requeue(family, [entry])
            if not family.left:
                continue
            known = known or Known(_fruitful(self._sites[site.name]))
            due = [e for e in self._sample(site, family, known) if e.state is State.BARREN]
            for entry in due:
                family.left.discard(entry)
                self._frontier.hurry(entry, force=True)
            if not due:
                self._explain(family)

    def _sample(self, site: Site, family: Family, known: Known) -> Iterator[Entry]:
        """Yield a family's checks. Combinations are audited once, as each check finds more."""
        is_endless = isinstance(family, Combinations)
        if is_endless and family.audited.size:
            return
        # What a rule foretold says nothing about the URLs that no rule covers.
        tried = (entry for entry in family.fetched if entry.rules is None)
        sample = self._sampler.draw(site.name, [*family.left, *tried], family.audited)
        entries, risk = sample.entries, sample.risk
        checks = max(checks_needed(len(entries), risk), family.checks_beyond_luck(risk))
        if is_endless:
            yield from entries[:checks]
        else:
            yield from sample.of_each_kind(checks, roles_of)
            yield from self._sampler.kept_before(site.name, family.left)
        for novelty, alike in _by_novelty(entries, known).items():
            is_strange = novelty != NEW_MIX and extended(alike[0].url, site.entries) is None
            if novelty:
                yield from sample.of_part(
                    alike, STRANGE if is_strange and not family.was_barren else 1
                )

    def _explain(self, family: Family) -> None:
        members = [*family.left, *family.fetched]
        like = pattern([split(entry.url) for entry in members])
        tried = len(family.fetched) - max(family.finds.values(), default=0) * bool(family.found)
        what = "combinations" if isinstance(family, Combinations) else "URLs"
        decision = State.BARREN.because(Cause.BARREN_FAMILY, count=tried, what=what, pattern=like)
        if any(entry.cause is Cause.PUT_ASIDE for entry in family.left):
            logger.info("Left %d URLs: %s", len(family.left), decision.reason)
        for entry in family.left:
            self._frontier.apply(entry, decision)

    def _reopen(self, site: Site) -> None:
        while self._sites[site.name].improved:
            family = self._sites[site.name].improved.pop()
            if family.left and not self._seems_barren(site, family):
                family.audited.size = 0
                self._requeue(family, list(family.left))
            if family.worst > family.rank + bool(family.rank):
                waiting, family.put_off, family.worst = dict.fromkeys(family.put_off), [], 0
                self._requeue(family, (e for e in waiting if e.state is State.WAITING))

    def _requeue(self, family: Family, entries: Iterable[Entry]) -> None:
        for entry in entries:
            family.left.discard(entry)
            if entry.state in (State.BARREN, State.WAITING):
                self._frontier.queue(entry, late=True)

    def _seems_barren(self, site: Site, family: Family) -> bool:
        policy = self._policy
        is_on = policy.families and policy.learns and self._written(site.name).learn is not False
        if isinstance(family, Combinations):
            is_on = is_on and policy.traps
        return is_on and policy.risk > 0 and family.seems_barren(policy.risk)

    def _may_leave(self, site: Site, entry: Entry, family: Family) -> bool:
        if self._is_exempt(site, entry):
            return False
        if (parent := site.entries.get(entry.parent or "")) is None:
            return True
        # A pager's next page is no random member of its family. Traps end those.
        is_next = not entry.is_direct and skeleton(entry.url) == skeleton(parent.url)
        is_endless = isinstance(family, Combinations)
        return parent.state is not State.REDIRECTED and (is_endless or not is_next)

    def _is_exempt(self, site: Site, entry: Entry) -> bool:
        """Whether the user has named a URL, in a seed, a mark, a pattern or a disabled rule."""
        written = self._written(site.name)
        exempt = (*written.never_barren, *written.never_trap, *written.never_merge)
        disabled = self._classes.book.of_site(entry.site, RuleState.DISABLED)
        return (
            entry.kind is Kind.SEED
            or entry.url in site.marks
            or any(url_matches(one, entry.url) for one in exempt)
            or any(audit.record.rule.changes(split(entry.url)) for audit in disabled)
        )


def _fruitful(families: Families) -> Iterator[str]:
    """Yield the finds of the families that are put aside, and all fetched URLs of the others."""
    for family in families:
        yield from (entry.url for entry in (family.finds if family.left else family.fetched))


def _by_novelty(entries: Sequence[Entry], known: Known) -> dict[Novelty, list[Entry]]:
    common = frozenset.intersection(
        *(frozenset(value for _, value in choices(entry.url)) for entry in entries)
    )
    groups = defaultdict(list)
    for entry in entries:
        groups[known.novelty(entry.url, common)].append(entry)
    return groups


def _give_roles(entries: list[Entry], page: Entry, links: Links, document: Document) -> None:
    """Note the role of each entry's link: the place and the text of its line, in 16 bits each."""
    pairs = zip(links.hrefs, each_target(links, page.url), strict=True)
    hrefs = {to[0]: href for href, to in pairs if to}
    lines = {href: block for block in document.blocks if block.hrefs for href in block.links}
    for entry in entries:
        roles = entry.roles or ()
        if len(roles) < MAX_ROLES and (block := lines.get(hrefs.get(entry.url, ""))):
            text = crc32(skeleton(block.text).encode()) if block.linked else 0
            if all(role >> 16 != block.place & 0x7FFF for role in roles):
                entry.roles = (*roles, (block.place & 0x7FFF) << 16 | text & 0xFFFF)
