"""Ways to get candidate rules from a cluster: alignment or pairs, and how to sample a large one.

Each learns from a random half of a log's URLs and is judged on the other half.

python -m benchmarks.proposers LOG...
"""

import random
import sys
import time
from collections.abc import Hashable
from pathlib import Path

from dust import RuleSet
from dust.learning.batch import Proposer, forms_of, learn_from_forms, propose
from dust.learning.candidates import from_alignment, from_pair
from dust.learning.evaluation import score
from dust.learning.proposals import SAMPLE, candidates
from dust.logs.reading import read_logs
from dust.url import Url, cleanliness


def some(others: list[Url], pick: random.Random) -> list[Url]:
    return pick.sample(others, min(SAMPLE, len(others)))


def varied(others: list[Url]) -> list[Url]:
    """One URL for each set of parameter names."""
    return list({tuple(name for name, _ in url.params): url for url in others}.values())[:SAMPLE]


PROPOSERS: dict[str, Proposer] = {
    "alignment and pairs, random sample": propose,
    "pairs alone": lambda url, others, pick: list(
        dict.fromkeys(action for other in some(others, pick) for action in from_pair(url, other))
    ),
    "alignment alone": lambda url, others, pick: from_alignment([url, *some(others, pick)]),
    "first URLs of the cluster": lambda url, others, _: candidates(url, others[:SAMPLE]),
    "shortest URLs": lambda url, others, _: candidates(
        url, sorted(others, key=cleanliness)[:SAMPLE]
    ),
    "most varied URLs": lambda url, others, _: candidates(url, varied(others)),
    "whole cluster": lambda url, others, _: candidates(url, others),
}


def judge(pages: dict[str, Hashable], proposer: Proposer) -> str:
    shuffled = random.Random(0).sample(list(pages.items()), len(pages))
    started = time.process_time()
    learned = learn_from_forms(dict(shuffled[::2]), RuleSet(), proposer)
    seconds = time.process_time() - started
    rules = RuleSet(learned={site: [f.rule for f in found] for site, found in learned.items()})
    result = score(dict(shuffled[1::2]), rules, sum(map(len, learned.values())))
    lost = 1 - result.found / result.pages
    return f"avoided {result.avoided:6.1%}  lost {lost:.2%} {result.rules:3} rules {seconds:5.1f} s"


if __name__ == "__main__":
    for log in map(Path, sys.argv[1:]):
        pages = forms_of(read_logs([log]), RuleSet())
        print(f"{log.name}: {len(pages):,} URLs")
        for name, proposer in PROPOSERS.items():
            print(f"  {name:36} {judge(pages, proposer)}", flush=True)
