from dust import read_rules
from web import article

GOOD, WRONG = '[[rule]]\ndrop = "via"\n', '[[rule]]\nfrom = "/p/{n}"\nto = "/p/0"\n'
LINKS = [f"/p/{n}{query}" for n in range(30) for query in ("", "?via=a", "?via=b")]


def app(target):
    path = target.partition("?")[0]
    return article(path, LINKS * (path == "/")) if path == "/" or path in LINKS else None


def test_a_wrong_rule_is_named_and_harms_no_learned_one(product, serve):
    def learned():
        return [row["state"] for row in product.rows("rules", "list") if row["source"] == "learned"]

    product.crawl((site := serve(app)).url)
    product.write("rules/127.0.0.1.toml", GOOD)
    assert "saves 60 fetches" in product.run("rules", "test").stdout
    product.write("rules/127.0.0.1.toml", GOOD + WRONG)
    good, wrong = product.run("rules", "test", status=1).stdout.split("rule 2")
    assert "WRONG" not in good and f"{site.url}p/0 and {site.url}p/1: " in wrong

    product.write("rules/127.0.0.1.toml", WRONG)
    product.crawl(site.url)
    assert "PAGES MAY BE MISSING: your rule" in product.last.stderr
    assert [state for state in learned() if state != "superseded"] == ["active"]
    assert "WRONG" in product.run("rules", "test", status=1).stdout

    product.write("rules/127.0.0.1.toml", 'never_merge = "/old/**"')
    product.write("mine.txt", product.run("rules", "export").stdout)
    product.run("rules", "import", "mine.txt", DUSTCRAWL_RULES="others")
    (file,) = read_rules(product.folder / "others")
    assert file.never_merge == ("/old/**",) and len(file.rules) == 1


def test_a_rule_is_judged_on_the_sites_of_its_own_file(product, serve):
    links = ["/a", "/a?via=b"]
    home = {"/": article("Home", links)}
    right = serve(home | dict.fromkeys(links, article("a")))
    wrong = serve(home | {link: article(link) for link in links}, "127.0.0.2")
    product.crawl(f"{right.url} {wrong.url}")
    for host in ("127.0.0.1", "127.0.0.2"):
        product.write(f"rules/{host}.toml", GOOD)
    _, first, second = product.run("rules", "test", status=1).stdout.split("rule 1")
    assert "saves 1 fetch\n" in first and "WRONG" not in first and "WRONG" in second
    assert "127.0.0.2" not in product.run("rules", "test", "--site", "127.0.0.1").stdout
