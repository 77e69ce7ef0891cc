"""Learn rules from a finished list of URLs and their contents.

Each site is studied on a sample, and what that yields is confirmed on every URL. A rule that fails
there is withdrawn, and its counter-examples join the sample for another study.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace

from dust.learning.confirmation import Confirmation
from dust.learning.learner import Evidence, Finding
from dust.learning.proposals import SAMPLE, candidates
from dust.learning.sampling import clusters_of, interleaved, sample_of_site
from dust.rules.actions import Action
from dust.rules.ruleset import RuleSet, Step
from dust.url import Url, resolve, site_of, split

MIN_SUPPORT = 10
"""Agreeing pairs that a rule needs. It is higher than in a crawl, which also audits its rules."""
SAMPLE_SUPPORT = 5
"""Agreeing pairs that a rule needs within the sample."""
ATTEMPTS = 4
"""How often a site is studied, each time with the counter-examples to the last rules."""
ROUNDS = 4
"""Rounds of one study. A rule can uncover another, since a session id hides other differences."""
PROPOSERS_PER_ROOT = 3
"""Duplicates that propose actions in a round, per square root of all. More find rarer rules."""
STUDIED = 30
"""The most often proposed actions that are studied in a round."""

Proposer = Callable[[Url, list[Url], random.Random], Iterable[Action]]
"""A function that returns candidate actions for a URL and the others of its cluster."""


def propose(url: Url, others: list[Url], pick: random.Random) -> list[Action]:
    return candidates(url, pick.sample(others, min(SAMPLE, len(others))))


def learn(
    pages: Iterable[tuple[str, Hashable]], rules: RuleSet | None = None
) -> dict[str, list[Finding]]:
    """Return new rules by site, from URLs and a digest of the content at each.

    Together with the known `rules`, they merge no two of the URLs whose digests differ.

    >>> pages = [(f"http://a.example/p/{n}?sid={n}x{k}", n) for n in range(9) for k in range(3)]
    >>> [finding.rule.describe() for finding in learn(pages)["a.example"]]
    ['ignore the parameter sid on /p/*']
    """
    rules = rules or RuleSet()
    return learn_from_forms(forms_of(pages, rules), rules)


def forms_of(pages: Iterable[tuple[str, Hashable]], rules: RuleSet) -> dict[str, Hashable]:
    """Return the first digest at each normal form."""
    forms: dict[str, Hashable] = {}
    for url, digest in pages:
        if resolved := resolve(url):
            forms.setdefault(str(rules.trace(split(resolved))[0]), digest)
    return forms


def learn_from_forms(
    pages: Mapping[str, Hashable], known: RuleSet, proposer: Proposer = propose
) -> dict[str, list[Finding]]:
    """Return new rules by site, from the digest at each normal form under the `known` rules."""
    rules, clusters = known.copy(), clusters_of(pages)
    sites: dict[str, list[str]] = defaultdict(list)
    for url in pages:
        sites[site_of(url)].append(url)
    samples = {
        site: sample_of_site(urls, pages, clusters)
        for site, urls in sites.items()
        if rules.written(site).learn is not False
    }
    found: dict[Step, Finding] = {}
    confirmation = Confirmation(pages, rules, MIN_SUPPORT)
    due = [site for site, sample in samples.items() if len(sample) > MIN_SUPPORT]
    for _ in range(ATTEMPTS):
        for site in due:
            evidence = Evidence(site, {split(url): pages[url] for url in samples[site]}, rules)
            found |= {Step(site, finding.rule): finding for finding in _study(evidence, proposer)}
            rules.set_learned(site, evidence.rules.learned(site))
        counter_examples = confirmation.withdraw_false_rules(set(due), found)
        for site, urls in counter_examples.items():
            samples[site] += urls
        if not (due := list(counter_examples)):
            break
    learned: dict[str, list[Finding]] = {}
    for site in sites:
        for step in (Step(site, rule) for rule in rules.learned(site)):
            if step in found:
                support = confirmation.support[step]
                learned.setdefault(site, []).append(replace(found[step], support=support))
    return learned


def _study(evidence: Evidence, proposer: Proposer) -> list[Finding]:
    found: list[Finding] = []
    pick = random.Random(0)
    for _ in range(ROUNDS):
        study = evidence.study(_proposed(evidence, proposer, pick), SAMPLE_SUPPORT)
        if not study.found:
            break
        found += study.found
    return found


def _proposed(evidence: Evidence, proposer: Proposer, pick: random.Random) -> list[Action]:
    """Return the actions that a sample of the site's duplicates proposes most often."""
    forms = evidence.forms
    clusters = clusters_of(forms)
    copies = [url for urls in clusters.values() for url in urls if url.site == evidence.site]
    counts: Counter[Action] = Counter()
    for url in interleaved(copies, pick)[: round(PROPOSERS_PER_ROOT * math.sqrt(len(copies)))]:
        others = [other for other in clusters[forms[url]] if other is not url]
        counts.update(proposer(url, others, pick))
    return [action for action, count in counts.most_common(STUDIED) if count > 1]
