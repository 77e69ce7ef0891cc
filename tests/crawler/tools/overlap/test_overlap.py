import pytest

from crawler.tools.overlap.mirrors import LinkGraph
from dust import RuleSet
from web import article, html, prose


def test_similar_finds_a_passage_in_pages_that_differ_otherwise(product, database, serve):
    quoted = prose("quoted", 3)
    pages = {f"/{n}": article(n) for n in range(5)}
    pages["/essay"] = html("=Essay", f"<p>{prose('a', 20)} {quoted} {prose('b', 20)}</p>")
    pages["/reply"] = html("Reply", f"<p>{prose('c', 9)}</p><blockquote>{quoted}</blockquote>")
    site = serve(pages | {"/": article("Home", pages)})
    product.crawl(site.url)
    product.write("draft.txt", f"{prose('d', 3)}\r\n\r\n{quoted}")

    found = product.rows("similar", "draft.txt")
    assert [(row["title"], row["share"], row["passages"]) for row in found] == [
        ("=Essay", 0.5, [quoted]),
        ("Reply", 0.5, [quoted]),
    ]
    done = product.run("similar", f"{site.origin}/reply", "--format", "csv")
    assert "'=Essay" in done.stdout and "Reply" not in done.stdout
    assert "Indexing" not in done.stderr


def test_similar_explains_what_it_cannot_look_for(product, serve):
    site = serve({"/": article("Home")})
    product.crawl(site.url)
    product.write("short.txt", "Too short.")
    causes = {"short.txt": "fewer than", "gone.txt": "No such file", f"{site.url}x": "no page for"}
    for typed, cause in causes.items():
        assert cause in product.run("similar", typed, status=1).stderr


def test_a_proposed_rule_saves_the_mirror_and_loses_no_page(product, database, serve):
    names = [f"p{n}.html" for n in range(12)]
    pages = {"/": article("Home", ["/v1/", "/v2/"])}
    for folder in ("/v1/", "/v2/"):
        pages |= {folder + name: article(name) for name in names} | {
            folder: article("Index", names)
        }
    pages["/v2/p3.html"] = article("Rewritten")
    site = serve(pages)
    kept = product.crawl(site.url, DUSTCRAWL_LEARN=0)

    [mirror] = product.rows("mirrors")
    assert {mirror["copy"], mirror["source"]} == {f"{site.url}v1/", f"{site.url}v2/"}
    assert (mirror["same"], mirror["differing"]) == (12, [f"{mirror['copy']}p3.html"])
    product.write("rules/127.0.0.1.toml", mirror["rule"])
    site.log.clear()
    assert len(product.crawl(site.url, DUSTCRAWL_LEARN=0)) == len(kept)
    assert len(site.fetched) < len(pages)
    assert "12 pages the same" in product.run("mirrors").stdout


def mirrors(*collections):
    """Each collection maps URLs to contents, and its first page links to the others."""
    clusters = {url: content for pages in collections for url, content in pages.items()}
    links = {next(iter(pages)): list(pages) for pages in collections}
    originals = {content: url for url, content in reversed(clusters.items())}
    copies = [(url, originals[c]) for url, c in clusters.items() if originals[c] != url]
    return LinkGraph(clusters, lambda url: links.get(url, ())).mirrors(copies)


def collection(root, name="{}.html", contents=range(8)):
    return {root + (name.format(n) if n else ""): content for n, content in enumerate(contents)}


@pytest.mark.parametrize("copy", ["http://b.test/", "http://a.test/m/", "https://b.test/x/y/"])
def test_hosts_and_folders_mirror_each_other(copy):
    source = "http://a.test/"
    [mirror] = mirrors(
        collection(source, contents=range(9)), collection(copy, contents=[*range(7), 70])
    )
    assert (mirror.roots, mirror.overlap) == ((copy, source), 7 / 9)
    assert mirror.only_in_source == [f"{source}8.html"]
    rules = RuleSet(learned={"a.test": [mirror.rule()], "b.test": [mirror.rule()]})
    assert rules.normal_form(f"{copy}new/page?x=1") == f"{source}new/page?x=1"
    assert rules.normal_form(f"{copy}7.html") == f"{copy}7.html"


def test_renamed_pages_are_paired_by_their_links_and_get_no_rule():
    [mirror] = mirrors(
        collection("http://a.test/", "d{0}/{0}"), collection("http://b.test/", "e{0}/n{0}")
    )
    assert (mirror.overlap, mirror.rule()) == (1, None)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (range(20), [*range(6), *range(100, 114)]),  # a few syndicated stories
        ([1] * 9, [1] * 9),  # one page at many addresses
        (range(3), range(3)),
    ],
)
def test_what_is_no_mirror(ours, theirs):
    assert not mirrors(
        collection("http://a.test/", contents=ours), collection("http://b.test/", contents=theirs)
    )


def test_copies_are_reported_once_each_and_only_as_far_as_they_go():
    roots = [f"http://{host}.test/docs/" for host in "abc"]
    found = mirrors(*map(collection, roots), collection("http://a.test/x/", contents=range(9, 99)))
    assert [(m.roots, m.overlap) for m in found] == [((copy, roots[0]), 1) for copy in roots[1:]]
