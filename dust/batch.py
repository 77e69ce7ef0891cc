"""Learn rules from a finished list of URLs and their contents."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping

from dust.actions import Action
from dust.learner import Evidence, Finding
from dust.proposals import SAMPLE, candidates
from dust.ruleset import RuleSet
from dust.url import Url, resolve, split

MIN_SUPPORT = 10
"""No crawl checks these rules before they are applied, so they need more than a crawl's do."""
ROUNDS = 4
"""A rule can uncover another: a session id hides all else that differs."""
PROPOSERS = 400
"""Duplicates of a site that propose actions in a round."""
STUDIED = 40
"""Actions that are studied in a round."""


def learn(
    pages: Iterable[tuple[str, Hashable]], rules: RuleSet | None = None
) -> dict[str, list[Finding]]:
    """New rules by site, from URLs and a digest of the content at each.

    >>> pages = [(f"http://a.example/p/{n}?sid={n}x{k}", n) for n in range(9) for k in range(3)]
    >>> [finding.rule.describe() for finding in learn(pages)["a.example"]]
    ['drop sid on /p/*']
    """
    rules = rules.copy() if rules else RuleSet()
    sites: dict[str, dict[Url, Hashable]] = defaultdict(dict)
    homes: dict[Hashable, set[str]] = defaultdict(set)
    for text, digest in pages:
        if resolved := resolve(text):
            url = split(resolved)
            sites[url.site].setdefault(url, digest)
            homes[digest].add(url.site)
    learned = {}
    for site, own in sites.items():
        if rules.written(site).learn is False:
            continue
        shared = Counter(other for digest in own.values() for other in homes[digest])
        mirrors = [other for other, count in shared.most_common(4) if count >= MIN_SUPPORT]
        seen = {url: digest for other in {site, *mirrors} for url, digest in sites[other].items()}
        evidence = Evidence(site, seen, rules)
        found: list[Finding] = []
        for _ in range(ROUNDS):
            lesson = evidence.study(_proposed(site, evidence.forms), MIN_SUPPORT)
            if not lesson.found:
                break
            found = [f for f in found if f.rule not in lesson.superseded] + lesson.found
        if found:
            learned[site] = found
            rules.set_learned(site, evidence.rules.learned(site))
    return learned


def _proposed(site: str, forms: Mapping[Url, Hashable]) -> list[Action]:
    clusters: dict[Hashable, list[Url]] = defaultdict(list)
    for form, digest in forms.items():
        clusters[digest].append(form)
    copies = [u for urls in clusters.values() if len(urls) > 1 for u in urls if u.site == site]
    pick = random.Random(0)
    counts: Counter[Action] = Counter()
    for url in pick.sample(copies, min(PROPOSERS, len(copies))):
        cluster = clusters[forms[url]]
        others = [
            other for other in pick.sample(cluster, min(SAMPLE, len(cluster))) if other != url
        ]
        counts.update(candidates(url, others))
    return [action for action, count in counts.most_common(STUDIED) if count > 1]
