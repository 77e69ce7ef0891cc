import random

import pytest

from dust.audit import checks_needed, error_bound, sample
from dust.url import split


@pytest.mark.parametrize("size", [10, 100, 1000])
@pytest.mark.parametrize("risk", [0.01, 0.05])
def test_whatever_a_rule_s_error_the_expected_loss_is_within_the_risk(size, risk):
    checks = checks_needed(size, risk)
    for wrong in range(1, size):
        passes = 1.0
        for drawn in range(checks):
            passes *= max(0, size - wrong - drawn) / (size - drawn)
        assert passes * wrong / size <= risk


def test_large_rules_get_more_checks_and_related_ones_share_them():
    assert checks_needed(1_000_000, 0.01, classes=1_000_000) == 1300
    assert checks_needed(120, 0.01, pooled=600) == 15 < checks_needed(120, 0.01)
    assert checks_needed(120, 0) == 120
    assert error_bound(0) == 1 and error_bound(299) < 0.01


@pytest.mark.parametrize("seed", range(10))
def test_each_kind_of_url_is_checked_however_rare(seed):
    texts = [f"http://a.example/post/{n}?ref=r{n}" for n in range(2000)]
    texts += [f"http://a.example/code/{n}?ref=r{n}" for n in range(3)]
    random.Random(seed).shuffle(texts)
    urls = [split(text) for text in texts]
    chosen = sample(urls, ([("?ref", url.params[0][1])] for url in urls), 30, 0.01)
    assert sum("/code/" in texts[n] for n in chosen) >= 2 and len(chosen) <= 33
