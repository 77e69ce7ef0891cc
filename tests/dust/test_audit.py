import math
import random

import pytest

from dust.audit import checks_needed, error_bound, sample, share_ruled_out
from dust.url import split


@pytest.mark.parametrize("size", [200, 1000, 100_000])
@pytest.mark.parametrize("risk", [0.001, 0.01, 0.05, 1])
def test_an_audit_misses_the_share_that_it_rules_out_once_in_twenty_times_at_most(size, risk):
    checks, new = min(size, checks_needed(size, risk)), math.ceil(share_ruled_out(risk) * size)
    assert math.comb(size - new, checks) / math.comb(size, checks) <= 0.05


def test_without_a_risk_all_is_fetched():
    assert checks_needed(120, 0) == 120
    urls = [split(f"http://a.example/{n}") for n in range(120)]
    assert len(sample(urls, [()] * 120, 0, 0)) == 120
    assert error_bound(0) == 1


@pytest.mark.parametrize("seed", range(10))
def test_each_kind_of_url_is_checked_however_rare(seed):
    texts = [f"http://a.example/post/{n}?ref=r{n}" for n in range(2000)]
    texts += [f"http://a.example/code/{n}?ref=r{n}" for n in range(3)]
    random.Random(seed).shuffle(texts)
    urls = [split(text) for text in texts]
    chosen = sample(urls, ([("?ref", url.params[0][1])] for url in urls), 30, 0.01)
    assert sum("/code/" in texts[n] for n in chosen) >= 2 and len(chosen) <= 61
