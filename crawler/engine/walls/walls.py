"""Walls and outages: when unlike URLs give one answer, a control shows if the site is at fault.

A streak of like answers is met with a control at once. Whatever else is suspect is asked again
when nothing else is left. Answers that came from a wall are taken back, with all that they taught.
"""

from __future__ import annotations

import logging
import math
import random
from collections.abc import Callable, Collection, Mapping

from crawler.engine.causes import MAY_BE_PAGES, Cause
from crawler.engine.events import Answer, Page
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.groups import Groups
from crawler.engine.leaving.rules.evidence import RuleEvidence
from crawler.engine.probes import Probe, Probes, Purpose
from crawler.engine.statuses import MISSING
from crawler.engine.url import OUTPUT, PENDING, Decision, Entry, Kind, State
from crawler.engine.walls.likeness import DOWN, is_one_page, likeness_of
from crawler.engine.walls.looks import NOTICE
from crawler.engine.walls.notices import Notices
from crawler.engine.walls.streaks import STREAK
from crawler.engine.walls.suspects import (
    MANY,
    MAX_REQUEUED,
    Group,
    are_buttons,
    behind_lasting_walls,
    groups_of,
    is_variant,
    own,
    section,
    suspects,
)
from crawler.engine.walls.watch import Watch
from dust.shapes import skeleton
from fingerprints import Document

logger = logging.getLogger(__name__)

PATIENCE = 5.0
"""Seconds between a suspect answer and asking again."""
LATE_PROBES, LATE_SHARE = 8, 0.005
"""A site's probes for small groups of like answers: a number, plus a share of its pages."""


class Walls:
    def __init__(
        self,
        frontier: Frontier,
        probes: Probes,
        evidence: RuleEvidence,
        groups: Mapping[str, Groups],
        document: Callable[[int], Document],
    ) -> None:
        self._frontier, self._probes, self._document = frontier, probes, document
        self._evidence, self._groups = evidence, groups
        self.notices = Notices(frontier, probes)
        self.taken_back: list[tuple[Entry, int]] = []
        """Each page that the judge has yet to withdraw, with the document that it had."""
        self._watches: dict[Site, Watch] = {}
        self._answers: list[tuple[Probe, Answer]] = []
        self._news: set[Watch] = set()

    def take_up(self, site: Site) -> None:
        self._watches[site] = Watch(site, self._groups[site.name])

    def let_go(self, site: Site) -> None:
        del self._watches[site]

    def watch(self, site: Site) -> Watch:
        return self._watches[site]

    def note(self, site: Site, entry: Entry, answer: Answer, now: float) -> None:
        watch = self._watches[site]
        if isinstance(entry, Probe) and entry.tests_wall:
            self._answers.append((entry, answer))
        elif isinstance(entry, Probe) and entry.purpose is Purpose.MADE_UP:
            self.notices.note(watch, answer)
        elif not entry.is_repeat and not entry.is_accessory:
            entry.likeness, entry.length, entry.answered_at = likeness_of(answer), None, now
            watch.note(entry, answer, is_news=not is_variant(site, entry))
            self._news.add(watch)

    def review(self, now: float) -> None:
        """Act on the answers that were noted, now that their pages have verdicts."""
        answers, self._answers, news, self._news = self._answers, [], self._news, set()
        for probe, answer in answers:
            watch = self._watches[self._frontier.sites[probe.site]]
            page, likeness = probe.page, probe.suspected
            if probe.purpose is Purpose.CONTROL:
                self._controlled(watch, page, likeness, answer, now)
            elif page.likeness == likeness and likeness_of(answer) == DOWN:
                watch.lasting.discard(likeness)  # Nothing is known yet.
                if page.state not in OUTPUT and not watch.is_good(page):
                    self._take_back(watch, [page])
                else:
                    watch.requeued[page] += 1
            elif page.likeness == likeness and self._is_another(page, answer):
                watch.lasting.discard(likeness)
                self._lift(watch, likeness)
        for watch in news:
            if due := [
                likeness for likeness in watch.streaks.due() if likeness not in watch.lasting
            ]:
                self._control(watch, due[0], watch.streaks.latest[due[0]])

    def ask_late(self, site: Site) -> None:
        """Queue second fetches of what is suspect, or failed for a reason that may have passed."""
        watch, asked = self._watches[site], {}
        failed = [e for e in groups_of(site)[DOWN] if not watch.requeued[e]]
        found = suspects(watch, self._evidence.classes)
        for likeness, group in found:
            has_probes = watch.late_probes < LATE_PROBES + LATE_SHARE * len(site.pages)
            if has_probes or sum(e.state is not State.KEPT for e in own(watch, group)) >= STREAK:
                watch.lasting.add(likeness)
                asked[likeness] = group[-1]
                for member in _to_ask(own(watch, group) or group[:1]):
                    watch.late_probes += 1
                    self._ask(member, likeness, Purpose.SUSPECT)
        if failed := [entry for entry in failed if entry not in watch.requests]:
            asked[DOWN] = failed[-1]
            self._take_back(watch, failed)
        well = {section(p.url): p.answered_at for p in site.pages if (p.length or 0) >= NOTICE}
        for likeness, last in asked.items():
            # Nothing shows that the site, or that section, has been well since.
            if (
                watch.streaks.lengths[likeness]
                or well.get(section(last.url), math.inf) < last.answered_at
            ):
                self._control(watch, likeness, last)
        if asked:
            patience = min(PATIENCE, self._frontier.policy.wait)
            latest = max(entry.answered_at for entry in asked.values())
            site.pace.ready_at = max(site.pace.ready_at, latest + patience)
        else:
            self._requeue_shells(watch)
            self._wait_if_wholly_walled(watch)

    def name_lasting(self, site: Site) -> None:
        """Give the URLs behind walls that stay their own state, and keep no rule about them."""
        answers = []
        for group in list(behind_lasting_walls(self._watches[site])):
            original, others = group[0].original, len(group) - 1
            shared = Cause.SAME_LINK if are_buttons(group) else None
            for entry in group:
                cause = Cause.SAME_DETOUR if entry.state is State.REDIRECTED else Cause.SAME_NOTICE
                decision = State.WALLED.because(
                    shared or cause, entry.original or original, others=others
                )
                self._frontier.apply(entry, decision)
            kept = self._frontier.find(original)
            is_copied = kept and any(entry.document for entry in group)
            if kept and is_copied and kept.kind is not Kind.SEED and (kept.length or 0) < NOTICE:
                self.notices.mark(kept)
            answers.append({*group, *([kept] if kept else [])})
        for walled in answers:  # Only now, since it requeues what a retired rule has skipped.
            self._evidence.unlearn(site, walled)

    def ask_for_made_up(self, site: Site) -> None:
        self.notices.ask(self._watches[site])

    def _control(self, watch: Watch, likeness: int, last: Entry) -> None:
        """Have a known page fetched again, to see whether it now gives that answer too."""
        site = watch.site
        if self._probes.is_under_way(site.name, Purpose.CONTROL):
            return
        good = [page for page in site.pages if watch.is_good(page)]
        pages = [page for page in good if page.likeness not in watch.streaks.lengths] or [
            page for page in good if page.likeness != likeness
        ]
        if not pages:
            if likeness != DOWN:
                watch.streaks.clear(likeness)
            return
        # A wall may cover one section, so a page of that is the best control.
        alike = [page for page in pages if section(page.url) == section(last.url)]
        turn = -1 - site.pace.backoffs % min(3, len(alike) or 1)
        is_last_try = site.pace.is_last_try(self._frontier.policy.wait)
        self._ask(alike[turn] if alike and not is_last_try else pages[0], likeness, Purpose.CONTROL)

    def _ask(self, page: Entry, likeness: int, purpose: Purpose) -> None:
        self._probes.refetch(page, purpose).suspected = likeness

    def _controlled(
        self, watch: Watch, control: Entry, streak: int, answer: Answer, now: float
    ) -> None:
        site, streaks, seen = watch.site, watch.streaks, likeness_of(answer)
        is_alone = control.document is None
        if not is_alone and (seen == control.likeness or self._is_like(control, answer)):
            seen = None
        elif seen not in streaks.lengths and self._is_like(streaks.latest.get(streak), answer):
            seen = streak
        if seen is not None and (seen in (DOWN, streak) or streaks.lengths[seen] > 1):
            if watch.wall is None:
                logger.warning("%s gives one answer for all URLs, and is paused", site.name)
            watch.wall = streak = seen if watch.wall is None else watch.wall
            if streak != DOWN:
                self._take_back(watch, groups_of(site)[streak], State.WALLED)
            trouble = "known pages fail too" if streak == DOWN else "one answer for all URLs"
            self._frontier.back_off(site, now, trouble)
            if is_alone:
                self._ask(control, streak, Purpose.CONTROL)
            else:
                self._control(watch, streak, control)
        elif watch.wall is None:
            streaks.needless_controls += 1
            streaks.clear(streak)
            if streak == DOWN:
                site.pace.recover()
        else:
            logger.warning("%s answers again", site.name)
            is_partial = site.pace.is_last_try(self._frontier.policy.wait)
            self._lift(watch, watch.wall)
            (watch.lasting.add if is_partial else watch.lasting.discard)(watch.wall)
            watch.wall = None
            streaks.begin_anew()
            site.pace.recover()

    def _is_like(self, member: Entry | None, answer: Answer) -> bool:
        if member is None or member.document is None or not isinstance(answer, Page):
            return False
        return is_one_page(self._document(member.document), answer.document)

    def _is_another(self, member: Entry, answer: Answer) -> bool:
        """Whether a URL now gives something else than a version of its first answer."""
        if likeness_of(answer) in (member.likeness, DOWN):
            return False
        if not isinstance(answer, Page):
            return member.document is None and (answer.status or 400) < 400
        if member.document is None:
            return True
        stored, fresh = self._document(member.document), answer.document
        is_slighter = 2 * len(fresh.text) < len(stored.text)
        return not (is_slighter or is_one_page(stored, fresh))

    def _lift(self, watch: Watch, likeness: int) -> None:
        site = watch.site
        watch.has_lifted |= likeness != DOWN
        waiting = [entry for entry in site.entries.values() if entry.cause is Cause.WALL]
        if likeness != DOWN:  # The wall may have answered for sitemaps and assets, too.
            waiting += [e for e in site.entries.values() if e.is_accessory and not _is_answered(e)]
        self._take_back(watch, groups_of(site)[likeness] + waiting)

    def _requeue_shells(self, watch: Watch) -> None:
        for likeness, group in groups_of(watch.site).items():
            is_sparse = likeness in watch.lasting and watch.looks.sparse.issuperset(group)
            if is_sparse and watch.shells.recognize(likeness, group, own(watch, group)):
                self._take_back(watch, group)

    def _wait_if_wholly_walled(self, watch: Watch) -> None:
        """Wait for a site that has given one bare page at unlike paths, and nothing else."""
        site = watch.site
        pages = [page for page in site.pages if page.document is not None]
        if not pages or any(page.likeness != pages[0].likeness for page in pages):
            return
        paths = {page.url.partition("?")[0] for page in pages if page.state is State.DROPPED}
        is_wide = len(paths) >= STREAK or watch.robots == pages[0].likeness
        first = min(site.pages, key=lambda entry: entry.answered_at)
        if (
            is_wide
            and pages[0] in watch.looks.bare
            and (likeness := first.likeness) in watch.lasting
        ):
            watch.wall = likeness
            self._take_back(watch, list(site.pages), State.WALLED)
            self._ask(first, likeness or 0, Purpose.CONTROL)

    def _take_back(self, watch: Watch, group: Group, state: State = State.WAITING) -> None:
        """Forget what URLs answered, and what was judged a copy of that."""
        frontier, site = self._frontier, watch.site
        documents = {entry.document for entry in group} - {None}
        for other in list(frontier.sites.values()) if documents else [site]:
            gone = {e for e in other.pages if e.cluster in documents}
            for source in [e for e in gone if e.document is None]:  # It keeps its own answer.
                source.cluster = None
                gone.remove(source)
            gone.update(group if other is site else ())
            for entry in sorted(gone, key=lambda entry: entry.answered_at):
                self._reset(self._watches[other], entry, state if other is site else State.WAITING)
            other.pages = [page for page in other.pages if page.cluster is not None]
            if gone:
                self._evidence.unlearn(other, gone)

    def _reset(self, watch: Watch, entry: Entry, state: State) -> None:
        if entry.state in PENDING:
            return
        if entry.document is not None:
            self.taken_back.append((entry, entry.document))
        entry.forget_answer()
        watch.groups.forget(entry)
        if state is State.WALLED or watch.requeued[entry] >= MAX_REQUEUED:
            self._frontier.apply(entry, Decision(State.WALLED, Cause.WALL))
            return
        watch.requeued[entry] += 1
        entry.request = watch.requests.pop(entry, None)
        self._frontier.queue(entry)


def _is_answered(accessory: Entry) -> bool:
    """Whether it was read, or is surely not there."""
    is_read = accessory.state is State.READ and accessory.cause not in MAY_BE_PAGES
    return is_read or accessory.status in MISSING


def _to_ask(group: Group) -> Collection[Entry]:
    """Choose the URLs of a group to ask again: several if they are many or unlike."""
    first, last = group[0], group[-1]
    if len(group) < STREAK:
        return [last] if skeleton(first.url) == skeleton(last.url) else [first, last]
    lot = random.Random(len(group)).choice(group[1:-1])
    copies = sum(entry.state is not State.KEPT for entry in group)
    return [first, last, lot] if copies >= MANY else [lot]
