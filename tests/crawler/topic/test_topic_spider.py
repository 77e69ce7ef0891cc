import pytest

from product import titles
from web import html, prose, redirect

BIRDS = "Birds have feathers and wings. These birds lay eggs in a nest, and most birds can fly."
CARS = "Cars have an engine and wheels. These cars burn petrol on a road, and most cars can brake."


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


def test_only_the_topic_is_kept_and_the_rest_is_explained(serve, product, database):
    site = serve(portal())
    pages = product.crawl(site.url, "topic", topic="birds")
    assert titles(pages) == aves()
    assert all(0.5 <= page["relevance"] <= 1 and page["keyphrases"] for page in pages)
    assert "DUSTCRAWL_RELEVANCE" in product.run("why", f"{site.origin}/auto").stdout
    assert titles(product.export()) == aves()


def test_the_budget_goes_to_the_topic_across_hosts(serve, product):
    cars = serve(section("auto", CARS, 60), "127.0.0.2")
    birds = serve(section("aves", BIRDS, 60))
    seeds = f"{cars.origin}/auto {birds.origin}/aves"
    product.crawl(seeds, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=50)
    assert len(birds.fetched) >= 38


@pytest.mark.parametrize("kind", ["url", "file"])
def test_an_example_can_stand_for_the_words(serve, product, kind):
    other = serve(
        {"/old": redirect("/new"), "/new": page("Owls", BIRDS, {"/more": "Birds"})}, "127.0.0.2"
    )
    example = f"{other.origin}/old" if kind == "url" else product.write("my notes.txt", BIRDS)
    assert titles(product.crawl(serve(portal()).url, "topic", examples=example)) == aves()
    assert "/more" not in other.fetched


def test_no_host_gets_more_than_its_share(serve, product):
    far = serve(section("aves", BIRDS, 30), "127.0.0.2")
    home = serve({"/": page("Home", BIRDS, {f"{far.origin}/aves": "Birds"})})
    product.crawl(home.url, "topic", topic="birds", hosts="*", CLOSESPIDER_PAGECOUNT=40)
    assert len(far.fetched) == 8


def test_a_resumed_crawl_goes_on_with_its_topic(serve, product):
    site = serve(portal(30))
    product.crawl(site.url, "topic", topic="birds", CLOSESPIDER_PAGECOUNT=10)
    product.crawl(site.url, "topic", topic="birds", DUSTCRAWL_RESUME=1)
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
    options = {"DUSTCRAWL_TUNNEL": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    assert "Owl" in titles(product.crawl(site.url, "topic", topic="birds", **options))


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"topic": " ?! "}, "give -a topic="),
        ({"examples": "missing.txt"}, "cannot read the example missing.txt"),
        ({"examples": "{origin}/gone"}, "HTTP 404"),
        ({"topic": "birds", "DUSTCRAWL_EMBEDDINGS": "."}, "DUSTCRAWL_EMBEDDINGS"),
    ],
)
def test_bad_input_is_named(serve, product, given, said):
    site = serve(portal())
    given = {name: value.format(origin=site.origin) for name, value in given.items()}
    product.crawl(site.url, "topic", status=1, **given)
    assert said in product.last.stderr
    assert "/" not in site.fetched
