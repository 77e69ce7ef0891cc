"""Walls and outages: when unlike URLs give one answer, a control shows if the site is at fault.

A streak of like answers is met with a control at once. Whatever else is suspect is asked again
when nothing else is left. Answers that came from a wall are taken back, with all that they taught.
"""

from __future__ import annotations

import logging
import math
import random
from collections.abc import Callable, Collection

from crawler.engine.aliases.evidence import RuleEvidence
from crawler.engine.entry import NO_SITEMAP, OUTPUT, PENDING, READABLE, Entry, Kind, State
from crawler.engine.events import Answer, Page
from crawler.engine.frontier import Frontier
from crawler.engine.likeness import DOWN, MISSING, is_one_page, likeness_of
from crawler.engine.notices import Notices
from crawler.engine.shells import Shells
from crawler.engine.site import Site
from crawler.engine.suspects import (
    MANY,
    MAX_REQUEUED,
    Group,
    behind_lasting_walls,
    groups_of,
    is_variant,
    own,
    section,
    suspects,
)
from crawler.engine.traps import Traps, skeleton
from crawler.engine.watch import NOTICE, STREAK
from fingerprints import Document

logger = logging.getLogger(__name__)

PATIENCE = 5.0
"""Seconds between a suspect answer and asking again."""
LATE_PROBES, LATE_SHARE = 8, 0.005
"""A site's probes for small groups: so many, and this share of its pages."""


class Walls:
    def __init__(
        self,
        frontier: Frontier,
        evidence: RuleEvidence,
        document_of: Callable[[Entry], Document],
    ) -> None:
        self._frontier, self._evidence, self._document_of = frontier, evidence, document_of
        self.shells, self.notices = Shells(), Notices(frontier)
        self.taken_back: list[tuple[str, int]] = []
        """The URL and the document of each page that the store has yet to withdraw."""
        self._answers: list[tuple[Entry, Answer]] = []
        self._news: set[Site] = set()

    def note(self, site: Site, entry: Entry, answer: Answer, request: object, now: float) -> None:
        if entry in site.watch.asked:
            self._answers.append((entry, answer))
        elif entry.kind is Kind.PROBE:
            self.notices.note(site, entry, answer)
        elif not entry.is_repeat and not entry.is_accessory:
            entry.likeness, entry.length, entry.answered_at = likeness_of(answer), None, now
            site.watch.note(entry, answer, request, is_news=not is_variant(site, entry))
            self.shells.note(entry, answer)
            self._news.add(site)

    def review(self, now: float) -> None:
        """Act on the answers that were noted, now that their pages have verdicts."""
        answers, self._answers, news, self._news = self._answers, [], self._news, set()
        for probe, answer in answers:
            site = self._frontier.sites[probe.site]
            page, likeness, is_control = site.watch.asked.pop(probe)
            if is_control:
                self._controlled(site, page, likeness, answer, now)
            elif page.likeness == likeness and likeness_of(answer) == DOWN:
                site.watch.lasting.discard(likeness)  # Nothing is known yet.
                if page.state not in OUTPUT and not site.watch.is_good(page):
                    self._take_back(site, [page])
                else:
                    site.watch.requeued[page] += 1
            elif page.likeness == likeness and self._is_another(site, page, answer):
                site.watch.lasting.discard(likeness)
                self._lift(site, likeness)
        for site in news:
            if (streak := site.watch.due()) is not None:
                self._control(site, streak, site.watch.latest[streak])

    def ask_late(self, site: Site) -> None:
        """Queue second fetches of what is suspect, or failed for a reason that may have passed."""
        watch, asked = site.watch, {}
        failed = [e for e in groups_of(site)[DOWN] if not watch.requeued[e]]
        found = suspects(site, self._evidence.classes)
        for likeness, group in found:
            has_probes = watch.late_probes < LATE_PROBES + LATE_SHARE * len(site.pages)
            if has_probes or sum(e.state is not State.KEPT for e in own(site, group)) >= STREAK:
                watch.lasting.add(likeness)
                asked[likeness] = group[-1]
                for member in _to_ask(own(site, group) or group[:1]):
                    watch.late_probes += 1
                    self._ask(site, member, likeness, is_control=False)
        if failed := [entry for entry in failed if entry not in watch.requests]:
            asked[DOWN] = failed[-1]
            self._take_back(site, failed)
        well = {section(p.url): p.answered_at for p in site.pages if (p.length or 0) >= NOTICE}
        for likeness, last in asked.items():
            # Nothing shows that the site, or that section, has been well since.
            if watch.streaks[likeness] or well.get(section(last.url), math.inf) < last.answered_at:
                self._control(site, likeness, last)
        if asked:
            patience = min(PATIENCE, self._frontier.policy.wait)
            latest = max(entry.answered_at for entry in asked.values())
            site.pace.ready_at = max(site.pace.ready_at, latest + patience)
        else:
            self._requeue_shells(site)
            self._wait_if_wholly_walled(site)

    def name_lasting(self, site: Site) -> None:
        """Give the URLs behind walls that stay their own state, and keep no rule about them."""
        for group in list(behind_lasting_walls(site)):
            original = group[0].original
            for entry in group:
                told = "leads to" if entry.state is State.REDIRECTED else "gives the same notice as"
                reason = f"like {len(group) - 1:,} other URLs, it {told} {entry.original}"
                self._frontier.set_state(entry, State.WALLED, reason, entry.original)
            kept = self._frontier.find(original)
            is_copied = kept and any(entry.document for entry in group)
            if kept and is_copied and kept.kind is not Kind.SEED and (kept.length or 0) < NOTICE:
                self.notices.mark(kept)
            self._evidence.unlearn(site, {*group, *([kept] if kept else [])})

    def _control(self, site: Site, likeness: int, last: Entry) -> None:
        watch = site.watch
        if any(is_control for *_, is_control in watch.asked.values()):
            return
        good = [page for page in site.pages if watch.is_good(page)]
        pages = [page for page in good if page.likeness not in watch.streaks] or [
            page for page in good if page.likeness != likeness
        ]
        if not pages:
            if likeness != DOWN:
                watch.cleared[likeness] = watch.streaks[likeness]
            return
        # A wall may cover one section, so a page of that is the best control.
        alike = [page for page in pages if section(page.url) == section(last.url)]
        turn = -1 - site.pace.backoffs % min(3, len(alike) or 1)
        is_last_try = site.pace.is_last_try(self._frontier.policy.wait)
        self._ask(site, alike[turn] if alike and not is_last_try else pages[0], likeness, True)

    def _ask(self, site: Site, page: Entry, likeness: int, is_control: bool) -> None:
        probe = self._frontier.fetch_again(page, first=is_control)
        site.watch.asked[probe] = page, likeness, is_control

    def _controlled(
        self, site: Site, control: Entry, streak: int, answer: Answer, now: float
    ) -> None:
        watch, seen = site.watch, likeness_of(answer)
        is_alone = control.document is None
        if not is_alone and (seen == control.likeness or self._is_like(control, answer)):
            seen = None
        elif seen not in watch.streaks and self._is_like(watch.latest.get(streak), answer):
            seen = streak
        if seen is not None and (seen in (DOWN, streak) or watch.streaks[seen] > 1):
            if watch.wall is None:
                logger.warning("%s gives one answer for all URLs, and is paused", site.name)
            watch.wall = streak = seen if watch.wall is None else watch.wall
            if streak != DOWN:
                self._take_back(site, groups_of(site)[streak], State.WALLED)
            self._frontier.back_off(site, now)
            if is_alone:
                self._ask(site, control, streak, is_control=True)
            else:
                self._control(site, streak, control)
        elif watch.wall is None:
            watch.controls += 1
            watch.cleared[streak] = watch.streaks[streak]
            if streak == DOWN:
                site.pace.recover()
        else:
            logger.warning("%s answers again", site.name)
            is_partial = site.pace.is_last_try(self._frontier.policy.wait)
            self._lift(site, watch.wall)
            (watch.lasting.add if is_partial else watch.lasting.discard)(watch.wall)
            watch.wall = None
            watch.begin_anew()
            site.pace.recover()

    def _is_like(self, member: Entry | None, answer: Answer) -> bool:
        if member is None or member.document is None or not isinstance(answer, Page):
            return False
        return is_one_page(self._document_of(member), answer.document)

    def _is_another(self, site: Site, member: Entry, answer: Answer) -> bool:
        """Whether a URL now gives something else than a version of its first answer."""
        if likeness_of(answer) in (member.likeness, DOWN):
            return False
        if not isinstance(answer, Page):
            return member.document is None and (answer.status or 400) < 400
        if member.document is None:
            return True
        stored, fresh = self._document_of(member), answer.document
        is_slighter = 2 * len(fresh.text) < len(stored.text)
        return not (is_slighter or is_one_page(stored, fresh))

    def _lift(self, site: Site, likeness: int) -> None:
        site.watch.has_lifted |= likeness != DOWN
        waiting = [e for e in site.entries.values() if e.state is State.WALLED and not e.original]
        if likeness != DOWN:  # The wall may have answered for sitemaps and assets, too.
            waiting += [e for e in site.entries.values() if e.is_accessory and not _is_answered(e)]
        self._take_back(site, groups_of(site)[likeness] + waiting)

    def _requeue_shells(self, site: Site) -> None:
        for likeness, group in groups_of(site).items():
            if likeness in site.watch.lasting and self.shells.recognize(site, likeness, group):
                self._take_back(site, group)

    def _wait_if_wholly_walled(self, site: Site) -> None:
        """With no page to be the control, a wall shows in having nothing else, at unlike paths."""
        watch, pages = site.watch, [page for page in site.pages if page.document is not None]
        if not pages or any(page.likeness != pages[0].likeness for page in pages):
            return
        paths = {page.url.partition("?")[0] for page in pages if page.state is State.DROPPED}
        is_wide = len(paths) >= STREAK or watch.robots == pages[0].likeness
        first = min(site.pages, key=lambda entry: entry.answered_at)
        if is_wide and pages[0] in watch.bare and (likeness := first.likeness) in watch.lasting:
            watch.wall = likeness
            self._take_back(site, list(site.pages), State.WALLED)
            self._ask(site, first, likeness or 0, is_control=True)

    def _take_back(self, site: Site, group: Group, state: State = State.WAITING) -> None:
        """Forget what URLs answered, and what was judged a copy of that."""
        frontier = self._frontier
        documents = {entry.document for entry in group} - {None}
        for other in list(frontier.sites.values()) if documents else [site]:
            gone = {e for e in other.pages if e.cluster in documents}
            for source in [e for e in gone if e.document is None]:  # It keeps its own answer.
                source.cluster = None
                gone.remove(source)
            gone.update(group if other is site else ())
            for entry in sorted(gone, key=lambda entry: entry.answered_at):
                self._reset(other, entry, state if other is site else State.WAITING)
            other.pages = [page for page in other.pages if page.cluster is not None]
            if gone:
                self._evidence.unlearn(other, gone)
        if documents:
            _reopen_traps(frontier, site)

    def _reset(self, site: Site, entry: Entry, state: State) -> None:
        watch = site.watch
        if entry.state in PENDING:
            return
        if entry.document is not None:
            self.taken_back.append((entry.url, entry.document))
        watch.withheld.pop(entry, None)
        entry.document = entry.cluster = entry.gist = entry.likeness = entry.status = None
        entry.similarity = entry.rules = entry.size = entry.is_notice = None
        site.families.forget(entry)
        if state is State.WALLED or watch.requeued[entry] >= MAX_REQUEUED:
            self._frontier.set_state(entry, State.WALLED, "the site gave one answer for all URLs")
            return
        watch.requeued[entry] += 1
        entry.request = watch.requests.pop(entry, None)
        self._frontier.queue(entry)


def _is_answered(accessory: Entry) -> bool:
    """Whether it was read, or is surely not there."""
    is_read = accessory.state is State.READ and accessory.reason not in (NO_SITEMAP, READABLE)
    return is_read or accessory.status in MISSING


def _to_ask(group: Group) -> Collection[Entry]:
    """Some may have that answer by right, so several are asked if they are many or unlike."""
    first, last = group[0], group[-1]
    if len(group) < STREAK:
        return [last] if skeleton(first.url) == skeleton(last.url) else [first, last]
    lot = random.Random(len(group)).choice(group[1:-1])
    copies = sum(entry.state is not State.KEPT for entry in group)
    return [first, last, lot] if copies >= MANY else [lot]


def _reopen_traps(frontier: Frontier, site: Site) -> None:
    spared, site.traps = site.traps.spared, Traps(site.entries, frontier.policy.risk)
    site.traps.spared = spared
    for page in site.pages:
        if page.document is not None:
            site.traps.note(page, is_duplicate=page.cluster != page.document)
    for entry in [e for e in site.entries.values() if e.state is State.TRAPPED]:
        frontier.queue(entry)
