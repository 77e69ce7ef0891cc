import random

import pytest

from fingerprints.anchors import PASSAGE, Text, anchors
from fingerprints.words import hashes, words


def said(pick, count):
    return " ".join(f"w{pick.randrange(10**6)}" for _ in range(count))


@pytest.mark.parametrize("seed", range(40))
def test_a_shared_passage_always_shares_an_anchor_and_is_found_whole(seed):
    pick = random.Random(seed)
    passage = said(pick, PASSAGE)
    ours, theirs = (
        Text(f"{said(pick, pick.randrange(99))} {copy} {said(pick, pick.randrange(99))}")
        for copy in (passage, passage.upper().replace(" ", ",\n"))
    )
    assert set(anchors(ours.terms)) & set(anchors(theirs.terms))
    assert ours.shared_with(theirs.terms) == (PASSAGE / len(ours.terms), [passage])


def test_few_fingerprints_are_anchors():
    assert len(anchors(Text(said(random.Random(0), 5000)).terms)) < 600
    assert anchors(Text("").terms) == []


def test_words_are_those_of_the_index_in_any_script():
    text = "It's ﬁne—東京は日本の首都であり最大の都市です。 Done."
    assert Text(text).terms.tolist() == hashes(words(text)).tolist()
    other = hashes(words("大阪は日本の首都であり最大の町"))
    assert Text(text).shared_with(other).passages == ["は日本の首都であり最大の"]
