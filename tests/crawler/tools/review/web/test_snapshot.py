import random

import pytest

from crawler.engine.url import Entry, State
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.tools.review.web.snapshot import Selection, Snapshot


@pytest.mark.parametrize("search", ["", "COPY/12", "page/3", "_", "copy/1_"])
def test_clusters_come_least_certain_first_with_the_copies_that_match(product, search):
    pick = random.Random(0)
    copies = [
        Entry(
            f"http://a.test/copy/{n}",
            "a.test",
            state=State.DROPPED,
            original=f"http://a.test/page/{int(pick.expovariate(0.3))}",
            similarity=pick.random(),
        )
        for n in range(700)
    ]
    with opened(product.db, create=True) as connection:
        originals = {copy.original for copy in copies}
        urls.save(
            connection, 1, copies + [Entry(url, "a.test", state=State.KEPT) for url in originals]
        )
        snapshot = Snapshot(connection, crawls.begin(connection, "site", [], 1, None, False))

    expected = {}
    for copy in sorted(copies, key=lambda copy: copy.similarity):
        matches = search.lower() in f"{copy.url} {copy.original}"
        expected.setdefault(copy.original, []).extend([copy.url] * matches)
    wanted = Selection(search=search)
    clusters = [
        row["original"] for at in range(0, 99, 9) for row in snapshot.clusters(wanted, 9, at)
    ]
    found = [
        (url, [row["url"] for row in snapshot.copies(url, wanted, 999, 0)]) for url in clusters
    ]
    assert found == [pair for pair in expected.items() if pair[1]]
