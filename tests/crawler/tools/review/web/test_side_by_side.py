from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.tools.review.web import charts, urlmap
from crawler.tools.review.web.side_by_side import SideBySide
from fingerprints import Document

LINES = ["Tea is hot.", "Tea is not hot.", "Rain fell all week.", "Xyzzy", "東京です。", "42"]


def pair(left, right):
    return SideBySide(*(Document.from_text("\n\n".join(side)) for side in (left, right)), main=True)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES)), st.lists(st.sampled_from(LINES)))
def test_each_sentence_is_shown_once_and_whole(left, right):
    found = pair(left, right)
    for side, sentences in enumerate((found.left, found.right)):
        shown = ("".join(text for text, _ in found.pieces(row)[side]) for row in found.rows)
        assert sorted(filter(None, shown)) == sorted(sentences)
    assert sum(row.size for row in found.folded()) == len(found.rows)
    assert (found.differences == 0) == (left == right)
    assert len(list(charts.ribbons(found))) == len(found.links())


def test_sentences_are_the_same_moved_changed_or_own():
    found = pair(
        ["Xyzzy", "A b", "C d", "Tea is hot.", "42"], ["A b", "C d", "Tea is not hot.", "Xyzzy"]
    )
    assert [row.kind for row in found.rows] == ["moved", "same", "same", "moved", "changed", "own"]
    assert [text.strip() for text, differs in found.pieces(found.rows[4])[1] if differs] == ["not"]


def test_the_map_names_the_parameter_that_makes_the_waste():
    fates = {"": "kept", "&do=edit": "kept", "&do=login": "dropped"}
    urls = [(f"http://a.test/w?id={n}{end}", fates[end]) for n in range(50) for end in fates]
    tree = urlmap.Branch((), [urlmap.Leaf.of(url, state) for url, state in urls])
    forks = {fork.path[2:]: fork.waste for fork in tree.forks()}
    assert forks == {("?id=*", "&do=edit"): 0, ("?id=*", "&do=login"): 1}


def test_a_long_pause_is_cut_from_the_timeline():
    timeline = charts.timeline({(0, "kept"): 1, (9, "dropped"): 2, (90_000, "kept"): 1})
    assert (timeline.seconds, timeline.top) == (10 + charts.LONGEST_PAUSE, 4)
