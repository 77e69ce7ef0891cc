"""How many of a crawl's links were not checked, and why."""

from __future__ import annotations

from collections import Counter
from enum import Enum

from crawler.engine.causes import Cause
from crawler.engine.url import PENDING, Entry, Kind, State
from crawler.output.terminal import counted
from crawler.tools.report.survey import Survey


class _Gap(Enum):
    LEARNED = "not fetched, as likely duplicates (-s DUSTCRAWL_LEARN=0 fetches these too)"
    LEFT = "left as files, as parts of an endless series, or at your request"
    BARRED = "barred by robots.txt, a pattern or a limit"
    UNANSWERED = "on a server that was down, or turned the crawl away"
    WAITING = "not reached before the crawl stopped"


def in_words(survey: Survey) -> str:
    """Return a sentence that counts the links whose targets the report knows nothing about."""
    named = (e for e in survey.entries.values() if e.kind not in (Kind.GUESS, Kind.FORM))
    gaps = Counter(_gap(survey, entry) for entry in named if not entry.is_guess)
    links = counted(gaps.total(), "link")
    if not (unchecked := gaps.total() - gaps[None]):
        return f"Every link was checked: {links} within the crawled sites."
    causes = "; ".join(f"{count:,} {gap.value}" for gap, count in gaps.most_common() if gap)
    return f"{unchecked:,} of {links} {'was' if unchecked == 1 else 'were'} not checked: {causes}."


def _gap(survey: Survey, entry: Entry) -> _Gap | None:
    if entry.state in PENDING:
        return _Gap.WAITING
    if entry.is_left:
        is_learned = entry.cause in (Cause.RULE, Cause.PUT_ASIDE, Cause.BARREN_FAMILY)
        return _Gap.LEARNED if is_learned else _Gap.LEFT
    if entry.state is State.REFUSED and entry.status is None:
        return _Gap.BARRED
    if entry.cause is Cause.WALL or (entry.state is State.FAILED and not survey.fails(entry)):
        return _Gap.UNANSWERED
    return None
