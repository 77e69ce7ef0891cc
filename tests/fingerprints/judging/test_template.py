from collections import Counter

from fingerprints import Document
from fingerprints.judging.template import Template
from web import article


def claims(said):
    template = Template()
    pages = (Document.from_html(article(n)) for n in range(len(said)))
    return [template.claim("k", page, w.split()) for page, w in zip(pages, said, strict=True)]


def test_a_name_that_several_pages_share_does_not_hide_the_constant_words():
    names = ["ada", "bo", "cy", "di", "ed", "flo"]
    assert claims([f"reply to {name}" for name in names * 5])[-1] == Counter(["reply", "to"])


def test_a_passage_that_few_of_many_pairs_add_is_no_banner():
    assert not claims([f"own{n}" for n in range(30)] + ["one same passage"] * 3)[-1]
