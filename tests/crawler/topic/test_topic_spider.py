import pytest

from crawler.topic.examples import read_examples
from product import FAST, titles
from web import html, plain, prose, redirect

BIRDS = "Birds have feathers and wings. These birds lay eggs in a nest, and most birds can fly."
CARS = "Cars have an engine and wheels. These cars burn petrol on a road, and most cars can brake."
BY_WORDS = {"DUSTCRAWL_EMBEDDINGS": 0}


def page(title, about, links=None):
    listed = "".join(f'<li><a href="{to}">{text}</a></li>' for to, text in (links or {}).items())
    return html(title, f"<p>{about}</p><p>{prose(title, 2)}</p><ul>{listed}</ul>")


def section(name, about, size):
    """A hub whose links say nothing of where they lead."""
    links = {f"/{name}/{n}": f"Number {n}" for n in range(size)}
    pages = {path: page(f"{name} {n}", about) for n, path in enumerate(links)}
    return pages | {f"/{name}": page(name, about, links)}


def portal(size=12):
    home = page("Home", "Welcome.", {"/auto": "Cars", "/aves": "A bird guide"})
    return {"/": home} | section("auto", CARS, size) | section("aves", BIRDS, size)


def aves(size=12):
    return sorted(["aves", *(f"aves {n}" for n in range(size))])


def test_the_budget_goes_to_the_topic_across_hosts(serve, product):
    cars = serve(section("auto", CARS, 60), "127.0.0.2")
    birds = serve(section("aves", BIRDS, 60))
    seeds = f"{cars.origin}/auto {birds.origin}/aves"
    product.crawl(seeds, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=50, **BY_WORDS)
    assert len(birds.fetched) >= 38


@pytest.mark.parametrize("kind", ["url", "file"])
def test_an_example_can_stand_for_the_words(serve, product, kind):
    other = serve(
        {"/old": redirect("/new"), "/new": page("Owls", BIRDS, {"/more": "Birds"})}, "127.0.0.2"
    )
    example = f"{other.origin}/old" if kind == "url" else product.write("my notes.txt", BIRDS)
    options = {"examples": example} | ({} if kind == "url" else BY_WORDS)
    assert titles(product.crawl(serve(portal(3)).url, "topic", **options)) == aves(3)
    assert "/more" not in other.fetched


def test_no_host_gets_more_than_its_share(serve, product):
    far = serve(section("aves", BIRDS, 30), "127.0.0.2")
    home = serve({"/": page("Home", BIRDS, {f"{far.origin}/aves": "Birds"})})
    pages = product.crawl(
        home.url, "topic", topic="birds", hosts="*", CLOSESPIDER_PAGECOUNT=40, **BY_WORDS
    )
    assert len({*far.fetched} & {*far.app}) == len(pages) - 1 == 8


def test_a_resumed_crawl_goes_on_with_its_topic(serve, product):
    site = serve(portal(30))
    product.crawl(site.url, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=10, **BY_WORDS)
    product.crawl(site.url, "topic", topic="birds", DUSTCRAWL_RESUME=1, **BY_WORDS)
    assert titles(product.export()) == aves(30)
    assert site.fetched.count("/") == 1


def test_a_refused_link_is_fetched_once_a_better_way_to_it_turns_up(serve, product):
    site = serve(
        {
            "/": page("Home", BIRDS, {"/a": "Birds", "/late": "Imprint"}),
            "/a": page("A", CARS, {"/owl": "Birds", "/deep": "Birds"}),
            "/late": page("Late", BIRDS, {"/owl": "Owl"}),
            "/owl": page("Owl", BIRDS),
            "/deep": page("Deep", BIRDS),
        }
    )
    options = {"DUSTCRAWL_TUNNEL": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 1, **BY_WORDS}
    assert "Owl" in titles(product.crawl(site.url, "topic", topic="birds", **options))


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"topic": " ?! "}, "give -a topic="),
        ({"examples": "missing.txt"}, "cannot read the example missing.txt"),
        ({"examples": "{origin}/gone", "DUSTCRAWL_EMBEDDINGS": "0"}, "HTTP 404"),
        ({"topic": "birds", "DUSTCRAWL_EMBEDDINGS": "."}, "DUSTCRAWL_EMBEDDINGS"),
    ],
)
def test_bad_input_is_named(serve, product, given, said):
    site = serve(portal())
    given = {name: value.format(origin=site.origin) for name, value in given.items()}
    product.crawl(site.url, "topic", status=1, **given)
    assert said in product.last.stderr
    assert "/" not in site.fetched


def test_only_a_topic_crawl_asks_for_a_model_and_without_one_it_goes_by_words(serve, product):
    site = serve(portal(3))
    hub = serve(lambda target: None)
    product.env |= {
        "HF_HOME": str(product.folder),
        "HF_ENDPOINT": hub.origin,
        "HF_HUB_OFFLINE": "0",
    }
    product.crawl(site.url)
    assert not hub.log
    for command in (["relevance"], ["overrule", "on-topic", site.url]):
        assert "crawl 1 has no topic" in product.run(*command, status=1).stderr
    assert titles(product.crawl(site.url, "topic", topic="birds")) == aves(3)
    assert product.last.stderr.count("WARNING") == product.last.stderr.count("words alone") == 1
    assert all("/751bff37182d" in asked.target for asked in hub.log if "resolve" in asked.target)


def test_a_page_is_decided_with_what_later_pages_teach(serve, product):
    barely = "It has feathers and wings, and can fly, and lay eggs in a nest. " * 3
    late = page("Early", f"{barely}{prose('x', 1)} A bird.", {"/": "On"})
    site = serve(portal() | {"/early": late})
    alone = product.crawl(f"{site.url}early", "topic", topic="birds", include="/early", **BY_WORDS)
    pages = product.crawl(f"{site.url}early", "topic", topic="birds", **BY_WORDS)
    assert product.last.stderr.count("by its words alone") == 1
    assert not alone and titles(pages) == ["Early", *aves()]
    assert sorted(pages, key=str) == sorted(product.export(), key=str)


def test_the_pages_that_a_kill_leaves_in_doubt_are_decided_on_resuming(serve, product):
    pages, about = {}, f"{prose('x', 6)} It is one of the birds, and like the birds it sings."
    for n in range(25):
        pages[f"/{n}"] = page(f"page {n}", about, {f"/{n + 1}": "Next"})
    site, options = serve(pages), {"url": "", "topic": "birds", "DUSTCRAWL_RELEVANCE": 0.05}
    options |= {"url": f"{site.url}0", "DUSTCRAWL_EMBEDDINGS": 0, "DUSTCRAWL_TUNNEL": 99}
    slowly = FAST | options | {"DOWNLOAD_DELAY": 0.1}
    product.kill_when(lambda: len(site.fetched) > 8, "crawl", "topic", "-O", "out.jsonl", **slowly)
    assert "held" in {row["state"] for row in product.rows("relevance")}
    product.run("crawl", "topic", "-O", "out.jsonl", DUSTCRAWL_RESUME=1, **FAST | options)
    assert titles(product.feed("out.jsonl")) == sorted(f"page {n}" for n in range(25))


def test_only_the_topic_is_kept_and_the_user_steers_without_crawling_again(
    serve, product, database
):
    site, options = serve(portal(3)), {} if database.startswith("sqlite") else BY_WORDS
    pages = product.crawl(site.url, "topic", topic="birds", **options)
    assert titles(pages) == aves(3)
    assert all(0.5 <= page["relevance"] <= 1 and page["keyphrases"] for page in pages)
    assert "DUSTCRAWL_RELEVANCE" in product.run("why", f"{site.origin}/auto").stdout
    fetched, rows = len(site.log), product.rows("relevance", "--limit", "2")
    assert [row["state"] for row in rows] == ["kept", "kept", "off topic", "off topic"]
    assert sorted(rows, key=lambda row: -row["relevance"]) == rows
    least = rows[2]["relevance"]
    assert rows[2]["title"] in titles(product.export("-s", f"DUSTCRAWL_RELEVANCE={least}"))
    assert titles(product.export()) == aves(3)
    product.run("relevance", least)
    wider = product.export()
    assert rows[2]["title"] in titles(wider) and all(page["relevance"] for page in wider)
    product.run("relevance", "50%")
    product.run("overrule", "restore", f"{site.url}auto/1")
    product.run("overrule", "off-topic", f"{site.url}aves/1")
    assert titles(product.export()) == ["auto 1", "aves", "aves 0", "aves 2"]
    assert {row["mark"] for row in product.rows("overrule", "list")} == {"on topic", "off topic"}
    product.run("overrule", "unmark", f"{site.url}auto/1", f"{site.url}aves/1")
    assert titles(product.export()) == aves(3) and len(site.log) == fetched


def test_marks_feed_the_next_crawl_of_their_topic(serve, product):
    site = serve(portal(3))
    product.crawl(site.url, "topic", topic="birds", **BY_WORDS)
    product.run("overrule", "on-topic", f"{site.url}auto/1")
    product.run("crawls", "prune", "1")
    assert "auto 2" in titles(product.crawl(site.url, "topic", topic="birds owls", **BY_WORDS))
    assert not product.crawl(site.url, "topic", topic="pottery", **BY_WORDS)


def test_a_sitemap_offers_candidates_and_does_not_flood_the_budget(serve, product, english):
    site = serve({"/": page("Home", "Welcome to the archive.")})
    wanted = ["snowy-owl", "garden-birds", "golden-eagle"]
    others = [f"{word}-{n}" for word in ("tax-return", "gearbox") for n in range(60)]
    site.app |= {f"/a/{n}": page(n, BIRDS if n in wanted else CARS) for n in [*others, *wanted]}
    site.app["/sitemap.xml"] = plain("\n".join(f"{site.url}a/{n}" for n in [*others, *wanted]))
    assert titles(product.crawl(site.url, "topic", topic="birds")) == sorted(wanted)
    assert len(site.fetched) < 15
    site.log.clear()
    product.crawl(site.url, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=4)
    product.crawl(site.url, "topic", topic="birds", DUSTCRAWL_RESUME=1)
    assert titles(product.export()) == sorted(wanted) and len(site.fetched) < 15


def test_many_sitemaps_wait_for_the_links(serve, product):
    site = serve(portal(30))
    site.app["/robots.txt"] = plain("".join(f"Sitemap: {site.url}m/{n}\n" for n in range(100)))
    pages = product.crawl(site.url, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=50, **BY_WORDS)
    assert titles(pages) == aves(30)


def test_the_names_in_a_list_of_examples_may_have_spaces(product):
    files = [product.write(name, "Owls hunt at night.") for name in ("my notes.txt", "b.txt")]
    urls, documents = read_examples([*files, "http://a.test/owl"])
    assert urls == ["http://a.test/owl"] and len(documents) == 2


def test_an_incremental_crawl_revisits_the_kept_pages_that_no_link_leads_to(serve, product):
    site, options = serve(pages := portal(3)), {"topic": "birds", "DUSTCRAWL_INCREMENTAL": 1}
    assert titles(product.crawl(site.url, "topic", **options, **BY_WORDS)) == aves(3)
    pages["/"] = page("Home", "Welcome.")
    pages["/aves"] = page("aves", BIRDS)
    pages["/aves/1"] = page("aves 1", f"{BIRDS} Some birds cannot.")
    assert titles(product.crawl(site.url, "topic", **options, **BY_WORDS)) == ["aves", "aves 1"]
