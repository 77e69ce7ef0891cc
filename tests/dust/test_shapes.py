import random
from urllib.parse import quote

import pytest

from dust.rules.patterns import url_matches
from dust.shapes import choices, pattern, shape_of
from dust.url import split

PIECES = ["a", "b", "12", "x.html", "%C3%A4", "", "a*b"]


def random_url(pick):
    path = "/".join(pick.choices(PIECES, k=pick.randrange(1, 4)))
    names = pick.choices(["id", "f", "do"], k=pick.randrange(3))
    query = "&".join(name + pick.choice(["", f"={pick.choice(PIECES)}"]) for name in names)
    return f"http://a.test/{path}?{query}".rstrip("?")


@pytest.mark.parametrize("seed", range(5))
def test_the_pattern_of_a_family_matches_its_urls(seed):
    pick, families = random.Random(seed), {}
    for url in (random_url(pick) for _ in range(500)):
        families.setdefault(shape_of(split(url)), []).append(url)
    for urls in families.values():
        for _ in range(30):
            some = pick.choices(urls, k=pick.randrange(1, 4))
            like = pattern([split(url) for url in some])
            assert all(url_matches(like, url) for url in some), (like, some)


@pytest.mark.parametrize("seed", range(5))
def test_choices_ignore_order_repetition_and_escapes(seed):
    pick = random.Random(seed)
    pairs = [(pick.choice(["f[]", "é"]), pick.choice(["a,b", "ü", "c d"])) for _ in range(4)]
    once = "&".join(f"{quote(name)}={quote(value)}" for name, value in pairs)
    again = "&".join(f"{quote(quote(n))}={quote(quote(v))}" for n, v in [*pairs[::-1], pairs[0]])
    assert choices(f"http://a.test/?{once}") == choices(f"http://a.test/?{again}")
    assert choices(f"http://a.test/?{once}") != choices(f"http://a.test/?{once}&f[]=new")
