from web import html, prose

OWL = "The snowy owl hunts lemmings across the tundra."


def pages(texts):
    """A site with a page for each title, whose prose follows from its text."""
    found = {
        f"/{title}": html(title, f"<p>{prose(text, 6)}</p><p>{text}</p>")
        for title, text in texts.items()
    }
    return found | {"/": html("Home", f"<p>{prose(list(texts))}</p>", found)}


def found(product, *args):
    return [row["title"] for row in product.rows("search", *args)]


def test_ranking_snippets_and_a_changing_store(serve, product, database):
    texts = {
        "Phrase": f"{OWL} A snowy owl is white.",
        "Apart": "On a snowy day an owl came by.",
        "Word": "Some owls nest in barns. \x1b[31m",
        "Tokyo": "東京は日本の首都です。",
        "Kyoto": "京都の東に山がある。",
    }
    site = serve(pages(texts))
    product.crawl(site.url)
    rows = product.rows("search", "Snowy", "OWLS")
    assert [row["title"] for row in rows] == ["Phrase", "Apart", "Word"]
    assert rows[0]["snippet"].startswith(OWL)
    assert found(product, "東京") == ["Tokyo"]
    table = product.run("search", "barn").stdout
    assert "nest in barns" in table and "\x1b" not in table

    site.app = pages({"Later": OWL})
    product.crawl(site.url)
    assert found(product, "owl") == ["Later"]
    assert found(product, "lemming", "--crawl", 1) == ["Phrase"]


def test_copies_in_several_stores_take_one_place(serve, product):
    first = serve(pages({"Story": OWL, "Other": "An owl of another kind."}))
    second = serve(pages({"Reprint": OWL}), "127.0.0.2")
    product.crawl(first.url, DUSTCRAWL_DB="a.db")
    product.crawl(second.url, DUSTCRAWL_DB="b.db")
    rows = product.rows("search", "snowy owl", "--store", "a.db", "--store", "b.db")
    assert [row["title"] for row in rows[1:]] == ["Other"]
    assert {rows[0]["url"], *rows[0]["copies"]} == {f"{first.url}Story", f"{second.url}Reprint"}


def test_bad_input_is_named(product):
    assert "some words" in product.run("search", "?!", status=1).stderr
    assert "at most 100" in product.run("search", "owl " * 101, status=1).stderr
    assert "no store" in product.run("search", "owl", status=1).stderr
