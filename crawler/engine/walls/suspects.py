"""Which groups of like answers may have come from a wall, and which URLs stay behind one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from crawler.engine.frontier.links import extended
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.groups.combinations import Combinations
from crawler.engine.leaving.rules.classes import Classes
from crawler.engine.statuses import MISSING, PERMANENT
from crawler.engine.url import PENDING, Entry, Kind, State
from crawler.engine.walls.likeness import DOWN
from crawler.engine.walls.looks import NOTICE
from crawler.engine.walls.streaks import STREAK
from crawler.engine.walls.watch import Watch
from dust.shapes import skeleton

MAX_REQUEUED = 8
"""Times that one URL's answer is taken back."""
MANY = 20
"""Unlike URLs from which even a long page that they all give is taken for a wall."""

Group = list[Entry]


def groups_of(site: Site) -> dict[int, Group]:
    """Return a site's answered URLs by likeness, in order of arrival."""
    groups: dict[int, Group] = defaultdict(list)
    for entry in sorted(site.entries.values(), key=lambda entry: entry.answered_at):
        if entry.likeness is not None and entry.state not in (*PENDING, State.WALLED):
            groups[entry.likeness].append(entry)
    return groups


def suspects(watch: Watch, classes: Classes) -> list[tuple[int, Group]]:
    """Return the groups that are worth asking again, the shortest pages first."""
    site = watch.site
    full = Counter(section(page.url) for page in site.pages if (page.length or 0) >= NOTICE)
    found = [
        (likeness, group)
        for likeness, group in groups_of(site).items()
        if likeness not in (DOWN, *MISSING)
        and likeness not in watch.lasting
        and all(watch.requeued[entry] < MAX_REQUEUED for entry in group)
        and (_is_suspect(watch, group, classes) if group[1:] else _is_odd(watch, group[0], full))
    ]
    return sorted(found, key=lambda pair: pair[1][0].length or 0)


def own(watch: Watch, group: Group) -> Group:
    """Return the URLs that promise a page of their own, being no variant of a known one."""
    found = {
        _without_way_back(entry): entry
        for entry in reversed(group)
        if entry.kind is not Kind.FORM
        and not isinstance(watch.groups.assigned.get(entry), Combinations)
        and not ((shorter := extended(entry.url, watch.site.entries)) and shorter.is_original)
    }
    return list(found.values())[::-1]


def section(url: str) -> str:
    """Return the script that a URL calls, or else its folder."""
    address, mark, _ = url.partition("?")
    return skeleton(address + mark if mark else address.rstrip("/").rpartition("/")[0])


def is_variant(site: Site, entry: Entry) -> bool:
    """Whether a URL only adds parameters to one that gave the same answer."""
    shorter = extended(entry.url, site.entries)
    return shorter is not None and shorter.likeness == entry.likeness


def behind_lasting_walls(watch: Watch) -> Iterator[Group]:
    """Yield each large group of URLs that gave one page or detour, also when asked again."""
    site = watch.site
    for likeness, group in groups_of(site).items():
        if likeness in watch.lasting:
            copies = [entry for entry in group if _is_shut_out(entry)]
            notices = {entry.original for entry in copies if entry.document is not None}
            # A detour that names the way back has another target for each check of a rule.
            targets, rules = {e.original for e in copies}, {e.rules for e in copies}
            copies += [
                e
                for e in site.entries.values()
                if e.state is State.SKIPPED
                and (e.original in notices or (e.original in targets and e.rules in rules))
            ]
            copies += _left_for(watch, group) if copies else ()
            if len(own(watch, copies)) >= (STREAK if _may_be_notice(group[0]) else MANY):
                yield copies


def are_buttons(group: Group) -> bool:
    """Whether URLs are linked from many pages with at most three texts, as "Reply" is."""
    linked = [entry for entry in group if entry.roles]
    texts = Counter(entry.roles[0] & 0xFFFF for entry in linked if entry.roles)
    is_one_text = sum(count for _, count in texts.most_common(3)) >= 0.9 * len(linked)
    return is_one_text and len({entry.parent for entry in linked}) >= MANY


def _left_for(watch: Watch, group: Group) -> Iterator[Entry]:
    """Yield the barren URLs of the families whose fetches mostly gave a group's answer."""
    for family, count in Counter(map(watch.groups.assigned.get, group)).items():
        if family and 2 * count > len(family.fetched):
            yield from (entry for entry in family.left if entry.state is State.BARREN)


def _is_odd(watch: Watch, entry: Entry, full: Counter[str]) -> bool:
    """Whether a single answer is suspect. `full` counts the longer pages of each section."""
    site, looks = watch.site, watch.looks
    if entry.state is State.REDIRECTED:
        return _may_be_notice(entry) and site.entries.get(entry.original or "") in looks.slight
    if entry.kind is Kind.SEED:
        return entry in looks.bare and all(page.cluster == entry.cluster for page in site.pages)
    is_scant = entry in looks.slight and 2 * (entry.length or 0) < NOTICE
    return entry in looks.bare or (is_scant and full[section(entry.url)] > 1)


def _is_suspect(watch: Watch, group: Group, classes: Classes) -> bool:
    unlike = [entry for entry in group if not is_variant(watch.site, entry)]
    is_many = len(unlike) >= STREAK or group[0].likeness in watch.streaks.bunched
    if not (is_many or all(_may_be_notice(entry) for entry in group)):
        return False
    forms = [classes.form(entry) for entry in unlike]
    if len({form.text for form in forms}) > 1:
        return True
    # They are aliases by a rule. Has that been right about any other page?
    members = set(group)
    audits = {classes.book.audit(step) for form in forms for step in form.steps}
    return any(audit.checked <= members and not audit.is_written for audit in audits)


def _may_be_notice(entry: Entry) -> bool:
    if entry.document is not None:
        return (entry.length or 0) < NOTICE
    return entry.status not in PERMANENT


def _is_shut_out(entry: Entry) -> bool:
    is_detour = entry.state is State.REDIRECTED and entry.status not in PERMANENT
    return is_detour or entry.state is State.DROPPED


def _without_way_back(entry: Entry) -> str:
    """Return a URL without values that name its parent, as a link to a sign-in form has."""
    address, _, query = entry.url.partition("?")
    parent = unquote(entry.parent or "").replace("_", " ")
    values = (value.replace("_", " ") for _, value in parse_qsl(query))
    return " ".join([address, *(v for v in values if v.isdigit() or v not in parent)])
