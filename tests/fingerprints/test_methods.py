import random
from unittest.mock import create_autospec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simhash import Simhash
from xxhash import xxh3_64_intdigest

from fingerprints import Document, estimate_pairs
from fingerprints.methods import METHODS, SimHash
from fingerprints.methods.simhash import simhash_of
from fingerprints.sketches import blocks, simhash
from fingerprints.words import hashes, jaccard, word_hashes, words
from tests.fingerprints.filler import prose

quick = settings(derandomize=True, deadline=None, max_examples=60)
SENTENCE = "The owl hunts at night, and the wren sings by day."


def similarity(name, a, b):
    method = METHODS[name]
    return method.similarity(*(method.fingerprint(Document.from_text(t)).sketch for t in (a, b)))


@quick
@given(st.lists(st.text("abé東 "), min_size=1), st.integers(1, 300))
def test_simhash_equals_the_package(features, repeats):
    features += features[:1] * repeats
    ours = simhash(hashes([feature.encode() for feature in features]))
    assert ours == Simhash(features, hashfunc=xxh3_64_intdigest).value


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("", "0000000000000000"),
        ("— …", "0000000000000000"),
        ("owl", "e41f5c6dbce1fa41"),
        ("owl wren", "2009482918c14200"),  # A tie gives 0.
        (SENTENCE, "70194471bce3c611"),
        ("owl " * 300 + "wren lark", "2c1d48b99cd7e2d0"),
        ("Crème brûlée, Straße, 東京の鳥, птица", "0a46e0103dd34984"),
        # The package adds up 200 features at a time, and then 200 such sums.
        (" ".join(f"w{n}" for n in range(200)), "c7c0baec850701ca"),
        (" ".join(f"w{n}" for n in range(50_000)), "951849e77f426c0e"),
    ],
)
def test_simhashes_keep_the_values_that_stores_hold(text, stored):
    document = Document.from_text(text)
    assert METHODS["simhash"].fingerprint(document).sketch.hex() == stored
    assert f"{document.simhash:016x}" == stored


def test_simhashes_keep_the_keys_that_stores_hold():
    keys = METHODS["simhash"].fingerprint(Document.from_text(SENTENCE)).keys
    assert METHODS["simhash"].identity == 3912113129843471250
    assert (len(keys), keys[0], keys[-1]) == (10, -6253492170877699774, -2592275819694612762)


@quick
@given(st.text() | st.text("aJ<é \u030c\u0338\xad東—ß"))
def test_the_package_takes_the_words_of_any_text(text):
    assert simhash_of(text) == simhash(hashes(set(words(text))))


@pytest.mark.parametrize("name", METHODS)
def test_only_the_method_simhash_computes_with_the_package(name, monkeypatch):
    build = create_autospec(Simhash.build_by_features, side_effect=Simhash.build_by_features)
    monkeypatch.setattr(Simhash, "build_by_features", build)
    METHODS[name].fingerprint(Document.from_text(prose(1)))
    assert build.called == (name == "simhash")


@quick
@given(st.integers(0, 7), st.permutations(range(64)))
def test_values_within_the_distance_share_a_table(distance, bits):
    flipped = sum(1 << bit for bit in bits[:distance])
    assert any(map(bytes.__eq__, blocks(flipped, distance), blocks(0, distance)))


def test_a_long_text_is_hashed_in_pieces_like_a_whole():
    text = "\n".join(f"é{prose(n)}" for n in range(1000))
    assert word_hashes(text).tolist() == hashes(words(text)).tolist()


@quick
@given(st.text(), st.text())
def test_a_space_separates_words_in_any_script(a, b):
    assert words(f"{a} {b}") == words(a) + words(b)


@pytest.mark.parametrize("name", METHODS)
def test_similarity_falls_as_texts_part(name):
    text, half = prose(1, 60), f"{prose(1, 45)} {prose(2, 15)}"
    same, near, far = (similarity(name, text, other) for other in (text, half, prose(3, 60)))
    assert 1 == same > near >= far
    assert far < METHODS[name].threshold


@pytest.mark.parametrize("sentences", [3, 30, 1000])
@pytest.mark.parametrize("name", ["default", "shingles"])
def test_sketches_estimate_the_resemblance_at_any_length(name, sentences):
    a, b = prose(1, sentences), prose(1, 2 * sentences)
    exact = jaccard(Document.from_text(a).shingles, Document.from_text(b).shingles)
    assert similarity(name, a, b) == pytest.approx(exact, abs=0.2)


def test_super_shingles_take_under_50_bytes():
    assert len(METHODS["supershingles"].fingerprint(Document.from_text(prose(1))).sketch) < 50


def test_term_difference_is_the_share_of_terms_that_only_one_has():
    assert similarity("terms", "a b c d", "d c b e") == 1 - 2 / 5


def test_a_configuration_has_an_identity():
    assert SimHash(3).identity == SimHash().identity != SimHash(4).identity


@pytest.mark.parametrize(("capacity", "error"), [(10_000, 0.1), (600, 0.3)])
def test_the_estimate_is_near_the_true_count(capacity, error):
    texts = [prose(n, 10) for n in range(600)]
    texts += texts[:200] + [f"{prose(n, 8)} {prose(-n, 2)}" for n in range(200, 400)]  # 0.66 alike
    random.Random(0).shuffle(texts)
    pairs = estimate_pairs(map(Document.from_text, texts), capacity)
    assert pairs[0.94] == pytest.approx(200, rel=error)
    assert pairs[0.65] == pytest.approx(300, rel=error)
    assert list(pairs.values()) == sorted(pairs.values(), reverse=True)


def test_the_estimate_of_nothing():
    assert set(estimate_pairs([Document.from_text("")] * 3).values()) == {0}
